"""Tools as their source declares them. They are the pattern's spec, and the ids of its questions follow from them."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import JsonValue, model_validator

from batteries.base.ids import repeated, unused_name
from batteries.base.jsontext import as_text, to_json
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.patterns.common import choice_of, require

#: The ids of the Choice of tool, of its option for a command that no tool fits, and of the decision.
TOOL, NO_TOOL, DECISION = "tool", "(none)", "dispatch"

_DESTRUCTIVE_NAME = re.compile(
    r"\b(delete|del|remove|rm|drop|destroy|erase|wipe|purge|clear|reset|truncate|overwrite|discard|cancel|revoke|kill"
    r"|terminate|stop|shutdown|reboot|restart|rollback|unlock|disarm|ban|send|pay|transfer|refund|charge|buy|sell)\b"
)
_DESTRUCTIVE_TEXT = re.compile(r"(cannot|can't) be undone|irreversibl|permanently|(?<!non-)(?<!not )\bdestructive")


class Member(Value):
    """One value of a closed set. The model sees its name, and the tool gets its value."""

    name: str
    value: JsonValue
    description: str = ""


class Argument(Value):
    name: str
    description: str = ""
    required: bool = False
    #: It takes null, which is how strict schemas say that it may be left unsaid.
    nullable: bool = False
    #: None where there is none, or it is not known.
    default: JsonValue = None
    #: Empty for an open-valued argument.
    members: tuple[Member, ...] = ()
    #: It takes any number of the members, as a list.
    many: bool = False

    @model_validator(mode="after")
    def _named(self) -> Self:
        if not self.name.strip():
            raise ValueError("An argument needs a name.")
        return self

    @property
    def optional(self) -> bool:
        return self.nullable or not self.required

    @property
    def closed(self) -> bool:
        return 0 < len(self.members) <= Choice.max_options


class Tool(Value):
    name: str
    description: str = ""
    destructive: bool = False
    arguments: tuple[Argument, ...] = ()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not self.name.strip() or self.name == NO_TOOL:
            raise ValueError("A tool needs a name.")
        if name := repeated(argument.name for argument in self.arguments):
            raise ValueError(f"The tool “{self.name}” has two arguments named “{name}”.")
        return self

    @property
    def slots(self) -> list["Slot"]:
        return [Slot(self.name, argument) for argument in self.arguments if argument.closed]

    @property
    def questions(self) -> list[str]:
        return [question for slot in self.slots for question in slot.questions]

    @property
    def missing(self) -> list[str]:
        """Arguments that a call needs and no question can fill."""
        return [argument.name for argument in self.arguments if argument.required and not argument.closed]

    @property
    def missing_words(self) -> str:
        return (
            f"{self.name} requires {', '.join(self.missing)}, which no question can fill. "
            f"Calls list {'it' if len(self.missing) == 1 else 'them'} as missing, for your code to supply."
        )


class Slot:
    """A closed-set argument, and the ids of the questions that fill it. A set of one value needs no Choice."""

    def __init__(self, tool: str, argument: Argument) -> None:
        self.argument = argument
        self.name = argument.name
        self.path = f"{tool}.{argument.name}"
        self.stated = f"{self.path}.stated?" if argument.optional else None
        self.choice = self.path if len(argument.members) > 1 and not argument.many else None
        #: For a set argument: each member, by the id of its Noul.
        self.members = {f"{self.path}.{member.name}": member for member in argument.members if argument.many}
        #: The questions that give the value, and then all of them.
        self.valued = [self.choice] if self.choice else list(self.members)
        self.questions = [self.stated, *self.valued] if self.stated else self.valued

    def values(self, battery: Battery) -> list[JsonValue]:
        """List what the tool gets for each option of the Choice."""
        declared = {member.name: member.value for member in self.argument.members}
        return [_value(option, declared.get(option.id)) for option in choice_of(battery, self.path).options]


class Spec(Value):
    tools: tuple[Tool, ...]


def _value(option: Option, declared: JsonValue) -> JsonValue:
    """Give what the tool gets for an option. Renaming one changes only what the model sees."""
    return option.python_value if declared is None or option.value is not None else declared


def _declared(battery: Battery) -> dict[str, Tool]:
    assert battery.pattern
    return {tool.name: tool for tool in Spec.parse(battery.pattern.spec).tools}


def _options(battery: Battery) -> list[Option]:
    return [option for option in choice_of(battery, TOOL).options if option.id != NO_TOOL]


def tools_of(battery: Battery) -> dict[str, Tool]:
    """Give each tool by its option's id, in order. An option added on the Questions page has no arguments."""
    declared = _declared(battery)
    kinds: dict[str, type] = {TOOL: Choice}
    for slot in (slot for tool in declared.values() for slot in tool.slots):
        kinds |= {question: Choice if question == slot.choice else Noul for question in slot.questions}
    require(battery, kinds, [DECISION])
    return {option.id: declared.get(option.id) or Tool(name=option.id) for option in _options(battery)}


def tool_names(battery: Battery) -> dict[str, str]:
    """Give the name under which each tool is called, by the id of its option."""
    declared = {name: name for name in _declared(battery)}
    return {option.id: str(_value(option, declared.get(option.id))) for option in _options(battery)}


def members_of(values: Iterable[tuple[str | None, JsonValue, str]]) -> tuple[Member, ...]:
    """Make members from names (or None), values and descriptions. Null is none, and a repeated value counts once."""
    members: dict[str, Member] = {}
    names: set[str] = set()
    for name, value, description in values:
        if value is not None and to_json(value) not in members:
            name = unused_name(name or as_text(value).strip() or "empty", names)
            names.add(name)
            members[to_json(value)] = Member.parse({"name": name, "value": value, "description": description})
    return tuple(members.values())


BOOLEANS: Sequence[tuple[None, JsonValue, str]] = ((None, True, "Yes, or on"), (None, False, "No, or off"))


def words(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+", " ", name).lower().split())


def sounds_destructive(name: str, description: str) -> bool:
    return bool(_DESTRUCTIVE_NAME.search(words(name)) or _DESTRUCTIVE_TEXT.search(description.lower()))
