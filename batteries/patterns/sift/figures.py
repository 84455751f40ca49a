"""What each stage made of all the records."""

from functools import cached_property
from typing import Any

import numpy as np

from batteries.base.arrays import Mask
from batteries.base.words import counted
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.patterns.sift.answered import answered
from batteries.patterns.sift.plan import BRANCH, PICK, PICKS, RESULT, ROUTE, SIFT, UNSURE, Plan
from batteries.patterns.sift.shortlists import shortlists


class Figures:
    """Of a study of the whole battery. A caller that has its level of picks at hand may give that too."""

    def __init__(self, study: Study, picks: Study | None = None) -> None:
        self.study, self.plan, self._picks = study, Plan(study.battery), picks
        self.read = answered(self.plan, study.run)
        self.shortlists = shortlists(self.plan, study.run, self.read)

    @cached_property
    def picks(self) -> Study:
        """With sealed labels hidden."""
        return visible(self.study.level(PICKS)) if self._picks is None else self._picks

    @property
    def routed(self) -> Mask:
        routed: Mask = (self.study.routed[ROUTE].outcome != UNDECIDED) & self.study.columns[BRANCH].answered
        return routed

    @property
    def unsure(self) -> Mask:
        route = self.study.routed[ROUTE]
        unsure: Mask = self.routed & (route.outcome == route.decision.positions.get(UNSURE))
        return unsure

    @property
    def judged_picks(self) -> Mask:
        return self.picks.columns[PICK].answered & (self.picks.labels.codes[PICK] >= 0)

    @property
    def wrong_picks(self) -> Mask:
        wrong: Mask = self.judged_picks & (self.picks.columns[PICK].picked != self.picks.labels.codes[PICK])
        return wrong

    def figures(self) -> dict[str, Any]:
        stages = {ROUTE: ("route", self._route), SIFT: ("sift", self._sift), RESULT: ("pick", self._pick)}
        return {name: figures() for decision, (name, figures) in stages.items() if decision in self.plan.levels}

    def _route(self) -> dict[str, Any]:
        names, picked, unsure = self.plan.choice(BRANCH).names, self.study.columns[BRANCH].picked, self.unsure
        branch, taken = (
            dict(zip(names, np.bincount(picked[rows], minlength=len(names)).tolist(), strict=True))
            for rows in (self.routed, self.routed & ~unsure)
        )
        if self.plan.fallback:
            taken[self.plan.fallback] += _count(unsure)
        return {"unsure": _count(unsure), "branch": branch, "taken": taken}

    def _sift(self) -> dict[str, Any]:
        kept = self.shortlists
        empty, undecided = _count(kept.known & (kept.sizes == 0)), _count(~kept.known)
        return {"items": len(self.read.parents), "kept": len(kept.places), "empty": empty, "undecided": undecided}

    def _pick(self) -> dict[str, Any]:
        labels = self.picks.labels.codes[PICK].astype(np.intp)
        return {
            "outcomes": self.picks.tallies[RESULT].outcomes,
            "unanswered": _count(self.shortlists.unanswered),
            "labelled": _count(self.judged_picks),
            "wrong": _count(self.wrong_picks),
            "dropped_by_sift": _count(self.wrong_picks & (labels < self.read.sizes) & ~self.shortlists.hold(labels)),
        }

    def lines(self) -> dict[str, str]:
        """A sentence or two on each stage."""
        figures, lines = self.figures(), {}
        if route := figures.get("route"):
            fallback = f"took the branch “{self.plan.fallback}”" if self.plan.fallback else "took no branch"
            total = counted(sum(route["branch"].values()), "route")
            lines["Route"] = f"{route['unsure']:,} of {total} were unsure, and {fallback}."
        if sift := figures.get("sift"):
            kept = f"{sift['kept']:,} of {counted(sift['items'], 'item')} kept"
            undecided = f" No verdict for {counted(sift['undecided'], 'record')}." * bool(sift["undecided"])
            lines["Sift"] = f"{kept}; {counted(sift['empty'], 'empty shortlist')}.{undecided}"
        if pick := figures.get("pick"):
            counts = [f"{count:,} {name}" for name, count in pick["outcomes"].items()]
            counts += [f"{pick['unanswered']:,} unanswered"] * bool(pick["unanswered"])
            lost = f", {pick['dropped_by_sift']:,} because sift dropped the right item" * bool(pick["dropped_by_sift"])
            wrong = f" {pick['wrong']:,} of {counted(pick['labelled'], 'labelled pick')} wrong{lost}."
            lines["Pick"] = f"{', '.join(counts)}.{wrong * bool(pick['labelled'])}"
        return lines


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))
