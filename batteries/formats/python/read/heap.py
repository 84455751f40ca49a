"""Access to the values that a module builds, some of which it later changes in ways that cannot be followed."""

import ast
import enum
from collections.abc import Iterable
from typing import Any

from batteries.formats.python.read.objects import Applied, Changeable, Class, EnumType, External, Unknown
from batteries.formats.python.read.source import MAX_DEPTH, Budget, Unreadable


class Unordered(list[Any]):
    """A set. Its order changes from run to run, so it serves only to test membership."""


class Partial(dict[Any, Any]):
    """A dict that has some of its keys only for some records, so that they cannot be listed."""


class Heap:
    def __init__(self, *, exported: bool) -> None:
        #: Whether the module is one that Battery Designer wrote.
        self.exported = exported
        self.budget = Budget()
        # Each value is kept beside its problem, or its id could be given to another.
        self._spoiled: dict[int, tuple[object, Unreadable]] = {}
        self._emptied: set[int] = set()
        #: For each container and question: itself, how many were made before it, and the expressions that gave it.
        self._made: dict[int, tuple[object, int, set[ast.AST]]] = {}

    @property
    def now(self) -> int:
        return len(self._made)

    def made(self, value: Any, node: ast.AST) -> Any:
        """Note that an expression gave a value, and give it back."""
        if isinstance(value, dict | list | Changeable | Applied):
            self._made.setdefault(id(value), (value, self.now, set()))[2].add(node)
        return value

    def is_since(self, value: Any, time: int) -> bool:
        return id(value) in self._made and self._made[id(value)][1] >= time

    def expressions(self, value: Any) -> set[ast.AST]:
        return self._made[id(value)][2] if id(value) in self._made else set()

    def spoil(self, value: Any, problem: Unreadable, *, deep: bool = True) -> None:
        """Mark a value, and if `deep` everything inside it, as unknown under any name."""
        self.budget.spend()
        if isinstance(value, dict | list | Changeable):
            if id(value) in self._spoiled and (not deep or id(value) in self._emptied):
                return
            self._spoiled.setdefault(id(value), (value, problem))
            for each in value.alternatives if isinstance(value, Changeable) else ():
                self.spoil(each, problem, deep=deep)
            if not deep:
                return
            self._emptied.add(id(value))
        if isinstance(value, dict | list | tuple):
            for inner in value.values() if isinstance(value, dict) else value:
                if not isinstance(inner, Class | EnumType):
                    self.spoil(inner, problem, deep=deep)

    def doubt(self, value: Any) -> Unknown | None:
        if isinstance(value, Unknown):
            return value
        return Unknown(self._spoiled[id(value)][1]) if id(value) in self._spoiled else None

    def known(self, value: Any) -> Any:
        if doubt := self.doubt(value):
            raise doubt.problem.with_traceback(None)
        return value

    def local(self, value: Any, line: int) -> Any:
        """Give a known value, unless it is from another of the user's modules, where it could be anything."""
        if isinstance(self.known(value), External) and not value.familiar:
            raise _elsewhere(value, line)
        return value

    def items(self, value: Any, *, ordered: bool = True) -> list[Any]:
        found: Iterable[Any] = value.members if isinstance(self.known(value), EnumType) else value
        if not isinstance(value, dict | list | tuple | EnumType) or (ordered and isinstance(value, Unordered)):
            raise TypeError("not a sequence")
        if isinstance(value, Partial):
            raise TypeError("its keys vary")
        items = list(found)
        self.budget.spend(len(items))
        return items

    def mapping(self, value: Any) -> dict[Any, Any]:
        if not isinstance(self.known(value), dict) or isinstance(value, Partial):
            raise TypeError("not a mapping")
        self.budget.spend(len(value))
        return dict(value)

    def plain(self, value: Any, line: int, depth: int = 0) -> Any:
        """Give a value as JSON data."""
        self.budget.spend(5)
        if depth > MAX_DEPTH:
            raise Unreadable(line, f"a value is nested more than {MAX_DEPTH} deep")
        match self.known(value):
            case External():
                raise _elsewhere(value, line)
            case enum.Enum() | Unordered() | Partial():
                pass
            case None | bool():
                return value
            case str():
                self.budget.spend_text(len(value.encode()))  # which also refuses half a surrogate pair
                return value
            case int():
                return int(value)
            case float():
                return float(value)
            case list() | tuple():
                return [self.plain(item, line, depth + 1) for item in value]
            case dict() if all(type(key) is str for key in value):
                return {self.plain(key, line): self.plain(item, line, depth + 1) for key, item in value.items()}
        raise Unreadable(line, "a value is not text, a number, a list, or a dict with text keys")


def _elsewhere(value: External, line: int) -> Unreadable:
    return Unreadable(line, f"{value.name} comes from a module that is not beside this file")
