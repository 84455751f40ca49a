"""A function's variables as it runs. A change makes a copy, so that the two sides of a branch can share the rest."""

import ast
from collections import defaultdict
from dataclasses import replace
from typing import Any

from batteries.design.policy import Condition
from batteries.formats.python.read.heap import Partial
from batteries.formats.python.read.objects import Instance, Scope, Unknown, Written, is_scalar
from batteries.formats.python.read.source import Unreadable, unreadable
from batteries.formats.python.read.symbolic import Symbolic
from batteries.formats.python.read.symbols import Answers, Cases, Fired, Measured, Reply, both, negation


class Unset(Unknown):
    """A variable or key that only the other side of a branch sets."""


class State:
    """The variables of one call. Only what the call made itself is its own to change."""

    def __init__(self, reader: Symbolic, scope: Scope) -> None:
        self.scope, self._reader, self._heap = scope, reader, reader.heap
        self._since = reader.heap.now

    def owns(self, value: Any) -> bool:
        return self._heap.is_since(value, self._since) and not self._heap.doubt(value)

    def change(self, old: Any, new: Any, node: ast.stmt) -> None:
        """Put a changed copy wherever the variables hold a value."""
        done = {id(old): self._heap.made(new, node)}

        def changed(value: Any) -> Any:
            if id(value) not in done:
                inner = _inside(value) if isinstance(value, tuple) or self.owns(value) else {}
                self._heap.budget.spend(1 + len(inner))
                now = {key: changed(item) for key, item in inner.items()}
                is_same = all(now[key] is item for key, item in inner.items())
                done[id(value)] = value if is_same else self._heap.made(_like(value, now), node)
            return done[id(value)]

        self.scope.names = {name: changed(value) for name, value in self.scope.names.items()}

    def merge(self, test: Condition | Unknown, taken: dict[str, Any], other: dict[str, Any], node: ast.If) -> None:
        """Join the variables of a branch's two sides."""
        done: dict[tuple[int, int], Any] = {}
        parts_of: dict[tuple[int, int], list[Any]] = defaultdict(list)
        unset = Unset(Unreadable(node.lineno, "sets something for only some records", node))

        def by_key(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
            self._heap.budget.spend(len(first) + len(second))
            return {key: merged(first.get(key, unset), second.get(key, unset)) for key in first | second}

        def merged(first: Any, second: Any) -> Any:
            if _are_equal(first, second):
                return first
            if (pair := (id(first), id(second))) not in done:
                done[pair] = first if first is second else self._heap.made(joined(first, second), node)
                for side, value in enumerate((first, second)):
                    if isinstance(value, dict | list | Fired | Instance) and self.owns(value):
                        parts_of[side, id(value)].append(done[pair])
                        if first is second and not side:
                            by_key(_inside(value), _inside(value))
            return done[pair]

        def joined(first: Any, second: Any) -> Any:
            if self.owns(first) and self.owns(second):
                match first, second:
                    case dict(), dict():
                        is_whole = first.keys() == second.keys() and Partial not in (type(first), type(second))
                        return by_key(first, second) if is_whole else Partial(by_key(first, second))
                    case Instance(), Instance() if first.of is second.of:
                        return replace(first, given=by_key(first.given, second.given))
                if {type(first), type(second)} <= {list, Fired} and not isinstance(test, Unknown):
                    return self._lists(test, first, second)
            return test if isinstance(test, Unknown) else Cases(((test, first), (True, second)))

        self.scope.names = by_key(taken, other)
        # A change to one of these would have to reach the other for only some records.
        for value in (value for values in parts_of.values() if len(values) > 1 for value in values):
            self._heap.spoil(value, unreadable(node, "makes two names one object for only some records"), deep=False)

    def _lists(self, test: Condition, first: Any, second: Any) -> Fired:
        ours, theirs = self._reader.entries(first), self._reader.entries(second)
        pairs = enumerate(zip(ours, theirs, strict=False))
        shared = next((n for n, (a, b) in pairs if a[0] is not b[0] or a[1] is not b[1]), min(len(ours), len(theirs)))
        sides = ((test, ours), (negation(test), theirs))
        added = ((both(guard, there), item) for guard, side in sides for there, item in side[shared:])
        return Fired((*ours[:shared], *added))


def _are_equal(first: Any, second: Any) -> bool:
    is_plain = isinstance(first, Answers | Reply | Measured) or (is_scalar(first) and not isinstance(first, Written))
    return is_plain and type(first) is type(second) and first == second


def _inside(value: Any) -> dict[Any, Any]:
    match value:
        case dict():
            return value
        case list() | tuple():
            return dict(enumerate(value))
        case Instance():
            return value.given
        case Cases(cases=pairs) | Fired(items=pairs):
            return dict(enumerate(item for _, item in pairs))
    return {}


def _like(value: Any, inside: dict[Any, Any]) -> Any:
    match value:
        case Instance():
            return replace(value, given=inside)
        case Cases(cases=pairs) | Fired(items=pairs):
            return type(value)(tuple((truth, inside[n]) for n, (truth, _) in enumerate(pairs)))
    return type(value)(inside if isinstance(value, dict) else inside.values())
