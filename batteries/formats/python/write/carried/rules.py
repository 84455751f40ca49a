"""What enums and decisions may call. Each gives the same result as the evaluator."""

# ruff: noqa: F821  (the exported module defines the annotated names)

import enum
import json
import math
from contextlib import suppress
from typing import Any

from batteries.data.field_values import is_blank, lookup, read_number

RULE_FIELDS: dict[str, list[str]]
RULE_TEXTS: list[str]


def rename_member(member: enum.Enum, name: str) -> None:
    """Give a member a name that `enum` keeps for itself. The name is what the model sees."""
    member._name_ = name
    type(member)._member_map_[name] = member


def most_probable(answer: Any) -> Any:
    """Find the option or rung with the highest probability: the first, on a tie."""
    members: Any = type(answer.value)
    return max(members, key=lambda member: answer.probabilities[member.name])


def probability_at_least(answer: Any, rung: enum.IntEnum) -> float:
    """Add up the probabilities of this rung and the higher ones."""
    total = 0.0
    for member in list(type(rung))[rung:]:  # not sum(), whose rounding depends on the version of Python
        total += answer.probabilities[member.name]
    return total


class Undecided(ValueError):
    """A field that a decision reads is missing or unreadable, so the record has no outcome."""


def require_number(value: object, name: str) -> float:
    if (number := read_number(value)) is None:
        raise Undecided(f"The field {name} is {'missing' if is_blank(value) else repr(value)}, not a number.")
    return number


def require_text(value: object, name: str) -> str:
    if is_blank(value) or (isinstance(value, float) and math.isnan(value)):
        raise Undecided(f"The field {name} is missing.")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def require_truth(value: object, name: str) -> bool:
    word = str(value).strip().casefold()
    if word in ("true", "t", "yes", "y", "1", "1.0"):
        return True
    if word in ("false", "f", "no", "n", "0", "0.0"):
        return False
    raise Undecided(f"The field {name} is {'missing' if is_blank(value) else repr(value)}, not true or false.")


def rule_fields(state: Any, meta: Any) -> dict[str, Any]:
    """Give the fields that rules read. Other text than the rules spell out is replaced, equal texts alike."""
    values = json.loads(json.dumps({path: lookup(path, meta, state) for path in RULE_FIELDS}, default=str))
    texts, allowed = {}, set(RULE_TEXTS)
    for path, value in values.items():
        with suppress(Undecided):
            texts[path] = require_text(value, path)
            if "number" in RULE_FIELDS[path] and read_number(value) is not None:
                allowed.add(texts[path])
            elif "truth" in RULE_FIELDS[path]:
                require_truth(value, path)
                allowed.add(texts[path])
    order = list(texts.values())
    return {path: values[path] if text in allowed else f"(text {order.index(text)})" for path, text in texts.items()}


def shown(value: object, spec: str) -> str:
    return format(value, spec if isinstance(value, int | float) else "")
