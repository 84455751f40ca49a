"""Doing something to the workspace, and saying afterwards how it went."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from batteries.workflows import jobs
from ui import buttons, notices, session, tab


@dataclass
class _Done:
    count: int = 0


def button(label: str, doing: str, action: Callable[[], object], done: str, *, key: str, **options: Any) -> None:
    """Draw a button that acts once, under a spinner that says `doing`, and then says `done`."""

    def act() -> None:
        with st.spinner(doing):
            action()
            tab.own(_Done).count += 1
            notices.say(done)

    buttons.submit(label, act, key=key, **options)


def fresh(key: str) -> str:
    """Make a widget's key that changes after each action, which closes a popover or empties an uploader."""
    return f"{key}:{tab.own(_Done).count}"


def running() -> bool:
    """Tell whether a run is going on. It would go on writing about what has been deleted or replaced."""
    latest = (jobs.latest(session.workspace(), battery) for battery in session.current().batteries)
    return any(job and job.running for job in latest)
