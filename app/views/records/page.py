"""Records: add some, then look over the chosen set and say what its labels mean."""

from functools import partial
from pathlib import Path

import streamlit as st

from batteries.workflows.samples import tutorial_files
from ui import buttons, page, session
from views.records import adding, chosen


def main() -> None:
    page.start("Records", "What should the battery be asked about?")
    with st.container():
        previewing = adding.draw()
    if previewing:
        return
    if session.current().record_set:
        chosen.draw()
    else:
        st.info("This battery has no records yet. Paste some or upload a file, or choose a saved set in the sidebar.")
        _offer_tickets()


def _offer_tickets() -> None:
    def content(path: Path) -> tuple[str, bytes]:
        return path.name, path.read_bytes()

    st.caption(
        "None at hand? Download the tutorial’s made-up tickets. Upload the first here, and route the second later."
    )
    with st.container(horizontal=True):
        for path in tutorial_files():
            buttons.download(path.name, partial(content, path), key=f"tutorial:{path.name}")


main()
