"""The sift request and the pick request of a record."""

from collections.abc import Iterator, Sequence

import msgspec

from batteries.base.jsontext import to_json
from batteries.base.values import Content
from batteries.data.request import Request
from batteries.design.questions import Choice, Option, Question
from batteries.patterns.sift.flow import about_item, candidates
from batteries.patterns.sift.plan import PICK, SIFT, Plan


class StageRequests:
    """Makes each request from the record's main one, whose state it extends under the list's own name."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        #: The questions of each item in turn, as far as any list has reached.
        self._item_questions: list[Question] = []

    def of_record(self, main: Request, described: Sequence[str], shortlist: Sequence[int]) -> Iterator[Request]:
        """Give the requests for a list and a shortlist of places in it. An empty one needs none."""
        yield from self.sift(main, described)
        yield from self.pick(main, [described[position] for position in shortlist])

    def sift(self, main: Request, described: Sequence[str]) -> Iterator[Request]:
        """Give the sift request, if there is anything to sift."""
        if self._plan.per_item and described:
            yield self._request(main, SIFT, described, self.sift_questions(len(described)))

    def pick(self, main: Request, shortlist: Sequence[str]) -> Iterator[Request]:
        """Give the pick request, if there is anything to pick from."""
        if self._plan.picks and shortlist:
            yield self._request(main, PICK, candidates(shortlist), (self.pick_question(shortlist),))

    def sift_questions(self, size: int) -> tuple[Question, ...]:
        """Give the questions for a list of this length."""
        per_item, name = self._plan.per_item, self._plan.spec.items
        for position in range(len(self._item_questions) // len(per_item), size):
            self._item_questions += [
                question.replace(
                    id=f"{position}.{question.id}",
                    key=f"{position}.{question.key}",
                    instructions=about_item(name, position, question.instructions),
                )
                for question in per_item
            ]
        return tuple(self._item_questions[: size * len(per_item)])

    def pick_question(self, shortlist: Sequence[str]) -> Choice:
        options = [Option(name=name, description=text) for name, text in self.pick_criteria(shortlist).items()]
        return self._plan.choice(PICK).replace(options=options)

    def pick_criteria(self, shortlist: Sequence[str]) -> dict[str, Content | None]:
        return {**candidates(shortlist), **self._plan.none_option}

    def _request(self, main: Request, stage: str, items: object, questions: tuple[Question, ...]) -> Request:
        state = msgspec.json.decode(main.state) | {self._plan.spec.items: items}
        return main.replace(state=to_json(state), questions=questions, stage=stage)
