"""Battery Designer. Start it with `streamlit run app/main.py`, or `batteries app`."""

from pathlib import Path

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.store.file import Unusable
from batteries.workflows.samples import install_first_sample
from ui import frame, guard, session, sidebar
from ui.page import has_pattern_page
from ui.text import problem
from views.workspace import copies

HERE = Path(__file__).parent
FIRST_PAGE = "thresholds"
PAGES = {
    "Design": {"pattern": "account_tree", "questions": "edit_note", "rules": "alt_route", "records": "table_rows"},
    "Measure": {
        "run": "play_arrow",
        "results": "bar_chart",
        "mistakes": "troubleshoot",
        "labels": "label",
        "compare": "difference",
    },
    "Decide": {"thresholds": "tune", "tune": "verified"},
    "Ship": {"share": "share", "export": "code"},
    "Manage": {"new": "add", "workspace": "database"},
}
TITLES = {"new": "New battery", "tune": "Tune and certify"}


def main() -> None:
    # A Material icon here would be fetched from Google.
    st.set_page_config("Battery Designer", str(HERE / "ui" / "icon.svg"), layout="wide", initial_sidebar_state=240)
    st.html(HERE / "ui" / "style.css")
    guard.catch_faults()
    if not guard.admit():
        st.navigation(pages(False), position="hidden")
        return
    try:
        session.begin()
        if not session.current().batteries:
            install_first_sample(session.workspace())
            session.refresh()
        page = st.navigation(pages(has_pattern_page()), expanded=True)
        if session.enter_page(page.url_path):
            st.rerun()  # the pages were listed for another battery
        with frame.around_page():
            sidebar.draw()
            page.run()
    except Unusable as error:
        st.navigation(pages(False), position="hidden")
        copies.rescue(error)
    except BatteriesError as error:
        problem(error)


def pages(has_pattern: bool) -> dict[str, list[st.Page]]:
    return {
        section: [
            st.Page(
                f"views/{view}/page.py",
                title=TITLES.get(view, view.capitalize()),
                icon=f":material/{icon}:",
                url_path=view,
                default=view == FIRST_PAGE,
                visibility="hidden" if view == "pattern" and not has_pattern else "visible",
            )
            for view, icon in views.items()
        ]
        for section, views in PAGES.items()
    }


main()
