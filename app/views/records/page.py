"""Records: add some, then look over the chosen set and say what its labels mean."""

import streamlit as st

from ui import page, session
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


main()
