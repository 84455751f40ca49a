"""The keyboard's place on a page that is drawn anew after each edit."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from batteries.base.ids import new_id
from ui import tab

_FOCUS = st.components.v2.component("focus", js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"))
_TO_THE_TITLE = """
if (document.activeElement.matches("body, a")) {
  Object.assign(document.querySelector("h1"), { tabIndex: -1, style: "outline: none" }).focus();
}"""


@dataclass
class _Focus:
    wanted: dict[str, str] = field(default_factory=dict)


def start_at_title(title: str) -> None:
    """Or the keyboard has the whole sidebar to pass. The script runs again whenever its text changes."""
    st.html(f"<script>// {title}{_TO_THE_TITLE}</script>", unsafe_allow_javascript=True, width="content")


def send_to(selector: str) -> None:
    """The first control that a CSS selector finds gets the focus, once the page is drawn."""
    tab.own(_Focus).wanted = {"selector": selector, "request": new_id()}


def keep() -> None:
    """After the page, so that what `send_to` asked for is there."""
    _FOCUS(key="focus", data=tab.own(_Focus).wanted)
    tab.own(_Focus).wanted = {}
