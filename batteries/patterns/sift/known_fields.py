"""Checking the fields that a user names against a sample of the records and their items."""

from contextlib import suppress
from typing import Any

from batteries.base.errors import BadInput
from batteries.data.field_values import lookup, read_number
from batteries.data.records import Records
from batteries.patterns.sift.flow import split_template
from batteries.patterns.sift.overruling import Limit
from batteries.patterns.sift.plan import Plan, fields_of

_SAMPLED_RECORDS = 200
_MAX_FIELDS_SHOWN = 12


class KnownFields:
    """Refuses a field that none of the sampled records or items has. With nothing to go by, it refuses none."""

    def __init__(self, plan: Plan, records: Records | None) -> None:
        sample = (
            [records[row] for row in range(0, len(records), len(records) // _SAMPLED_RECORDS + 1)] if records else []
        )
        self._records = list(map(fields_of, sample))
        self._items: list[Any] = []
        for record in sample:
            with suppress(BadInput):
                self._items += plan.items(record)

    def check_template(self, template: str) -> None:
        """Refuse a template with a field that would be blank in every item."""
        if objects := [item for item in self._items if isinstance(item, dict)]:  # a text is sent as it is
            for path in split_template(template)[1::2]:
                _values(path, objects, "item")

    def check_limit(self, limit: Limit | None) -> None:
        """Refuse a limit that would leave every record undecided."""
        if limit:
            _check_number(limit.item_field, self._items, "item")
            if isinstance(limit.bound, str):
                _check_number(limit.bound, self._records, "record")


def _check_number(path: str, objects: list[Any], noun: str) -> None:
    if objects and all(read_number(value) is None for value in _values(path, objects, noun)):
        raise BadInput(f"No {noun} has a number in its field “{path}”.")


def _values(path: str, objects: list[Any], noun: str) -> list[Any]:
    """Give a field's values, or raise BadInput if it has none."""
    if values := [value for each in objects if (value := lookup(path, each)) is not None]:
        return values
    names = list(dict.fromkeys(name for each in objects if isinstance(each, dict) for name in each))
    known = f" They have {', '.join(names[:_MAX_FIELDS_SHOWN])}." if names else ""
    raise BadInput(f"No {noun} has the field “{path}”.{known}")
