"""The keyboard's place on a page that is drawn anew after each edit."""

from pathlib import Path

import streamlit as st

from batteries.values import new_id

_FOCUS = st.components.v2.component("focus", js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"))


def send_to(selector: str) -> None:
    """The first control that a CSS selector finds gets the focus, once the page is drawn."""
    st.session_state["_focus"] = {"selector": selector, "request": new_id()}


def keep() -> None:
    """Call it last on a page."""
    _FOCUS(key="focus", data=st.session_state.pop("_focus", {}))
