"""The sift request and the pick request of a record."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import msgspec

from batteries.base.jsontext import to_json
from batteries.base.values import Content
from batteries.data.request import Request
from batteries.design.questions import Choice, Option, Question
from batteries.patterns.sift.plan import ITEM, NONE, PICK, SIFT, Plan

ABOUT = "This question is about `{place}` alone."


def candidates(shortlist: Sequence[str]) -> dict[str, str]:
    return {f"{ITEM}_{n}": text for n, text in enumerate(shortlist)}


class Asking:
    """Each request is made from the record's main one, whose state it extends under the list's own name."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.about = cache(self._about)
        self.sift_questions = cache(self._sift_questions)

    def sift(self, main: Request, described: list[str]) -> Request:
        return self._request(main, SIFT, described, self.sift_questions(len(described)))

    def pick(self, main: Request, shortlist: Sequence[str]) -> Request:
        return self._request(main, PICK, candidates(shortlist), (self.pick_question(shortlist),))

    def pick_question(self, shortlist: Sequence[str]) -> Choice:
        options = [Option(name=name, description=text) for name, text in self.criteria(shortlist).items()]
        return self.plan.choice(PICK).replace(options=options)

    def criteria(self, shortlist: Sequence[str]) -> dict[str, Content | None]:
        none = {NONE: self.plan.choice(PICK).option(NONE).description} if self.plan.spec.allow_none else {}
        return {**candidates(shortlist), **none}

    def _request(self, main: Request, stage: str, items: object, questions: tuple[Question, ...]) -> Request:
        state = msgspec.json.decode(main.state) | {self.plan.spec.items: items}
        return replace(main, state=to_json(state), questions=questions, stage=stage)

    def _sift_questions(self, size: int) -> tuple[Question, ...]:
        return tuple(question for position in range(size) for question in self.about(position))

    def _about(self, position: int) -> list[Question]:
        """The questions of each item, as they are asked of the one at this place."""
        about = ABOUT.format(place=f"{self.plan.spec.items}[{position}]")
        return [
            q.replace(id=f"{position}.{q.id}", key=f"{position}.{q.key}", instructions=_after(about, q.instructions))
            for q in self.plan.per_item
        ]


def _after(about: str, instructions: Content | None) -> Content:
    if instructions is None or isinstance(instructions, str):
        return f"{about} {instructions or ''}".strip()
    return [about, instructions]
