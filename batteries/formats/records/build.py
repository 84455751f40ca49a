"""Records from a table whose columns have roles, or from record lines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from sys import intern
from typing import Any

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.data.field_values import is_blank, loose_key
from batteries.data.records import Records
from batteries.data.request import DEFAULT_FIELD
from batteries.data.spellings import listed
from batteries.design.battery import Battery
from batteries.engine.describe import numeric_fields
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.nested import without
from batteries.formats.records.numbers import clarify_numbers
from batteries.formats.records.objects import TOO_DEEP, RecordLines
from batteries.formats.records.options import ReadOptions
from batteries.formats.records.roles import ID, INSIDE, NOULS, STATE, Roles, find_subject
from batteries.formats.records.table import Table, chunks, quoted
from batteries.formats.text import MAX_DEPTH, too_deep

Columns = dict[str, list[Any]]

_ENCODER = msgspec.json.Encoder()
#: In compact JSON: a value that may be empty.
_MAYBE_EMPTY = re.compile(r':(null|"["\s\\]|[\[{])')


@dataclass(frozen=True, eq=False)
class Arranged:
    """A table's columns as the parts of records. Making the records is most of the work, so a preview takes a few."""

    ids: list[str]
    state: Columns
    labels: Columns
    meta: Columns

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self.state)

    def take(self, rows: range) -> Records:
        """Make the records of some rows."""
        chosen = slice(rows.start, rows.stop, rows.step)
        state, labels, meta = (
            {name: values[chosen] for name, values in part.items()} for part in (self.state, self.labels, self.meta)
        )
        states = [to_json(dict(zip(state, row, strict=True))) for row in zip(*state.values(), strict=True)]
        size = len(states)
        return Records(
            self.ids[chosen], states, _objects(labels, size), _objects(meta, size), ["{}"] * size, self.fields
        )


def from_table(table: Table, roles: Roles, battery: Battery | None, options: ReadOptions, notes: list[str]) -> Arranged:
    """Arrange a table's columns by their roles. What is skipped or guessed is added to `notes`."""
    hints, columns = ColumnHints(battery), _taken_apart(table, roles, notes)

    def having(*kinds: str) -> Columns:
        return {name: columns[name] for name, role in roles.items() if role.kind in kinds and name in columns}

    if len(having(ID.kind)) > 1:
        raise BadInput(f"Only one of {quoted(having(ID.kind))} can be the id.")
    if name := repeated(roles[column].subject or column for column in having("label")):
        raise BadInput(f"Two columns label “{name}”. Choose one.")
    labels = {roles[name].subject or name: values for name, values in having("label").items()}
    for name, values in having(NOULS.kind).items():
        labels = noul_labels(name, values, hints, notes) | labels
    notes += [
        f"The column “{name}” labels “{role.subject}”."
        for name, role in roles.items()
        if role.subject and loose(role.subject) != loose(name)
    ]
    sent = having(STATE.kind)
    keys = [table.nested.get(name, (name,))[-1] for name in sent]
    keys = list(sent) if repeated(keys) else keys
    fields = _field_names(keys, table.named, hints.fields)
    if len(sent) > 1:
        pairs = zip(keys, fields, strict=True)
        notes += [f"The column “{name}” fills the field “{to}”." for name, to in pairs if loose(name) != loose(to)]
    state = dict(zip(fields, sent.values(), strict=True))
    state = {name: state[name] for name in hints.fields or state}
    given = next(iter(having(ID.kind).values()), [None] * len(table))
    ids = ["" if value is None else as_text(value).strip() for value in given]
    meta = {hints.pattern_meta(name) or name: values for name, values in having("meta", NOULS.kind).items()}
    meta |= _clear_numbers(state, meta, table, battery, options, notes)
    empty: Iterable[int] = range(len(table))
    for values in state.values():
        empty = [row for row in empty if _is_empty(values[row])]
    if skipped := set(empty):
        _note_skipped(sorted(skipped), len(table), quoted(sent), notes)
        kept = [row not in skipped for row in range(len(table))]
        ids = list(compress(ids, kept))
        state, labels, meta = ({n: list(compress(v, kept)) for n, v in part.items()} for part in (state, labels, meta))
    return Arranged(_unique_ids(ids, notes), state, labels, meta)


def from_lines(
    lines: RecordLines, battery: Battery | None, options: ReadOptions, notes: list[str]
) -> tuple[Records, list[int]]:
    """Check record lines, and give their records and the positions of those that were skipped as empty.

    Of the options about columns, those about labels apply: to the keys of `expect` and `meta`.
    """
    records, hints = lines.records, ColumnHints(battery)
    if options.state_columns or options.id_column:
        raise BadInput(
            "These are record lines, which have their own state and id. The battery's fields say what is sent."
        )
    for texts in records.states, records.meta, records.expect:
        for row in np.flatnonzero(np.fromiter(map(len, texts), np.intp) > 2 * MAX_DEPTH).tolist():
            if texts[row].count("[") + texts[row].count("{") > MAX_DEPTH and too_deep(msgspec.json.decode(texts[row])):
                raise BadInput(f"Record {row + 1} {TOO_DEEP}")

    def values(name: str) -> list[Any]:
        column = records.labels.get(name) or records.meta_columns.get(name)
        if column is None:
            raise BadInput(f"No record has “{name}” in its “expect” or “meta”.")
        return column.at(range(len(records)))

    lists = [
        name
        for name, column in records.labels.items()
        if column.holds_lists and not hints.subject(name) and not hints.is_pattern_label(name)
    ]
    added = {find_subject(subject, hints): values(name) for name, subject in options.labels}
    for name in options.noul_lists or (lists if hints.nouls else ()):
        added = {
            k: v for k, v in noul_labels(name, values(name), hints, notes).items() if k not in records.labels
        } | added
    if added:
        records = replace(
            records, expect=_objects({name: values(name) for name in records.labels} | added, len(records))
        )
    records = replace(records, ids=_unique_ids(records.ids, notes))
    if skipped := _empty_states(records, hints.fields):
        _note_skipped(skipped, len(records), "the state", notes)
        records = records.take(sorted(set(range(len(records))) - set(skipped)))
    return records, skipped


def _taken_apart(table: Table, roles: Roles, notes: list[str]) -> Columns:
    """Take each key that has a role of its own out of its objects. A key of a sent object is sent inside it."""
    columns = dict(table.columns)
    for name, (outer, *keys) in table.nested.items():
        if roles[name] == INSIDE or roles[name] == roles[outer]:
            del columns[name]
            continue
        columns[outer] = [without(value, keys) or None for value in columns[outer]]
        if roles[outer] == STATE:
            notes.append(f"“{name}” is taken out of “{outer}”, and is not sent.")
    return columns


def _clear_numbers(
    state: Columns, meta: Columns, table: Table, battery: Battery | None, options: ReadOptions, notes: list[str]
) -> Columns:
    """Give columns for meta in which ambiguous numbers are plain ones. The state stays as typed: rules prefer meta."""
    decisions = battery.policy.decisions if battery else ()
    needed = {loose_key(field.path) for decision in decisions for field in numeric_fields(decision)}
    cleared = {}
    for name, values in (state | meta).items():
        numbers = clarify_numbers(
            name, values, options.decimal_mark, table.decimal_mark, needed=loose_key(name) in needed
        )
        if numbers:
            cleared[name] = [numbers.get(value, value) if isinstance(value, str) else value for value in values]
            if typed := next((typed for typed, number in numbers.items() if typed != str(number)), None):
                notes.append(f"In the column “{name}”, “{typed}” is read as {numbers[typed]}.")
    return cleared


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, dict | list):
        return all(map(_is_empty, value.values() if isinstance(value, dict) else value))
    return value is None


def _empty_states(records: Records, fields: Sequence[str]) -> list[int]:
    """Find the records of which nothing would be sent."""

    def is_empty(text: str) -> bool:
        state = msgspec.json.decode(text)
        has_fields = fields and isinstance(state, dict) and all(name in state for name in fields)
        return _is_empty([state[name] for name in fields] if has_fields else state)

    return [
        row
        for row, text in enumerate(records.states)
        if (_MAYBE_EMPTY.search(text) or not text.startswith('{"')) and is_empty(text)
    ]


def _note_skipped(skipped: Sequence[int], size: int, sent: str, notes: list[str]) -> None:
    if len(skipped) == size:
        raise BadInput(f"There is nothing to send: {sent} is empty in every row.")
    notes.append(f"Skipped {counted(len(skipped), 'row')} with nothing to send, first at record {skipped[0] + 1}.")


def _field_names(columns: Sequence[str], named: bool, fields: Sequence[str]) -> Sequence[str]:
    """Name the field that each state column fills: the one of its name, or else the next that is left."""
    if not columns:
        raise BadInput("No column is the state. Choose what the model should see.")
    if not fields:
        return [DEFAULT_FIELD] if len(columns) == 1 and not named else columns
    if len(columns) != len(fields):
        raise BadInput(
            f"The battery sends {quoted(fields)}, but the state would have {counted(len(columns), 'column')}: "
            f"{quoted(columns)}. Choose a column for each field, or change the battery's fields."
        )
    free = {loose(field): field for field in fields}
    matched = [free.pop(loose(column), None) for column in columns]
    others = iter([field for field in fields if field not in matched])
    return [field or next(others) for field in matched]


def noul_labels(name: str, values: Sequence[Any], hints: ColumnHints, notes: list[str]) -> dict[str, list[Any]]:
    """Make labels from lists of the Nouls that hold. One that no list names gets none: nobody may have looked."""
    texts = [None if is_blank(value) else as_text(value) for value in values]
    items = {text: listed(text) for text in set(texts) if text is not None}
    # Where "none" is written out, as a word or an empty list, a blank is a record that nobody labelled.
    blank = None if "[]" in items or {"none"} in items.values() else False
    nouls = {item: key for item, key in hints.nouls.items() if any(item in found for found in items.values())}
    found = quoted(nouls.values()) or "none of the battery's Nouls"
    notes.append(f"The column “{name}” lists the Nouls that hold, and labels {found}.")
    return {key: [blank if text is None else item in items[text] for text in texts] for item, key in nouls.items()}


def _objects(columns: Mapping[str, Sequence[Any]], size: int) -> list[str]:
    """Write each row's cells as JSON, without the blank ones."""
    if not columns:
        return ["{}"] * size
    names, texts = list(columns), list[str]()
    for rows in chunks(zip(*columns.values(), strict=True)):
        found = [dict(zip(names, row, strict=True)) for row in rows]
        for offset, row in enumerate(rows):
            if None in row or "" in row:
                found[offset] = {name: cell for name, cell in found[offset].items() if cell is not None and cell != ""}
        texts += map(intern, _ENCODER.encode_lines(found).decode().split("\n")[:-1])
    return texts


def _unique_ids(given: Sequence[str], notes: list[str]) -> list[str]:
    """Give a record without an id its number, and one that shares an id a suffix."""
    ids = [name or str(number) for number, name in enumerate(given, 1)]
    taken = set(ids)
    if len(taken) == len(ids):
        return ids
    counts: dict[str, int] = {}
    renamed = []
    for row in sorted(range(len(ids)), key=lambda row: not given[row]):  # an id that was given keeps its name
        name = ids[row]
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while (new := f"{name}_{counts[name]}") in taken:
                counts[name] += 1
            ids[row] = new
            renamed.append(row)
    notes.append(
        f"{counted(len(renamed), 'record')} had the id of another, and got a new one, such as “{ids[renamed[0]]}”."
    )
    return ids
