"""Access to the values that a module builds, some of which it later changes in ways that cannot be followed."""

import enum
from collections.abc import Iterable
from typing import Any

from batteries.formats.python.read.objects import Class, EnumType, External, Instance, Made, Sibling, Unknown
from batteries.formats.python.read.source import MAX_DEPTH, Budget, Unreadable


class Unordered(list[Any]):
    """A set. Its order changes from run to run, so it serves only to test membership."""


class Heap:
    def __init__(self, *, exported: bool) -> None:
        #: Whether the module is one that Battery Designer wrote.
        self.exported = exported
        self.budget = Budget()
        # Each value is kept beside its problem, or its id could be given to another.
        self._spoiled: dict[int, tuple[object, Unreadable]] = {}

    def spoil(self, value: Any, problem: Unreadable) -> None:
        """Mark a value, and everything inside it, as unknown under any name."""
        self.budget.spend()
        changeable = isinstance(value, dict | list | Class | EnumType | Instance | Made | Sibling)
        if changeable and id(value) not in self._spoiled:
            self._spoiled[id(value)] = value, problem
        elif not isinstance(value, tuple):
            return
        if isinstance(value, dict | list | tuple):
            for inner in value.values() if isinstance(value, dict) else value:
                if not isinstance(inner, Class | EnumType):
                    self.spoil(inner, problem)

    def known(self, value: Any) -> Any:
        problem = value.problem if isinstance(value, Unknown) else self._spoiled.get(id(value), (None, None))[1]
        if problem:
            raise problem.with_traceback(None)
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
        items = list(found)
        self.budget.spend(len(items))
        return items

    def mapping(self, value: Any) -> dict[Any, Any]:
        if not isinstance(self.known(value), dict):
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
            case enum.Enum() | Unordered():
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
