"""Each record's shortlist at a plan's thresholds, and the pick that was given for exactly that shortlist."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from batteries.base.arrays import Floats, Mask, Rows
from batteries.data.answers import Column, Run
from batteries.engine.evaluate import UNDECIDED, Inputs
from batteries.patterns.sift.answered import NOT_FOUND, Answered, Found
from batteries.patterns.sift.plan import KEEP, SIFT, Plan


def item_columns(plan: Plan, run: Run, read: Answered) -> dict[str, Column]:
    """Give, for each item, its own answers and those of its record."""
    of_records = run.current(plan.battery)
    return {**read.columns, **{question.id: of_records[question.id].take(read.parents) for question in plan.judged}}


@dataclass(frozen=True, eq=False)
class Shortlists:
    """The items that sift kept of each record, and what was picked from them."""

    #: The records that have one: a list, and sift's verdict on all of its items.
    known: Mask
    #: The kept items' places in their lists; where each record's start among them; and where the last end.
    places: Rows
    bounds: Rows
    #: By record. An empty or unknown shortlist has none.
    picks: list[Found]
    #: The records whose shortlist has not been asked about.
    unanswered: Mask

    @classmethod
    def of(cls, plan: Plan, run: Run, read: Answered) -> Self:
        known, keep = read.listed.copy(), np.ones(len(read.parents), bool)
        if SIFT in plan.levels:
            routed = Inputs(plan.battery, read.items, item_columns(plan, run, read)).route(until=SIFT)[SIFT]
            known[read.parents[routed.outcome == UNDECIDED]] = False
            keep = (routed.outcome == routed.decision.positions.get(KEEP)) & known[read.parents]
        kept = np.flatnonzero(keep)
        bounds, alike = np.searchsorted(kept, read.starts), np.asarray(read.alike)[kept].tobytes()
        spans = enumerate(pairwise(bounds.tolist()))
        picks = [read.picks.get((row, alike[start:end]), NOT_FOUND) for row, (start, end) in spans]
        given = np.array([any(found.answers) for found in picks], bool)
        unanswered = (np.diff(bounds) > 0) & ~given & plan.picks
        return cls(known, kept - read.starts[read.parents[kept]], bounds, picks, unanswered)

    @property
    def sizes(self) -> Rows:
        return np.diff(self.bounds)

    def of_record(self, row: int) -> list[int] | None:
        """Give a record's shortlist as places in its list, or None if it is not known."""
        return self.places[self.bounds[row] : self.bounds[row + 1]].tolist() if self.known[row] else None

    def include(self, places: Rows) -> Mask:
        """Tell whether each record's shortlist has the item at that record's place."""
        rows, found = np.repeat(np.arange(len(self.known)), self.sizes), np.zeros(len(self.known), bool)
        found[rows[self.places == places[rows]]] = True
        return found

    def spread(self, longest: int) -> Floats:
        """Give the picks as answers over every place in a list, and then none."""
        matrix, sizes = np.full((len(self.known), longest + 3), np.nan), self.sizes
        # Nothing to pick from is none, with no request and no doubt.
        matrix[self.known & (sizes == 0)] = longest, 1, *[0] * longest, 1
        given = (sizes > 0) & ~self.unanswered
        for size in np.unique(sizes[given]).tolist():
            rows = np.flatnonzero(given & (sizes == size))
            numbers = np.array([self.picks[row].answers[0] for row in rows.tolist()])
            places = self.places[self.bounds[rows, None] + np.arange(size)]
            places = np.column_stack([places, np.full(len(rows), longest)])[:, : numbers.shape[1] - 2]
            matrix[rows] = 0
            matrix[rows, 0], matrix[rows, 1] = places[np.arange(len(rows)), numbers[:, 0].astype(int)], numbers[:, 1]
            matrix[rows[:, None], places + 2] = numbers[:, 2:]
        return matrix


def shortlists(plan: Plan, run: Run, read: Answered) -> Shortlists:
    """Find the shortlists. Every page asks for them on each rerun, so the latest are kept."""
    basis = plan.battery.design_json, plan.sift_thresholds
    return read.memo().latest(Shortlists, lambda: Shortlists.of(plan, run, read), basis)
