"""The file that the app was started on: its edits arrive by themselves, and the sidebar says how it stands."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.linking import Link, linked
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.merge import EditConflict
from batteries.store import sources
from batteries.workflows import originals
from batteries.workflows.originals import Update
from ui import notices, session, tab
from ui.text import plain

_POLL_SECONDS = 1.5
_MAX_SAID = 3


@dataclass
class State:
    """How the file stood at the start of this rerun."""

    #: Why it cannot be read, or else the update that waits for the user's choice.
    problem: str | None = None
    conflict: Update | None = None
    texts: dict[str, str | None] = field(default_factory=dict)


def link() -> Link | None:
    """Return the link, if it is that of the tab's battery."""
    found = linked()
    return found if found and found.battery == session.current().saved.id else None


def state() -> State:
    return tab.own(State)


def draw() -> None:
    """Take in what has changed in the file, and show its state."""
    if not (found := link()) or not (source := sources.load(session.workspace(), found.battery)):
        return
    now = state()
    now.problem = now.conflict = None
    now.texts = originals.texts_at(found.path, source.original.texts)
    try:
        update = originals.follow(session.workspace(), found.battery, found.path)
    except BadInput as error:
        update, now.problem = None, str(error)
    if update and update.conflicts:
        now.conflict = update
    elif update:
        try:
            originals.accept(session.workspace(), update)
        except EditConflict:  # another tab was quicker
            st.rerun()
        report(update)
        st.rerun()
    _watch(found.path, originals.common_version(session.workspace(), found.battery, source))


def report(update: Update) -> None:
    """Say what an update has changed."""
    if sentences := [each.sentence for each in update.changes]:
        more = len(sentences) - _MAX_SAID
        said = [*sentences[:_MAX_SAID], *([f"History has {counted(more, 'more change')}."] if more > 0 else [])]
        notices.say(" ".join([f"From {update.source.original.name}:", *said, *update.notes[:_MAX_SAID]]))


@st.fragment(run_every=_POLL_SECONDS)
def _watch(path: Path, in_file: Battery) -> None:
    """Draw the state. Only the file is read, so that polling never holds the workspace."""
    now = state()
    if originals.texts_at(path, now.texts) != now.texts:
        st.rerun()
    if now.problem:
        icon, words = "error", f"Cannot read {path.name}"
    elif now.conflict:
        icon, words = "warning", f"Conflict with {path.name}"
    elif originals.has_changes(in_file, session.current().battery):
        icon, words = "edit_document", f"Changes not in {path.name}"
    else:
        icon, words = "check", f"Same as {path.name}"
    label = f":red[{plain(words)}]" if now.problem or now.conflict else plain(words)
    st.page_link(
        "views/export/page.py",
        label=label,
        icon=f":material/{icon}:",
        help=plain(now.problem or path),
        query_params={"as": "diff"},
    )
