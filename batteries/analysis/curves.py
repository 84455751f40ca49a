"""A decision's counts at every position of one slider, so that a browser can follow a drag without asking."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from batteries.analysis.study import Study
from batteries.arrays import Codes, Floats, Rows
from batteries.evaluate import Inputs, Routed
from batteries.policy import Answer, Compare, Constant, Decision, Earlier, Field, Policy, ThresholdRef, find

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
        return np.array([float(f"{step}e{-self.digits}") for step in range(self.first, self.last + 1)])


def thresholds_of(policy: Policy, decision: Decision) -> list[str]:
    """The thresholds that can change a decision: its own, then those of the decisions that it reads."""
    names = [threshold.name for threshold in find(ThresholdRef, decision.conditions)]
    for earlier in dict.fromkeys(find(Earlier, decision.conditions)):
        names += thresholds_of(policy, policy.decision(earlier.decision))
    return list(dict.fromkeys(names))


def scale_of(inputs: Inputs, threshold: str) -> Scale:
    """Covers whatever the threshold is compared with, in at most a thousand steps."""
    comparisons = tuple(inputs.battery.policy.comparisons_with(threshold))
    ends = [0.0]
    for answer in find(Answer, comparisons):
        ends.append(len(inputs.battery.named_by(answer).names) - 1 if answer.measure == "position" else 1)
    for field in find(Field, comparisons):
        values = inputs.measure(field)
        ends += [np.nanmin(values, initial=0), np.nanmax(values, initial=0)]
    low, high = min(ends), max(*ends, min(ends) + 1e-6) if any(ends) else 1
    digits = 2 - math.floor(math.log10(high - low))
    return Scale(math.floor(round(low * 10**digits, 6)), math.ceil(round(high * 10**digits, 6)), digits)


def counts_of(study: Study, routed: Routed) -> Rows:
    """A row per rule code, in the order of `describe.rule_names`, and a column per group."""
    return _table(np.bincount(_cells(study, routed), minlength=_size(routed.decision)))


def curve(study: Study, decision: Decision, threshold: str, grid: Floats) -> Rows:
    """`counts_of` at each value in `grid`, with the other thresholds held.

    A record's fate can change only where the threshold passes a number that it is compared with. So the policy is
    evaluated once per such comparison, with each record at its own crossing, rather than once per value.
    """
    size, last = _size(decision), len(grid) - 1

    def cells(values: float | Floats) -> Codes:
        return _cells(study, study.route({threshold: values}, until=decision.id)[decision.id])

    before = cells(grid[0])
    steps = np.bincount(before, minlength=len(grid) * size)
    for crossing in _crossings(study, threshold, grid):
        after = cells(grid[np.minimum(crossing, last)])
        moved = np.flatnonzero(after != before)
        start = crossing[moved] * size
        steps += np.bincount(start + after[moved], minlength=len(steps))
        steps -= np.bincount(start + before[moved], minlength=len(steps))
        before = after
    return _table(steps.reshape(len(grid), size).cumsum(axis=0))


def _size(decision: Decision) -> int:
    return (len(decision.rules) + 3) * GROUPS


def _cells(study: Study, routed: Routed) -> Codes:
    truth = study.truth[routed.decision.id]
    cells: Codes = (routed.rule + 2) * GROUPS + (routed.automated & truth.scorable) + truth.wrong(routed)
    return cells


def _table(flat: Rows) -> Rows:
    return np.roll(flat.reshape(*flat.shape[:-1], -1, GROUPS), -2, axis=-2)


def _crossings(study: Study, threshold: str, grid: Floats) -> list[Rows]:
    """For each record, in rising order, the positions in `grid` at which a comparison may come out differently."""
    policy, own = study.battery.policy, ThresholdRef(name=threshold)
    wanted = {found for comparison in policy.comparisons_with(threshold) for found in _opposite(comparison, own)}
    crossings = [
        np.broadcast_to(
            np.searchsorted(grid, study.inputs.operand(operand, "number", policy.values, {}), side), len(study)
        )
        for operand, side in wanted
    ]
    return list(np.sort(crossings, axis=0)) if len(crossings) > 1 else crossings


Side = Literal["left", "right"]


def _opposite(comparison: Compare, own: ThresholdRef) -> list[tuple[Answer | Field | ThresholdRef | Constant, Side]]:
    if comparison.right == own and comparison.op != "==" and isinstance(comparison.left, Answer | Field):
        return [(comparison.left, "right" if comparison.op in (">=", "<") else "left")]
    leaves: list[Answer | Field | ThresholdRef | Constant] = [*find(Answer, comparison), *find(Field, comparison)]
    leaves += [other for other in find(ThresholdRef, comparison) if other != own]
    for constant in find(Constant, comparison):
        listed = constant.value if isinstance(constant.value, tuple) else (constant.value,)
        leaves += [Constant(value=value) for value in listed]
    sides: tuple[Side, Side] = ("left", "right")
    return [(leaf, side) for leaf in leaves for side in sides]
