"""A test of an error limit that stays valid however often it is looked at."""

import numpy as np

from batteries.base.arrays import Floats, Mask

#: The alternatives, as multiples of the limit's odds, and the weight of each.
_ODDS, _WEIGHTS = np.array([[1.4], [2.1], [3.5], [8]]), np.array([[0.1], [0.55], [0.25], [0.1]])
#: Half of the weight is on a change at the very start, and half of the rest within this many records.
_HORIZON = 500


def shares(size: int, horizon: int) -> Floats:
    """Give the start of an endless series of shares that sum to 1: a half, and then slowly falling ones."""
    steps = np.arange(size - 1) + horizon
    return np.append(0.5, 0.5 * horizon / (steps * (steps + 1.0)))[:size]


def log_evidence(wrong: Mask, limit: float) -> Floats:
    """Give the logarithm of the evidence that the error is over a limit, after each record in turn.

    It is an e-process: likelihood ratios, mixed over how high the error is and over when it rose, so that a long good
    stretch does not hide a later break. While the limit holds, the chance that it ever reaches x is at most 1/x.
    Taking a wrong record for a right one can only lower it.
    """
    error = _ODDS * limit / (1 - limit + _ODDS * limit)
    steps = np.where(wrong, np.log(error / limit), np.log((1 - error) / (1 - limit)))
    total = np.cumsum(steps, axis=1)
    since = total + np.logaddexp.accumulate(np.log(shares(len(wrong), _HORIZON)) - (total - steps), axis=1)
    mixed: Floats = np.logaddexp.reduce(since + np.log(_WEIGHTS), axis=0)
    return mixed


def first_broken(wrong: Mask, limit: float, risk: float) -> int | None:
    """Count the records after which the limit was first shown to be broken. `risk` is of ever saying so falsely."""
    shown = np.flatnonzero(log_evidence(wrong, limit) >= -np.log(risk))
    return int(shown[0]) + 1 if len(shown) else None
