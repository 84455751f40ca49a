"""Share: freeze an experiment, send it to a reviewer, and take the verdict back."""

import streamlit as st

from batteries.store import experiments
from ui import page, session
from views.share import chosen, freezing, importing, showing


def main() -> None:
    corner = page.start("Share", "What do I ask a reviewer to approve?")
    every = experiments.listing(session.workspace())
    chosen.follow_link(every)
    menu, body = st.columns([1, 3], gap="medium")
    with menu:
        info = chosen.pick({key: each for key, each in every.items() if each.battery == session.current().saved.id})
        importing.uploader(info)
    with body:
        with st.container():
            importing.result()
        if info is None:
            freezing.draw()
        else:
            showing.draw(info, [other for other in every.values() if other != info])
            with corner:
                page.next_step("export", "Ship the code")


main()
