"""The questions that tools start with, and how they follow a change of the source without losing the user's edits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from batteries.base.ids import unused_name
from batteries.design.questions import Choice, Noul, Option, Question
from batteries.patterns.dispatch.tools import NO_TOOL, TOOL, Member, Slot, Tool, words

Part = TypeVar("Part", Question, Option)


def questions_for(tools: Sequence[Tool]) -> list[Question]:
    options = [Option(name=tool.name, description=tool.description or None) for tool in tools]
    none = Option(
        id=NO_TOOL,
        name=unused_name("none", [tool.name for tool in tools]),
        description="None of the other tools does what is asked, or nothing is asked.",
    )
    instructions = "Which tool does what the user's command asks for?"
    pick = Choice.parse({"key": TOOL, "instructions": instructions, "options": [*options, none]})
    return [pick, *(question for tool in tools for slot in tool.slots for question in _about(tool, slot))]


def _about(tool: Tool, slot: Slot) -> Iterator[Question]:
    # The model never sees a key, so each question has to say for itself which tool and argument it is about.
    argument = slot.argument
    suppose = f"Suppose the user's command is a request to {words(tool.name)}."
    topic = f"“{words(argument.name)}”" + (f" ({argument.description.rstrip('.')})" if argument.description else "")
    if slot.stated:
        yield Noul(key=slot.stated, instructions=f"{suppose} Does the command say anything about {topic}?")
    if slot.choice:
        instructions = f"{suppose} What does the user want for {topic}?"
        yield Choice.parse(
            {"key": slot.choice, "instructions": instructions, "options": [*map(_option, argument.members)]}
        )
    for key, member in slot.members.items():
        meaning = f" ({member.description.rstrip('.')})" if member.description else ""
        yield Noul(key=key, instructions=f"{suppose} Does the user want {member.name}{meaning} included in {topic}?")


def _option(member: Member) -> Option:
    shown = type(member.value) in (str, int) and member.value != member.name
    return Option.parse(
        {"name": member.name, "value": member.value if shown else None, "description": member.description or None}
    )


def merged(present: Iterable[Part], before: Iterable[Part], after: Iterable[Part]) -> list[Part]:
    """Carry the change from `before` to `after` over to `present`, wherever the user has not made one."""
    old, new = {part.id: part for part in before}, {part.id: part for part in after}
    kept = {part.id: part for part in present if part.id in new or part.id not in old}
    updated = [_updated(part, old[i], new[i]) if i in old else part for i, part in kept.items()]
    return updated + [part for i, part in new.items() if i not in old and i not in kept]


def _updated(present: Part, before: Part, after: Part) -> Part:
    if before == after:
        return present
    mine, old, new = ({name: getattr(p, name) for name in type(p).model_fields} for p in (present, before, after))
    changes = {name: new[name] for name in mine if mine[name] == old[name]}
    if "options" in mine:
        options = merged(mine["options"], old["options"], new["options"])
        changes["options"] = sorted(options, key=lambda option: option.id == NO_TOOL)
    return present.replace(**changes)
