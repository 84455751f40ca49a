"""How the runner takes a record through the stages."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from batteries.base.words import counted
from batteries.data.answers import Run
from batteries.data.records import Record
from batteries.data.request import Request
from batteries.design.battery import Battery
from batteries.design.questions import Question
from batteries.engine.study import Study
from batteries.patterns.sift.answered import Answered, answered
from batteries.patterns.sift.flow import refuse_blank_items
from batteries.patterns.sift.plan import ONE_LEVEL, PICK, SIFT, Plan, spec_of
from batteries.patterns.sift.shortlists import Shortlists, shortlists
from batteries.patterns.sift.stage_requests import StageRequests


class SiftChain:
    """The `Chain` of a sift-and-pick battery."""

    def __init__(self, battery: Battery) -> None:
        self._plan = plan = Plan(battery, checked=not spec_of(battery).level)
        self._requests = StageRequests(plan)
        self.placeholder: Mapping[str, Any] = {plan.spec.items: ["…"]}
        stages: dict[str, tuple[Question, ...]] = {SIFT: plan.per_item} if plan.per_item else {}
        self.stages: Mapping[str, tuple[Question, ...]] = stages | ({PICK: (plan.choice(PICK),)} if plan.picks else {})

    def main(self, request: Request, record: Record) -> Request:
        if self._plan.spec.level:
            return request.replace(problem=ONE_LEVEL)
        try:
            if self.stages:
                refuse_blank_items(self._plan.items(record), self._plan.spec.describe)
        except ValueError as error:
            request = request.replace(problem=request.problem or str(error))
        return request.replace(questions=self._plan.judged)

    def at_most(self, main: Request, record: Record) -> Iterator[Request]:
        if self.stages:
            described = self._described(record)
            yield from self._requests.of_record(main, described, range(len(described)))

    def requests(self, stage: str, mains: Sequence[Request], so_far: Run) -> Iterator[Request]:
        if stage == SIFT:
            for main, record in zip(mains, so_far.records, strict=True):
                yield from self._requests.sift(main, self._described(record))
            return
        read = Answered(self._plan, so_far)
        kept = Shortlists.of(self._plan, so_far, read)
        for row, main in enumerate(mains):
            described = read.described[read.span(row)]
            yield from self._requests.pick(main, [described[position] for position in kept.of_record(row) or ()])

    def unanswered(self, study: Study) -> str | None:
        if self._plan.spec.level:
            return None
        size = int(shortlists(self._plan, study.run, answered(self._plan, study.run)).unanswered.sum())
        return f"{counted(size, 'pick')} unanswered for the present shortlists" if size else None

    def _described(self, record: Record) -> list[str]:
        return list(map(self._plan.describe, self._plan.items(record)))
