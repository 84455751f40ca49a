"""Carrying an edit over to a battery that has changed since the edit was begun."""

from collections.abc import Mapping, Sequence
from typing import Any

from batteries.base.errors import BadInput, BatteriesError
from batteries.design.battery import Battery, Origin
from batteries.design.policy import Decision, Outcome, Policy, Rule, Threshold
from batteries.design.questions import Choice, Noul, Option, Score

#: These are merged field by field. Anything else, such as a text or a rule's condition, is taken whole.
_DIVISIBLE = (Battery, Noul, Choice, Score, Option, Policy, Decision, Outcome, Rule, Threshold)


class EditConflict(BatteriesError):
    """What an edit changes has been changed elsewhere too."""

    def __init__(self, message: str = "That has just been changed in another tab. Look at it, then try again.") -> None:
        super().__init__(message)


def merge(base: Battery, mine: Battery, theirs: Battery, *, force: bool = False) -> Battery:
    """Make the changes that lead from `base` to `mine` in `theirs`, matching parts by id.

    Raises EditConflict if both changed one value, if one changed what the other deleted, or if the two together are
    not a valid battery. `merge(after, before, newest)` undoes an edit and keeps those made since. With `force`,
    `mine` wins wherever the two are at odds, so that only the last of these is a conflict.
    """
    try:
        merged: Battery = _merge(base, mine, theirs, force=force)
    except BadInput as error:
        raise EditConflict(f"That does not fit with an edit made since: {error}") from error
    return merged


def _merge(base: Any, mine: Any, theirs: Any, *, force: bool) -> Any:
    if _same(base, theirs):
        return mine
    if _same(base, mine) or _same(mine, theirs):
        return theirs
    versions = base, mine, theirs
    if isinstance(base, _DIVISIBLE) and type(base) is type(mine) is type(theirs):
        names = list(type(base).model_fields)
        if isinstance(base, Threshold) and isinstance(theirs, Threshold) and base.reference != theirs.reference:
            names.remove("reference")  # any edit of a rule resets it, so two that do are not at odds
        return theirs.replace(
            **{name: _merge(*(getattr(each, name) for each in versions), force=force) for name in names}
        )
    if all(isinstance(each, Origin) and each.kind == base.kind for each in versions):
        needs = _merge_items(*({need: need for need in each.needs} for each in versions), force=force)
        return theirs.replace(spec=_merge_spec(*(each.spec for each in versions), force=force), needs=needs)
    if all(isinstance(each, tuple) and all(hasattr(item, "id") for item in each) for each in versions):
        return _merge_items(*({item.id: item for item in each} for each in versions), force=force)
    if force:
        return mine
    raise EditConflict


def _merge_spec(base: Any, mine: Any, theirs: Any, *, force: bool) -> Any:
    """Merge a pattern's spec: objects by key, and lists of named objects by name."""
    versions = base, mine, theirs
    if _same(base, mine) or _same(base, theirs):
        return _merge(*versions, force=force)
    if all(isinstance(each, Mapping) for each in versions):
        merged = {key: _merge_spec(*(each.get(key) for each in versions), force=force) for key in {**theirs, **mine}}
        return {key: value for key, value in merged.items() if value is not None or (key in mine and key in theirs)}
    if all(map(_is_named_list, versions)):
        return list(_merge_items(*({item["name"]: item for item in each} for each in versions), force=force))
    return _merge(*versions, force=force)


def _is_named_list(value: object) -> bool:
    if not isinstance(value, list):
        return False
    names = {item["name"] for item in value if isinstance(item, dict) and isinstance(item.get("name"), str)}
    return len(names) == len(value)


def _same(one: object, other: object) -> bool:
    # Dictionaries in another order are equal in Python, but not to the model.
    return one is other or (one == other and repr(one) == repr(other))


def _merge_items(
    base: Mapping[str, Any], mine: Mapping[str, Any], theirs: Mapping[str, Any], *, force: bool
) -> tuple[Any, ...]:
    order = _order([*base], [*mine], [*theirs], force)
    merged = (_merge(base.get(key), mine.get(key), theirs.get(key), force=force) for key in order)
    return tuple(item for item in merged if item is not None)


def _order(base: Sequence[str], mine: Sequence[str], theirs: Sequence[str], force: bool) -> list[str]:
    """Order both sides' ids as the side that moved some has them. The other's follow their predecessors."""
    common = {*base} & {*mine} & {*theirs}
    before, my_order, their_order = ([key for key in ids if key in common] for ids in (base, mine, theirs))
    if before != my_order != their_order != before and not force:
        raise EditConflict
    leading, following = (theirs, mine) if my_order == before else (mine, theirs)
    order, position = list(leading), 0
    for key in following:
        if key not in order:
            order.insert(position, key)
        position = order.index(key) + 1
    return order
