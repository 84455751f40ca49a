"""JSON as text."""

import msgspec


def to_json(value: object) -> str:
    """Write compact JSON with keys in their given order, which the model sees."""
    return msgspec.json.encode(value).decode()


def pretty_json(value: object) -> str:
    return msgspec.json.format(to_json(value), indent=2)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
