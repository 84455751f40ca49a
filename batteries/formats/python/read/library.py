"""The library calls whose results are known. Anything else raises TypeError, which the evaluator reports."""

import ast
import enum
import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any

from batteries.base.ids import new_id
from batteries.formats.python.read.heap import Heap, Unordered
from batteries.formats.python.read.objects import (
    KINDS,
    PLUGIN,
    SDK,
    EnumType,
    External,
    Made,
    Unknown,
    is_number,
    is_payload,
    is_scalar,
    named,
    written,
)
from batteries.formats.python.read.source import Unreadable, unreadable
from batteries.formats.python.write.names import is_reserved

CONSTANTS = {External(f"{PLUGIN}.{word.upper()}_KEY"): word for word in ("question", "criteria", "threshold")}
FIELD, PYDANTIC_FIELD = External("dataclasses.field"), External("pydantic.Field")
CLASSIFIER = External(f"{SDK}.TypeSafeClassifier")
CLIENTS = (
    External(f"{PLUGIN}.client"),
    External(f"{SDK}.TypeSafeClient"),
    External(f"{SDK}.AsyncTypeSafeClient"),
    CLASSIFIER,
)
#: The maker of a request's body as text or bytes, or of the HTTP request that carries it.
ENCODED = External("json.dumps")
ENUMS = {External(f"enum.{base.__name__}"): base for base in (enum.Enum, enum.IntEnum, enum.StrEnum)}
MIXINS = {External("builtins.str"): str, External("builtins.int"): int}
AUTO = Made(External("enum.auto"), {}, 0)
MAX_MEMBERS = 1000

_ON_TEXT: dict[str, Callable[[str], str]] = {
    "textwrap.dedent": textwrap.dedent,
    "inspect.cleandoc": inspect.cleandoc,
    "builtins.str": str,
}
_TEXT_METHODS = ("strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "split")


def key(value: Any) -> Any:
    """Admit a value to be hashed or compared, if it is a scalar. Shared tuples can take for ever to walk."""
    if not is_scalar(value):
        raise TypeError("not a scalar")
    return value


def call(heap: Heap, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
    if isinstance(callee, EnumType) and len(arguments) == 1 and not keywords:
        return callee.members(key(arguments[0]))
    if not isinstance(callee, External):
        raise TypeError("not a library call")
    heap.local(callee, node.lineno)
    if callee == ENCODED and arguments and is_payload(arguments[0]):
        return Made(ENCODED, dict(heap.known(arguments[0])), node.lineno)
    if callee.name == "urllib.request.Request":
        bodies = (each for each in (*arguments, *keywords.values()) if isinstance(each, Made))
        return heap.known(next(bodies, Unknown(unreadable(node))))
    if callee in (FIELD, *CLIENTS, *KINDS) and not arguments:
        return Made(callee, keywords, node.lineno)
    if callee in KINDS:
        raise unreadable(node, "is refused by the SDK, which takes instructions= and criteria= by keyword")
    if callee == PYDANTIC_FIELD:
        return Made(callee, keywords | dict(zip(["default"], arguments, strict=False)), node.lineno)
    if callee in ENUMS and keywords.keys() <= {"type", "module", "qualname", "start"}:
        return _functional_enum(heap, callee, arguments, keywords, node)
    match callee.name, [heap.known(argument) for argument in arguments], bool(keywords):
        case "builtins.dict" | "typesafe_sdk.NoulCriteria" | "pydantic.ConfigDict", [], _:
            return keywords
        case "builtins.dict" | "types.MappingProxyType" | "copy.copy", [dict(given)], _:
            return heap.mapping(given) | keywords
        case "builtins.dict", [pairs], _:
            return {key(name): value for name, value in map(heap.items, heap.items(pairs))} | keywords
        case "builtins.dict.fromkeys", [names, *value], False if len(value) < 2:
            return dict.fromkeys(map(key, heap.items(names)), *value)
        case "builtins.tuple", [items], False:
            return tuple(heap.items(items))
        case "builtins.list", [] | [_], False:
            return heap.items(arguments[0]) if arguments else []
        case "builtins.len", [items], False:
            return len(heap.items(items, ordered=False))
        case "builtins.set" | "builtins.frozenset", [items], False:
            return Unordered(heap.items(items, ordered=False))
        case "builtins.sorted", [items], False:
            return sorted(map(key, heap.items(items, ordered=False)))
        case "builtins.enumerate", [items], False:
            return list(enumerate(heap.items(items)))
        case "builtins.zip", parts, _:
            return list(zip(*map(heap.items, parts), strict=False))
        case "builtins.range", bounds, False:
            heap.budget.spend(len(range(*bounds)))
            return list(range(*bounds))
        case "builtins.float" | "builtins.int", [int() | float() | str() as given], False:
            number = float(given) if callee.name.endswith("float") else int(given)
            made = written(number, getattr(given, "node", node) if number == given else node)
            return named(made, "", getattr(given, "default_of", ""))
        case "builtins.str", [number], False if is_number(number):
            return str(number)
        case "enum.auto", [], False:
            return AUTO
        case name, [text], False if name in _ON_TEXT and type(text) is str:
            heap.budget.spend_text(len(text) * (9 if "\t" in text else 1))
            return _ON_TEXT[name](text)
    raise TypeError("not a known call")


def method(heap: Heap, owner: str | dict[Any, Any], name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    arguments = [heap.known(argument) for argument in arguments]
    match owner, name, arguments, bool(keywords):
        case dict(), "items" | "keys" | "values", [], False:
            return list(getattr(heap.mapping(owner), name)())
        case dict(), "copy", [], False:
            return heap.mapping(owner)
        case dict(), "get", [wanted, *default], False if len(default) < 2:
            return owner.get(key(wanted), *default)
        case str(), "join", [parts], False:
            texts = [heap.known(part) for part in heap.items(parts)]
            heap.budget.spend_text(sum(len(text) + len(owner) for text in texts))
            return owner.join(texts)
        case str(), "replace", [str(old), str(new)], False:
            heap.budget.spend_text(len(owner) + owner.count(old) * len(new))
            return owner.replace(old, new)
        case str(), "format", _, _ if not re.search(r"\{[^{}]*[.\[:!]", owner):
            texts = [*arguments, *map(heap.known, keywords.values())]
            if all(type(text) is str for text in texts):
                heap.budget.spend_text(len(owner) + owner.count("{") * max(map(len, texts), default=0))
                return owner.format(*arguments, **keywords)
        case str(), _, _, False if name in _TEXT_METHODS:
            heap.budget.spend(len(owner) // 4)
            return getattr(owner, name)(*map(key, arguments))
    raise TypeError("not a known method")


def make_enum(heap: Heap, base: Any, name: str, pairs: list[tuple[str, Any]], line: int, **options: Any) -> EnumType:
    if len(pairs) > MAX_MEMBERS:
        raise Unreadable(line, f"{name} has {len(pairs):,} members, far more than the service takes")
    heap.budget.spend(20 * len(pairs) + 200)
    # An exported module gives such names to its members afterwards, as is done here.
    special = [member for member, _ in pairs if is_reserved(name, member)]
    if special and not heap.exported:
        raise Unreadable(line, f"{name} sets {special[0]}, which means something else to an enum")
    stand_ins = {member: new_id() for member in special}
    values = [(stand_ins.get(m, m), enum.auto() if value is AUTO else heap.plain(value, line)) for m, value in pairs]
    try:
        members = base(name, values, module=__name__, **options)
    except (TypeError, ValueError, AttributeError) as error:
        raise Unreadable(line, f"Python would refuse the enum {name} ({error})") from None
    for member, stand_in in stand_ins.items():
        members[stand_in]._name_ = member
        members._member_map_[member] = members[stand_in]
    return EnumType(members)


def _functional_enum(
    heap: Heap, base: External, arguments: list[Any], keywords: dict[str, Any], node: ast.Call
) -> EnumType:
    name, given = map(heap.known, arguments)
    items = given.replace(",", " ").split() if isinstance(given, str) else heap.items(given)
    if isinstance(given, dict):
        items = list(given.items())
    elif all(isinstance(item, str) for item in items):
        start = heap.known(keywords.get("start", 1))
        items = [(item, AUTO if ENUMS[base] is enum.StrEnum else start + n) for n, item in enumerate(items)]
    pairs = [(heap.plain(member, node.lineno), value) for member, value in map(heap.items, items)]
    if type(name) is not str:
        raise unreadable(node)
    mixin = MIXINS[keywords["type"]] if "type" in keywords else None
    return make_enum(heap, ENUMS[base], name, pairs, node.lineno, type=mixin)
