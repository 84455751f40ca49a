"""What the sift and pick requests make of a record's list.

The exported module carries the source of these functions, so it sends and refuses what the app does.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from batteries.data.field_values import lookup

#: A Choice has up to 255 options, and one of them is for none.
MAX_ITEMS = 254


def find_items(name: str, fields: Mapping[str, Any]) -> list[Any]:
    """Find a record's list, which a table's cell holds as JSON. Raise ValueError if there is none to ask about."""
    items = lookup(name, fields)
    if items is None:
        raise ValueError(f"The record has no list named “{name}”.")
    if isinstance(items, str):
        try:
            items = json.loads(items)
            value_text(items).encode()  # an escape can spell half a character, which cannot be sent
        except (ValueError, RecursionError):
            items = None
    if isinstance(items, list):
        if len(items) > MAX_ITEMS:
            raise ValueError(f"The list “{name}” has {len(items):,} items, and the limit is {MAX_ITEMS}.")
        return items
    raise ValueError(f'The record\'s “{name}” is not a list. In a table, write it as JSON, such as ["a", "b"].')


@cache
def split_template(template: str) -> tuple[str, ...]:
    """Split a template such as "{name}: {use}" into text and fields by turns."""
    return tuple(re.split(r"\{([^{}]+)\}", template))


def value_text(value: object) -> str:
    """Write a value as the model sees it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def describe(item: Any, template: str) -> str:
    """Give all that the model sees of an item: the template with its fields filled in, or else the whole item."""
    if not (template and isinstance(item, dict)):
        return value_text(item)
    parts = list(split_template(template))
    parts[1::2] = ["" if (value := lookup(path, item)) is None else value_text(value) for path in parts[1::2]]
    return "".join(parts)


def refuse_blank_items(items: Sequence[Any], template: str) -> None:
    """Raise ValueError if an item has none of the template's fields, since the model would see nothing of it."""
    paths = split_template(template)[1::2]
    for number, item in enumerate(items, 1):
        if paths and isinstance(item, dict) and all(lookup(path, item) is None for path in paths):
            raise ValueError(f"Item {number} would be blank: it has none of the fields in {template}.")


def about_item(name: str, position: int, instructions: Any) -> Any:
    """Word a question's instructions for the item at one place in the list."""
    which = f"This question is about `{name}[{position}]` alone."
    if instructions is None or isinstance(instructions, str):
        return f"{which} {instructions or ''}".strip()
    return [which, instructions]


def candidates(shortlist: Sequence[str]) -> dict[str, str]:
    """Name the descriptions on a shortlist, as the pick's state and options have them."""
    return {f"item_{number}": text for number, text in enumerate(shortlist)}
