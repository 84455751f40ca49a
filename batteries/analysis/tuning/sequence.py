"""Learn-then-Test (Angelopoulos et al., 2021) over candidates in a fixed order, with several starts.

The p-values are exact binomial tails, and the starts share the risk by the fallback procedure (Wiens, 2003). If
the order and the shares do not depend on the tested records, and those are drawn independently, the chance of
passing any candidate that breaks a limit is at most one minus the confidence.
"""

import numpy as np
from scipy.special import bdtr, bdtrik

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.counting import Counts
from batteries.base.arrays import Floats, Mask

#: Each start's share of the risk, and the guesses at the true rate under which its place is chosen. A guess is a
#: factor on the expected rate, and a part of the limit to add to it: models are sometimes wrong when certain.
_STARTS = ((0.8, ((1, 0.1), (1, 0.3), (2, 0.1), (0.5, 0.2))), (0.1, ((3, 0.1),)))
#: The rest goes to these parts of the greatest automation, in case the model's doubt says nothing of its mistakes.
_SPREAD = {0.1: 0.01, 0.25: 0.01, 0.45: 0.01, 0.65: 0.01, 0.85: 0.01, 1.0: 0.05}


def rates(counts: Counts, limits: Limits) -> list[tuple[Floats, Floats, float]]:
    """For each limit that is set: the bad cases, the cases that they are among, and the limit."""
    every = (
        (counts.wrong, counts.scored, limits.error),
        (counts.missed, counts.due, limits.missed),
        (counts.handed_over, counts.decided, limits.review),
    )
    return [(bad, among, limit) for bad, among, limit in every if limit is not None]


def p_values(counts: Counts, limits: Limits) -> Floats:
    """Against "this candidate breaks a limit": the largest of the limits' p-values. With no cases it is 1."""
    tails = [bdtr(np.rint(bad), np.rint(n).astype(np.int64), limit) for bad, n, limit in rates(counts, limits)]
    return np.asarray(np.max(tails, axis=0))


def starts(expected: Counts, limits: Limits) -> Floats:
    """Each candidate's share of the risk, from the counts that the tested records are expected to give.

    A start goes where automation times the chance of passing is greatest.
    """
    shares = np.zeros(len(expected))
    for share, guesses in _STARTS:
        factor, added = np.array(guesses).T[:, :, None]
        chance = np.ones((len(guesses), len(expected)))
        for bad, among, limit in rates(expected, limits):
            rate = bad / np.maximum(among, 1)
            if bad is not expected.handed_over:  # that one needs no labels, and so no guess
                rate = factor * rate + added * limit
            chance *= _power(among, rate.clip(0, 1), limit, share * (1 - limits.confidence))
        shares[((chance.mean(axis=0) + 1e-12) * expected.automated).argmax()] += share
    spread = np.searchsorted(expected.automated, np.array([*_SPREAD]) * expected.automated[-1])
    np.add.at(shares, spread, [*_SPREAD.values()])
    return shares


def _power(among: Floats, rate: Floats, limit: float, risk: float) -> Floats:
    """The chance that one test passes, if the true rate is `rate`."""
    cases = np.rint(among).astype(np.int64)
    possible = (1 - limit) ** cases <= risk
    allowed = np.where(possible, np.floor(bdtrik(risk, cases, limit)), 0)
    return np.where(possible, bdtr(allowed, cases, rate), 0)


def passed(p: Floats, shares: Floats, confidence: float) -> Mask:
    """A candidate that passes hands its risk on to the next. One that fails loses it."""
    result, risk = np.zeros(len(p), bool), 0.0
    for candidate, (value, share) in enumerate(zip(p.tolist(), shares.tolist(), strict=True)):
        risk += share * (1 - confidence)
        result[candidate] = risk > 0 and value <= risk
        risk *= result[candidate]
    return result


def choose(expected: Counts, found: Counts, limits: Limits) -> int | None:
    """The loosest candidate that passes."""
    passing = np.flatnonzero(passed(p_values(found, limits), starts(expected, limits), limits.confidence))
    return int(passing[-1]) if len(passing) else None
