"""Whatever can be asked, as questions. This follows the plugin's `compile_questions`, refusals included."""

import enum
from dataclasses import dataclass, field
from typing import Any, Literal

from batteries.base.errors import BadInput
from batteries.design.questions import Choice, Noul, Question, Score
from batteries.formats.battery_json import question_from
from batteries.formats.python.read import declarations
from batteries.formats.python.read.declarations import Slot, origin, unwrap
from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.heap import Heap
from batteries.formats.python.read.objects import (
    KINDS,
    PLUGIN,
    Applied,
    Class,
    EnumType,
    External,
    Made,
    Unknown,
    is_payload,
)
from batteries.formats.python.read.source import Unreadable, refused

#: How code reads an answer: as the plugin's Choice, Score or Noul, as a plain value, or as the SDK gives it.
Style = Literal["typed", "plain", "sdk"]

LONE_KEY = "answer"
_SHORTHAND = {External("builtins.bool"): "bool", External("typing.Literal"): "literal"}


@dataclass(frozen=True, eq=False)
class Asked:
    question: Question
    style: Style
    #: What the code sees for each option, by its id.
    values: dict[str, Any] = field(default_factory=dict)
    #: A `bool`'s threshold, if its field gives one.
    threshold: Any = None


def kind_of(annotation: Any) -> str | None:
    found = origin(unwrap(annotation)[0])
    if found is None:
        return None
    return KINDS[found] if found in KINDS and found.name.startswith(PLUGIN) else _SHORTHAND.get(found)


def is_sdk_question(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("type"), str) and value["type"] in KINDS.values() and value["type"] not in value
    return isinstance(value, Made) and value.maker in KINDS


def is_question(value: Any) -> bool:
    """Tell whether a value is a question. A `bool` or a `Literal` is one only if it says what it asks."""
    bare, extras = unwrap(value)
    asks = any(isinstance(extra, str) or (isinstance(extra, dict) and "question" in extra) for extra in extras)
    return is_sdk_question(value) or kind_of(bare) in KINDS.values() or (kind_of(bare) is not None and asks)


def holds_questions(heap: Heap, value: Any) -> bool:
    """Tell whether a value is a dict of questions, or a request's body."""
    return isinstance(value, dict) and (is_payload(value) or any(map(is_question, heap.budget.each(value.values()))))


def read_questions(reader: Evaluator, askable: Any, line: int, lone_key: str = LONE_KEY) -> list[Asked]:
    """Read a battery's questions as the plugin would. A class without question fields has none."""
    heap = reader.heap
    if isinstance(heap.known(askable), Class):
        return _of_class(reader, askable)
    entries = {lone_key: askable} if is_question(askable) or not isinstance(askable, dict) else heap.mapping(askable)
    found = []
    for key, entry in entries.items():
        if type(key) is not str:
            raise Unreadable(line, "a question's key is not a string")
        if is_sdk_question(heap.known(entry)):
            found.append(_of_sdk(heap, key, entry, line))
        else:
            found.append(_of_slot(heap, declarations.annotated(reader, key, entry, line)))
    if len({asked.style == "sdk" for asked in found}) > 1:
        raise Unreadable(line, "the plugin's question types are mixed with the SDK's questions")
    return found


def _of_class(reader: Evaluator, holder: Class) -> list[Asked]:
    found, others = [], []
    for slot in declarations.slots(reader, holder):
        kind = kind_of(slot.type)
        worded = kind and str(reader.heap.plain(slot.meta.get("question", ""), slot.line)).strip()
        if kind in KINDS.values() or worded:
            found.append(_of_slot(reader.heap, slot))
        else:
            others.append(slot)
    for slot in others:
        # An imported type may be another name for a question type.
        if slot.required or isinstance(slot.type, Applied | Unknown):
            reader.heap.local(origin(slot.type) or slot.type, slot.line)
        if slot.means_to_ask:
            raise _not_a_question(slot)
        if slot.required:
            raise Unreadable(slot.line, f"“{slot.name}” is not a question and has no default, which the plugin refuses")
    return found


def _not_a_question(slot: Slot) -> Unreadable:
    return Unreadable(slot.line, f"“{slot.name}” is not typed Choice[SomeEnum], Score[SomeIntEnum] or Noul")


def _of_sdk(heap: Heap, key: str, given: Any, line: int) -> Asked:
    if isinstance(given, Made):
        given, line = {"type": KINDS[given.maker], **given.keywords}, given.line
    try:
        question = question_from(key, heap.plain(given, line))
    except BadInput as error:
        raise refused(line, error) from None
    return Asked(question, "sdk", {} if isinstance(question, Noul) else {name: name for name in question.names})


def _of_slot(heap: Heap, slot: Slot) -> Asked:
    kind = kind_of(heap.known(slot.type))
    if kind is None:
        raise _not_a_question(slot)
    vocabulary = _vocabulary(heap, slot, kind) if kind in ("choice", "score") else None
    common = {"key": slot.name, "instructions": _instructions(heap, slot, vocabulary)}
    criteria = heap.local(slot.meta.get("criteria"), slot.line)
    try:
        if kind in ("noul", "bool"):
            sides = _by_name(heap, slot, criteria, None)
            question = Noul.parse(common | {side: heap.plain(sides.get(side), slot.line) for side in ("true", "false")})
            return Asked(question, "typed" if kind == "noul" else "plain", threshold=slot.meta.get("threshold"))
        if vocabulary is None:
            return _literal(heap, slot, common, criteria)
        common["enum"] = name if (name := vocabulary.members.__name__).isidentifier() else ""
        return (_choice if kind == "choice" else _score)(heap, slot, common, criteria, vocabulary)
    except BadInput as error:
        raise refused(slot.line, error) from None


def _vocabulary(heap: Heap, slot: Slot, kind: str) -> EnumType:
    arguments = slot.type.arguments if isinstance(slot.type, Applied) else ()
    argument = heap.local(arguments[0], slot.line) if arguments else None
    base = enum.Enum if kind == "choice" else enum.IntEnum
    if not isinstance(argument, EnumType) or not issubclass(argument.members, base):
        raise Unreadable(slot.line, f"“{slot.name}” needs an {base.__name__}, as in {kind.title()}[MyEnum]")
    heap.budget.spend(10 * len(argument.members))
    return argument


def _instructions(heap: Heap, slot: Slot, vocabulary: EnumType | None) -> str:
    asked = heap.plain(slot.meta.get("question"), slot.line)
    if isinstance(asked, str) and asked.strip():
        return asked
    doc = " ".join(heap.plain(vocabulary.doc or "", slot.line).split()) if vocabulary else ""
    if doc and doc != "An enumeration.":
        return doc
    fix = f"give {vocabulary.members.__name__} a docstring" if vocabulary else 'add field(metadata={"question": ...})'
    raise Unreadable(slot.line, f"“{slot.name}” has no question; {fix}")


def _by_name(heap: Heap, slot: Slot, criteria: Any, names: list[str] | None) -> dict[str, Any]:
    """Key criteria by their options' names. With `names`, they may name nothing else."""
    if criteria is not None and not isinstance(criteria, dict):
        raise Unreadable(slot.line, f"the criteria of “{slot.name}” are not a dict")
    given = heap.mapping(criteria or {})
    if names is None:
        return given
    spelled = {key.name if isinstance(key, enum.Enum) else str(key): text for key, text in given.items()}
    if strange := spelled.keys() - names:
        raise Unreadable(slot.line, f"the criteria of “{slot.name}” name “{min(strange)}”, which is not an option")
    return spelled


def _option(heap: Heap, slot: Slot, name: str, value: Any, description: Any) -> dict[str, Any]:
    kept = isinstance(value, str | int) and not isinstance(value, bool) and value != name
    plain = heap.plain([value if kept else None, description], slot.line)
    return {"name": name, "value": plain[0], "description": plain[1]}


def _literal(heap: Heap, slot: Slot, common: dict[str, Any], criteria: Any) -> Asked:
    options = heap.plain(slot.type.arguments if isinstance(slot.type, Applied) else (), slot.line)
    if any(isinstance(option, list | dict) for option in options):
        raise _not_a_question(slot)
    distinct = [option for _, option in dict.fromkeys((type(option), option) for option in options)]
    described = _by_name(heap, slot, criteria, [str(option) for option in distinct])
    parsed = [_option(heap, slot, str(option), option, described.get(str(option))) for option in distinct]
    return Asked(Choice.parse(common | {"options": parsed}), "plain", {str(option): option for option in distinct})


def _choice(heap: Heap, slot: Slot, common: dict[str, Any], criteria: Any, vocabulary: EnumType) -> Asked:
    members = {member.name: member for member in vocabulary.members}
    described = vocabulary.docs | _by_name(heap, slot, criteria, list(members))
    options = [_option(heap, slot, name, member.value, described.get(name)) for name, member in members.items()]
    return Asked(Choice.parse(common | {"options": options}), "typed", members)


def _score(heap: Heap, slot: Slot, common: dict[str, Any], criteria: Any, vocabulary: EnumType) -> Asked:
    members = {member.name: member for member in sorted(vocabulary.members, key=lambda member: member.value)}
    if [member.value for member in members.values()] != list(range(len(members))):
        raise Unreadable(slot.line, f"the rungs of “{slot.name}” must have the values 0, 1, 2 and so on")
    if isinstance(criteria, list | tuple):
        descriptions = heap.plain(criteria, slot.line)
        if len(descriptions) != len(members) or not all(descriptions):
            raise Unreadable(slot.line, f"“{slot.name}” needs a description for each of its {len(members)} rungs")
    else:
        given = heap.plain(_by_name(heap, slot, criteria, list(members)), slot.line)
        descriptions = [given.get(name) or vocabulary.docs.get(name) or None for name in members]
    options = [_option(heap, slot, name, None, text) for name, text in zip(members, descriptions, strict=True)]
    return Asked(Score.parse(common | {"options": options}), "typed", members)
