"""One record: its state, its answers, and what was decided and why."""

import streamlit as st

from batteries.analysis.study import Study


def draw(study: Study, row: int, *, stored: bool = True) -> None:
    """`stored` is false for a record that was just tried, and is not part of the chosen run."""
    st.text(study.run.records.states[row])
