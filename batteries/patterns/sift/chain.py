"""How the runner takes a record through the stages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from batteries.answers import Run
from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.patterns.sift.answered import Answered
from batteries.patterns.sift.asking import Asking
from batteries.patterns.sift.plan import ONE_LEVEL, PICK, SIFT, Plan, spec_of
from batteries.questions import Question
from batteries.records import Record
from batteries.request import Request


class SiftChain:
    def __init__(self, battery: Battery) -> None:
        self._plan = plan = Plan(battery, checked=not spec_of(battery).level)
        self._asking = Asking(plan)
        self.placeholder: Mapping[str, Any] = {plan.spec.items: ["…"]}
        stages: dict[str, tuple[Question, ...]] = {SIFT: plan.per_item} if plan.per_item else {}
        self.stages: Mapping[str, tuple[Question, ...]] = stages | ({PICK: (plan.choice(PICK),)} if plan.picks else {})

    def main(self, request: Request, record: Record) -> Request:
        if self._plan.spec.level:
            return replace(request, problem=ONE_LEVEL)
        try:
            if self.stages:
                self._plan.items(record)
        except BadInput as error:
            request = replace(request, problem=request.problem or str(error))
        return replace(request, questions=self._plan.judged)

    def at_most(self, main: Request, record: Record) -> Iterator[Request]:
        if self.stages and (described := list(map(self._plan.describe, self._plan.items(record)))):
            if SIFT in self.stages:
                yield self._asking.sift(main, described)
            if PICK in self.stages:
                yield self._asking.pick(main, described)

    def requests(self, stage: str, mains: Sequence[Request], so_far: Run) -> Iterator[Request]:
        answered = Answered(self._plan, so_far)
        if stage == SIFT:
            pairs = zip(mains, answered.described, strict=True)
            return (self._asking.sift(main, described) for main, described in pairs if described)
        return (
            self._asking.pick(main, [described[position] for position in kept])
            for main, described, kept in zip(mains, answered.described, answered.shortlists(self._plan), strict=True)
            if kept
        )
