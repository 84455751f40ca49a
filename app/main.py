"""Battery Designer. Start it with `streamlit run app/main.py`, or `batteries app`."""

from pathlib import Path

import streamlit as st

import batteries.workflows.preload  # noqa: F401 (it must come first)
from batteries.base.errors import BatteriesError
from batteries.store.file import Unusable
from batteries.workflows.samples import install_first_sample
from ui import frame, guard, menu, session, sidebar
from ui.text import problem
from views.workspace import copies

HERE = Path(__file__).parent


def main() -> None:
    # A Material icon here would be fetched from Google.
    st.set_page_config("Battery Designer", str(HERE / "ui" / "icon.svg"), layout="wide", initial_sidebar_state=240)
    st.html(HERE / "ui" / "style.css")
    guard.catch_faults()
    page = menu.route()
    if not guard.admit():
        return
    try:
        session.begin()
        if not session.current().batteries:
            install_first_sample(session.workspace())
            session.refresh()
        view = page.url_path or menu.HOME
        session.enter_page(view)
        with frame.around_page():
            sidebar.draw(view)
            menu.tabs(view)
            page.run()
    except Unusable as error:
        copies.rescue(error)
    except BatteriesError as error:
        problem(error)


main()
