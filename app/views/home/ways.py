"""The three ways in: the sample, the user's records, and their code."""

from functools import partial

import streamlit as st

from ui import buttons, menu


def draw(*, on_sample: bool) -> None:
    sample = partial(st.switch_page, menu.script("thresholds")) if on_sample else partial(_start_from, "A sample")
    ways = [
        ("Try the sample", "science", "Move a threshold and watch the mistakes change. It needs no key.", sample),
        (
            "Start from your records",
            "table_rows",
            "Upload or paste a table or a log, with or without labels.",
            partial(_start_from, "Your records"),
        ),
        (
            "Start from your code",
            "code",
            "Bring in the questions and rules that you already have in Python.",
            partial(_start_from, "Your code or file"),
        ),
    ]
    with st.container(key="ways"):
        for column, (label, icon, caption, action) in zip(st.columns(3, border=True), ways, strict=True):
            with column:
                buttons.button(label, action, key=f"way:{icon}", icon=f":material/{icon}:", type="tertiary")
                st.caption(caption)


def _start_from(way: str) -> None:
    st.session_state["new:way"] = way
    st.switch_page(menu.script("new"))
