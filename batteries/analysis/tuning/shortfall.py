"""When nothing is certified: why not, and what would help. These are estimates, and certify nothing."""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from batteries.analysis.certificate import Limits, Shortfall, as_percent
from batteries.analysis.tuning.counting import Counts
from batteries.analysis.tuning.sequence import choose, p_values, rates
from batteries.base.words import counted

_GROWTH = [1.1**step for step in range(1, 50)]
_LOOSER = [*(step / 1000 for step in (1, 2, 5)), *(step / 100 for step in range(1, 51))]
# A setting that automates only a sliver of what the loosest does is no reason to label more.
_WORTHWHILE = 0.1


def shortfall(expected: Counts, found: Counts, limits: Limits) -> Shortfall:
    tested = int(found.decided[0])
    if not found.scored.any():
        return Shortfall((f"No setting that was tried automates any of the {counted(tested, 'tested record')}.",))
    if limits.missed is not None and not found.due.any():
        return Shortfall(("No tested record needs a person, so nothing can be shown about missed escalations.",))
    worthwhile = found[found.scored >= _WORTHWHILE * found.scored.max()]
    strain = np.max([bad / among / limit for bad, among, limit in rates(worthwhile, limits)], axis=0)
    out_of_reach = bool(strain.min() >= 1)
    nearest = worthwhile[np.array([(strain if out_of_reach else p_values(worthwhile, limits)).argmin()])]
    more = None if out_of_reach else _more_labels(expected, found, limits)
    looser = [error for error in _LOOSER if error > limits.error]
    reachable = _lowest(looser, lambda error: choose(expected, found, limits.replace(error=error)) is not None)

    if out_of_reach:
        reasons = [f"That looks out of reach for this wording: even at the best setting, {_words(nearest, limits)}."]
    else:
        reasons = [f"{counted(tested, 'tested label')} cannot show that: at best, {_words(nearest, limits)}."]
        reasons += [
            f"About {more:,} more randomly chosen labels would, if they are like these."
            if more
            else "That is so near the limit that a hundred times as many labels would not show it."
        ]
    if reachable:
        reasons += [f"An error limit of about {as_percent(reachable)} could be certified now."]
    return Shortfall(tuple(reasons), more, reachable, out_of_reach)


def _more_labels(expected: Counts, found: Counts, limits: Limits) -> int | None:
    growth = _lowest(_GROWTH, lambda factor: choose(expected.times(factor), found.times(factor), limits) is not None)
    if growth is None:
        return None
    more = found.decided[0] * (growth - 1)
    unit = 10 ** max(int(math.log10(more)) - 1, 1)
    return int(math.ceil(more / unit) * unit)


def _lowest(values: list[float], passes: Callable[[float], bool]) -> float | None:
    at = bisect_left(values, True, key=passes)
    return values[at] if at < len(values) else None


def _words(one: Counts, limits: Limits) -> str:
    parts = [f"{one.wrong[0]:,.0f} of {one.scored[0]:,.0f} automated records are wrong"]
    if limits.missed is not None:
        parts += [f"{one.missed[0]:,.0f} of {one.due[0]:,.0f} that need a person are automated"]
    if limits.review is not None:
        parts += [f"{one.handed_over[0]:,.0f} of {one.decided[0]:,.0f} go to a person"]
    return " and ".join(parts)
