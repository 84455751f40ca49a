"""Watching a try or Improve, which goes on in the background while the user types."""

from dataclasses import dataclass

import streamlit as st

from batteries.design.questions import Question
from batteries.workflows.trying import Task, Trials, trials_of
from ui import session, tab
from ui.text import problem

#: Where the panel's notices appear.
PLACE = "trying"
_SHORT_TASK_SECONDS = 1.0


@dataclass
class _Watched:
    #: The last task that this tab started or saw running. It is not told why another's stopped.
    task: Task | None = None
    #: The task that was running when this rerun began, and whose results it may therefore have missed.
    running: Task | None = None


def follow(task: Task) -> None:
    """Give a short task the time to end, so that its result is drawn at once."""
    tab.own(_Watched).task = task
    task.wait(_SHORT_TASK_SECONDS)


def look(question: Question) -> None:
    """Note whether a task is running. Call it before reading any result, or drafts that a task may add to."""
    watched, now, task = tab.own(_Watched), session.current(), None
    if now.record_set:
        task = trials_of(session.workspace(), now.saved.id, now.record_set.id, question.id).task
    watched.running = task if task and task.running else None
    watched.task = watched.running or watched.task


def is_busy(trials: Trials) -> bool:
    """Tell whether a task was running at the last `look`."""
    return trials.task is not None and tab.own(_Watched).running is trials.task


def draw(trials: Trials) -> None:
    """Show the running task's progress, and redraw the page when it ends."""
    assert trials.task
    _progress(trials.task)


@st.fragment(run_every=0.4)
def _progress(task: Task) -> None:
    if not task.running:
        st.rerun()
    st.progress(task.share, f"{task.step}…")
    st.button("Cancel", key=f"cancel-task:{id(task)}", on_click=task.stop.set, icon=":material/stop:")


def say_why_stopped(trials: Trials) -> None:
    """Say why the task that this tab watched has no result, if it has none."""
    task = trials.task
    if task and task.error and tab.own(_Watched).task is task:
        if task.stop.is_set():
            st.caption("It was cancelled.")
        else:
            problem(task.error)
