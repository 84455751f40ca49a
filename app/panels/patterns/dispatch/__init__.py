"""The Pattern page of a dispatch battery: its calls, and its tools."""

import streamlit as st

from batteries.errors import BadInput
from batteries.patterns.dispatch.tools import tools_of
from panels.patterns.dispatch import calls, editor, place
from ui import page, session
from ui.text import problem


def draw() -> None:
    now = session.current()
    try:
        tools = tools_of(now.battery)
    except BadInput as error:
        problem(error)
        return
    key = place.view_key()
    st.session_state.setdefault(key, place.CALLS if now.run_info else place.TOOLS)
    options = (place.CALLS, place.TOOLS)
    view = st.segmented_control(
        "View", options, key=key, required=True, label_visibility="collapsed", persist_state="session"
    )
    if view == place.CALLS:
        calls.draw(page.need_study())
    else:
        editor.draw(now.battery, tools, now.study)
