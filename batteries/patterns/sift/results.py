"""Each record's whole result, and the figures of a run."""

from functools import cached_property
from typing import Any

import numpy as np

from batteries.analysis.study import Study
from batteries.answers import Column
from batteries.evaluate import UNDECIDED, outcome_names
from batteries.formats.recording import stage_of
from batteries.patterns.sift import levels
from batteries.patterns.sift.plan import (
    BRANCH,
    ITEMS,
    PICK,
    PICKED,
    PICKS,
    RECORDS,
    RESULT,
    ROUTE,
    SIFT,
    UNSURE,
    Plan,
)
from batteries.provenance import visible
from batteries.questions import Noul
from batteries.values import counted


class Results:
    """Of a study of the whole battery."""

    def __init__(self, study: Study) -> None:
        self.study, self.plan = study, Plan(study.battery)
        self.read = levels.answered(study.battery, study.run)
        self.shortlists = self.read.shortlists(self.plan)

    @cached_property
    def levels(self) -> dict[str, Study]:
        """With sealed labels hidden."""
        return {level: visible(levels.project(self.study, level)) for level in levels.level_batteries(self.plan)}

    @cached_property
    def unanswered(self) -> list[int]:
        """The rows whose present shortlist has not been asked about."""
        waiting = (row for row, kept in enumerate(self.shortlists) if kept and self.plan.picks)
        return [row for row in waiting if not self.read.pick(row, self.shortlists[row] or ()).answers]

    def route(self, row: int) -> dict[str, Any] | None:
        if ROUTE not in self.plan.levels:
            return None
        routed, column = self.study.routed[ROUTE], self.study.columns[BRANCH]
        if routed.outcome[row] == UNDECIDED or not column.answered[row]:
            return None
        branch, unsure = _answer(column, row), bool(routed.outcome[row] == routed.decision.positions.get(UNSURE))
        return {"branch": branch, "taken": self.plan.fallback if unsure else branch, "unsure": unsure}

    def picked(self, row: int) -> int | None:
        """The place in the list of the item that the model picked."""
        position = int(self.levels[PICKS].columns[PICK].picked[row]) if self.plan.picks else -1
        return position if 0 <= position < len(self.read.described[row]) else None

    def outcomes(self, row: int) -> dict[str, str] | None:
        """Of the decisions that are made once for a record. None if one of them is undecided."""
        outcomes = {}
        for level in (RECORDS, PICKS):
            for decision in self.plan.decisions(level):
                code = (self.study if level == RECORDS else self.levels[PICKS]).routed[decision.id].outcome[row]
                if code == UNDECIDED:
                    return None
                outcomes[decision.name] = outcome_names(decision)[code]
        return outcomes

    def result(self, row: int) -> dict[str, Any] | None:
        plan, items, shortlist = self.plan, self.read.lists[row] or [], self.shortlists[row]
        outcomes, exchanges = self.outcomes(row), self.read.exchanges(row, shortlist)
        listed = bool(plan.per_item or plan.picks)
        if outcomes is None or (listed and shortlist is None):
            return None
        if any(len(found.answers) < len(request.questions) for request, found in exchanges):
            return None
        item_rows = range(self.read.starts[row], self.read.starts[row + 1]) if plan.per_item else ()
        routed = [self.levels[ITEMS].routed[decision.id] for decision in plan.decisions(ITEMS) if item_rows]
        if any(each.outcome[n] == UNDECIDED for each in routed for n in item_rows):
            return None
        position = self.picked(row)
        picked = None if position is None else items[position]
        result = plan.battery.policy.decision(RESULT) if plan.picks else None
        stands = result and PICKED in result.positions and outcomes[result.name] == result.outcome(PICKED).name
        return {
            "judged": {q.key: _answer(self.study.columns[q.id], row) for q in plan.judged if q.id != BRANCH},
            "route": self.route(row),
            "sifted": [{r.decision.name: outcome_names(r.decision)[r.outcome[n]] for r in routed} for n in item_rows],
            "shortlist": [items[n] for n in shortlist or () if listed],
            "picked": picked,
            "selected": picked if stands else None,
            "outcomes": outcomes,
            "evidence": [stage_of(request, found.answers, found.source) for request, found in exchanges],
        }

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        if ROUTE in self.plan.levels:
            routes = list(filter(None, map(self.route, range(len(self.study)))))
            names = self.plan.choice(BRANCH).names
            figures["route"] = {"unsure": sum(route["unsure"] for route in routes)} | {
                part: {name: sum(route[part] == name for route in routes) for name in names}
                for part in ("branch", "taken")
            }
        if SIFT in self.plan.levels:
            figures["sift"] = {
                "items": len(self.read.parents),
                "kept": sum(len(shortlist or ()) for shortlist in self.shortlists),
                "empty": self.shortlists.count(()),
                "undecided": self.shortlists.count(None),
            }
        if self.plan.picks:
            picks = self.levels[PICKS]
            given, labels = picks.columns[PICK].picked, picks.labels.codes[PICK]
            judged = (given >= 0) & (labels >= 0)
            wrong = np.flatnonzero(judged & (given != labels)).tolist()
            lost = [r for r in wrong if labels[r] < len(self.read.described[r]) and labels[r] not in self._kept(r)]
            figures["pick"] = {
                "outcomes": picks.tallies[RESULT].outcomes,
                "unanswered": len(self.unanswered),
                "labelled": int(judged.sum()),
                "wrong": len(wrong),
                "dropped_by_sift": len(lost),
            }
        return figures

    def _kept(self, row: int) -> tuple[int, ...]:
        return self.shortlists[row] or ()

    def lines(self) -> dict[str, str]:
        """A sentence or two on each stage."""
        figures, lines = self.figures(), {}
        if route := figures.get("route"):
            fallback = f"took {self.plan.fallback}" if self.plan.fallback else "took no branch"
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


def _answer(column: Column, row: int) -> bool | str:
    question, code = column.question, int(column.picked[row])
    return bool(code) if isinstance(question, Noul) else question.names[code]
