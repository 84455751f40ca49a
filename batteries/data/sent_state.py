"""What the model sees of a record. The Flyte task carries this very source, so it needs the standard library alone."""

import json
from collections.abc import Sequence
from typing import Any


def fields_to_send(state: Any, fields: Sequence[str], *, one_field_set: bool) -> dict[str, Any]:
    """Take a battery's fields from a record's state, in the battery's order. LookupError names one that it lacks.

    `one_field_set` says that the whole set has just one field, which then fills the battery's one under any name.
    """
    if len(fields) == 1 and not isinstance(state, dict):
        return {fields[0]: state}
    if len(fields) == 1 and one_field_set and len(state) == 1:
        return {fields[0]: next(iter(state.values()))}
    for name in fields:
        if not isinstance(state, dict) or name not in state:
            raise LookupError(f"The record has no field “{name}”, which the battery sends.")
    return {name: state[name] for name in fields}


def text_to_send(state: Any, *, one_field_set: bool) -> str:
    """Take the one text from a record's state. LookupError says that it is not clear which that is."""
    if isinstance(state, dict) and one_field_set and len(state) == 1:
        state = next(iter(state.values()))
    if isinstance(state, dict | list):
        raise LookupError("The battery sends one text, and these records have several fields. Send only one of them.")
    return state if isinstance(state, str) else json.dumps(state)
