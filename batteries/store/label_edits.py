"""Records' labels in the workspace, and the log of edits by which each can be taken back."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.data.provenance import Chosen, Provenance
from batteries.data.records import Record
from batteries.store.workspace import Workspace


class StoredRecord(NamedTuple):
    """A record, with what the workspace knows of its labels and its place in the split."""

    record: Record
    provenance: Provenance
    twin: int
    family: int


class Replaced(NamedTuple):
    """One label as it was before an edit."""

    row: int
    #: The key in `expect`, and for the label of one item, the key within that.
    column: str
    item: str | None
    #: As JSON, or None if there was no label.
    label: str | None
    chosen: Chosen | None
    #: Whether its record was sealed.
    sealed: bool | None


class Logged(NamedTuple):
    """An edit that has not been undone."""

    id: str
    rows: list[int]
    #: The `provenance.label_key` of each label that it changed.
    labels: list[str]


def read(workspace: Workspace, record_set: str, rows: Collection[int]) -> dict[int, StoredRecord]:
    """Read some records, by row."""
    query = (
        "SELECT row, id, state, expect, meta, twin, family, sealed, seen, chosen, passed_over, drawn_within, added_as "
        "FROM records WHERE record_set = ? AND row IN (FROM wanted)"
    )
    with workspace.table("wanted", {"row": np.fromiter(rows, np.int64)}):
        read = workspace.rows(query, record_set)
    found = {}
    for row, name, state, expect, meta, twin, family, sealed, seen, chosen, *rest in read:
        record = Record(name, *map(msgspec.json.decode, (state, expect, meta)))
        found[row] = StoredRecord(record, Provenance(sealed, seen, chosen or {}, *rest), twin, family)
    if len(found) < len(set(rows)):
        raise BadInput("That record is no longer in the workspace.")
    return found


def put(workspace: Workspace, record_set: str, changed: Mapping[int, StoredRecord], revision: int) -> None:
    """Replace the labels of some rows, and their provenance."""
    known = [each.provenance for each in changed.values()]
    columns = {
        "row": pa.array(changed, pa.int64()),
        "expect": pa.array([to_json(each.record.expect) for each in changed.values()], pa.large_string()),
        "sealed": pa.array([each.sealed for each in known], pa.bool_()),
        "seen": pa.array([each.seen for each in known], pa.string()),
        "chosen": pa.array([each.chosen or None for each in known], pa.map_(pa.string(), pa.string())),
        "drawn_within": pa.array([each.within for each in known], pa.string()),
    }
    assignments = ", ".join(f"{name} = changed.{name}" for name in columns if name != "row")
    with workspace.writing(), workspace.table("changed", columns):
        workspace.execute(
            f"UPDATE records SET {assignments}, revised = ? FROM changed "
            "WHERE record_set = ? AND records.row = changed.row",
            *(revision, record_set),
        )


def log(workspace: Workspace, record_set: str, edit: str, revision: int, replaced: Sequence[Replaced]) -> None:
    """Keep what an edit replaced."""
    names = ("row", "name", "item", "label", "chosen", "sealed")
    columns = dict(zip(names, zip(*replaced, strict=True), strict=True))
    workspace.append("label_edits", columns, record_set=record_set, edit=edit, revision=revision, undone=False)


def was_made(workspace: Workspace, record_set: str, edit: str) -> bool:
    """Tell whether an edit has been made, even if it was then undone."""
    return bool(workspace.rows("SELECT 1 FROM label_edits WHERE record_set = ? AND edit = ? LIMIT 1", record_set, edit))


def latest(workspace: Workspace, record_set: str, limit: int) -> list[Logged]:
    """List the edits that stand, newest first."""
    query = (
        "SELECT edit, list(DISTINCT row), list(DISTINCT concat_ws('/', name, item)) FROM label_edits "
        "WHERE record_set = ? AND NOT undone GROUP BY edit, revision ORDER BY revision DESC LIMIT ?"
    )
    return [Logged(*found) for found in workspace.rows(query, record_set, limit)]


def withdraw(workspace: Workspace, record_set: str, edit: str) -> list[Replaced]:
    """Mark an edit as undone, and give the labels to put back.

    A label that a later edit changed again is not among them: that edit now stands in this one's place.
    """
    standing = "record_set = $1 AND edit = $2 AND NOT undone"
    with_successors = f"""
        SELECT own.row, own.name, own.item, own.label, own.chosen, own.sealed, min(later.revision) AS successor
        FROM (FROM label_edits WHERE {standing}) AS own
        LEFT JOIN (FROM label_edits WHERE record_set = $1 AND NOT undone) AS later ON later.revision > own.revision
            AND later.row = own.row AND later.name = own.name AND later.item IS NOT DISTINCT FROM own.item
        GROUP BY ALL
    """
    hand_on = f"""
        UPDATE label_edits AS later SET label = own.label, chosen = own.chosen FROM ({with_successors}) AS own
        WHERE later.record_set = $1 AND later.revision = own.successor
            AND later.row = own.row AND later.name = own.name AND later.item IS NOT DISTINCT FROM own.item
    """
    with workspace.writing():
        found = workspace.rows(with_successors, record_set, edit)
        to_restore = [Replaced(*replaced) for *replaced, successor in found if successor is None]
        if len(to_restore) < len(found):
            workspace.execute(hand_on, record_set, edit)
        workspace.execute(f"UPDATE label_edits SET undone = true WHERE {standing}", record_set, edit)
    return to_restore
