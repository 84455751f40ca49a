"""The values that a threshold can usefully take.

They are checked where a person types one. A battery that holds another value is still valid, so that it opens.
"""

import math
from collections.abc import Iterable, Mapping

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Compare, Constant, Minimum, Operand, Sum, ThresholdRef, gives_name
from batteries.design.sums import bounds

Range = tuple[float, float]

UNBOUNDED: Range = (-math.inf, math.inf)


def threshold_range(battery: Battery, name: str) -> Range:
    """Return the lowest and highest value of whatever a threshold is compared with: 0 and 1 for a probability."""
    return range_of(battery, battery.policy.comparisons_with(name))


def range_of(battery: Battery, comparisons: Iterable[Compare]) -> Range:
    """Return the lowest and highest value that any of some comparisons measures."""
    ranges = [_range_of_answers(battery, comparison) for comparison in comparisons]
    return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else UNBOUNDED


def check_thresholds(battery: Battery, values: Mapping[str, float]) -> None:
    """Refuse values, by threshold name, that lie outside their ranges."""
    for name, value in values.items():
        _check(f"“{name}”", value, threshold_range(battery, name))


def check_constant(battery: Battery, comparison: Compare) -> None:
    """Refuse a comparison with a fixed number that lies outside the range of what it is compared with."""
    if isinstance(comparison.right, Constant) and isinstance(comparison.right.value, float):
        _check("This number", comparison.right.value, _range_of_answers(battery, comparison))


def _check(subject: str, value: float, allowed: Range) -> None:
    low, high = allowed
    if not low <= value <= high:
        hint = f" For {value:g}%, write {value / 100:g}." if high == 1 and 2 <= value <= 100 else ""
        raise BadInput(f"{subject} must be from {low:g} to {high:g}, like the answers that it is compared with.{hint}")


def _range_of_answers(battery: Battery, comparison: Compare) -> Range:
    sides = (comparison.left, comparison.right)
    measured: list[Operand] = [part for side in sides for part in _parts(side)]
    measured = [part for part in measured if not isinstance(part, ThresholdRef | Constant)]
    answers = [part for part in measured if isinstance(part, Answer | Sum) and not gives_name(part)]
    if not answers or len(answers) < len(measured):
        return UNBOUNDED
    ends = [end for each in answers for end in bounds(each, battery.by_id)]
    return round(min(ends), 12), round(max(ends), 12)  # weights of 0.7, 0.2 and 0.1 add up to a little under 1


def _parts(operand: Operand) -> list[Operand]:
    return [part for each in operand.of for part in _parts(each)] if isinstance(operand, Minimum) else [operand]
