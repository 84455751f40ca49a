"""The keyboard's place on a page that is drawn anew after each edit."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from batteries.base.ids import new_id
from ui import tab

TYPE_AHEAD = "typeahead-"

_FOCUS = st.components.v2.component("focus", js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"))
_TO_THE_TITLE = """
if (document.activeElement.matches("body, a")) {
  Object.assign(document.querySelector("h1"), { tabIndex: -1, style: "outline: none" }).focus();
}"""


@dataclass
class _Request:
    selector: str | None = None
    id: str | None = None


def start_at_title(title: str) -> None:
    """Put the focus on the page's title, so that the keyboard need not pass the whole sidebar."""
    # The script runs again whenever its text changes.
    st.html(f"<script>// {title}{_TO_THE_TITLE}</script>", unsafe_allow_javascript=True, width="content")


def send_to(selector: str | None) -> None:
    """Focus the first control that a CSS selector finds, once the page is drawn. None leaves the focus alone."""
    request = tab.own(_Request)
    request.selector, request.id = selector, new_id()


def typing_follows(key: str) -> str:
    """Mark the key of a button or menu that opens a field. What is typed before the field is drawn is kept for it."""
    return f"{TYPE_AHEAD}{key}"


def keep() -> None:
    """Pass the request to the browser. This comes after the page, so that the control is there."""
    request = tab.own(_Request)
    _FOCUS(key="focus", data={"selector": request.selector, "request": request.id})
