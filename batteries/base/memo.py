"""The one place where values derived from immutable objects are kept.

A derived value lives as long as the object that it was derived from. Each belongs to a *scope*, which names the part
of the object that it depends on, and a changed copy shares the scopes that the change left alone:

    class Study(Memoized):
        @derived("answers")
        def columns(self) -> Columns: ...

    Study(battery, run, other_labels).sharing(study, "answers")
"""

from collections.abc import Callable, Hashable
from typing import Any, Generic, Self, TypeVar

T = TypeVar("T")

_MAX_RECENT = 48


class Memo:
    """The derived values of one scope. Two threads may both compute a value, and get equal ones."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[object, Any]] = {}
        self._recent: dict[Hashable, Any] = {}

    def latest(self, name: Hashable, compute: Callable[[], T], basis: object = None) -> T:
        """Keep one value under a name, and compute it again when `basis`, all else that it depends on, differs."""
        kept = self._latest.get(name)
        if kept is None or kept[0] != basis:
            kept = self._latest[name] = basis, compute()
        value: T = kept[1]
        return value

    def recent(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep the values of the most recently used keys. A key holds all else that its value depends on."""
        value: T
        try:
            value = self._recent.pop(key)
        except KeyError:
            value = compute()
        self._recent[key] = value
        for oldest in list(self._recent)[:-_MAX_RECENT]:
            self._recent.pop(oldest, None)
        return value


class Memoized:
    """An immutable object that has a memo for each scope."""

    def memo(self, scope: str = "") -> Memo:
        """Give a scope's memo. The unnamed scope depends on the whole object, and is never shared."""
        return self._memos().get(scope) or self._memos().setdefault(scope, Memo())

    def sharing(self, original: "Memoized", *scopes: str) -> Self:
        """Use the original's memos for the scopes in which this new copy does not differ from it."""
        self._memos().update({scope: original.memo(scope) for scope in scopes})
        return self

    def _memos(self) -> dict[str, Memo]:
        # As with `cached_property`, going through the dictionary works on frozen classes too.
        memos: dict[str, Memo] = self.__dict__.setdefault("_scopes", {})
        return memos


class _Derived(property, Generic[T]):
    """A property with a typed result. Being a `property` tells pydantic that it is no field."""

    def __get__(self, instance: Any, owner: type | None = None, /) -> T:  # type: ignore[override]
        value: T = super().__get__(instance, owner)
        return value


def derived(scope: str) -> Callable[[Callable[[Any], T]], _Derived[T]]:
    """Make a property that is computed once for all the objects that share a scope."""

    def decorate(compute: Callable[[Any], T]) -> _Derived[T]:
        return _Derived(lambda self: self.memo(scope).latest(compute, lambda: compute(self)), doc=compute.__doc__)

    return decorate
