"""The examples of an option, a rung or a side of a Noul, and the prose beside them.

    question = add_example(question, "billing", "I was charged twice")
    examples_of(question, "billing")    # ("I was charged twice",)
    prose_of(question, "billing")       # "Charges and refunds."

A *member* is an option's or rung's id, or "true" or "false". Examples are kept in its description, in a form that the
plugin and the SDK both send as it is: `{"description": PROSE, "examples": [...]}`. Prose that is an object keeps its
own keys, with `examples` beside them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from batteries.base.errors import BadInput
from batteries.base.values import Content
from batteries.design.questions import Noul, Question, Score
from batteries.design.subjects import member_ids

#: What the model sees of a record: a text, or an object of several fields.
Example = JsonValue

EXAMPLES_NOTICE = (
    "Examples are record text. They become part of the battery, and so of every request, battery file and export."
)

_PROSE, _EXAMPLES = "description", "examples"


def examples_in(description: Content | None) -> tuple[Example, ...]:
    """Give the examples in a description."""
    found = description.get(_EXAMPLES) if isinstance(description, dict) else None
    return tuple(found) if isinstance(found, list) else ()


def prose_in(description: Content | None) -> Content | None:
    """Give a description without its examples."""
    if not isinstance(description, dict) or not examples_in(description):
        return description
    rest = {key: part for key, part in description.items() if key != _EXAMPLES}
    if list(rest) == [_PROSE] and isinstance(prose := rest[_PROSE], str | dict | list):
        return prose
    return rest or None


def examples_of(question: Question, member: str) -> tuple[Example, ...]:
    """Give a member's examples."""
    return examples_in(_description(question, member))


def all_examples(question: Question) -> dict[str, tuple[Example, ...]]:
    """Give the examples of each member that has any."""
    return {member: found for member in member_ids(question) if (found := examples_of(question, member))}


def prose_of(question: Question, member: str) -> Content | None:
    """Give a member's description without its examples. A rung that is sent under its name has none."""
    description = _description(question, member)
    prose = prose_in(description)
    return None if examples_in(description) and prose == _sent_name(question, member) else prose


def set_prose(question: Question, member: str, prose: Content | None) -> Question:
    """Replace a member's prose, and keep its examples. Examples that are written into `prose` join them."""
    kept = examples_of(question, member)
    if kept:
        examples = [*kept, *(example for example in examples_in(prose) if example not in kept)]
        prose = _joined(prose_in(prose) or _sent_name(question, member), examples)
    return _described(question, {member: prose})


def set_examples(question: Question, examples: Mapping[str, Sequence[Example]]) -> Question:
    """Replace the examples of some members. A member that is left with none has the description that it had before."""
    descriptions: dict[str, Content | None] = {}
    for member, given in examples.items():
        present = _description(question, member)
        if not given:
            descriptions[member] = prose_of(question, member)
        elif isinstance(present, dict) and examples_in(present):
            descriptions[member] = present | {_EXAMPLES: list(given)}  # the model sees the order of the keys
        else:
            descriptions[member] = _joined(present or _sent_name(question, member) or present, given)
    return _described(question, descriptions)


def add_example(question: Question, member: str, example: Example) -> Question:
    """Add an example to a member, once. If another member has it, it moves."""
    if not (example.strip() if isinstance(example, str) else example):
        raise BadInput("An example cannot be empty.")
    own = examples_of(question, member)
    others = {
        other: [each for each in found if each != example]
        for other, found in all_examples(question).items()
        if example in found
    }
    return set_examples(question, others | {member: own if example in own else [*own, example]})


def remove_example(question: Question, member: str, example: Example) -> Question:
    """Take an example away from a member, if it has it."""
    return set_examples(question, {member: [each for each in examples_of(question, member) if each != example]})


def without_examples(question: Question) -> Question:
    """Take every example away."""
    return set_examples(question, dict.fromkeys(all_examples(question), ()))


def _joined(prose: Content | None, examples: Sequence[Example]) -> Content:
    """Put examples beside prose, in a form from which `prose_in` gives that very prose back."""
    listed: dict[str, JsonValue] = {_EXAMPLES: list(examples)}
    if prose is None:
        return listed
    if isinstance(prose, dict) and _EXAMPLES not in prose and prose_in(prose | listed) == prose:
        return prose | listed
    return {_PROSE: prose, **listed}


def _sent_name(question: Question, member: str) -> str | None:
    """Give what is sent for a rung that has no description. The model sees no other trace of a rung's name."""
    return question.option(member).name.replace("_", " ").lower() if isinstance(question, Score) else None


def _description(question: Question, member: str) -> Content | None:
    if isinstance(question, Noul):
        return {"true": question.true, "false": question.false}[member]
    if member not in question.positions:
        raise BadInput(f"That {question.noun} has been deleted in the meantime.")
    return question.option(member).description


def _described(question: Question, descriptions: Mapping[str, Any]) -> Question:
    if not descriptions:
        return question
    if isinstance(question, Noul):
        return question.replace(**descriptions)
    options = [o.replace(description=descriptions[o.id]) if o.id in descriptions else o for o in question.options]
    return question.replace(options=options)
