"""Searching thresholds together for the settings that automate most at each level of harm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.counting import Counts, Merged, Sample, Settings
from batteries.analysis.tuning.space import levels
from batteries.base.arrays import Floats, Rows

#: What a search keeps low, for each candidate. It grows with the number of records, like a count.
Harm = Callable[[Counts], Floats]

_SCATTERED, _ROUNDS, _SEEDS, _MAX_KEPT = 300, 8, 10, 128
_STRIDES, _TIGHTENINGS = np.array([1, 3, 9, 27]), np.array([16, 7, 3, 2, 1])
# A trace of harm in every automated record keeps stricter settings in the running where no mistake is expected.
_TRACE = 1e-6


@dataclass(frozen=True, eq=False)
class Frontier:
    """Candidates from strict to loose, with their counts on the sample that was searched."""

    settings: Settings
    counts: Counts
    #: Every setting that was counted on the way, a row each.
    tried: Floats

    def setting(self, candidate: int) -> dict[str, float]:
        return {name: float(values[candidate]) for name, values in self.settings.items()}


def harm_under(limits: Limits) -> Harm:
    """Count wrong records; or, where missed escalations are nearer to their limit, as many as strain it alike."""

    def harm(counts: Counts) -> Floats:
        if limits.missed is None:
            return counts.wrong
        strain = counts.missed / np.maximum(counts.due, 1) / limits.missed
        return np.maximum(counts.wrong, strain * limits.error * counts.scored)

    return harm


def search(sample: Sample, free: Sequence[str], harm: Harm) -> Frontier:
    """Find the frontier by Pareto local search. Nothing is assumed about the way in which a threshold works."""
    if not free:
        return Frontier({}, sample.count({}), np.empty((1, 0)))
    grid, random = _Grid(sample, free), np.random.default_rng(0)
    stricter = grid.survey(random)
    points = grid.fresh(np.vstack([grid.today, *grid.lines(grid.today), grid.scattered(random)]))
    counts = grid.count(points)
    for _ in range(_ROUNDS):
        best = pareto(counts, harm)
        points, counts = points[best], counts[best]
        seeds = points[_seeds(counts, harm, random)]
        if len(new := grid.fresh(grid.around(seeds))):
            points, counts = np.vstack([points, new]), Counts(*np.hstack([counts.table, grid.count(new).table]))
    best = _thinned(counts, pareto(counts, harm))
    points = grid.settled(points[best], counts[best], stricter)
    return Frontier(grid.settings(points), counts[best], np.vstack(grid.tried))


class _Grid:
    """The settings that may be tried. A point is a row of indexes, one into each threshold's levels."""

    def __init__(self, sample: Sample, free: Sequence[str]) -> None:
        self._levels = {name: levels(sample, name) for name in free}
        self._values = sample.study.battery.policy.values
        self._merged = Merged(sample, self._levels)
        self._visited: set[bytes] = set()
        self.tried: list[Floats] = []

    @property
    def today(self) -> Rows:
        return np.array([np.searchsorted(found, self._values[name]) for name, found in self._levels.items()])

    @property
    def sizes(self) -> Rows:
        return np.array([len(found) for found in self._levels.values()])

    def settings(self, points: Rows) -> Settings:
        return {name: found[column] for (name, found), column in zip(self._levels.items(), points.T, strict=True)}

    def count(self, points: Rows) -> Counts:
        settings = self.settings(points)
        self.tried.append(np.column_stack(list(settings.values())))
        return self._merged.count(settings)

    def fresh(self, points: Rows) -> Rows:
        """Keep the points that have not been seen yet, each once."""
        unseen = {key: at for at, point in enumerate(points) if (key := point.tobytes()) not in self._visited}
        self._visited.update(unseen)
        return points[list(unseen.values())]

    def scattered(self, random: np.random.Generator) -> Rows:
        """Draw random points. With many thresholds few of those automate anything, so some stay near today's."""
        shape = min(_SCATTERED, int(np.prod(self.sizes, dtype=float).clip(max=_SCATTERED))), len(self._levels)
        moved = random.random(shape) < np.linspace(0.3, 1.5, shape[0])[:, None]
        return np.where(moved, random.integers(self.sizes, size=shape), self.today)

    def lines(self, point: Rows) -> list[Rows]:
        """Give, for each threshold, the point with that one at each of its levels."""
        axes = np.eye(len(point), dtype=bool)
        return [np.where(axis, np.arange(size)[:, None], point) for axis, size in zip(axes, self.sizes, strict=True)]

    def around(self, seeds: Rows) -> Rows:
        """Give each seed with one threshold moved, and the points halfway between seeds."""
        width = seeds.shape[1]
        moves = np.kron(np.eye(width, dtype=np.intp), np.concatenate([_STRIDES, -_STRIDES])[:, None])
        moved = (seeds[:, None] + moves).reshape(-1, width).clip(0, self.sizes - 1)
        return np.vstack([moved, (seeds[1:] + seeds[:-1]) // 2])

    def survey(self, random: np.random.Generator) -> list[int]:
        """Find the way in which each threshold gets stricter (1, -1, or 0 if unclear), and protect the guards.

        Levels looser than today's that mostly let through records which need a person are dropped. A generous
        error limit would otherwise be spent on switching a rare guard off.
        """
        points = np.vstack([self.today, self.scattered(random)])
        loosest, kept, stricter = points[self.count(points).automated.argmax()], {}, []
        for name, line, here in zip(self._levels, self.lines(loosest), self.today, strict=True):
            counts = self.count(line)
            gain = (counts.scored - 2 * counts.missed).round(6)
            furthest = max(counts.automated[here], counts.automated[gain == gain.max()].max())
            kept[name] = self._levels[name][counts.automated <= furthest]
            stricter.append(int(np.sign(counts.automated[0] - counts.automated[-1])))
        self._levels = kept
        return stricter

    def settled(self, points: Rows, counts: Counts, stricter: list[int]) -> Rows:
        """Put each threshold back to today's value if that makes no difference, or else tighten it while that does.

        A threshold left just short of the next doubtful record would admit others that the sample never showed.
        """
        for axis, (today, size, way) in enumerate(zip(self.today, self.sizes, stricter, strict=True)):
            trials = np.repeat(points[None], len(_TIGHTENINGS) + 1, axis=0)
            trials[0, :, axis] = today
            trials[1:, :, axis] = (points[:, axis] + way * _TIGHTENINGS[:, None]).clip(0, size - 1)
            table = self.count(trials.reshape(-1, points.shape[1])).table.reshape(-1, *trials.shape[:2])
            same = np.isclose(table, counts.table[:, None], rtol=0, atol=1e-6).all(axis=0)
            points = np.where(
                same.any(axis=0, keepdims=True).T, trials[same.argmax(axis=0), np.arange(len(points))], points
            )
        return points


def pareto(counts: Counts, harm: Harm) -> Rows:
    """Find the candidates that no other beats on both automation and harm, from strict to loose."""
    cost = (harm(counts) + _TRACE * counts.automated).round(8)
    order = np.lexsort((cost, -counts.automated))
    lowest_before = np.minimum.accumulate(np.concatenate([[np.inf], cost[order][:-1]]))
    return order[cost[order] < lowest_before][::-1]


def _seeds(counts: Counts, harm: Harm, random: np.random.Generator) -> Rows:
    """Choose candidates spread along a frontier, each the best of its stretch at the frontier's slope there."""
    automated, cost = counts.automated, harm(counts)
    marks = (np.arange(-1, _SEEDS) + random.random()) / (_SEEDS - 1) * automated[-1]
    ends = np.searchsorted(automated, marks).clip(max=len(automated) - 1)
    seeds = [len(automated) - 1]
    for low, high in pairwise(ends):
        slope = (cost[high] - cost[low]) / max(automated[high] - automated[low], 1)
        seeds.append(low + (cost - slope * automated)[low : high + 1].argmin())
    return np.unique(seeds)


def _thinned(counts: Counts, frontier: Rows) -> Rows:
    """Keep at most one candidate for each small step in automation: the loosest."""
    if len(frontier) <= _MAX_KEPT:
        return frontier
    steps = np.ceil(counts.automated[frontier] / counts.automated[frontier[-1]] * _MAX_KEPT)
    return frontier[np.flatnonzero(np.diff(steps, append=np.inf))]
