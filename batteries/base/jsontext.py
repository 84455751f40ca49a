"""JSON as text."""

from collections.abc import Iterable

import msgspec


def to_json(value: object) -> str:
    """Write compact JSON with keys in their given order, which the model sees."""
    return msgspec.json.encode(value).decode()


def each_to_json(values: Iterable[object]) -> list[str]:
    """Write each value as `to_json` does, with no call of Python's for it."""
    return list(map(bytes.decode, map(msgspec.json.encode, values)))


def pretty_json(value: object) -> str:
    return msgspec.json.format(to_json(value), indent=2)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
