"""The last step of every way to start: name the battery, save it, and open it."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.store import sources, versions
from ui import session
from ui.text import problem


def form(
    battery: Battery, summary: str, *, key: str, source: tuple[str, str] | None = None, then: str = "questions"
) -> None:
    """`source` is the name and text of the module that the battery came from."""
    with st.form(f"new:form:{key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", battery.name, key=f"new:name:{key}", width=360)
        submitted = st.form_submit_button("Create battery", type="primary")
    if not submitted:
        return
    try:
        named = battery.replace(name=name.strip())
    except BadInput as error:
        problem(error)
        return
    workspace = session.workspace()
    with workspace.writing():
        saved = versions.create(workspace, named, summary)
        if source:
            sources.save(workspace, saved.id, *source)
    go_to(saved.id, then)


def go_to(battery_id: str, view: str = "questions") -> None:
    session.choose_battery(battery_id)
    st.switch_page("views/pattern/page.py" if session.current().battery.pattern else f"views/{view}/page.py")
