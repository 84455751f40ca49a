"""Which half of the page, and which tool, this tab is on. Each battery has its own."""

import streamlit as st

from ui import session
from views.pattern import controls

CALLS, TOOLS = "Calls", "Tools"


def tool_key() -> str:
    return f"dispatch:tool:{session.current().saved.id}"


def open_tool(tool_id: str) -> None:
    st.session_state[controls.view_key()] = TOOLS
    st.session_state[tool_key()] = tool_id
