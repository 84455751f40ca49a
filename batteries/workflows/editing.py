"""Editing a battery that others may be editing too.

editor = Editor(workspace, versions.load(workspace, battery_id))
edit = editor.apply("Deleted intent", lambda battery: edits.delete_question(battery, "intent"))
undo(workspace, edit)
"""

from collections.abc import Callable
from dataclasses import dataclass

from batteries.design.battery import Battery
from batteries.design.merge import EditConflict, merge
from batteries.store import versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace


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
        raise EditConflict("A later edit depends on that one. Restore an earlier version under History.") from error


def _save_merged(workspace: Workspace, battery_id: str, base: Battery, mine: Battery, summary: str) -> Edit:
    with workspace.writing():
        newest = versions.load(workspace, battery_id)
        return Edit(summary, newest, versions.save(workspace, newest, merge(base, mine, newest.battery), summary))
