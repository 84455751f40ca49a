"""What there is to label at one level of a battery. It needs no answers, so labelling can come before any run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.data import provenance
from batteries.data.labels import Labels
from batteries.data.records import Record, Records
from batteries.design.subjects import Subject


class RowOption(NamedTuple):
    """An option that one row has, such as an item of its own list."""

    #: The label that stands for it in the record.
    label: str
    description: str


@dataclass(frozen=True, eq=False)
class LabelRows:
    """A row for each record. A pattern's subclass may have a row for each item of a record instead."""

    #: The questions and decisions that are labelled at this level.
    subjects: Sequence[Subject]
    #: The whole records, in which the labels are stored.
    records: Records
    #: By row, sealed ones included.
    labels: Labels

    def __len__(self) -> int:
        return len(self.record_rows)

    @cached_property
    def record_rows(self) -> Rows:
        """Each row's record. The rows of one record lie together, in the records' order."""
        return np.arange(len(self.records))

    def rows_of(self, records: Rows) -> Rows:
        """Give the rows of some records, in their order."""
        return records

    def shown(self, row: int) -> Record:
        """Give the id and state by which a person labels a row."""
        return self.records[row]

    def picked(self, subject: Subject) -> Mask:
        """Find the rows whose label for a subject was picked."""
        if binding := self.labels.bindings.get(subject.id):
            return provenance.chosen_as(self.records, "picked", binding.column)[self.record_rows]
        return np.zeros(len(self), bool)

    def options(self, row: int, subject: Subject) -> Mapping[str, RowOption] | None:
        """Give a row's own options by id, or None if it has the subject's."""
        return None

    def item(self, row: int) -> str | None:
        """Give the key of a row's label within its record's label, or None if it is the whole of that."""
        return None

    def by_item(self, row: int, subject: Subject, typed: Any) -> dict[str, Any]:
        """Restate the label of a row's record as an object from items' keys to their labels."""
        raise NotImplementedError
