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
    Sum,
    ThresholdRef,
    gives_name,
    reading,
)
from batteries.design.sums import bounds

#: The search gives up after this many steps, and takes the conditions to be possible.
_MAX_STEPS = 2_000


@dataclass(frozen=True)
class _Atom:
    variable: int
    #: A bit for each of the variable's values that meets the comparison.
    allowed: int


@dataclass(frozen=True)
class _Group:
    #: True for “and”, false for “or”.
    conjunction: bool
    of: tuple["Formula", ...]


Formula = _Atom | _Group


def variables(formula: Formula) -> set[int]:
    """Collect the variables that a formula reads."""
    return {formula.variable} if isinstance(formula, _Atom) else set().union(*map(variables, formula.of))


def possible(formulas: Iterable[Formula]) -> bool:
    """Tell whether some values of the variables meet all of the formulas."""
    branches: list[tuple[dict[int, int], list[Formula]]] = [({}, list(formulas))]
    steps = 0
    while branches:
        allowed, goals = branches.pop()
        choices: list[_Group] = []
        while goals:
            goal, steps = goals.pop(), steps + 1
            if isinstance(goal, _Atom):
                allowed[goal.variable] = allowed.get(goal.variable, -1) & goal.allowed
                if not allowed[goal.variable]:
                    break
            elif goal.conjunction:
                goals += goal.of
            else:
                choices.append(goal)
        else:
            if not choices or steps > _MAX_STEPS:
                return True
            choices.sort(key=lambda choice: sum(_can_hold(part, allowed) for part in choice.of))
            branches += [(dict(allowed), [*choices[1:], part]) for part in choices[0].of if _can_hold(part, allowed)]
    return False


def _can_hold(formula: Formula, allowed: dict[int, int]) -> bool:
    return not isinstance(formula, _Atom) or bool(allowed.get(formula.variable, -1) & formula.allowed)


class Formulas:
    """Turns one decision's conditions into formulas, at the present thresholds."""

    def __init__(self, battery: Battery, decision: Decision) -> None:
        self._battery, self._thresholds = battery, battery.policy.values
        self._variables: dict[Hashable, int] = {}
        # A number matters only by where it lies among those that it is compared with.
        self._boundaries: dict[Operand, set[float]] = {}
        for comparison in decision.comparisons:
            for left in _leaves(comparison.left):
                self._boundaries.setdefault(left, set()).update(self._numbers(comparison))

    def of(self, condition: Condition, holds: bool = True) -> Formula:
        """Make the formula which says that a condition holds, or that it does not."""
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
        """Give what the left side is compared with, if that is known without a record."""
        right = comparison.right
        if gives_name(comparison.left) or reading(comparison) != "number":
            return []
        if isinstance(right, ThresholdRef):
            return [self._thresholds[right.name]]
        if isinstance(right, Constant):
            return [float(value) for value in (right.value if isinstance(right.value, tuple) else [right.value])]
        return []

    def _values(self, operand: Operand) -> list[float]:
        """Choose one value from each stretch within which no comparison changes."""
        low, high = -math.inf, math.inf
        if isinstance(operand, Answer | Sum):
            # Rounded probabilities can add up to a little over 1.
            low, high = bounds(operand, self._battery.by_id, at_least=1.05)
        boundaries = sorted({low, high, *(boundary for boundary in self._boundaries[operand] if low < boundary < high)})
        return [*boundaries, *(math.nextafter(boundary, following) for boundary, following in pairwise(boundaries))]


def _leaves(operand: Operand) -> list[Operand]:
    return [leaf for part in operand.of for leaf in _leaves(part)] if isinstance(operand, Minimum) else [operand]


def _meets(value: float, op: str, others: Iterable[float]) -> bool:
    orders = {"<" if value < other else ">" if value > other else "=" for other in others}
    return not orders.isdisjoint("=" if op == "in" else op)
