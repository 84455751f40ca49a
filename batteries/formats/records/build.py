"""Records from a table whose columns have roles, or from record lines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from sys import intern
from typing import Any

import msgspec

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.data.field_values import is_blank
from batteries.data.records import Records
from batteries.data.request import DEFAULT_FIELD
from batteries.data.spellings import listed
from batteries.design.battery import Battery
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import TOO_DEEP, RecordLines
from batteries.formats.records.options import ReadOptions
from batteries.formats.records.roles import ID, NOULS, STATE, Roles, find_subject
from batteries.formats.records.table import Table, quoted
from batteries.formats.text import MAX_DEPTH, too_deep


@dataclass(frozen=True, eq=False)
class Read:
    records: Records
    #: What was skipped, changed or guessed, as sentences for the user.
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Arranged:
    """A table's columns as the parts of records. Making the records is most of the work, so a preview takes a few."""

    ids: list[str]
    state: dict[str, list[Any]]
    labels: dict[str, list[Any]]
    meta: dict[str, list[Any]]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: range) -> Records:
        def cut(columns: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
            return {name: values[rows.start : rows.stop] for name, values in columns.items()}

        return Arranged(self.ids[rows.start : rows.stop], cut(self.state), cut(self.labels), cut(self.meta), []).records

    @property
    def records(self) -> Records:
        states = [to_json(dict(zip(self.state, row, strict=True))) for row in zip(*self.state.values(), strict=True)]
        labels, meta = _objects(self.labels, len(self)), _objects(self.meta, len(self))
        return Records(self.ids, states, labels, meta, ["{}"] * len(self), tuple(self.state))


def from_table(table: Table, roles: Roles, battery: Battery | None) -> Arranged:
    hints, notes = ColumnHints(battery), list(table.notes)

    def having(*kinds: str) -> dict[str, list[Any]]:
        return {name: table.columns[name] for name, role in roles.items() if role.kind in kinds}

    if len(having(ID.kind)) > 1:
        raise BadInput(f"Only one of {quoted(having(ID.kind))} can be the id.")
    if name := repeated(roles[column].subject or column for column in having("label")):
        raise BadInput(f"Two columns label “{name}”. Choose one.")
    labels = {roles[name].subject or name: values for name, values in having("label").items()}
    for name, values in having(NOULS.kind).items():
        labels = _noul_labels(name, values, hints, notes) | labels
    notes += [
        f"The column “{name}” labels “{role.subject}”."
        for name, role in roles.items()
        if role.subject and loose(role.subject) != loose(name)
    ]
    sent = having(STATE.kind)
    fields = _field_names(list(sent), table.named, hints.fields)
    if len(sent) > 1:
        pairs = zip(sent, fields, strict=True)
        notes += [f"The column “{name}” fills the field “{to}”." for name, to in pairs if loose(name) != loose(to)]
    state = dict(zip(fields, sent.values(), strict=True))
    state = {name: state[name] for name in hints.fields or state}
    given = next(iter(having(ID.kind).values()), [None] * len(table))
    ids = ["" if value is None else as_text(value).strip() for value in given]
    meta = having("meta", NOULS.kind)
    empty: Iterable[int] = range(len(table))
    for values in state.values():
        empty = [row for row in empty if is_blank(values[row])]
    if skipped := set(empty):
        if len(skipped) == len(table):
            raise BadInput(f"There is nothing to send: {quoted(sent)} is empty in every row.")
        notes.append(
            f"Skipped {counted(len(skipped), 'row')} with nothing to send, first at record {min(skipped) + 1}."
        )
        kept = [row not in skipped for row in range(len(table))]
        ids = list(compress(ids, kept))
        state, labels, meta = ({n: list(compress(v, kept)) for n, v in part.items()} for part in (state, labels, meta))
    return Arranged(_unique_ids(ids, notes), state, labels, meta, notes)


def from_lines(lines: RecordLines, battery: Battery | None, options: ReadOptions) -> Read:
    """Of the options about columns, those about labels apply: to the keys of `expect` and `meta`."""
    records, hints = lines.records, ColumnHints(battery)
    notes: list[str] = []
    if options.state_columns or options.id_column:
        raise BadInput(
            "These are record lines, which have their own state and id. The battery's fields say what is sent."
        )

    for texts in records.states, records.meta, records.expect:
        for row, text in enumerate(texts):
            if text.count("[") + text.count("{") > MAX_DEPTH and too_deep(msgspec.json.decode(text)):
                raise BadInput(f"Record {row + 1} {TOO_DEEP}")

    def values(name: str) -> list[Any]:
        column = records.labels.get(name) or records.meta_columns.get(name)
        if column is None:
            raise BadInput(f"No record has “{name}” in its “expect” or “meta”.")
        return column.at(range(len(records)))

    lists = [name for name, column in records.labels.items() if not hints.subject(name) and column.holds_lists]
    added = {find_subject(subject, hints): values(name) for name, subject in options.labels}
    for name in options.noul_lists or (lists if hints.nouls else ()):
        added = {
            k: v for k, v in _noul_labels(name, values(name), hints, notes).items() if k not in records.labels
        } | added
    if added:
        records = replace(
            records, expect=_objects({name: values(name) for name in records.labels} | added, len(records))
        )
    return Read(replace(records, ids=_unique_ids(records.ids, notes)), notes)


def _field_names(columns: Sequence[str], named: bool, fields: Sequence[str]) -> Sequence[str]:
    """The field that each state column fills: the one of its name, or else the next that is left."""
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


def _noul_labels(name: str, values: Sequence[Any], hints: ColumnHints, notes: list[str]) -> dict[str, list[Any]]:
    """A Noul that no list names gets no labels: nothing says that anyone looked for it."""
    texts = [None if is_blank(value) else as_text(value) for value in values]
    items = {text: listed(text) for text in set(texts) if text is not None}
    # Where "none" is written out, as a word or an empty list, a blank is a record that nobody labelled.
    blank = None if "[]" in items or {"none"} in items.values() else False
    nouls = {item: key for item, key in hints.nouls.items() if any(item in found for found in items.values())}
    found = quoted(nouls.values()) or "none of the battery's Nouls"
    notes.append(f"The column “{name}” lists the Nouls that hold, and labels {found}.")
    return {key: [blank if text is None else item in items[text] for text in texts] for item, key in nouls.items()}


def _objects(columns: Mapping[str, Sequence[Any]], size: int) -> list[str]:
    """Each row's cells as JSON, without the blank ones."""
    if not columns:
        return ["{}"] * size
    names = list(columns)
    return [
        intern(to_json({n: v for n, v in zip(names, row, strict=True) if v is not None and v != ""}))
        for row in zip(*columns.values(), strict=True)
    ]


def _unique_ids(given: Sequence[str], notes: list[str]) -> list[str]:
    """A record without an id gets its number. No record is dropped for sharing an id."""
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
