"""A record's labels that name its items, read as labels of the levels below it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from sys import intern
from typing import Any, NamedTuple

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.data.field_values import is_blank
from batteries.data.labels import Binding, Bindings, Labels, Unmatched, match_labels
from batteries.data.records import CONTENT, Record, Records
from batteries.data.request import state_for
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.design.subjects import Subject, subject_name
from batteries.patterns.sift.plan import ITEMS, NONE, PICK, PICKS, Plan, place

_NO_ITEM = {loose(NONE), "none"}


class ItemLists:
    """Each record's list, and which of its items a name in a label stands for."""

    def __init__(self, plan: Plan, records: Records) -> None:
        self._plan, self._records = plan, Records(records.ids, records.states, meta=records.meta, fields=records.fields)
        self._names: list[tuple[str, ...] | None] = [None] * len(records)

    @classmethod
    def of(cls, plan: Plan, records: Records) -> "ItemLists":
        """Give the lists of some records. They outlast a change of labels."""
        return records.memo(CONTENT).latest("item lists", lambda: cls(plan, records), (plan.battery.fields, plan.spec))

    def items(self, row: int) -> list[Any]:
        """Read a record's items. It has none if it cannot be asked about."""
        records = self._records
        record = Record("", msgspec.json.decode(records.states[row]), meta=msgspec.json.decode(records.meta[row]))
        try:
            state_for(self._plan.battery, records, row)
            return self._plan.items(record)
        except BadInput:
            return []

    def names(self, row: int, items: list[Any] | None = None) -> tuple[str, ...]:
        """Give the names of a record's items, which a caller that has read them may pass."""
        if (names := self._names[row]) is None:
            names = self._names[row] = tuple(map(intern, map(self._plan.name, items or self.items(row), count())))
        return names

    def named(self, row: int, typed: str) -> str | None:
        """Name the one item that has some text as its name, or else as a field or as its description."""
        names = self.names(row)
        if typed in names:
            return typed
        if not (wanted := loose(typed)):
            return None
        found = {name for name in names if loose(name) == wanted} or {
            name for name, item in zip(names, self.items(row), strict=True) if wanted in self._spellings(item)
        }
        return found.pop() if len(found) == 1 else None

    def _spellings(self, item: Any) -> set[str]:
        values = item.values() if isinstance(item, dict) else ()
        return {loose(text) for text in (self._plan.describe(item), *values) if isinstance(text, str)}


class ByItem(NamedTuple):
    """A record's label for something that is asked of each item."""

    #: By the item's name.
    labels: dict[str, Any]
    #: The parts of it that are about no item.
    unknown: dict[str, Any]


def by_item(lists: ItemLists, row: int, subject: Subject, typed: Any) -> ByItem:
    """Read a label: an object with the labels of some items, or for a Noul a list of all those of which it holds."""
    if is_blank(typed):
        return ByItem({}, {})
    if isinstance(typed, dict):
        said = typed
    elif isinstance(subject, Noul):
        said = dict.fromkeys(_listed(lists, row, typed), True)
    else:
        return ByItem({}, {as_text(typed): True})
    found = ByItem({}, {})
    for text, label in said.items():
        if (name := lists.named(row, text)) is None:
            found.unknown[text] = label
        else:
            found.labels[name] = label
    if isinstance(typed, dict) or found.unknown:
        return found
    return ByItem({name: name in found.labels for name in lists.names(row)}, {})


def _listed(lists: ItemLists, row: int, typed: Any) -> list[str]:
    """Give the names in a list, or in a cell such as `C2; C1` or `['C2', 'C1']`."""
    if isinstance(typed, list):
        return list(map(as_text, typed))
    text = as_text(typed)
    if text not in lists.names(row) and loose(text) in _NO_ITEM:
        return []
    if lists.named(row, text):
        return [text]
    # A name may have a comma in it, so commas separate only where nothing else does.
    parts = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else ",", text.strip().strip("[]"))
    return [name for part in parts if (name := part.strip().strip("'\""))]


def columns_of(plan: Plan, level: str, bound: Bindings) -> dict[str, Binding]:
    """Find where a record has a level's own labels. The pick's options are places, so it keeps no meanings."""
    columns = {s.id: bound.get(s.id) or Binding(column=subject_name(s)) for s in plan.subjects(level)}
    return {s: Binding(column=binding.column) if s == PICK else binding for s, binding in columns.items()}


class LevelLabels:
    """The labels of the items or of the picks of some records."""

    def __init__(self, plan: Plan, level: str, records: Records, bound: Bindings) -> None:
        self.columns = columns_of(plan, level, bound)
        self._subjects = {subject.id: subject for subject in plan.subjects(level)}
        self._records, self._lists = records, ItemLists.of(plan, records)
        #: For each subject and each name that is no item's, the records that have it. Reading labels fills it.
        self._unknown: dict[tuple[str, str], list[int]] = defaultdict(list)

    def item_labels(self) -> Iterator[tuple[int, Subject, dict[str, Any]]]:
        """Give each labelled record's row, with a subject and its labels by item."""
        for subject in self._subjects.values():
            for row, typed in self._typed(subject.id):
                labels, unknown = by_item(self._lists, row, subject, typed)
                for name in unknown:
                    self._unknown[subject.id, name].append(row)
                # One misspelt name would make a fitting item count as unfit, so such a list means nothing.
                if isinstance(typed, dict) or not unknown:
                    yield row, subject, labels

    def item_expect(self, starts: Sequence[int]) -> list[str]:
        """Write each item's labels as a record's. `starts` has each record's first item, and then their number."""
        found: dict[int, dict[str, Any]] = defaultdict(dict)
        expect = ["{}"] * starts[-1]
        for row, subject, labels in self.item_labels():
            found[row][self.columns[subject.id].column] = labels
        for row, columns in found.items():
            for item, name in enumerate(self._lists.names(row), starts[row]):
                expect[item] = intern(to_json({c: by[name] for c, by in columns.items() if by.get(name) is not None}))
        return expect

    def places(self) -> list[tuple[int, str]]:
        """Give each record whose pick is labelled, with the right item's place in its list."""
        found = ((row, self._place(row, typed)) for row, typed in self._typed(PICK)) if PICK in self.columns else ()
        return [(row, label) for row, label in found if label is not None]

    def pick_expect(self) -> list[str]:
        """Write each pick's labels as a record's."""
        found: list[dict[str, Any]] = [{} for _ in range(len(self._records))]
        for subject, binding in self.columns.items():
            for row, label in self.places() if subject == PICK else self._typed(subject):
                found[row][binding.column] = label
        return [intern(to_json(labels)) for labels in found]

    def unknown_names(self) -> list[Unmatched]:
        """List, with their records, the names in the labels read so far that stand for no one item."""
        return [
            Unmatched(self._subjects[subject], name, np.array(rows, np.intp), False, "names no one item of the list")
            for (subject, name), rows in self._unknown.items()
        ]

    def _typed(self, subject: str) -> Iterable[tuple[int, Any]]:
        if (column := self._records.labels.get(self.columns[subject].column)) is None:
            return ()
        rows = np.flatnonzero(column.codes >= 0)
        return zip(rows.tolist(), column.at(rows), strict=True)

    def _place(self, row: int, typed: Any) -> str | None:
        text, names = (
            as_text(typed[0] if isinstance(typed, list) and len(typed) == 1 else typed),
            self._lists.names(row),
        )
        if text not in names and (typed == [] or loose(text) in _NO_ITEM):
            return NONE
        if name := self._lists.named(row, text):
            return place(names.index(name))
        self._unknown[PICK, text].append(row)
        return None


def record_labels(battery: Battery, records: Records, known: Bindings | None) -> Labels:
    """Match the labels that are a record's own. Of those of its items and its pick, only list what matches nothing."""
    plan = Plan(battery, checked=False)  # so that the pages on which a broken rule is mended still open
    labels = match_labels(battery, records, known)
    lower = {subject.id for level in (ITEMS, PICKS) for subject in plan.subjects(level)}
    codes = {**labels.codes, **dict.fromkeys(lower, np.full(len(records), -1, np.int16))}

    items, picks = (LevelLabels(plan, level, records, labels.bindings) for level in (ITEMS, PICKS))
    unmatched = [each for each in labels.unmatched if each.subject.id not in (PICK, *items.columns)]
    unmatched += _unmatched_values(battery, items)
    picks.places()  # reading them finds their unknown names
    return Labels(codes, labels.bindings, (*unmatched, *items.unknown_names(), *picks.unknown_names()))


def _unmatched_values(battery: Battery, items: LevelLabels) -> list[Unmatched]:
    """List, with their records, the labels of items that match no option. Each distinct one is matched once."""
    rows: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, subject, labels in items.item_labels():
        # A truth value always matches a Noul, and nearly all labels are such.
        doubtful = [each for each in labels.values() if not (type(each) is bool and type(subject) is Noul)]
        for label in set(map(to_json, doubtful)):
            rows[items.columns[subject.id].column, label].append(row)
    distinct = Records.of(Record("", "", {column: msgspec.json.decode(label)}) for column, label in rows)
    places = list(rows.values())
    return [
        replace(each, rows=np.array(places[each.rows[0]], np.intp), ambiguous=False)
        for each in match_labels(battery, distinct, items.columns).unmatched
    ]
