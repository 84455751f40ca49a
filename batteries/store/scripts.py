"""Scripts in the workspace: recordings that were loaded, and answers that were set by hand."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from batteries.backends.scripted import Script
from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.formats.recording import Ties, parse_line
from batteries.formats.recording.logs import lines_to_keep
from batteries.formats.recording.ties import without_stale
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace, now

#: With a battery's id, it names the script of that battery's answers that were set by hand.
HAND_PREFIX = "hand:"
_BATCH = 10_000


@dataclass(frozen=True)
class _Lines:
    """A stored script's text, read a batch at a time."""

    workspace: Workspace
    script_id: str

    def __iter__(self) -> Iterator[str]:
        [(last,)] = self.workspace.rows("SELECT max(row) FROM script_lines WHERE script = ?", self.script_id)
        query = "SELECT row, line FROM script_lines WHERE script = ? AND row >= ? AND row < ?"
        for start in range(0, 0 if last is None else last + 1, _BATCH):
            yield from (line for _, line in sorted(self.workspace.rows(query, self.script_id, start, start + _BATCH)))


def listing(workspace: Workspace, battery_id: str) -> dict[str, str]:
    """Give the names of a battery's scripts by id, newest first."""
    return dict(workspace.rows("SELECT id, name FROM scripts WHERE battery = ? ORDER BY saved_at DESC", battery_id))


def save(workspace: Workspace, saved: Saved, name: str, script: Script, record_set: str | None = None) -> str:
    """Store a script, and give its id. It holds records' text, so it goes with `record_set` unless another uses it."""
    script.read(saved.battery.questions)  # which checks it, and ties it to the wording that it fits
    script_id, lines, start = new_id(), lines_to_keep(script.lines), 0
    with workspace.writing():
        row = script_id, saved.id, name, to_json(script.ties.recalled or {}), now()
        workspace.execute("INSERT INTO scripts VALUES (?, ?, ?, ?, ?)", *row)
        while batch := list(islice(lines, _BATCH)):
            columns = {"row": start + np.arange(len(batch)), "line": batch}
            workspace.append("script_lines", columns, script=script_id, record_set=record_set)
            start += len(batch)
    return script_id


def size(workspace: Workspace, script_id: str) -> int:
    return int(workspace.rows("SELECT count(*) FROM script_lines WHERE script = ?", script_id)[0][0])


def assign(workspace: Workspace, script_id: str, record_set: str) -> None:
    """Have a script's lines deleted with another set than the one that it was loaded for."""
    workspace.execute("UPDATE script_lines SET record_set = ? WHERE script = ?", record_set, script_id)


def delete(workspace: Workspace, script_id: str) -> None:
    with workspace.writing():
        workspace.execute("DELETE FROM script_lines WHERE script = ?", script_id)
        workspace.execute("DELETE FROM scripts WHERE id = ?", script_id)


def load(workspace: Workspace, saved: Saved, script_id: str) -> Script:
    """Read a stored script. It is tied to the questions that it fits for the first time."""
    [(stored,)] = workspace.rows("SELECT stamps FROM scripts WHERE id = ?", script_id)
    script = Script(_Lines(workspace, script_id), Ties(lambda: json.loads(stored)))
    script.read(saved.battery.questions)
    if script.ties.recalled and (tied := to_json(script.ties.recalled)) != stored:
        workspace.execute("UPDATE scripts SET stamps = ? WHERE id = ?", tied, script_id)
    return script


def tie_to_present_wording(workspace: Workspace, saved: Saved, script_id: str) -> None:
    """Take a script without fingerprints to answer the battery as it is worded in this version."""
    with workspace.writing():
        for (stored,) in workspace.rows("SELECT stamps FROM scripts WHERE id = ?", script_id):
            kept = without_stale(json.loads(stored), saved.battery.questions)
            workspace.execute("UPDATE scripts SET stamps = ? WHERE id = ?", to_json(kept), script_id)
            load(workspace, saved, script_id)  # which ties it afresh, before another rewording can


def hand_lines(workspace: Workspace, battery_id: str) -> dict[str, str]:
    """Give the newest line of answers set by hand for each state, whichever record they were set for."""
    return {to_json(parse_line(line).state): line for line in _Lines(workspace, _hand_script(battery_id))}


def by_hand(workspace: Workspace, battery_id: str) -> Script | None:
    """Give the answers that were set by hand as a script, if there are any."""
    lines = hand_lines(workspace, battery_id)
    return Script(list(lines.values())) if lines else None


def add_by_hand(workspace: Workspace, battery_id: str, line: str, record_set: str | None = None) -> None:
    statement = (
        "INSERT INTO script_lines SELECT $1, coalesce(max(row) + 1, 0), $2, $3 FROM script_lines WHERE script = $1"
    )
    workspace.execute(statement, _hand_script(battery_id), line, record_set)


def forget_by_hand(workspace: Workspace, battery_id: str, state: str | None = None) -> None:
    """Delete the answers that were set by hand for one state, given as JSON, or else for all."""
    script_id = _hand_script(battery_id)
    with workspace.writing():
        for row, line in workspace.rows("SELECT row, line FROM script_lines WHERE script = ?", script_id):
            if state in (None, to_json(parse_line(line).state)):
                workspace.execute("DELETE FROM script_lines WHERE script = ? AND row = ?", script_id, row)


def _hand_script(battery_id: str) -> str:
    return HAND_PREFIX + battery_id
