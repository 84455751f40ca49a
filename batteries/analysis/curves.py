"""A decision's counts at every position of one slider, so that a browser can follow a drag without asking."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from batteries.base.arrays import Codes, Floats, Rows
from batteries.design.policy import Answer, Compare, Constant, Decision, Field, Sum, ThresholdRef, find
from batteries.design.sums import bounds, measures
from batteries.engine.evaluate import Inputs, Routed
from batteries.engine.study import Study, Truth

#: Each rule's records are counted in three groups: not judged, automated and right, automated and wrong.
GROUPS = 3


@dataclass(frozen=True)
class Scale:
    """A slider's range, in whole steps so that its positions are the numbers that a user would type."""

    first: int
    last: int
    digits: int

    @property
    def grid(self) -> Floats:
        """Every position of the slider."""
        return np.array([float(f"{step}e{-self.digits}") for step in range(self.first, self.last + 1)])


def scale_of(inputs: Inputs, threshold: str) -> Scale:
    """Make a slider's range, which covers whatever the threshold is compared with, in at most a thousand steps."""
    comparisons = tuple(inputs.battery.policy.comparisons_with(threshold))
    ends = [end for each in measures(comparisons) for end in bounds(each, inputs.battery.by_id)] or [0.0]
    for field in find(Field, comparisons):
        values = inputs.measure(field)
        ends += [np.nanmin(values, initial=0), np.nanmax(values, initial=0)]
    low, high = min(ends), max(*ends, min(ends) + max(1e-6, abs(min(ends)) * 1e-9)) if any(ends) else 1
    digits = 2 - math.floor(math.log10(float(f"{high - low:.9g}")))
    return Scale(math.floor(round(low * 10**digits, 6)), math.ceil(round(high * 10**digits, 6)), digits)


class Curves:
    """One decision's counts: a row per rule code, in the order of `describe.rule_names`, and a column per group.

    It keeps whatever no threshold's value affects, so it serves for as long as the answers and labels do.
    """

    def __init__(self, study: Study, decision: Decision) -> None:
        self._decision, self._rules = decision, len(decision.rules) + 3
        self._crossed: dict[tuple[object, ...], Codes] = {}
        # Records that the labels cannot tell apart are counted together, and each kind is judged once for each rule.
        truth = study.truth[decision.id]
        kind = (truth.right + 2) * 4 + truth.scorable * np.int16(2) + truth.misread
        kinds = np.flatnonzero(np.bincount(kind))
        place = np.zeros(kinds[-1] + 1, np.int32)
        place[kinds] = np.arange(len(kinds)) * self._rules + 2
        self._base = place[kind]
        each = np.repeat(kinds, self._rules)
        judged = Truth((each // 4 - 2).astype(np.int16), each & 2 > 0, each & 1 > 0)
        fired = Routed(decision, np.tile(np.arange(-2, self._rules - 2, dtype=np.int16), len(kinds)))
        group = (fired.automated & judged.scorable).astype(np.intp) + judged.wrong(fired)
        self._cells = (fired.rule % self._rules) * GROUPS + group

    def now(self, study: Study) -> Rows:
        """Count the records at the battery's own thresholds."""
        counts = np.bincount(self._base + study.routed[self._decision.id].rule, minlength=len(self._cells))
        return self._table(counts[None]).reshape(-1, GROUPS)

    def along(self, study: Study, threshold: str, grid: Floats) -> Rows:
        """Count the records at each value in `grid`, with the other thresholds fixed.

        A record's fate can change only where the threshold passes a number that it is compared with. So the policy is
        evaluated once per such comparison, with each record at its own crossing, rather than once per value.
        """
        size, decision = len(self._cells), self._decision.id

        def kinds(values: float | Floats) -> Any:
            return self._base + study.route({threshold: values}, until=decision)[decision].rule

        before = kinds(grid[0])
        steps = np.bincount(before, minlength=(len(grid) + 1) * size)
        for crossing in self._crossings(study, threshold, grid):
            after, start = kinds(grid.take(crossing, mode="clip")), crossing * np.int32(size)
            steps += np.bincount(start + after, minlength=len(steps))
            steps -= np.bincount(start + before, minlength=len(steps))
            before = after
        return self._table(steps.reshape(-1, size)[:-1].cumsum(axis=0))

    def _table(self, by_kind: Rows) -> Rows:
        table = np.zeros((len(by_kind), self._rules * GROUPS), np.intp)
        np.add.at(table.T, self._cells, by_kind.T)
        return table.reshape(len(by_kind), self._rules, GROUPS)

    def _crossings(self, study: Study, threshold: str, grid: Floats) -> list[Codes]:
        """Find each record's positions in `grid`, in rising order, at which a comparison may come out differently."""
        policy, own = study.battery.policy, ThresholdRef(name=threshold)
        crossings = []
        for operand, side in {found for c in policy.comparisons_with(threshold) for found in _opposite(c, own)}:
            key = operand, side, grid.tobytes()
            if key not in self._crossed or isinstance(operand, ThresholdRef):
                values = study.inputs.operand(operand, "number", policy.values, {})
                self._crossed[key] = np.broadcast_to(np.searchsorted(grid, values, side), len(study)).astype(np.int16)
            crossings.append(self._crossed[key])
        return list(np.sort(crossings, axis=0)) if len(crossings) > 1 else crossings


Side = Literal["left", "right"]
Leaf = Answer | Sum | Field | ThresholdRef | Constant


def _opposite(comparison: Compare, own: ThresholdRef) -> list[tuple[Leaf, Side]]:
    """List what a threshold is compared with, each with the side of it on which the result may flip."""
    if comparison.right == own and comparison.op != "==" and isinstance(comparison.left, Answer | Sum | Field):
        return [(comparison.left, "right" if comparison.op in (">=", "<") else "left")]
    leaves: list[Leaf] = [*measures(comparison), *find(Field, comparison)]
    leaves += [other for other in find(ThresholdRef, comparison) if other != own]
    for constant in find(Constant, comparison):
        listed = constant.value if isinstance(constant.value, tuple) else (constant.value,)
        leaves += [Constant(value=value) for value in listed]
    sides: tuple[Side, Side] = ("left", "right")
    return [(leaf, side) for leaf in leaves for side in sides]
