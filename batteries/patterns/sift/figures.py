"""What each stage made of all the records."""

from functools import cached_property
from typing import Any

import numpy as np

from batteries.base.arrays import Mask
from batteries.base.words import counted
from batteries.engine.describe import explain
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.pattern import PatternReport
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.patterns.sift.answered import answered
from batteries.patterns.sift.plan import BRANCH, PICK, PICKS, RESULT, ROUTE, SIFT, UNSURE, Plan
from batteries.patterns.sift.shortlists import shortlists


class Figures:
    """The counts of a study of the whole battery. It does not hold that study, so the study's memo may hold it."""

    def __init__(self, study: Study, picks: Study | None = None) -> None:
        """Count the stages. `picks` is the study's level of picks, if the caller has that at hand."""
        self.plan = Plan(study.battery)
        self.read = answered(self.plan, study.run)
        self.shortlists = shortlists(self.plan, study.run, self.read)
        #: The records whose route is decided, and those of them that are unsure.
        self.routed = self.unsure = np.zeros(len(study), bool)
        if ROUTE in self.plan.levels:
            route, self._branch = study.routed[ROUTE], study.columns[BRANCH]
            self.routed = (route.outcome != UNDECIDED) & self._branch.answered
            self.unsure = self.routed & (route.outcome == route.decision.positions.get(UNSURE))
        if self.plan.picks:
            #: The level of picks, with sealed labels hidden.
            self.picks = visible(study.level(PICKS)) if picks is None else picks

    @property
    def judged_picks(self) -> Mask:
        return self.picks.columns[PICK].answered & (self.picks.labels.codes[PICK] >= 0)

    @property
    def wrong_picks(self) -> Mask:
        wrong: Mask = self.judged_picks & (self.picks.columns[PICK].picked != self.picks.labels.codes[PICK])
        return wrong

    @property
    def undecided_picks(self) -> Mask:
        """The records that have no result, for another reason than a shortlist that was not asked about."""
        undecided: Mask = (self.picks.routed[RESULT].outcome == UNDECIDED) & ~self.shortlists.unanswered
        return undecided

    @cached_property
    def counts(self) -> dict[str, Any]:
        """The counts of each stage that is on."""
        stages = {ROUTE: ("route", self._route), SIFT: ("sift", self._sift), RESULT: ("pick", self._pick)}
        return {name: count() for decision, (name, count) in stages.items() if decision in self.plan.levels}

    @cached_property
    def lines(self) -> dict[str, str]:
        """A sentence or two on each stage, which account for every record."""
        words = {"route": self._route_words, "sift": self._sift_words, "pick": self._pick_words}
        return {stage.capitalize(): words[stage](counts) for stage, counts in self.counts.items()}

    def report(self) -> PatternReport:
        return PatternReport(self.counts, [f"{stage}: {line}" for stage, line in self.lines.items()])

    def _route(self) -> dict[str, Any]:
        names, picked = self.plan.choice(BRANCH).names, self._branch.picked
        branch, taken = (
            dict(zip(names, np.bincount(picked[rows], minlength=len(names)).tolist(), strict=True))
            for rows in (self.routed, self.routed & ~self.unsure)
        )
        if self.plan.fallback:
            taken[self.plan.fallback] += _count(self.unsure)
        return {"unsure": _count(self.unsure), "branch": branch, "taken": taken, "undecided": _count(~self.routed)}

    def _sift(self) -> dict[str, Any]:
        kept = self.shortlists
        empty, undecided = _count(kept.known & (kept.sizes == 0)), _count(~kept.known)
        return {"items": len(self.read.parents), "kept": len(kept.places), "empty": empty, "undecided": undecided}

    def _pick(self) -> dict[str, Any]:
        labels = self.picks.labels.codes[PICK].astype(np.intp)
        return {
            "outcomes": self.picks.tallies[RESULT].outcomes,
            "unanswered": _count(self.shortlists.unanswered),
            "undecided": _count(self.undecided_picks),
            "labelled": _count(self.judged_picks),
            "wrong": _count(self.wrong_picks),
            "dropped_by_sift": _count(self.wrong_picks & (labels < self.read.sizes) & ~self.shortlists.include(labels)),
        }

    def _route_words(self, route: dict[str, Any]) -> str:
        fallback = f"took the branch “{self.plan.fallback}”" if self.plan.fallback else "took no branch"
        line = f"{route['unsure']:,} of {counted(sum(route['branch'].values()), 'route')} were unsure, and {fallback}."
        return f"{line} No route for {counted(route['undecided'], 'record')}." if route["undecided"] else line

    def _sift_words(self, sift: dict[str, Any]) -> str:
        line = (
            f"{sift['kept']:,} of {counted(sift['items'], 'item')} kept; {counted(sift['empty'], 'empty shortlist')}."
        )
        return f"{line} No verdict for {counted(sift['undecided'], 'record')}." if sift["undecided"] else line

    def _pick_words(self, pick: dict[str, Any]) -> str:
        counts = [f"{count:,} {name}" for name, count in pick["outcomes"].items()]
        if pick["unanswered"]:
            counts.append(f"{pick['unanswered']:,} unanswered")
        if pick["undecided"]:
            first = int(self.undecided_picks.argmax())
            why = explain(self.picks.inputs, RESULT, first, self.picks.battery.policy.values).reason
            counts.append(f"{pick['undecided']:,} undecided ({self.read.records.ids[first]} has {why})")
        line = f"{', '.join(counts)}."
        if pick["labelled"]:
            dropped = pick["dropped_by_sift"]
            cause = f", {dropped:,} because sift dropped the right item" if dropped else ""
            line += f" {pick['wrong']:,} of {counted(pick['labelled'], 'labelled pick')} wrong{cause}."
        return line


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))
