"""How all the requests fare at the present thresholds."""

from dataclasses import dataclass

import numpy as np

from batteries.base.arrays import Mask
from batteries.base.words import counted
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.study import Study
from batteries.patterns.context.advice import Matching
from batteries.patterns.context.catalogue import STATUS, Bundle, Catalogue, catalogue_of

_MAX_NAMED = 8


@dataclass(frozen=True, eq=False)
class Overview:
    """A request counts as classified only if it gets advice, which takes every answer."""

    catalogue: Catalogue
    matchings: list[Matching]
    #: The requests to look at, by a name for each kind.
    groups: dict[str, Mask]
    headline: str
    #: Each decision that makes mistakes, the worst first.
    mistakes: str

    @classmethod
    def of(cls, study: Study) -> "Overview":
        catalogue, status = catalogue_of(study.battery), study.routed[STATUS]
        matchings = [Matching.of(study, need) for need in catalogue.needs]
        advised, missed, needless = np.ones(len(study), bool), np.zeros(len(study), bool), np.zeros(len(study), bool)
        for column in study.columns.values():
            advised &= column.answered
        for decision in catalogue.decisions:
            advised &= study.routed[decision].outcome != UNDECIDED
        for matching in matchings:
            if isinstance(matching.need, Bundle):
                missed |= matching.missed
                needless |= matching.needless

        groups: dict[str, Mask] = {"All": np.ones(len(study), bool)}
        groups |= {name: advised & (status.outcome == code) for code, name in enumerate(status.decision.names)}
        headline = f"{np.count_nonzero(advised & status.automated):,} of {counted(len(study), 'request')} classified."
        if not advised.all():
            groups["undecided"] = ~advised
            headline = f"{headline[:-1]}, and {np.count_nonzero(~advised):,} undecided."
        groups |= {"A bundle missed": missed, "A needless bundle": needless}
        return cls(catalogue, matchings, groups, headline, _mistake_words(study, matchings))


def _mistake_words(study: Study, matchings: list[Matching]) -> str:
    status = study.tallies[STATUS]
    counts = [(study.routed[STATUS].decision.name, status.wrong, status.scored)]
    for matching in matchings:
        figures = matching.figures
        wrong = figures["matched"] + figures["needed"] - 2 * figures["right"]
        counts.append((matching.need.name, wrong, figures["labelled"]))
    worst_first = sorted((each for each in counts if each[1]), key=lambda each: -each[1] / each[2])
    if not worst_first:
        return "No decision is wrong on the labelled ones." if any(judged for _, _, judged in counts) else ""
    named = [f"{name} {wrong:,} of {judged:,}" for name, wrong, judged in worst_first[:_MAX_NAMED]]
    if len(worst_first) > _MAX_NAMED:
        named.append(f"and {len(worst_first) - _MAX_NAMED:,} more")
    return f"Wrong, the worst first: {', '.join(named)}."
