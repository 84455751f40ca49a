"""Sorting a list that is shown a page at a time. The browser has only that page, so the whole is sorted here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.ordering import order
from ui import inputs, notices, session, tab

#: The most rows that are sorted where each must be put in words first.
MAX_WORDED = 100_000

#: A table's columns by heading. One that is a generator is computed only if it is shown or sorted by.
Cells = Mapping[str, Iterable[Any]]


@dataclass
class Sorting:
    """One list's order in this tab."""

    name: str
    heading: str | None = None
    descending: bool = False
    _basis: object = None
    _sorted: tuple[Rows, Rows] | None = None

    def apply(self, rows: Rows, cells: Callable[[Rows], Cells], about: object, limit: int | None) -> Rows:
        """Put rows in order. A new label moves none; `about` is whatever else their cells depend on."""
        inputs.listen(self.name, self._clicked)
        place = st.container()  # always there, so that the spinner does not shift the table
        if self.heading is not None and limit and len(rows) > limit:
            notices.refuse(f"This list is too long to sort. The limit is {limit:,} rows.")
            self.heading = None
        if self.heading is None:
            self._sorted = None
            return rows
        now = session.current()
        basis = self.heading, self.descending, about, now.saved.version, now.record_set and now.record_set.id
        if not (self._sorted and self._basis == basis and np.array_equal(self._sorted[0], rows)):
            with place, st.spinner("Sorting…"):
                column = cells(rows).get(self.heading)
                if column is None:
                    self.heading = None
                    return rows
                self._basis, self._sorted = basis, (rows, rows[order(column, descending=self.descending)])
        return self._sorted[1]

    def _clicked(self, heading: str) -> None:
        """Go from highest first, to lowest first, to the list's own order."""
        if heading != self.heading:
            self.heading, self.descending = heading, True
        elif self.descending:
            self.descending = False
        else:
            self.heading = None


@dataclass
class _Sortings:
    by_name: dict[str, Sorting] = field(default_factory=dict)


def of(key: str) -> Sorting:
    """Give the order of the list that has this key."""
    name = f"sort:{session.current().saved.id}:{key}"
    return tab.own(_Sortings).by_name.setdefault(name, Sorting(name))
