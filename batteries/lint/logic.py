"""Whether some conditions can hold together, whatever the answers are.

Each operand is taken to vary on its own. That allows more than can really happen, so "cannot" is always true.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from batteries.design.battery import Battery
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Condition,
    Constant,
    Decision,
    Earlier,
    Minimum,
    Named,
    Not,
    Operand,
    ThresholdRef,
    gives_name,
    reading,
)

#: The search gives up after this many steps, and takes the conditions to be possible.
_STEPS = 2_000


@dataclass(frozen=True)
class _Atom:
    variable: int
    #: A bit for each of the variable's values that meets the comparison.
    allowed: int


@dataclass(frozen=True)
class _Group:
    every: bool
    of: tuple["Formula", ...]


Formula = _Atom | _Group


def variables(formula: Formula) -> set[int]:
    return {formula.variable} if isinstance(formula, _Atom) else set().union(*map(variables, formula.of))


def possible(formulas: Iterable[Formula]) -> bool:
    branches: list[tuple[dict[int, int], list[Formula]]] = [({}, list(formulas))]
    steps = 0
    while branches:
        left, goals = branches.pop()
        choices: list[_Group] = []
        while goals:
            goal, steps = goals.pop(), steps + 1
            if isinstance(goal, _Atom):
                left[goal.variable] = left.get(goal.variable, -1) & goal.allowed
                if not left[goal.variable]:
                    break
            elif goal.every:
                goals += goal.of
            else:
                choices.append(goal)
        else:
            if not choices or steps > _STEPS:
                return True
            choices.sort(key=lambda choice: sum(_open(part, left) for part in choice.of))
            branches += [(dict(left), [*choices[1:], part]) for part in choices[0].of if _open(part, left)]
    return False


def _open(formula: Formula, left: dict[int, int]) -> bool:
    return not isinstance(formula, _Atom) or bool(left.get(formula.variable, -1) & formula.allowed)


class Formulas:
    """Turns one decision's conditions into formulas, at the present thresholds."""

    def __init__(self, battery: Battery, decision: Decision) -> None:
        self._battery, self._thresholds = battery, battery.policy.values
        self._variables: dict[Hashable, int] = {}
        # A number matters only by where it lies among those that it is compared with.
        self._marks: dict[Operand, set[float]] = {}
        for comparison in decision.comparisons:
            for left in _parts(comparison.left):
                self._marks.setdefault(left, set()).update(self._numbers(comparison))

    def of(self, condition: Condition, holds: bool = True) -> Formula:
        if isinstance(condition, Not):
            return self.of(condition.of, not holds)
        if not isinstance(condition, Compare):
            return _Group(isinstance(condition, And) == holds, tuple(self.of(part, holds) for part in condition.of))
        left, op, right = condition.left, condition.op, condition.right
        if isinstance(left, Minimum) and op not in ("==", "in") and self._numbers(condition):
            parts = (self.of(Compare(left=part, op=op, right=right), holds) for part in left.of)
            return _Group(op.startswith(">") == holds, tuple(parts))
        variable: Hashable = left
        if isinstance(right, Named):
            positions = self._battery.named_by(left).positions
            # An earlier decision may also not apply.
            values: list[float] = [*positions.values(), *([-1] if isinstance(left, Earlier) else [])]
            met = [_meets(value, op, [positions[member] for member in right.ids]) for value in values]
        elif (numbers := self._numbers(condition)) and not isinstance(left, Minimum):
            met = [_meets(value, op, numbers) for value in self._values(left)]
        else:
            variable, met = condition, [False, True]
        allowed = sum(1 << place for place, meets in enumerate(met) if meets == holds)
        return _Atom(self._variables.setdefault(variable, len(self._variables)), allowed)

    def _numbers(self, comparison: Compare) -> list[float]:
        """What the left is compared with, if that is known without a record."""
        right = comparison.right
        if gives_name(comparison.left) or reading(comparison) != "number":
            return []
        if isinstance(right, ThresholdRef):
            return [self._thresholds[right.name]]
        if isinstance(right, Constant):
            return [float(value) for value in (right.value if isinstance(right.value, tuple) else [right.value])]
        return []

    def _values(self, operand: Operand) -> list[float]:
        """One value from each stretch within which no comparison changes."""
        low, high = -math.inf, math.inf
        if isinstance(operand, Answer):
            # Rounded probabilities can add up to a little over 1.
            low, high = 0, 1.05 if operand.measure == "at_least" else 1
            if operand.measure == "position":
                high = len(self._battery.named_by(operand).names) - 1
        marks = sorted({low, high, *(mark for mark in self._marks[operand] if low < mark < high)})
        return [*marks, *(math.nextafter(mark, following) for mark, following in pairwise(marks))]


def _parts(operand: Operand) -> list[Operand]:
    return [leaf for part in operand.of for leaf in _parts(part)] if isinstance(operand, Minimum) else [operand]


def _meets(value: float, op: str, others: Iterable[float]) -> bool:
    orders = {"<" if value < other else ">" if value > other else "=" for other in others}
    return not orders.isdisjoint("=" if op == "in" else op)
