"""Editing a battery that others may be editing too.

editor = Editor(workspace, versions.load(workspace, battery_id))
edit = editor.apply("Deleted intent", lambda battery: edits.delete_question(battery, "intent"))
undo(workspace, edit)
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, count

from batteries.design.battery import Battery
from batteries.design.merge import EditConflict, merge
from batteries.store import sources, versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

_MAX_RECENT = 100


@dataclass(frozen=True)
class Edit:
    """A saved edit, with the versions on either side of it."""

    summary: str
    before: Saved
    after: Saved


class Editor:
    """Makes edits to the version that a user saw, and carries each over to the newest one."""

    def __init__(self, workspace: Workspace, seen: Saved) -> None:
        self.workspace, self.battery_id = workspace, seen.id
        #: What the user saw, with their own edits since and nobody else's.
        self.battery = seen.battery

    def apply(self, summary: str, change: Callable[[Battery], Battery]) -> Edit:
        """Save a new version. Raises EditConflict, and saves nothing, if an edit made elsewhere is in the way."""
        mine = change(self.battery)
        edit = _save_merged(self.workspace, self.battery_id, self.battery, mine, summary)
        self.battery = mine
        return edit


def undo(workspace: Workspace, edit: Edit) -> Edit:
    """Take an edit back, as a new version that keeps the edits made since."""
    try:
        return _save_merged(workspace, edit.after.id, edit.after.battery, edit.before.battery, f"Undid: {edit.summary}")
    except EditConflict as error:
        raise EditConflict(
            "That cannot be undone, since a later edit builds on it. See History, under Questions."
        ) from error


def edit_that_made(workspace: Workspace, battery_id: str, change: versions.Change) -> Edit:
    """Load the edit that an entry of the history stands for. The first entry stands for none."""
    before, after = (versions.load(workspace, battery_id, version) for version in (change.version - 1, change.version))
    return Edit(change.summary, before, after)


def recent_versions(workspace: Workspace, battery_id: str) -> Iterator[Battery]:
    """Load a battery's latest versions, newest first, as they are needed."""
    for change in versions.history(workspace, battery_id)[:_MAX_RECENT]:
        yield versions.load(workspace, battery_id, change.version).battery


def create(workspace: Workspace, battery: Battery, summary: str, source: sources.Source | None = None) -> Saved:
    """Save a new battery, with the file that it came from."""
    with workspace.writing():
        saved = versions.create(workspace, battery, summary)
        if source:
            sources.save(workspace, saved.id, source)
    return saved


def suggest_name(workspace: Workspace, wanted: str) -> str:
    """Return `wanted`, with a number after it if a battery has that name."""
    taken = set(versions.names(workspace).values())
    return next(name for name in chain([wanted], (f"{wanted} {number}" for number in count(2))) if name not in taken)


def _save_merged(workspace: Workspace, battery_id: str, base: Battery, mine: Battery, summary: str) -> Edit:
    with workspace.writing():
        newest = versions.load(workspace, battery_id)
        return Edit(summary, newest, versions.save(workspace, newest, merge(base, mine, newest.battery), summary))
