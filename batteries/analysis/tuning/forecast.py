"""Simulated tests, which place the starts and foretell what more labels would certify.

A model is seldom as sure as it says. So each simulation takes the true error to be a floor, which holds even for
answers given with certainty, plus a factor times the expected error. The pairs are drawn from a wide prior, narrowed
by any labels that may be read. A poor forecast costs automation, never validity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.counting import Counts
from batteries.analysis.tuning.sequence import p_values, passed
from batteries.base.arrays import Floats, Rows

_SIMULATIONS, _MAX_STARTS = 400, 24
#: Parts of the risk that are placed in turn, each where it adds most to the mean automation. The rest goes to the
#: loosest candidate, in case no simulation is like the truth.
_PLACED = (0.93, 0.05)
# A test that allows this many mistakes can spare a part of its risk for all candidates alike. The sequence then
# goes on past one that happens to be poor.
_LARGE_TEST, _SPREAD = 200, 0.3
# A pair of floor and factor weighs as much as this many mistakes among the records that one candidate adds.
_FIRMNESS = 3

_FLOORS, _FACTORS = (
    grid.ravel() for grid in np.meshgrid(np.geomspace(0.001, 0.4, 48), np.append(0, np.geomspace(0.15, 8, 23)))
)


def _log_prior() -> Floats:
    """Weigh each pair of floor and factor.

    Floors are mostly near 2.5%. Up to there, the error often hardly rises with the doubt, which is a factor of 0. A
    model with a higher floor is overconfident throughout, so the factor grows with it.
    """
    height = np.log(_FLOORS / 0.025)
    floors, excess = np.logaddexp(-0.5 * (height / 0.8) ** 2, -4.5), height.clip(0)
    rising = -0.5 * ((np.log(np.maximum(_FACTORS, 0.01) / 0.7) - excess) / 0.8) ** 2
    return np.asarray(floors + np.where(_FACTORS > 0, rising, 2 - 3 * excess))


_LOG_PRIOR = _log_prior()


@dataclass(frozen=True)
class Prospect:
    """What a test of some size is expected to give."""

    #: Each candidate's part of the risk. They sum to it.
    risks: Floats
    #: The chance that any candidate passes, and the mean share automated, counting 0 where none does.
    chance: float
    automated: float


class Forecast:
    """The candidates' true errors, as far as they are known before the test."""

    def __init__(self, expected: Sequence[Counts], labelled: Sequence[Counts], unfitted: float) -> None:
        """Both have an entry for each group: the guide's counts, and those on the labels that may be read.

        `unfitted` is the share of those labels that the candidates were not fitted to.
        """
        self._records = sum(counts.decided[0] for counts in expected)
        #: Each candidate's share of the records that it automates.
        self.automated: Floats = np.sum([counts.automated for counts in expected], axis=0) / max(self._records, 1)
        self._places = _spread(self.automated, np.linspace(0, 1, _MAX_STARTS))
        self._expected = [counts[self._places] for counts in expected]
        self._errors = [
            _errors(prior, real[self._places], unfitted) for prior, real in zip(self._expected, labelled, strict=True)
        ]

    def loosest_plausible(self, limit: float) -> int:
        """Find the first candidate past which none has a fair chance of keeping an error limit."""
        keeps = np.all([errors <= limit for errors in self._errors], axis=0).mean(axis=1) >= 0.01
        beyond = int(np.flatnonzero(keeps).max(initial=-1)) + 1
        return int(self._places[min(beyond, len(self._places) - 1)])

    def prospect(self, sizes: Sequence[float], limits: Limits, risk: float) -> Prospect:
        """Place the starts for a test of so many records in each group, and say what it would give."""
        random = np.random.default_rng(0)
        simulated = [_simulated(*each, random) for each in zip(self._expected, self._errors, sizes, strict=True)]
        p, automated = p_values(simulated, limits), self.automated[self._places]
        risks = np.zeros(len(self._places))
        risks[-1] = (1 - sum(_PLACED)) * risk
        for part in _PLACED:
            options = risks[:, None] + np.eye(len(risks)) * part * risk
            reached = (passed(p[:, None], options[:, :, None]) * automated[:, None, None]).max(axis=0)
            # Where nothing passes in any simulation, the smallest p-values are the best hope.
            best = int((reached.mean(axis=1) - 1e-9 * p.mean(axis=1)).argmax())
            risks = options[:, best]
        every = np.zeros(len(self.automated))
        every[self._places] = risks
        if sum(sizes) * limits.error >= _LARGE_TEST:
            every = (1 - _SPREAD) * every + _SPREAD * risk / len(every)
        return Prospect(every, float((reached[best] > 0).mean()), float(reached[best].mean()))


def _spread(automated: Floats, parts: Floats) -> Rows:
    """Choose the candidates nearest above some parts of the greatest automation."""
    wanted = np.maximum(parts * automated[-1], min(automated[-1], 1e-9))
    return np.unique(np.searchsorted(np.maximum.accumulate(automated), wanted).clip(max=len(automated) - 1))


def _errors(expected: Counts, labelled: Counts, unfitted: float) -> Floats:
    """Draw each candidate's true error for each simulation.

    A candidate automates nearly all that the one before does, so what each adds is taken as a sample of its own.
    """
    added, stated, cases, wrong = (
        np.diff(np.maximum.accumulate(counts), prepend=0)
        for counts in (expected.scored, expected.wrong, labelled.scored, labelled.wrong)
    )
    rates = (_FLOORS[:, None] + _FACTORS[:, None] * stated / np.maximum(added, 1e-9)).clip(max=0.9)
    # Each sample's rate strays from the pair's by a gamma factor.
    means = rates * cases
    weights = _LOG_PRIOR + np.log(rates) @ wrong - np.log(_FIRMNESS + means) @ (_FIRMNESS + wrong)
    cumulative = np.cumsum(np.exp(weights - weights.max()))
    drawn = np.searchsorted(cumulative, (np.arange(_SIMULATIONS) + 0.5) / _SIMULATIONS * cumulative[-1])
    random = np.random.default_rng(1)
    strays = random.gamma(_FIRMNESS + wrong, 1 / (_FIRMNESS + means[drawn]))
    mistakes = ((rates[drawn] * strays).clip(max=1) * added).cumsum(axis=1)
    modelled = mistakes / np.maximum(added.cumsum(), 1e-9)

    # No pair may fit, so many labels speak for themselves: by Jeffreys' posterior, in Wilson and Hilferty's form.
    shape, normal = labelled.wrong + 0.5, random.standard_normal((_SIMULATIONS, 1))
    observed = shape * (1 - 1 / (9 * shape) + normal / np.sqrt(9 * shape)).clip(0) ** 3 / (labelled.scored + 1)
    evidence = modelled.mean(axis=0) * labelled.scored
    trust = unfitted * evidence / (evidence + _FIRMNESS)
    return np.asarray((1 - trust) * modelled + trust * observed).clip(max=1).T


def _simulated(expected: Counts, errors: Floats, size: float, random: np.random.Generator) -> Counts:
    """Simulate one group's test, with a row for each candidate and a column for each simulation."""
    known = max(expected.decided[0], 1)
    # The shares are themselves estimates, from the records that ordered the candidates.
    noise = random.standard_normal(_SIMULATIONS) * np.sqrt(1 / known + 1 / max(size, 1))

    def cases(count: Floats, sign: int = 1) -> Floats:
        share = (count / known).clip(0, 1)[:, None]
        return np.asarray(np.rint((share + sign * noise * np.sqrt(share * (1 - share))).clip(0, 1) * size))

    scored = np.maximum.accumulate(cases(expected.automated))
    added = np.diff(scored, axis=0, prepend=0)
    rate = (np.diff(errors * scored, axis=0, prepend=0) / np.maximum(added, 1)).clip(0, 1)
    wrong = random.binomial(added.astype(np.int64), rate).cumsum(axis=0).astype(np.float64)
    missed = wrong * (expected.missed / np.maximum(expected.wrong, 1e-9))[:, None]
    decided = np.full_like(scored, round(size))
    return Counts(decided, scored, cases(expected.handed_over, -1), scored, wrong, cases(expected.due, -1), missed)
