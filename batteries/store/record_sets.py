"""Sets of records in the workspace. Ids, states and meta never change once saved; labels may."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from sys import intern
from typing import Any

import numpy as np

from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.data import provenance
from batteries.data.labels import typed_labels
from batteries.data.provenance import Provenance
from batteries.data.records import Records
from batteries.data.split import MIN_TO_SEAL, Hashes, Split, held_out
from batteries.store import seals
from batteries.store.workspace import Workspace, now

_BATCH = 50_000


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
    """Half of a labelled set is sealed. Records that come with provenance keep it."""
    split = Split.of(records)
    saved = RecordSet(new_id(), name, len(records), list(records.fields), 0, now())
    typed = to_json(typed_labels(records))
    columns: dict[str, Any] = {
        "row": np.arange(len(records)),
        "id": records.ids,
        "state": records.states,
        "expect": records.expect,
        "meta": records.meta,
        "provenance": _stamped(records, split),
        "twin": split.twins,
        "family": split.families,
    }
    with workspace.writing():
        row = saved.id, name, saved.size, saved.fields, typed, saved.revision, saved.saved_at
        workspace.execute("INSERT INTO record_sets VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        for start in range(0, len(records), _BATCH):
            batch = {column: values[start : start + _BATCH] for column, values in columns.items()}
            workspace.append("records", batch, record_set=saved.id)
        seals.inherit(workspace, saved.id)
        return listing(workspace)[saved.id]


def _stamped(records: Records, split: Split) -> list[str]:
    labelled = provenance.labelled(records)
    fresh = labelled & provenance.where(records, lambda each: each == Provenance())
    in_view = split.families[labelled & ~fresh & ~provenance.sealed(records)]
    sealed = held_out(split.families) & ~np.isin(split.families, in_view) & (labelled.sum() >= MIN_TO_SEAL)
    stamp = cache(lambda text, seal: Provenance(seal).over(text))
    rows = zip(records.provenance, fresh.tolist(), sealed.tolist(), strict=True)
    return [stamp(text, seal) if new else text for text, new, seal in rows]


def load(workspace: Workspace, record_set: RecordSet) -> Records:
    records = Records(fields=tuple(record_set.fields))
    query = (
        "SELECT id, state, expect, meta, provenance FROM records WHERE record_set = ? AND row >= ? AND row < ? "
        "ORDER BY row"
    )
    with workspace.reading():
        for start in range(0, record_set.size, _BATCH):  # sorting them all at once would spill to disk
            with workspace.batches(query, record_set.id, start, start + _BATCH) as batches:
                ids, states, expect, meta, provenance = batches.read_all().columns
            records.ids.extend(_texts(ids))
            records.states.extend(_texts(states))
            # These repeat from record to record, and are held once.
            records.expect.extend(map(intern, _texts(expect)))
            records.meta.extend(map(intern, _texts(meta)))
            records.provenance.extend(map(intern, _texts(provenance)))
    return records


def _texts(column: Any) -> list[str]:
    texts: list[str] = column.to_numpy().tolist()  # several times faster than to_pylist
    return texts


def catch_up(workspace: Workspace, record_set: str, records: Records, since: int) -> Records:
    """`records`, read at an earlier revision, with the labels of now. Only the changed rows are read."""
    expect, stamps = records.expect.copy(), records.provenance.copy()
    query = "SELECT row, expect, provenance FROM records WHERE record_set = ? AND revised > ?"
    with workspace.batches(query, record_set, since) as batches:
        for batch in batches:
            for row, labels, stamp in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                expect[row], stamps[row] = intern(labels), intern(stamp)
    return records.with_labels(expect, stamps)


def families(workspace: Workspace, record_set: str) -> Hashes:
    with workspace.batches("SELECT family FROM records WHERE record_set = ? ORDER BY row", record_set) as batches:
        found: Hashes = batches.read_all()["family"].to_numpy()
    return found
