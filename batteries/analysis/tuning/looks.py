"""How all the attempts at one certificate share its risk.

The first attempt has most of it. The rest is divided beforehand among planned looks: one each time the labels
grow by half, at each of a fixed list of error limits. A look keeps its share whether or not it is taken, so the results
so far may decide which to take next.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from batteries.data.split import Hashes
from batteries.design.battery import Battery
from batteries.design.policy import Decision

FIRST_SHARE = 0.8
#: The error limits that a later attempt can test, beside the first attempt's own.
ERROR_LIMITS = tuple(percent / 100 for percent in (0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50))
_GROWTH = 1.5
#: The later looks' parts, by whether there are more labels than at first, and whether the limit is another.
_PARTS = {(True, False): 0.45, (False, True): 0.35, (True, True): 0.15, (False, False): 0.05}
# Within a part, the weight falls off with each stage of growth and each step from the first limit.
_PER_STAGE, _PER_STEP, _LOOSER, _FIRST_VISIT = 0.7, 0.8, 0.9, 0.9
# Sets of records that share less than this have only their stock messages in common.
_OVERLAP = 0.1


@dataclass(frozen=True, eq=False)
class Look:
    """An attempt that tested labels, as far as later ones need to know it."""

    #: Equal for the attempts that share one risk.
    series: str
    #: Fingerprints all that decides the result, apart from `kept`.
    test: str
    #: The decision's id and name.
    decision: tuple[str, str]
    error: float
    passed: bool = False
    #: The independent records tested. Release 0.2.0 recorded nothing from here on.
    size: int = 0
    design: str = ""
    wording: str = ""
    source: str = ""
    #: The texts whose labels were used.
    texts: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    #: The thresholds that the search could not move.
    kept: Mapping[str, float] = field(default_factory=dict)

    def overlaps(self, texts: Hashes) -> bool:
        """Tell whether it used some of the same labels."""
        shared = np.count_nonzero(np.isin(self.texts, texts))
        return bool(shared and shared >= _OVERLAP * min(len(self.texts), len(texts)))


def at_decision(looks: Sequence[Look], decision: Decision, battery: Battery) -> list[Look]:
    """Find the looks at a decision. One that has gone from the same wording is taken for this one, renamed."""

    def is_at(look: Look, each: Decision) -> bool:
        return look.decision[0] == each.id or look.decision[1] == each.name

    def is_renamed(look: Look) -> bool:
        return look.wording == battery.wording_fingerprint and not any(
            is_at(look, each) for each in battery.policy.decisions
        )

    return [look for look in looks if is_at(look, decision) or is_renamed(look)]


def series_of(looks: Sequence[Look], design: str, source: str, texts: Hashes, error: float) -> list[Look]:
    """Find, among a decision's looks, oldest first, those that a new attempt shares its risk with.

    They are those that used these labels, or that failed with the same wording, rules and model. A later pass closes
    a failure, unless it was at a looser limit than `error`.
    """
    series = {look.series for look in looks if not look.design or look.overlaps(texts)}
    alike = [look for look in looks if (look.design, look.source) == (design, source)]
    alike = [look for look in alike if not (look.passed and look.error > error)]
    if alike and not alike[-1].passed:
        series.add(alike[-1].series)
    return [look for look in looks if look.series in series]


def tested_limit(series: Sequence[Look], error: float) -> float:
    """Give the limit that an attempt tests: the one asked for, or after the first, the nearest planned one below."""
    planned = _planned_limits(series[0].error) if series else [error]
    return planned[at - 1] if (at := bisect_right(planned, error)) else error


def share_of(series: Sequence[Look], size: int, error: float) -> float:
    """Give the share of the risk for an attempt that tests `size` records."""
    if not series:
        return FIRST_SHARE
    place = _place(series, size, error)
    visits = sum(_place(series, look.size, look.error) == place for look in series)
    return (1 - FIRST_SHARE) * _weight(*place, visits)


def planned_sizes(series: Sequence[Look], size: int, count: int) -> list[int]:
    """List the numbers of tested records at which the next few looks come."""
    first = _first_size(series, size)
    return [math.ceil(first * _GROWTH ** (_stage(first, size) + step)) for step in range(1, count + 1)]


def _planned_limits(first: float) -> list[float]:
    return sorted({first, *ERROR_LIMITS})


def _first_size(series: Sequence[Look], otherwise: int) -> int:
    return next((look.size for look in series if look.size), max(otherwise, 1))


def _stage(first: int, size: int) -> int:
    return int(math.log(max(size / first, 1), _GROWTH) + 1e-9)


def _place(series: Sequence[Look], size: int, error: float) -> tuple[int, int]:
    planned = _planned_limits(series[0].error)
    steps = bisect_right(planned, error) - bisect_right(planned, series[0].error)
    return _stage(_first_size(series, size), size), steps


def _weight(stage: int, steps: int, visits: int) -> float:
    """Weigh a look that has been visited some times before. All but the very first attempt sum to less than 1."""
    weight = _PARTS[stage > 0, steps != 0]
    if stage:
        weight *= (1 - _PER_STAGE) * _PER_STAGE ** (stage - 1)
    if steps:
        weight *= (_LOOSER if steps > 0 else 1 - _LOOSER) * (1 - _PER_STEP) * _PER_STEP ** (abs(steps) - 1)
    if not (stage or steps):  # the first attempt was the first visit
        return weight / (visits * (visits + 1))
    return weight * ((1 - _FIRST_VISIT) / (visits * (visits + 1)) if visits else _FIRST_VISIT)
