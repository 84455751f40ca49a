"""A draft: another wording of one question, which is no part of the battery until it is kept.

    draft = Draft.of(question, "Draft 1").edited(question, seen=question, wanted=reworded)
    draft.on(newer)           # the battery's newer question, with the draft's changes
    draft.conflicts(newer)    # the parts that both have changed

A draft changes what the model reads: the instructions, and each member's name, prose and examples. Everything else
follows the battery, so labels and rules always fit it.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.design.examples import examples_of, prose_of, set_examples, set_prose
from batteries.design.merge import EditConflict
from batteries.design.questions import Noul, Question
from batteries.design.subjects import member_ids


class WordingPart(NamedTuple):
    """A piece of a question's wording that is changed as a whole."""

    kind: Literal["instructions", "name", "prose", "examples"]
    #: An option's or rung's id, or a side of a Noul.
    member: str = ""


Parts = Mapping[WordingPart, Any]


def parts_of(question: Question) -> Parts:
    """Take a question's wording apart."""
    parts: dict[WordingPart, Any] = {WordingPart("instructions"): question.instructions}
    for member in member_ids(question):
        if not isinstance(question, Noul):
            parts[WordingPart("name", member)] = question.option(member).name
        parts[WordingPart("prose", member)] = prose_of(question, member)
        parts[WordingPart("examples", member)] = examples_of(question, member)
    return parts


def part_words(question: Question, part: WordingPart) -> str:
    """Name a part for a reader, as in "the docstring of billing"."""
    if part.kind == "instructions":
        return "the question"
    if isinstance(question, Noul):
        return f"the {'criteria' if part.kind == 'prose' else 'examples'} for {part.member}"
    return f"the {'docstring' if part.kind == 'prose' else part.kind} of {question.option(part.member).name}"


def changed_parts(before: Question, after: Question) -> Parts:
    """Give the parts that both wordings have and that differ, as they are in `after`."""
    if before is after:
        return {}
    old = parts_of(before)
    return {part: value for part, value in parts_of(after).items() if part in old and not _same(old[part], value)}


def carry_over(seen: Question, wanted: Question, present: Question) -> Question:
    """Make the changes that lead from `seen` to `wanted` in `present`. Raises EditConflict rather than overwrite."""
    changes = changed_parts(seen, wanted)
    if _overwritten(seen, changes, present) or changes.keys() - parts_of(present).keys():
        raise EditConflict
    return wanted if _same(seen, present) else with_parts(present, changes)


@dataclass(frozen=True)
class Draft:
    """The changes that lead from one wording to another."""

    id: str
    name: str
    #: The battery's wording that the changes were made to, and the result.
    base: Question
    question: Question
    #: What Improve found, if it made the draft.
    note: str = ""

    @classmethod
    def of(cls, question: Question, name: str) -> "Draft":
        """Make a draft that changes nothing yet."""
        return cls(new_id(), name, question, question)

    def on(self, present: Question) -> Question:
        """Give the battery's question with the draft's changes. One that it has no place for any more is left out."""
        if _same(self.base, present):
            return self.question
        known = parts_of(present)
        changes = {part: value for part, value in changed_parts(self.base, self.question).items() if part in known}
        with suppress(BadInput):
            return with_parts(present, changes)
        for part, value in changes.items():
            with suppress(BadInput):  # such as a name that another option has been given since
                present = with_parts(present, {part: value})
        return present

    def conflicts(self, present: Question) -> list[WordingPart]:
        """List the parts that have been reworded in the battery too, which keeping the draft would overwrite."""
        if _same(self.base, present):
            return []
        return _overwritten(self.base, changed_parts(self.base, self.question), present)

    def edited(self, present: Question, seen: Question, wanted: Question) -> "Draft":
        """Make an edit of the draft as it was `seen`. Its conflicts with the battery stay conflicts."""
        if _without_wording(seen) != _without_wording(wanted):
            raise BadInput("A draft changes only wording. Add, delete and move options in the battery itself.")
        old = parts_of(self.base)
        base = with_parts(present, {part: old[part] for part in self.conflicts(present)})
        return replace(self, base=base, question=carry_over(seen, wanted, self.on(present)))


def _same(one: object, other: object) -> bool:
    # Dictionaries in another order are equal in Python, but not to the model.
    return one is other or (one == other and repr(one) == repr(other))


def _overwritten(base: Question, changes: Parts, present: Question) -> list[WordingPart]:
    theirs = changed_parts(base, present)
    return [part for part, value in changes.items() if part in theirs and not _same(theirs[part], value)]


def _without_wording(question: Question) -> Iterable[object]:
    if isinstance(question, Noul):
        return question.key, question.kind
    return question.key, question.kind, question.enum, [(option.id, option.value) for option in question.options]


def with_parts(question: Question, parts: Parts) -> Question:
    """Replace some parts of a question's wording."""

    def of_kind(kind: str) -> dict[str, Any]:
        return {part.member: value for part, value in parts.items() if part.kind == kind}

    # What is added comes before what is emptied, since a Noul must ask something at every step.
    if instructions := parts.get(WordingPart("instructions")):
        question = question.replace(instructions=instructions)
    if (names := of_kind("name")) and not isinstance(question, Noul):
        question = question.replace(options=[o.replace(name=names.get(o.id, o.name)) for o in question.options])
    question = set_examples(question, of_kind("examples"))
    for member, prose in sorted(of_kind("prose").items(), key=lambda item: not item[1]):
        question = set_prose(question, member, prose)
    return question.replace(instructions=instructions) if WordingPart("instructions") in parts else question
