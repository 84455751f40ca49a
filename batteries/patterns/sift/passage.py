"""One record's way through the stages."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from batteries.data.answers import Column, Numbers, Source
from batteries.data.request import Request
from batteries.design.questions import Noul
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.requests import main_requests
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.formats.recording import stage_of
from batteries.patterns.common import outcomes_at
from batteries.patterns.sift.asking import Asking
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.plan import BRANCH, ITEMS, PICK, PICKED, PICKS, RECORDS, RESULT, ROUTE


class Passage:
    """Its studies hold this record alone, with sealed labels hidden."""

    def __init__(self, study: Study, row: int) -> None:
        self.study = study.take(np.array([row]))
        self._alone = alone = Figures(self.study)
        self.plan, self.names, self.described = alone.plan, alone.read.names, alone.read.described
        #: The record without its list, and its first request.
        self.record, self.main = alone.read.records[0], next(main_requests(study.battery, self.study.run.records))
        #: Places in the list, or None while sift has no verdict on some item.
        self.shortlist = alone.shortlists.of_record(0)

    @cached_property
    def items(self) -> Study:
        return visible(self.study.level(ITEMS))

    @property
    def picks(self) -> Study:
        return self._alone.picks

    @property
    def route(self) -> dict[str, Any] | None:
        if ROUTE not in self.plan.levels or not self._alone.routed[0]:
            return None
        branch, unsure = _answer(self.study.columns[BRANCH]), bool(self._alone.unsure[0])
        return {"branch": branch, "taken": self.plan.fallback if unsure else branch, "unsure": unsure}

    @property
    def picked(self) -> int | None:
        """The place in the list of the item that the model picked."""
        position = int(self.picks.columns[PICK].picked[0]) if self.plan.picks else -1
        return position if 0 <= position < len(self.described) else None

    @cached_property
    def exchanges(self) -> list[tuple[Request, dict[str, Numbers], Source | None]]:
        """The requests that the record takes with its present shortlist, and what the run holds for each."""
        plan, asking, read = self.plan, Asking(self.plan), self._alone.read
        found: list[tuple[Request, list[Numbers | None], Source | None]] = []
        if plan.judged:
            answers = [self.study.columns[question.id].numbers(0) for question in plan.judged]
            found.append((replace(self.main, questions=plan.judged), answers, self.study.run.source(0)))
        if plan.per_item and self.described:
            answers = [column.numbers(n) for n in range(len(self.described)) for column in read.columns.values()]
            found.append((asking.sift(self.main, self.described), answers, read.sifts[0].source))
        if plan.picks and self.shortlist:
            request = asking.pick(self.main, [self.described[position] for position in self.shortlist])
            pick = self._alone.shortlists.picks[0]
            found.append((request, list(pick.answers), pick.source))
        return [
            (request, {q.id: numbers for q, numbers in zip(request.questions, given, strict=False) if numbers}, source)
            for request, given, source in found
        ]

    def result(self) -> dict[str, Any] | None:
        """What the exported function returns, or None if anything that it would decide is undecided."""
        plan = self.plan
        once = [self.study.routed[decision.id] for decision in plan.decisions(RECORDS)]
        once += [self.picks.routed[decision.id] for decision in plan.decisions(PICKS)]
        sifted = [self.items.routed[decision.id] for decision in plan.decisions(ITEMS)]
        if (
            (plan.reads_list and self.shortlist is None)
            or any(UNDECIDED in routed.outcome for routed in (*once, *sifted))
            or any(len(answers) < len(request.questions) for request, answers, _ in self.exchanges)
        ):
            return None
        items = plan.items(self.study.run.records[0]) if plan.reads_list else []
        picked = None if self.picked is None else items[self.picked]
        stands = any(r.decision.id == RESULT and r.outcome[0] == r.decision.positions.get(PICKED) for r in once)
        return {
            "judged": {q.key: _answer(self.study.columns[q.id]) for q in plan.judged if q.id != BRANCH},
            "route": self.route,
            "sifted": [outcomes_at(sifted, n) for n in range(len(items)) if plan.per_item],
            "shortlist": [items[n] for n in self.shortlist or () if items],
            "picked": picked,
            "selected": picked if stands else None,
            "outcomes": outcomes_at(once, 0),
            "evidence": [stage_of(*exchange) for exchange in self.exchanges],
        }


def _answer(column: Column) -> bool | str:
    question, code = column.question, int(column.picked[0])
    return bool(code) if isinstance(question, Noul) else question.names[code]
