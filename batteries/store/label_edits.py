"""One record's labels in the workspace, and the log of edits by which each can be taken back."""

from typing import NamedTuple

import msgspec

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


def read(workspace: Workspace, record_set: str, row: int) -> StoredRecord:
    """Read one record."""
    found = workspace.rows(
        "SELECT id, state, expect, meta, sealed, seen, chosen, passed_over, drawn_within, twin, family "
        "FROM records WHERE record_set = ? AND row = ?",
        record_set,
        row,
    )
    if not found:
        raise BadInput("That record is no longer in the workspace.")
    name, *parts, sealed, seen, chosen, passed_over, within, twin, family = found[0]
    record = Record(name, *map(msgspec.json.decode, parts))
    return StoredRecord(record, Provenance(sealed, seen, chosen or {}, passed_over, within), twin, family)


def put(workspace: Workspace, record_set: str, row: int, record: Record, known: Provenance, revision: int) -> None:
    """Replace a record's labels and their provenance."""
    workspace.execute(
        "UPDATE records SET expect = ?, sealed = ?, seen = ?, chosen = ?::JSON::MAP(TEXT, TEXT), drawn_within = ?, "
        "revised = ? WHERE record_set = ? AND row = ?",
        to_json(record.expect),
        known.sealed,
        known.seen,
        to_json(known.chosen) if known.chosen else None,
        known.within,
        revision,
        record_set,
        row,
    )


def log(workspace: Workspace, record_set: str, edit: str, revision: int, replaced: Replaced) -> None:
    """Keep what an edit replaced."""
    statement = "INSERT INTO label_edits VALUES (?, ?, ?, false, ?, ?, ?, ?, ?, ?)"
    workspace.execute(statement, record_set, edit, revision, *replaced)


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
    later = (
        "record_set = $1 AND NOT undone AND revision > $2 AND row = $3 AND name = $4 AND item IS NOT DISTINCT FROM $5"
    )
    query = f"SELECT revision, row, name, item, label, chosen, sealed FROM label_edits WHERE {standing}"
    to_restore = []
    with workspace.writing():
        for revision, *found in workspace.rows(query, record_set, edit):
            replaced = Replaced(*found)
            place = record_set, revision, replaced.row, replaced.column, replaced.item
            [(successor,)] = workspace.rows(f"SELECT min(revision) FROM label_edits WHERE {later}", *place)
            if successor is None:
                to_restore.append(replaced)
            else:
                statement = f"UPDATE label_edits SET label = $6, chosen = $7 WHERE {later} AND revision = $8"
                workspace.execute(statement, *place, replaced.label, replaced.chosen, successor)
        workspace.execute(f"UPDATE label_edits SET undone = true WHERE {standing}", record_set, edit)
    return to_restore
