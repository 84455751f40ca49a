"""Learn-then-Test (Angelopoulos et al., 2021) over candidates in a fixed order, with several starts.

The p-values are exact binomial tails, and the starts share the risk by the fallback procedure (Wiens, 2003). If
the order and the shares do not depend on the tested records, and those are drawn independently, the chance of
passing any candidate that breaks a limit is at most the sum of the shares.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.counting import Counts
from batteries.base.arrays import Floats, Mask


def rates(counts: Counts, limits: Limits) -> list[tuple[Floats, Floats, float]]:
    """List, for each limit that is set: the bad cases, the cases that they are among, and the limit."""
    every = (
        (counts.wrong, counts.scored, limits.error),
        (counts.missed, counts.due, limits.missed),
        (counts.handed_over, counts.decided, limits.review),
    )
    return [(bad, among, limit) for bad, among, limit in every if limit is not None]


def tail(bad: Floats, among: Floats, limit: float) -> Floats:
    """Give the chance of so few bad cases if their rate were the limit. With no cases it is 1."""
    cases = np.rint(among)
    return np.asarray(bdtr(np.minimum(np.rint(bad), cases), cases.astype(np.int64), limit))


def p_values(groups: Sequence[Counts], limits: Limits) -> Floats:
    """Test each candidate against "it breaks a limit in some group", by the largest of those p-values."""
    return np.asarray(np.max([tail(*rate) for counts in groups for rate in rates(counts, limits)], axis=0))


def passed(p: Floats, risks: Floats) -> Mask:
    """Test the candidates, which run along the first axis. A pass hands its risk on, and a failure loses it."""
    result = np.empty(np.broadcast_shapes(p.shape, risks.shape), bool)
    risk = np.zeros(result.shape[1:])
    for candidate in range(len(result)):
        risk += risks[candidate]
        result[candidate] = p[candidate] < risk
        risk *= result[candidate]
    return result
