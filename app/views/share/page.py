"""Share: freeze an experiment, send it to a reviewer, and take the verdict back."""

import streamlit as st

from batteries.store import experiments
from ui import page, session
from views.share import chosen, freezing, importing, showing


def main() -> None:
    corner = page.start("Share", "What do I ask a reviewer to approve?")
    every = experiments.listing(session.workspace())
    chosen.follow_link(every)
    own = {key: kept for key, kept in every.items() if kept.battery == session.current().saved.id}
    menu, body = st.columns([1, 3], gap="medium")
    with menu:
        kept = chosen.pick(own)
        importing.uploader(kept)
    with body:
        with st.container():
            importing.result()
        if kept is None:
            freezing.draw(own)
        else:
            showing.draw(kept, {key: other for key, other in own.items() if other != kept})
            with corner:
                page.next_step("export", "Ship the code")


main()
