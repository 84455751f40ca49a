"""A sift's items and picks as rows to label, made from the records alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.data import provenance
from batteries.data.label_rows import LabelRows, RowOption
from batteries.data.labels import Labels, match_labels
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.subjects import Subject, subjects
from batteries.patterns.sift.labelled import ItemLists, LevelLabels, by_item
from batteries.patterns.sift.parts import by_position
from batteries.patterns.sift.plan import ITEM, ITEMS, NONE, PICK, Plan, place


def label_rows(plan: Plan, level: str, battery: Battery, records: Records, labels: Labels) -> LabelRows:
    """Give the rows of the items or of the picks. `battery` is that level's, and `labels` are the whole records'."""
    lists, found = ItemLists.of(plan, records), LevelLabels(plan, level, records, labels.bindings)
    sizes = np.array([len(lists.names(row)) for row in range(len(records))], np.intp)
    starts = np.append(0, np.cumsum(sizes))
    kind: type[_ListRows]
    if level == ITEMS:
        kind, expect = _ItemRows, found.item_expect(starts.tolist())
    else:
        kind, expect = _PickRows, found.pick_expect()
        battery = by_position(plan, battery, int(sizes.max(initial=1)))
    own = [subject for subject in subjects(battery) if subject.id in found.columns]
    matched = match_labels(battery, Records([""] * len(expect), expect=expect), found.columns)
    return kind(own, records, matched, plan, lists, starts)


@dataclass(frozen=True, eq=False)
class _ListRows(LabelRows):
    plan: Plan
    lists: ItemLists
    #: Each record's first item, and then the number of items.
    starts: Rows

    def _without_list(self, record_row: int) -> Record:
        record = self.records[record_row]
        state = record.state if isinstance(record.state, dict) else {"state": record.state}
        return Record(record.id, {name: value for name, value in state.items() if name != self.plan.spec.items})


class _PickRows(_ListRows):
    def shown(self, row: int) -> Record:
        return self._without_list(row)

    def options(self, row: int, subject: Subject) -> Mapping[str, RowOption] | None:
        if subject.id != PICK:
            return None
        items = enumerate(zip(self.lists.names(row), self.lists.items(row), strict=True))
        options = {place(position): RowOption(name, self.plan.describe(item)) for position, (name, item) in items}
        return options | {NONE: RowOption(NONE, "No item of the list is right.")}


class _ItemRows(_ListRows):
    @cached_property
    def record_rows(self) -> Rows:
        return np.repeat(np.arange(len(self.records)), np.diff(self.starts))

    def rows_of(self, records: Rows) -> Rows:
        sizes = np.diff(self.starts)[records]
        rows: Rows = np.repeat(self.starts[records] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        return rows

    def shown(self, row: int) -> Record:
        record_row, position = self._place(row)
        record, described = self._without_list(record_row), self.plan.describe(self.lists.items(record_row)[position])
        return Record(f"{record.id} / {self.item(row)}", record.state | {ITEM: described})

    def picked(self, subject: Subject) -> Mask:
        column, known = self.labels.bindings[subject.id].column, provenance.column_of(self.records)
        found = provenance.chosen_as(self.records, "picked")[self.record_rows]
        for row in np.flatnonzero(found).tolist():
            of_record = known.distinct[known.codes[self.record_rows[row]]]
            found[row] = of_record.how_chosen(column, self.item(row)) == "picked"
        return found

    def item(self, row: int) -> str:
        record_row, position = self._place(row)
        return self.lists.names(record_row)[position]

    def by_item(self, row: int, subject: Subject, typed: Any) -> dict[str, Any]:
        labels, unknown = by_item(self.lists, self._place(row)[0], subject, typed)
        return labels | unknown

    def _place(self, row: int) -> tuple[int, int]:
        """Give an item's record, and its position in that record's list."""
        record_row = int(self.record_rows[row])
        return record_row, row - int(self.starts[record_row])
