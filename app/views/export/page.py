"""Export: the battery as code or a file, and the run's results as a table."""

import streamlit as st

from ui import certificate, page, session
from views.export.targets import ways_out


def main() -> None:
    page.start("Export", "How do I ship what I measured?")
    now = session.current()
    if now.study is not None:
        page.origin(now.study.run)
    with st.container():
        certificate.status()
    ways = ways_out()
    menu, result = st.columns([1, 3], gap="medium")
    chosen = menu.radio(
        "Export as",
        ways,
        captions=[way.caption for way in ways.values()],
        key=f"export:{now.saved.id}",
        persist_state="session",
        label_visibility="collapsed",
    )
    with result:
        ways[chosen].draw()


main()
