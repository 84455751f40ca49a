"""One record's way through the stages, as a run has it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from batteries.data.answers import Numbers, Source
from batteries.data.request import Request
from batteries.engine.requests import main_requests
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.plan import ITEMS, PICK, SIFT
from batteries.patterns.sift.stage_requests import StageRequests


class Exchange(NamedTuple):
    """A request, the answers that the run holds for it by question id, and where they came from."""

    request: Request
    answers: dict[str, Numbers]
    source: Source | None


class Passage:
    """Its studies hold this record alone, with sealed labels hidden."""

    def __init__(self, study: Study, row: int) -> None:
        self.study = study.take(np.array([row]))
        self.figures = figures = Figures(self.study)
        self.plan, self.names, self.described = figures.plan, figures.read.names, figures.read.described
        #: The record without its list, and its first request.
        self.record, self.main = figures.read.records[0], next(main_requests(study.battery, self.study.run.records))
        #: Places in the list, or None while sift has no verdict on some item.
        self.shortlist = figures.shortlists.of_record(0)

    @cached_property
    def items(self) -> Study:
        return visible(self.study.level(ITEMS))

    @property
    def picked(self) -> int | None:
        """The place in the list of the item that the model picked."""
        position = int(self.figures.picks.columns[PICK].picked[0]) if self.plan.picks else -1
        return position if 0 <= position < len(self.described) else None

    @cached_property
    def exchanges(self) -> list[Exchange]:
        """The requests that the record takes with its present shortlist."""
        read, pick = self.figures.read, self.figures.shortlists.picks[0]
        requests = list(StageRequests(self.plan).of_record(self.main, self.described, self.shortlist or ()))
        if self.plan.judged:
            requests.insert(0, self.main.replace(questions=self.plan.judged))
        exchanges = []
        for request in requests:
            if request.stage == PICK:
                given, source = list(pick.answers), pick.source
            elif request.stage == SIFT:
                given = [column.numbers(n) for n in range(len(self.described)) for column in read.columns.values()]
                source = read.sifts[0].source
            else:
                given = [self.study.columns[question.id].numbers(0) for question in request.questions]
                source = self.study.run.source(0)
            answers = {question.id: each for question, each in zip(request.questions, given, strict=False) if each}
            exchanges.append(Exchange(request, answers, source))
        return exchanges
