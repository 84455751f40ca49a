"""Sets of records in the workspace. Ids, states and meta never change once saved; labels may."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from sys import intern
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.data import provenance
from batteries.data.labels import typed_labels
from batteries.data.provenance import Provenance
from batteries.data.records import Records
from batteries.data.split import Hashes, Split
from batteries.store import seals
from batteries.store.workspace import Workspace, now

#: Records are saved and read in batches of at most so many rows, and saved in about so many characters.
_BATCH, _BATCH_LENGTH = 50_000, 32_000_000
#: The columns from which `_provenance_texts` puts a record's provenance together.
_PROVENANCE = "sealed, seen, to_json(chosen)::TEXT, passed_over, drawn_within, provenance"


@dataclass(frozen=True)
class RecordSet:
    """A set as it is listed. `revision` goes up whenever its labels or their provenance change."""

    id: str
    name: str
    size: int
    fields: list[str]
    revision: int
    saved_at: datetime


def listing(workspace: Workspace) -> dict[str, RecordSet]:
    """List the sets by id, newest first."""
    query = "SELECT id, name, size, fields, revision, saved_at FROM record_sets ORDER BY saved_at DESC"
    return {row[0]: RecordSet(*row) for row in workspace.rows(query)}


def save(workspace: Workspace, name: str, records: Records) -> RecordSet:
    """Save a new set. Half of its labels are sealed, but records that come with provenance keep it."""
    split = Split.of(records)
    saved = RecordSet(new_id(), name, len(records), list(records.fields), 0, now())
    typed = to_json(typed_labels(records))
    columns: dict[str, Any] = {
        "row": np.arange(len(records)),
        "id": records.ids,
        "state": records.states,
        "expect": records.expect,
        "meta": records.meta,
        "twin": split.twins,
        "family": split.families,
        **_provenance_columns(records, split.families),
    }
    step = max(1, min(_BATCH, _BATCH_LENGTH * len(records) // max(sum(map(len, records.states)), 1)))
    with workspace.writing():
        row = saved.id, name, saved.size, saved.fields, typed, saved.revision, saved.saved_at
        workspace.execute("INSERT INTO record_sets VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        for start in range(0, len(records), step):
            batch = {column: values[start : start + step] for column, values in columns.items()}
            workspace.append("records", batch, record_set=saved.id)
        seals.inherit(workspace, saved.id)
        return listing(workspace)[saved.id]


def _provenance_columns(records: Records, families: Hashes) -> dict[str, pa.Array]:
    column = provenance.column_of(records)
    fresh, newly_sealed = provenance.first_seals(records, families)
    unsaid = provenance.where(records, lambda each: each.sealed is None)
    distinct = {
        "seen": pa.array([each.seen for each in column.distinct], pa.string()),
        "chosen": pa.array([each.chosen or None for each in column.distinct], pa.map_(pa.string(), pa.string())),
        "passed_over": pa.array([each.passed_over for each in column.distinct], pa.bool_()),
        "drawn_within": pa.array([each.within for each in column.distinct], pa.string()),
        "provenance": pa.array([to_json(provenance.own_keys(text)) for text in column.texts], pa.large_string()),
    }
    sealed = pa.array(provenance.sealed(records) | newly_sealed, mask=unsaid & ~fresh)
    return {"sealed": sealed, **{name: values.take(column.codes) for name, values in distinct.items()}}


def load(workspace: Workspace, record_set: RecordSet) -> Records:
    """Read a set's records, with every label."""
    all_states: list[str] = []
    records = Records(states=all_states, fields=tuple(record_set.fields))
    query = (
        f"SELECT id, state, expect, meta, {_PROVENANCE} FROM records WHERE record_set = ? AND row >= ? AND row < ? "
        "ORDER BY row"
    )
    with workspace.reading():
        for start in range(0, record_set.size, _BATCH):  # sorting them all at once would spill to disk
            with workspace.batches(query, record_set.id, start, start + _BATCH) as batches:
                ids, states, expect, meta, *known = batches.read_all().columns
            records.ids.extend(_texts(ids))
            all_states.extend(_texts(states))
            # These repeat from record to record, and are held once.
            records.expect.extend(map(intern, _texts(expect)))
            records.meta.extend(map(intern, _texts(meta)))
            records.provenance.extend(_provenance_texts([column.combine_chunks() for column in known]))
    return records


def _texts(column: pa.ChunkedArray) -> list[str]:
    texts: list[str] = column.to_numpy().tolist()  # several times faster than to_pylist
    return texts


def _provenance_texts(columns: Sequence[pa.Array]) -> list[str]:
    """Write each row's provenance as JSON, once for each distinct one."""
    coded = [column.dictionary_encode(null_encoding="encode") for column in columns]
    sizes = [len(column.dictionary) or 1 for column in coded]
    combined = np.ravel_multi_index([column.indices.to_numpy() for column in coded], sizes)
    _, firsts, codes = np.unique(combined, return_index=True, return_inverse=True)
    texts = []
    for sealed, seen, chosen, *rest, own_keys in zip(*(each.take(firsts).to_pylist() for each in columns), strict=True):
        known = Provenance(sealed, seen, msgspec.json.decode(chosen or "{}"), *rest)
        texts.append(intern(known.as_json(msgspec.json.decode(own_keys))))
    by_row: list[str] = np.array(texts, object)[codes].tolist()
    return by_row


def catch_up(workspace: Workspace, record_set: str, records: Records, since: int) -> Records:
    """Give records that were read at an earlier revision their present labels. Only the changed rows are read."""
    expect, known = records.expect.copy(), records.provenance.copy()
    query = f"SELECT row, expect, {_PROVENANCE} FROM records WHERE record_set = ? AND revised > ?"
    with workspace.batches(query, record_set, since) as batches:
        for batch in batches:
            rows, labels, *columns = batch.columns
            for row, typed, text in zip(rows.to_pylist(), labels.to_pylist(), _provenance_texts(columns), strict=True):
                expect[row], known[row] = intern(typed), text
    return records.with_labels(expect, known)


def families(workspace: Workspace, record_set: str) -> Hashes:
    """Read each record's family, which decides its side of the split."""
    with workspace.batches("SELECT family FROM records WHERE record_set = ? ORDER BY row", record_set) as batches:
        found: Hashes = batches.read_all()["family"].to_numpy()
    return found


def label_values(workspace: Workspace, record_set: str) -> dict[str, list[Any]]:
    """Read each label column's distinct labels."""
    [(text,)] = workspace.rows("SELECT label_values FROM record_sets WHERE id = ?", record_set)
    return msgspec.json.decode(text, type=dict[str, list[Any]])


def save_label_values(workspace: Workspace, record_set: str, values: Mapping[str, Sequence[Any]]) -> None:
    """Replace each label column's distinct labels."""
    workspace.execute("UPDATE record_sets SET label_values = ? WHERE id = ?", to_json(values), record_set)
