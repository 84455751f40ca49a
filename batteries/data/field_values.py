"""Reading one field of a record, as rules do."""

import math
from typing import Any


def lookup(path: str, *sources: Any) -> Any:
    """The first value under a key or dotted path, or None."""
    for value in sources:
        for step in [path] if isinstance(value, dict) and path in value else path.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if not is_blank(value):
            return value
    return None


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
