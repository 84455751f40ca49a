"""Sets of records in the workspace. Ids, states and meta never change once saved; labels may."""

from dataclasses import dataclass
from datetime import datetime
from sys import intern
from typing import Any

import numpy as np

from batteries.records import Records
from batteries.store.workspace import Workspace, now
from batteries.values import new_id, to_json

_BATCH = 100_000


@dataclass(frozen=True)
class RecordSet:
    id: str
    name: str
    size: int
    fields: list[str]
    revision: int
    saved_at: datetime


def listing(workspace: Workspace) -> dict[str, RecordSet]:
    """By id, newest first."""
    query = "SELECT id, name, size, fields, revision, saved_at FROM record_sets ORDER BY saved_at DESC"
    return {row[0]: RecordSet(*row) for row in workspace.rows(query)}


def save(workspace: Workspace, name: str, records: Records) -> RecordSet:
    saved = RecordSet(new_id(), name, len(records), list(records.fields), 0, now())
    typed = to_json({column: labels.values for column, labels in records.labels.items()})
    columns: dict[str, Any] = {
        "row": np.arange(len(records)),
        "id": records.ids,
        "state": records.states,
        "expect": records.expect,
        "meta": records.meta,
        "provenance": records.provenance,
    }
    with workspace.writing():
        row = saved.id, name, saved.size, saved.fields, typed, saved.revision, saved.saved_at
        workspace.execute("INSERT INTO record_sets VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        for start in range(0, len(records), _BATCH):
            batch = {column: values[start : start + _BATCH] for column, values in columns.items()}
            workspace.append("records", batch, record_set=saved.id)
    return saved


def load(workspace: Workspace, record_set: RecordSet) -> Records:
    records = Records(fields=tuple(record_set.fields))
    query = "SELECT id, state, expect, meta, provenance FROM records WHERE record_set = ? ORDER BY row"
    with workspace.batches(query, record_set.id) as batches:
        for batch in batches:
            ids, states, expect, meta, provenance = (column.to_pylist() for column in batch.columns)
            records.ids.extend(ids)
            records.states.extend(states)
            # These repeat from record to record, and are held once.
            records.expect.extend(map(intern, expect))
            records.meta.extend(map(intern, meta))
            records.provenance.extend(map(intern, provenance))
    return records
