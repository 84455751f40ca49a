"""Export: the battery as code or a file, and the run's results as a table."""

import streamlit as st

from ui import certificate, page, session
from views.export.targets import targets


def main() -> None:
    with page.start("Export", "How do I ship what I measured?"):
        page.next_step("monitor", "Monitor what it logs")
    now = session.current()
    if now.study is not None:
        page.origin(now.study.run)
    with st.container():
        certificate.status()
    by_name = targets()
    by_title = {target.title: target for target in by_name.values()}
    if asked := by_name.get(st.query_params.pop("as", "")):  # by a link to one of them
        st.session_state[f"export:{now.saved.id}"] = asked.title
    menu, result = st.columns([1, 3], gap="medium")
    chosen = menu.radio(
        "Export as",
        by_title,
        captions=[target.caption for target in by_title.values()],
        key=f"export:{now.saved.id}",
        persist_state="session",
        label_visibility="collapsed",
    )
    with result:
        by_title[chosen].draw()


main()
