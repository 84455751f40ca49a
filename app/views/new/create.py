"""The last step of every way to start: name the battery, save it, and open it."""

import streamlit as st

from batteries.design.battery import Battery
from batteries.store.sources import Source
from batteries.workflows import editing
from ui import buttons, notices, page, session


def form(battery: Battery, summary: str, *, key: str, source: Source | None = None, then: str = "questions") -> None:
    """Ask for the battery's name, and create it. `source` is the file that it came from."""

    def create() -> None:
        go_to(editing.create(session.workspace(), battery.replace(name=name.strip()), summary, source).id, then)

    with st.form(f"new:form:{key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        suggested = editing.suggest_name(session.workspace(), battery.name)
        name = st.text_input("Name", suggested, key=f"new:name:{key}", width=360)
        buttons.submit("Create battery", create, key="create", about=key, place="create", form=True, type="primary")
    notices.show("create")


def go_to(battery_id: str, view: str = "questions") -> None:
    session.choose_battery(battery_id)
    st.switch_page("views/pattern/page.py" if page.has_pattern_page() else f"views/{view}/page.py")
