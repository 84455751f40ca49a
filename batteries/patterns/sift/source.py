"""Starting a battery from an example: a list of items, or records that each hold one."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.typed import loose
from batteries.data.field_values import is_blank, read_number
from batteries.design.imported import Imported
from batteries.formats.load import MAX_BYTES
from batteries.formats.records.options import ReadOptions
from batteries.formats.records.source import read_source
from batteries.formats.records.table import Table
from batteries.formats.text import parse_json, unfenced
from batteries.patterns.sift.build import build
from batteries.patterns.sift.plan import FITS, Spec

_MAX_EXAMPLES = 200
_SHAPE = "Give a JSON list of items, or records that each hold such a list."
#: Loose names: of what only a record has, of what only an item has, and of labels, which the model must not see.
_OF_RECORDS = re.compile(r"(.* )?(request|query|question|message|prompt|need|items|candidates|options|passages)")
_OF_ITEMS = ("sku", "name", "title", "price")
_LABELS = re.compile(
    r"fits|pick(ed)?|branch|route|sift|result|answer|best|relevant|(expect(ed)?|gold|correct|label(s|led)?)( .*)?"
)


class _Example(NamedTuple):
    """One record. A flat one is all state."""

    state: dict[str, Any]
    meta: dict[str, Any]


def read_example(source: bytes, name: str) -> Imported:
    """Build a battery that fits the example, with a note on what it sends."""
    if len(source) > MAX_BYTES:
        raise BadInput(f"The example may have up to {MAX_BYTES:,} bytes. A few items are enough.")
    examples = _examples(_document(unfenced(source)))
    lists = _lists(example.state | example.meta for example in examples)
    if not lists:
        raise BadInput(_SHAPE)
    list_name = max(lists, key=lambda key: (isinstance(lists[key][0], dict), len(lists[key])))
    items = [item for item in lists[list_name] if isinstance(item, dict)]
    key = next((each for each in ("id", "sku", "name", "title") if any(each in item for item in items)), "id")
    template = " · ".join(f"{{{field}}}" for field in _text_fields(items) if re.fullmatch(r"[^{}]+", field))
    fields = [field for field in _text_fields(example.state for example in examples) if field != list_name]
    fields = [field for field in fields if all(field in example.state for example in examples)] or fields
    fields = fields or [unused_name("request", [list_name])]

    battery = build(name, fields, Spec(items=list_name, key=key, describe=template, per_item=(FITS,)))
    seen = f"as {template}" if template else "whole"
    note = f"Each record needs {', '.join(fields)} and the list “{list_name}”. The model sees each item {seen}."
    return Imported(battery, [note])


def _document(source: bytes) -> Any:
    """Read one JSON value, or else JSON Lines or a table as a list of objects."""
    if not re.match(rb"\W*?[{\[]", source):
        table = read_source(source, "", None, ReadOptions())
        if not (isinstance(table, Table) and table.named):
            raise BadInput(_SHAPE)
        columns = {name: cells[:_MAX_EXAMPLES] for name, cells in table.columns.items() if name not in table.nested}
        return [dict(zip(columns, map(_cell, row), strict=True)) for row in zip(*columns.values(), strict=True)]
    try:
        return parse_json(source)
    except BadInput:
        with suppress(BadInput, UnicodeError):
            lines = source.decode(json.detect_encoding(source)).split("\n", _MAX_EXAMPLES)[:_MAX_EXAMPLES]
            return [parse_json(line) for line in lines if line.strip()]
        raise


def _cell(value: Any) -> Any:
    """Read a table's cell as the list or number that it spells, if it does."""
    if isinstance(value, str):
        with suppress(BadInput):
            return parse_json(value)
    return value


def _examples(document: Any) -> list[_Example]:
    """Find the records in a document. A list of items counts as a record that holds nothing else."""
    if isinstance(document, dict):
        # Records under one key of a wrapper, or else one record.
        wrapped = next((each for each in document.values() if _are_records(each)), None)
        document = wrapped if wrapped and not _text_fields([document]) else [document]
    elif not _are_records(document):
        document = [{"items": document}]
    examples = []
    for record in document[:_MAX_EXAMPLES]:
        if isinstance(record.get("state"), dict):
            examples.append(_Example(record["state"], record["meta"] if isinstance(record.get("meta"), dict) else {}))
        else:
            examples.append(_Example(record, {}))
    return examples


def _are_records(value: Any) -> bool:
    """Tell records from items, which may hold lists too, such as their tags or variants."""
    if not (isinstance(value, list) and value and all(isinstance(each, dict) for each in value)):
        return False
    objects = value[:_MAX_EXAMPLES]
    if isinstance(objects[0].get("state"), dict):
        return True
    lists, names = _lists(objects), {loose(key) for each in objects for key in each}
    holds_objects = any(isinstance(found[0], dict) for found in lists.values())
    return bool(lists) and (any(map(_OF_RECORDS.fullmatch, names)) or (holds_objects and names.isdisjoint(_OF_ITEMS)))


def _lists(records: Iterable[dict[str, Any]]) -> dict[str, list[Any]]:
    """Gather, by key, all the items of the records' lists. Labels are left out."""
    found: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            if isinstance(value, list) and value and key.strip() and not _LABELS.fullmatch(loose(key)):
                found.setdefault(key, []).extend(value)
    return found


def _text_fields(objects: Iterable[dict[str, Any]]) -> list[str]:
    """List the keys that mostly hold text, apart from an id and labels. A number may be spelled as text."""
    margins = Counter[str]()
    for each in objects:
        for key, value in each.items():
            if not is_blank(value):
                margins[key] += 1 if isinstance(value, str) and read_number(value) is None else -1
    keys = (key for key, margin in margins.items() if margin > 0)
    return [key for key in keys if loose(key) != "id" and not _LABELS.fullmatch(loose(key))]
