"""What can be read of a list of the signals that fired."""

import ast
from collections.abc import Callable
from typing import Any

from batteries.design.policy import Or
from batteries.formats.python.read.source import unreadable
from batteries.formats.python.read.symbols import Cases, Count, Fired, Text, Truth, joined, value_of

#: A reason that lists signals takes a rule for each set of them.
_MAX_LISTED = 3


def call(name: str, fired: Fired, others: list[Any], node: ast.Call) -> Any:
    """Apply a built-in function."""
    conditions, items = tuple(there for there, _ in fired.items), [item for _, item in fired.items]
    match name, others:
        case "len" | "sum", [] if name == "len" or all(item == 1 for item in items):
            return Count(conditions)
        case "bool", []:
            return value_of(joined(Or, conditions))
        case "list" | "tuple", []:
            return Fired(fired.items)
        case "sorted", [] if all(type(item) is str for item in items):
            return Fired(tuple(sorted(fired.items, key=lambda entry: entry[1])))
        case "next", [default]:
            return Cases((*fired.items, (True, default)))
    raise unreadable(node, "is not something that a rule can read of a list")


def listing(
    separator: str, texts: list[tuple[Truth, Any]], concatenate: Callable[[list[Any]], Any]
) -> tuple[Any, bool]:
    """Join the texts of the signals that fired. Tells whether that is exact; of too many, all are named."""

    def join(separator: str, chosen: list[Any]) -> Any:
        return concatenate([part for text in chosen for part in (separator, text)][1:])

    def after(chosen: list[Any], rest: list[tuple[Truth, Any]]) -> Any:
        if not rest:
            return join(separator, chosen)
        (there, text), *later = rest
        having = after([*chosen, text], later)
        return having if there is True else Cases(((there, having), (True, after(chosen, later))))

    if sum(there is not True for there, _ in texts) <= _MAX_LISTED:
        return after([], texts), True
    # As a Text, it can be a reason but never an outcome.
    return concatenate([Text(()), join(" or ", [text for _, text in texts])]), False
