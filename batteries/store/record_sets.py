"""Sets of records in the workspace. A set may grow and its labels change, but no id, state or meta does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from sys import intern
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from batteries.base.errors import BadInput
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
_PROVENANCE = "sealed, seen, to_json(chosen)::TEXT, passed_over, drawn_within, added_as, provenance"


@dataclass(frozen=True)
class RecordSet:
    """A set as it is listed. `revision` goes up whenever its size, its labels or their provenance change."""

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


def named(workspace: Workspace, record_set: str) -> RecordSet:
    """Find a set by its id."""
    if (found := listing(workspace).get(record_set)) is None:
        raise BadInput("Those records are no longer in the workspace.")
    return found


def save(workspace: Workspace, name: str, records: Records) -> RecordSet:
    """Save a new set. Half of its labels are sealed, but records that come with provenance keep it."""
    saved, split = RecordSet(new_id(), name, len(records), list(records.fields), 0, now()), Split.of(records)
    row = saved.id, name, saved.size, saved.fields, to_json(typed_labels(records)), saved.revision, saved.saved_at
    with workspace.writing():
        workspace.execute("INSERT INTO record_sets VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        _insert(workspace, saved.id, records, split, 0)
        return named(workspace, saved.id)


def extend(workspace: Workspace, record_set: RecordSet, records: Records) -> None:
    """Add records at the end of a set. Their labels are sealed by its split, and go along with those of their kin."""
    with workspace.writing():
        known = Split(*(_hashes(workspace, record_set.id, column) for column in ("twin", "family")))
        split = known.joined_by(records, lambda: load(workspace, record_set))
        fields = list(dict.fromkeys([*record_set.fields, *records.fields]))
        workspace.execute(
            "UPDATE record_sets SET size = size + ?, fields = ?, revision = revision + 1 WHERE id = ?",
            *(len(records), fields, record_set.id),
        )
        _insert(workspace, record_set.id, records, split, record_set.size)
        seals.seal_with_kin(workspace, record_set.id, record_set.size)


def truncate(workspace: Workspace, record_set: str, size: int) -> None:
    """Delete a set's records from one row on, with the history of their labels and the batches that have any."""
    with workspace.writing():
        for table, row in (("records", "row"), ("label_edits", "row"), ("batches", "list_max(rows)")):
            workspace.execute(f"DELETE FROM {table} WHERE record_set = ? AND {row} >= ?", record_set, size)
        workspace.execute("UPDATE record_sets SET size = ?, revision = revision + 1 WHERE id = ?", size, record_set)


def _insert(workspace: Workspace, record_set: str, records: Records, split: Split, first_row: int) -> None:
    columns: dict[str, Any] = {
        "row": first_row + np.arange(len(records)),
        "id": records.ids,
        "state": records.states,
        "expect": records.expect,
        "meta": records.meta,
        "twin": split.twins,
        "family": split.families,
        **_provenance_columns(records, split.families, first_row),
    }
    step = max(1, min(_BATCH, _BATCH_LENGTH * len(records) // max(sum(map(len, records.states)), 1)))
    for start in range(0, len(records), step):
        batch = {column: values[start : start + step] for column, values in columns.items()}
        workspace.append("records", batch, record_set=record_set)
    seals.inherit(workspace, record_set, first_row)


def _provenance_columns(records: Records, families: Hashes, joined: int) -> dict[str, pa.Array]:
    column = provenance.column_of(records)
    fresh, newly_sealed = provenance.first_seals(records, families, joined)
    unsaid = provenance.where(records, lambda each: each.sealed is None)
    distinct = {
        "seen": pa.array([each.seen for each in column.distinct], pa.string()),
        "chosen": pa.array([each.chosen or None for each in column.distinct], pa.map_(pa.string(), pa.string())),
        "passed_over": pa.array([each.passed_over for each in column.distinct], pa.bool_()),
        "drawn_within": pa.array([each.within for each in column.distinct], pa.string()),
        "added_as": pa.array([each.added_as for each in column.distinct], pa.string()),
        "provenance": pa.array([to_json(provenance.own_keys(text)) for text in column.texts], pa.large_string()),
    }
    sealed = pa.array(provenance.sealed(records) | newly_sealed, mask=unsaid & ~fresh)
    return {"sealed": sealed, **{name: values.take(column.codes) for name, values in distinct.items()}}


def load(workspace: Workspace, record_set: RecordSet, first_row: int = 0) -> Records:
    """Read a set's records from one row on, with every label."""
    all_states: list[str] = []
    records = Records(states=all_states, fields=tuple(record_set.fields))
    query = (
        f"SELECT id, state, expect, meta, {_PROVENANCE} FROM records WHERE record_set = ? AND row >= ? AND row < ? "
        "ORDER BY row"
    )
    with workspace.reading():
        for start in range(first_row, record_set.size, _BATCH):  # sorting them all at once would spill to disk
            with workspace.batches(query, record_set.id, start, min(start + _BATCH, record_set.size)) as batches:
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


def catch_up(workspace: Workspace, record_set: RecordSet, records: Records, since: int) -> Records:
    """Bring records that were read at an earlier revision up to date. Only the changed and added rows are read."""
    if len(records) > record_set.size:
        records = records.take(range(record_set.size))
    expect, known = records.expect.copy(), records.provenance.copy()
    query = f"SELECT row, expect, {_PROVENANCE} FROM records WHERE record_set = ? AND revised > ? AND row < ?"
    with workspace.batches(query, record_set.id, since, len(records)) as batches:
        for batch in batches:
            rows, labels, *columns = batch.columns
            for row, typed, text in zip(rows.to_pylist(), labels.to_pylist(), _provenance_texts(columns), strict=True):
                expect[row], known[row] = intern(typed), text
    records = records.with_labels(expect, known)
    return records.followed_by(load(workspace, record_set, len(records))) if len(records) < record_set.size else records


def families(workspace: Workspace, record_set: str) -> Hashes:
    """Read each record's family, which decides its side of the split."""
    return _hashes(workspace, record_set, "family")


def twins(workspace: Workspace, record_set: str) -> Hashes:
    """Read the hash that each record shares with its copies."""
    return _hashes(workspace, record_set, "twin")


def _hashes(workspace: Workspace, record_set: str, column: str) -> Hashes:
    with workspace.batches(f"SELECT row, {column} FROM records WHERE record_set = ?", record_set) as batches:
        rows, values = (each.to_numpy() for each in batches.read_all().columns)
    found = np.empty(len(rows), np.uint64)
    found[rows] = values
    return found


def rows_by_id(workspace: Workspace, record_set: str, ids: Sequence[str], less: str = "") -> dict[str, list[int]]:
    """Find the rows that have some ids, once the regular expression `less` has been taken out of theirs."""
    spelled = "regexp_replace(id, $2, '')" if less else "id || $2"
    query = f"SELECT {spelled}, row FROM records WHERE record_set = $1 AND {spelled} IN (FROM wanted)"
    found: dict[str, list[int]] = {}
    with workspace.table("wanted", {"name": pa.array(ids, pa.large_string())}):
        for name, row in workspace.rows(query, record_set, less):
            found.setdefault(name, []).append(row)
    return found


def ids_like(workspace: Workspace, record_set: str, ids: Sequence[str]) -> set[str]:
    """Find the ids in use that are one of these, with or without a suffix such as `_2`."""
    query = (
        "SELECT id FROM records WHERE record_set = ? "
        r"AND (id IN (FROM wanted) OR regexp_replace(id, '_\d+$', '') IN (FROM wanted))"
    )
    with workspace.table("wanted", {"name": pa.array(ids, pa.large_string())}):
        return {name for (name,) in workspace.rows(query, record_set)}


def label_values(workspace: Workspace, record_set: str) -> dict[str, list[Any]]:
    """Read each label column's distinct labels."""
    [(text,)] = workspace.rows("SELECT label_values FROM record_sets WHERE id = ?", record_set)
    return msgspec.json.decode(text, type=dict[str, list[Any]])


def save_label_values(workspace: Workspace, record_set: str, values: Mapping[str, Sequence[Any]]) -> None:
    """Replace each label column's distinct labels."""
    workspace.execute("UPDATE record_sets SET label_values = ? WHERE id = ?", to_json(values), record_set)
