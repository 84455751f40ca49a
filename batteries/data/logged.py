"""What a program logged beside its answers, as it is kept in a record."""

from typing import Any

from batteries.base.jsontext import as_text

#: The state of a record that was logged without its text.
NO_STATE = "null"
_BEFORE, _AFTER = "logged outcome (", ")"


def outcome_columns(outcomes: Any) -> dict[str, str]:
    """Turn a line's `outcomes` into columns of its record's meta."""
    if not isinstance(outcomes, dict):
        return {}
    given = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str | int)}
    return {f"{_BEFORE}{name}{_AFTER}": as_text(outcome) for name, outcome in given.items()}


def logged_as(column: str) -> str | None:
    """Give the name under which a column's outcomes were logged, or None for any other column."""
    return column.removeprefix(_BEFORE).removesuffix(_AFTER) if column.startswith(_BEFORE) else None
