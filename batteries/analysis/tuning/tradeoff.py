"""The trade-off between automation and error on the labels that are open to view. None of it is certified."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.outlook import Prices
from batteries.analysis.tuning.counting import Sample
from batteries.analysis.tuning.guide import MAX_SEARCHED, some
from batteries.analysis.tuning.search import Harm, harm_under, pareto, search
from batteries.analysis.tuning.sequence import rates
from batteries.analysis.tuning.space import freedom
from batteries.base.words import out_of
from batteries.data import provenance
from batteries.design.policy import Decision
from batteries.engine.describe import wrong_words
from batteries.engine.study import Study


def priced_harm(prices: Prices) -> Harm:
    """Cost the mistakes. A missed escalation costs its own price, in place of a mistake's."""
    return lambda counts: prices.mistake * (counts.wrong - counts.missed) + prices.missed * counts.missed


@dataclass(frozen=True)
class Point:
    """One setting. Outcomes are counted on every decided record, and mistakes on those with open labels."""

    thresholds: dict[str, float]
    decided: int
    automated: int
    handed_over: int
    scored: int
    wrong: int
    due: int
    missed: int
    #: For each record, under the prices if there are any.
    cost: float | None

    def sentences(self, size: int, noun: str) -> list[str]:
        """Word its counts. As on every page, the automated are a share of all `size` rows, undecided ones included."""
        sentences = [f"{out_of(self.automated, size)} {noun}s are automated."] if self.automated else []
        sentences += [wrong_words(self.wrong, self.scored, self.automated, noun)]
        if self.missed:
            sentences += [
                f"{self.missed:,} of {self.due:,} that need a person {'is' if self.missed == 1 else 'are'} automated."
            ]
        if self.cost is not None:
            sentences += [f"A hundred {noun}s cost about {self.cost * 100:,.2f}."]
        return sentences


@dataclass(frozen=True)
class Tradeoff:
    today: Point
    #: From strict to loose: the fewest mistakes found at each level of automation.
    curve: list[Point]
    #: The cheapest under prices; under limits, the most automated that keeps them on these labels, if any does.
    best: Point | None
    notes: list[str]
    #: The number of rows in the study, and what one is called.
    size: int
    noun: str

    def sentences(self, point: Point) -> list[str]:
        return point.sentences(self.size, self.noun)


def tradeoff(study: Study, decision: Decision, goal: Limits | Prices, locked: Collection[str] = ()) -> Tradeoff | None:
    """Search on the open labels, or give None if there are none. Sealed ones are never read."""
    decided = ~study.inputs.lacking(decision)
    open_labels = decided & study.truth[decision.id].scorable & ~provenance.sealed(study.run.records)
    thresholds = freedom(study, decision, locked, open_labels)
    if not open_labels.any():
        return None
    searched = Sample.labelled(study, decision, some(np.flatnonzero(open_labels), MAX_SEARCHED), open_labels)
    harm = priced_harm(goal) if isinstance(goal, Prices) else harm_under(goal)
    frontier = search(searched, thresholds.free, harm)
    # Today's setting goes first, and so wins a tie.
    values = study.battery.policy.values
    settings = {name: np.append(values[name], found) for name, found in frontier.settings.items()}
    counts = Sample.labelled(study, decision, np.flatnonzero(decided), open_labels).count(settings)

    costs = None
    if isinstance(goal, Prices):
        costs = goal.review * counts.handed_over / counts.decided + harm(counts) / open_labels.sum()
        best = int(costs.argmin())
    else:
        keeps = np.all([bad <= limit * among + 1e-9 for bad, among, limit in rates(counts, goal)], axis=0)
        keeps &= counts.scored > 0
        best = int((counts.automated * keeps).argmax()) if keeps.any() else -1
    points = [
        Point(
            thresholds={n: float(settings[n][at]) if n in settings else values[n] for n in thresholds.read},
            cost=None if costs is None else float(costs[at]),
            **{part: int(column[at]) for part, column in vars(counts).items()},
        )
        for at in range(len(counts))
    ]
    curve = [points[at] for at in pareto(counts, harm) if points[at].scored]
    return Tradeoff(points[0], curve, points[best] if best >= 0 else None, thresholds.notes(), len(study), study.noun)
