"""Which of a battery's questions and decisions belong to the record, to each item and to the pick."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.base.values import Content, Value
from batteries.data.field_values import lookup
from batteries.data.records import Record
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Decision, Field, Threshold, ThresholdRef, find
from batteries.design.questions import Choice, Question
from batteries.design.subjects import Subject
from batteries.patterns.common import choice_of, require
from batteries.patterns.sift import flow

#: The ids of the pattern's own questions and decisions, which outlive any renaming. A stage is on if it has them.
BRANCH, ROUTE, FITS, SIFT, PICK, RESULT = "branch", "route", "fits", "sift", "pick", "result"
#: The ids of outcomes.
FOLLOW, UNSURE, KEEP, DROP = "follow", "unsure", "keep", "drop"
PICKED, NOTHING, OVERRULED = "picked", "none", "overruled"
#: The ids of the pick's two options. The first stands for every item, and is how rules name an item's fields.
ITEM, NONE = "item", "none_of_these"
RECORDS, ITEMS, PICKS = "Records", "Items", "Picks"

ONE_LEVEL = "This is one level of a sift-and-pick battery, which cannot be asked by itself."


class StageParts(Value):
    """What a stage adds to a battery. Questions and thresholds are by their place in it."""

    questions: Mapping[int, Question]
    decision: Decision
    thresholds: Mapping[int, Threshold]


class Spec(Value):
    """What a battery keeps of the pattern, beside its questions and rules."""

    #: The record's field that holds the list, and the item's field by which labels name it.
    items: str
    key: str = "id"
    #: All that the model sees of an item. Left empty, it sees the whole item.
    describe: str = ""
    #: The ids of the questions that are asked of each item.
    per_item: tuple[str, ...] = ()
    allow_none: bool = True
    #: The id of the branch that is taken when the route is unsure. Without one, none is.
    unsure: str | None = None
    #: What each stage that was turned off comes back with.
    turned_off: Mapping[str, StageParts] | None = None
    #: Only a level's battery has these: its name, and a fingerprint of whatever else its answers depend on.
    level: str | None = None
    rests_on: str | None = None


def spec_of(battery: Battery) -> Spec:
    assert battery.pattern
    return Spec.parse(battery.pattern.spec)


def fields_of(record: Record) -> dict[str, Any]:
    """Give a record as one object, which is what the exported function takes."""
    return (record.state if isinstance(record.state, dict) else {}) | record.meta


def place(position: int) -> str:
    """Name an item as the level of picks does."""
    return f"{ITEM} {position + 1}"


class Plan:
    """A battery's parts by level. If `checked`, it raises BadInput when the stages cannot be run as they stand."""

    def __init__(self, battery: Battery, *, checked: bool = True) -> None:
        self.battery, self.spec = battery, spec_of(battery)
        self.per_item = tuple(q for q in battery.questions if q.id in self.spec.per_item and q.id not in (PICK, BRANCH))
        self.judged = tuple(q for q in battery.questions if q.id != PICK and q not in self.per_item)
        self.levels = {decision.id: self._level(decision) for decision in battery.policy.decisions}
        if checked:
            self._check()

    def _check(self) -> None:
        battery = self.battery
        if self.spec.level:
            raise BadInput(ONE_LEVEL)
        for decision in battery.policy.decisions:
            reads = self._reads(decision)
            if decision.id == ROUTE and any(reads):
                raise BadInput(f"“{decision.name}” is decided first, so its rules cannot read items or the pick.")
            if all(reads):
                raise BadInput(f"The rules of “{decision.name}” can read the pick or an item's answers, but not both.")
        if not battery.fields:
            raise BadInput("Sift and pick needs to know what the model sees of a record. Choose the state's fields.")
        require(
            battery, {q: Choice for q, decision in ((BRANCH, ROUTE), (PICK, RESULT)) if decision in self.levels}, ()
        )
        if PICK in battery.by_id and (RESULT not in self.levels or set(self.choice(PICK).positions) != {ITEM, NONE}):
            raise BadInput(
                "The pick's options come from the list, so it keeps just the two that it began with. "
                "Restore them on the Questions page."
            )
        if Answer(question=PICK, measure="probability", option=ITEM) in find(Answer, battery.policy):
            raise BadInput("A rule cannot read the probability of “item”. Use the pick's top probability.")

    def choice(self, question_id: str) -> Choice:
        return choice_of(self.battery, question_id)

    def decisions(self, level: str) -> list[Decision]:
        return [decision for decision in self.battery.policy.decisions if self.levels[decision.id] == level]

    def read_by(self, decisions: tuple[Decision, ...]) -> set[str]:
        acted_on = {q for d in decisions for outcome in d.outcomes for q in self.battery.acts_on(d, outcome)}
        return acted_on | {answer.question for answer in find(Answer, decisions)}

    def _reads(self, decision: Decision) -> tuple[bool, bool]:
        """Tell whether a decision depends on items, and on the pick."""
        behind = self.battery.policy.behind(decision, reasons=True)
        read = self.read_by(behind) | {each.id for each in behind}
        return bool(read & {SIFT, *(q.id for q in self.per_item)}), bool(read & {PICK, RESULT})

    def _level(self, decision: Decision) -> str:
        of_items, of_pick = self._reads(decision)
        return ITEMS if of_items else PICKS if of_pick else RECORDS

    def questions(self, level: str) -> tuple[Question, ...]:
        pick = tuple(question for question in self.battery.questions if question.id == PICK)
        return {RECORDS: self.judged, ITEMS: self.per_item, PICKS: pick}.get(level, ())

    def subjects(self, level: str) -> list[Subject]:
        return [*self.questions(level), *self.decisions(level)]

    @property
    def picks(self) -> bool:
        return RESULT in self.levels

    @property
    def reads_list(self) -> bool:
        return bool(self.per_item) or self.picks

    @cached_property
    def sift_thresholds(self) -> dict[str, float]:
        """The thresholds on which a shortlist depends."""
        policy = self.battery.policy
        behind = policy.behind(*(decision for decision in policy.decisions if decision.id == SIFT), reasons=True)
        return {ref.name: policy.values[ref.name] for ref in find(ThresholdRef, behind)}

    @cached_property
    def no_item(self) -> dict[str, int]:
        """What rules read for the picked item's fields when there is none. A lack would leave it undecided."""
        paths = (field.path for field in find(Field, tuple(self.decisions(PICKS))))
        return {path: 0 for path in paths if path.partition(".")[0] == ITEM}

    @cached_property
    def fallback(self) -> str | None:
        """The name of the branch that an unsure route takes."""
        return next((option.name for option in self.choice(BRANCH).options if option.id == self.spec.unsure), None)

    @cached_property
    def none_option(self) -> dict[str, Content | None]:
        """The pick's option for none with its description, if the model may choose it."""
        return {NONE: self.choice(PICK).option(NONE).description} if self.spec.allow_none else {}

    def items(self, record: Record) -> list[Any]:
        """Find a record's list, or raise BadInput."""
        try:
            return flow.find_items(self.spec.items, fields_of(record))
        except ValueError as error:
            raise BadInput(str(error)) from None

    def describe(self, item: Any) -> str:
        """Give all that the model sees of an item."""
        return flow.describe(item, self.spec.describe)

    def name(self, item: Any, position: int) -> str:
        """Name an item as labels do: by its key, or itself if it is text, or else its place from 1."""
        value = lookup(self.spec.key, item) if isinstance(item, dict) else item
        return ("" if value is None else as_text(value)) or str(position + 1)

    def rule_sources(self, decision_id: str, record: Record) -> list[Any]:
        """List the objects in which a decision may find a record's fields."""
        sources = [record.meta, record.state]
        if self.levels[decision_id] != RECORDS:
            with suppress(BadInput):
                sources += [{ITEM: item} for item in self.items(record)]
        return sources
