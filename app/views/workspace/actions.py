"""Doing something to the workspace, and saying afterwards how it went."""

from collections.abc import Callable

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.workflows import jobs
from ui import session
from ui.text import plain, problem


def act(doing: str, action: Callable[[], object], done: str) -> None:
    """A refusal is shown in place, with what was typed. Success redraws the whole app."""
    try:
        with st.spinner(doing):
            action()
    except BatteriesError as error:
        problem(error)
        return
    st.session_state["_workspace_news"] = done
    st.session_state["_workspace_round"] = round_key() + 1
    st.rerun()


def round_key() -> int:
    """Part of a widget's key, so that success closes a popover or empties an uploader."""
    return int(st.session_state.get("_workspace_round", 0))


def news() -> None:
    with st.container():
        if message := st.session_state.pop("_workspace_news", None):
            st.success(plain(message))


def running() -> bool:
    """A run would go on writing about what has been deleted or replaced."""
    latest = (jobs.latest(session.workspace(), battery) for battery in session.current().batteries)
    return any(job and job.running for job in latest)
