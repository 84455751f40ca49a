"""New battery: where does it start from?"""

from collections.abc import Callable

import streamlit as st

from ui import page
from views.new import from_capture, from_file, from_pattern, simple

WAYS: dict[str, Callable[[], None]] = {
    "Your code or file": from_file.draw,
    "A running program": from_capture.draw,
    "Your records": simple.from_records,
    "From nothing": simple.blank,
    "A pattern": from_pattern.draw,
    "A copy": simple.copy,
    "A sample": simple.sample,
}


def draw() -> None:
    page.start("New battery", "Where does it start from?")
    way = st.segmented_control(
        "Start from",
        WAYS,
        default=next(iter(WAYS)),
        required=True,
        key="new:way",
        persist_state="session",
        label_visibility="collapsed",
    )
    WAYS[way]()


draw()
