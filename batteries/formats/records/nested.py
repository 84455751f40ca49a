"""The keys of objects in a column, which can have roles as columns do."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

#: A column's name, then the keys that lead to a value in its objects.
KeyPath = tuple[str, ...]

#: An object with more keys is a mapping from ids or the like, whose keys are data.
_MAX_KEYS = 50
_MAX_DEPTH = 4


def nested_columns(path: KeyPath, values: Sequence[Any]) -> Iterator[tuple[KeyPath, list[Any]]]:
    """Give each key that holds something other than objects, at any depth, with its value in every row."""
    if dict not in set(map(type, values)) or len(path) > _MAX_DEPTH:
        return
    objects = [value if isinstance(value, dict) else {} for value in values]
    keys = dict.fromkeys(chain.from_iterable(objects))
    for key in keys if len(keys) <= _MAX_KEYS else ():
        inner = [each.get(key) for each in objects]
        yield from list(nested_columns((*path, key), inner)) or [((*path, key), inner)]


def without(value: Any, keys: Sequence[str]) -> Any:
    """Copy an object, leaving out what these keys lead to."""
    if not isinstance(value, dict) or keys[0] not in value:
        return value
    if len(keys) == 1:
        return {key: inner for key, inner in value.items() if key != keys[0]}
    return value | {keys[0]: without(value[keys[0]], keys[1:])}
