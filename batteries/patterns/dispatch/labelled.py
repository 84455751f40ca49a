"""Labelled calls, spread into a label for each question that the call speaks of."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from sys import intern
from typing import Any

import msgspec

from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.data.field_values import is_blank
from batteries.data.labels import Bindings, Labels, bind, match_labels
from batteries.data.records import Records, encode
from batteries.design.battery import Battery
from batteries.patterns.common import choice_of
from batteries.patterns.dispatch.tools import NO_TOOL, TOOL, Slot, tool_names, tools_of

CALL_COLUMNS = ("call", "tool call", "tool calls", "function call", "tool use", "expected call")
_WRAPPERS = ("function", "params", "tool_calls", "function_call")
_NAMES, _ARGUMENTS = ("tool", "name", "tool_name"), ("arguments", "input", "args", "parameters")

#: A tool's name, or None for no tool, and its arguments, or None if the label does not give them.
Call = tuple[str | None, dict[str, Any] | None]


def read_call(label: Any) -> Call | None:
    """Read a call in our own form, OpenAI's, Anthropic's or MCP's, or as `tool(a=1)`. None if it is not one call."""
    if isinstance(label, str):
        return _from_text(label.strip())
    if isinstance(label, list):
        return (None, {}) if not label else read_call(label[0]) if len(label) == 1 else None
    if not isinstance(label, dict):
        return None
    if wrapper := next((key for key in _WRAPPERS if isinstance(label.get(key), dict | list)), None):
        return read_call(label[wrapper])
    name: Any = next((label[key] for key in _NAMES if key in label), False)
    arguments: Any = next((label[key] for key in _ARGUMENTS if key in label), None) or {}
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError, RecursionError):
            arguments = msgspec.json.decode(arguments)
    # Arguments under a key that we do not know must not be taken for a call without any.
    unread = any(isinstance(part, dict) for key, part in label.items() if key not in (*_ARGUMENTS, "_meta"))
    readable = isinstance(name, str | None) and isinstance(arguments, dict) and (arguments or not unread)
    return (name, arguments) if readable else None


def _from_text(text: str) -> Call | None:
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, msgspec.DecodeError):
        if text.startswith(("{", "[")):
            return read_call(msgspec.json.decode(text))
        if "(" not in text:
            return text, None
        call = ast.parse(text, mode="eval").body
        if isinstance(call, ast.Call) and not call.args:
            arguments = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            return ast.unparse(call.func), msgspec.json.decode(to_json(arguments))
    return None


def match_calls(battery: Battery, records: Records, known: Bindings | None) -> Labels:
    """Match labels, calls included. A question's own goes before a call, so that one argument can be corrected."""
    columns = [name for name in records.labels if loose(name) in CALL_COLUMNS and name not in battery.by_key]
    flat = next((name for name in _ARGUMENTS if name in records.labels), None)
    bindings = bind(battery, {name: column.values for name, column in records.labels.items()}, known)
    places = {q.id: bindings[q.id].column if q.id in bindings else q.key for q in battery.questions}
    of_tool = records.labels[places[TOOL]].values if places[TOOL] in records.labels else []
    if not columns and not flat and not any(map(_is_whole, of_tool)):
        return match_labels(battery, records, bindings)
    spreader = _Spreader(battery, bindings)

    def spread(text: str) -> str:
        expect = {name: label for name, label in msgspec.json.decode(text).items() if not is_blank(label)}
        calls = [expect.pop(name) for name in columns if name in expect]
        if _is_whole(expect.get(places[TOOL])):
            calls.append(expect.pop(places[TOOL]))
        elif flat and flat in expect and places[TOOL] in expect:
            calls.append({"tool": expect[places[TOOL]], "arguments": expect.pop(flat)})
        said = spreader.labels(calls[0]) if calls else {}
        return intern(to_json({places[question]: label for question, label in said.items()} | expect))

    distinct, rows = encode(records.expect)
    texts = [spread(text) for text in distinct]
    return match_labels(battery, replace(records, expect=[texts[row] for row in rows.tolist()]), bindings)


def _is_whole(label: Any) -> bool:
    """Tell whether a label for the choice of tool is a whole call, as with `--label COLUMN=tool`."""
    if isinstance(label, dict) and label.keys() == {"name", "id"}:  # how the Labels page spells an option at times
        return False
    return isinstance(label, dict | list) or (isinstance(label, str) and label.rstrip().endswith((")", "}", "]")))


def _spellings(meanings: list[tuple[Any, str]]) -> dict[str, str]:
    """Map spellings to members. An exact one wins, and a loose one that two members share means neither."""
    loosely: dict[str, set[str]] = {}
    for value, member in meanings:
        loosely.setdefault(_loose(value), set()).add(member)
    exact = {to_json(value): member for value, member in reversed(meanings)}
    return {text: members.pop() for text, members in loosely.items() if len(members) == 1} | exact


def _meant(spellings: Mapping[str, str], typed: Any) -> str | None:
    if isinstance(typed, float) and typed.is_integer() and to_json(typed) not in spellings:
        typed = int(typed)
    return spellings.get(to_json(typed)) or spellings.get(_loose(typed))


def _loose(value: Any) -> str:
    """Spell a value loosely, but keep its sign."""
    return f"-{loose(text)}" if (text := as_text(value)).startswith("-") else loose(text)


class _Spreader:
    """Turns a call into labels. What means nothing is passed on as typed, to be listed as an unmatched label."""

    def __init__(self, battery: Battery, bindings: Bindings) -> None:
        self._pick, self._tools = choice_of(battery, TOOL), tools_of(battery)
        named = [(name, tool) for tool, name in tool_names(battery).items()]
        self._names = _spellings([*named, *((option.name, option.id) for option in self._pick.options)])
        self._names |= {to_json(None): NO_TOOL} | dict(bindings[TOOL].meanings if TOOL in bindings else {})
        self._slots = {name: tool.slots for name, tool in self._tools.items()}
        self._arguments = {
            name: _spellings([(a.name, a.name) for a in tool.arguments]) for name, tool in self._tools.items()
        }
        self._values = {slot.path: self._spelled(battery, slot) for slots in self._slots.values() for slot in slots}

    @staticmethod
    def _spelled(battery: Battery, slot: Slot) -> dict[str, str]:
        if slot.choice:
            return _spellings(list(zip(slot.values(battery), choice_of(battery, slot.choice).names, strict=True)))
        members = slot.members.items()
        return _spellings([*((m.value, noul) for noul, m in members), *((m.name, noul) for noul, m in members)])

    def labels(self, label: Any) -> dict[str, Any]:
        """Give the labels that a call stands for, by question id."""
        if (call := read_call(label)) is None:
            return {TOOL: as_text(label)}
        name, given = call
        tool = _meant(self._names, name)
        if tool is None or tool not in self._pick.positions:
            return {TOOL: name}
        said: dict[str, Any] = {TOOL: self._pick.option(tool).name}
        if tool == NO_TOOL or given is None:
            return said
        if stray := next((key for key in given if not _meant(self._arguments[tool], key)), None):
            return {TOOL: f"{name}({stray}=…)"}
        arguments = {_meant(self._arguments[tool], key): value for key, value in given.items()}
        for slot in self._slots[tool]:
            said |= self._about(slot, arguments.get(slot.name))
        return said

    def _about(self, slot: Slot, value: Any) -> dict[str, Any]:
        if value is None or (slot.stated and value == [] and not slot.argument.default):
            return {slot.stated: False} if slot.stated else {}
        said: dict[str, Any] = {slot.stated: True} if slot.stated else {}
        spellings = self._values[slot.path]
        if slot.choice:
            said[slot.choice] = _meant(spellings, value) or value
        elif slot.members:
            items = value if isinstance(value, list) else [value]
            chosen = {_meant(spellings, item) for item in items}
            said |= {slot.valued[0]: items} if None in chosen else {noul: noul in chosen for noul in slot.members}
        return said
