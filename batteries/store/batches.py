"""Batches of records that have been handed to somebody to label."""

from collections.abc import Sequence
from dataclasses import dataclass

from batteries.data.labels import Bindings
from batteries.data.provenance import How
from batteries.store import bindings, label_edits, seals
from batteries.store.workspace import Workspace


@dataclass(frozen=True)
class Batch:
    """Some records of a set, with what the spreadsheet made of them will mean when it comes back."""

    id: str
    record_set: str
    #: In the order in which they were drawn.
    rows: list[int]
    chosen: How
    #: Each subject's column and options as they were spelled, so that a rename meanwhile does no harm.
    bindings: Bindings


def add(workspace: Workspace, batch: Batch) -> None:
    """Keep a batch that is being handed out."""
    values = batch.id, batch.record_set, batch.rows, batch.chosen, bindings.dump(batch.bindings)
    workspace.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, [])", *values)


def find(workspace: Workspace, batch_id: str | None) -> Batch | None:
    """Find a batch of any set."""
    for *parts, known in workspace.rows("SELECT * EXCLUDE (skipped) FROM batches WHERE id = ?", batch_id):
        name, record_set, rows, chosen = parts
        return Batch(name, record_set, rows, chosen, bindings.parse(known))
    return None


def rows_out(workspace: Workspace, record_set: str) -> list[int]:
    """List the rows of a set's batches that have not come back."""
    returned = "SELECT batch FROM additions WHERE batch IS NOT NULL"
    query = f"SELECT unnest(rows) FROM batches WHERE record_set = ? AND id NOT IN ({returned})"
    return [row for (row,) in workspace.rows(query, record_set)]


def skipped(workspace: Workspace, batch: Batch, coming: Sequence[int] = ()) -> list[int]:
    """List a batch's rows that have no label, though a later one has come back with one or is `coming` with one."""
    edits = "SELECT id FROM additions WHERE batch = ?"
    query = f"SELECT row FROM label_edits WHERE NOT undone AND edit IN ({edits})"
    back = {*coming, *(row for (row,) in workspace.rows(query, batch.id))}
    reached = max((place for place, row in enumerate(batch.rows) if row in back), default=0)
    stored = label_edits.read(workspace, batch.record_set, [row for row in batch.rows[:reached] if row not in back])
    return [row for row, each in stored.items() if not each.record.expect]


def mark_skipped(workspace: Workspace, batch_id: str | None) -> None:
    """Mark the rows that a random batch has skipped as passed over, in place of those that it marked before."""
    if (batch := find(workspace, batch_id)) and batch.chosen == "random":
        [(before,)] = workspace.rows("SELECT skipped FROM batches WHERE id = ?", batch.id)
        seals.stop_passing_over(workspace, batch.record_set, before)
        marked = seals.pass_over(workspace, batch.record_set, skipped(workspace, batch))
        workspace.execute("UPDATE batches SET skipped = ? WHERE id = ?", marked, batch.id)
