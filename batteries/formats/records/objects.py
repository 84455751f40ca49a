"""JSON and Parquet: record lines as they are, and other objects as the rows of a table."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import msgspec

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.data.logged import outcome_columns
from batteries.data.records import Record, Records
from batteries.formats.recording import Line
from batteries.formats.recording.secrets import without_secrets
from batteries.formats.records.delimited import Lines
from batteries.formats.records.hints import ColumnHints, names_label
from batteries.formats.records.nested import nested_columns
from batteries.formats.records.options import ReadOptions, check_cells, check_shape
from batteries.formats.records.table import Table, chunks, from_rows, interned, quoted, unnamed
from batteries.formats.text import MAX_DEPTH, too_deep

LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*["\']|\[\s*(\{|\[\s*["{]|"|\]\s*$))')
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, which is the limit."

#: A number of rows, and their values by column.
Batch = tuple[int, Mapping[str, list[Any]]]

_CAUSES = {
    "Input data was truncated": "it ends early",
    "invalid character": "it has something that JSON does not allow, such as NaN, a comment or single quotes",
}
#: In a file of records, the keys that a log adds are columns like any other.
_OWN_KEYS = frozenset(Line.__struct_fields__) - {"questions", "time", "outcomes", "experiment", "certificate", "digest"}
#: What Siftline and the service put on a line beside ours.
_OTHER_KEYS = frozenset({"trimmed", "origin", "by", "usage"})


@dataclass(frozen=True, eq=False)
class RecordLines:
    """A file in our own format, which says itself what is state and what is a label."""

    records: Records
    #: It is a recording.
    answered: bool
    #: What was guessed, as sentences for the user.
    notes: list[str] = field(default_factory=list)


def json_items(lines: Lines, hints: ColumnHints) -> Iterable[Any]:
    """Give the items of JSON Lines, or of one document."""
    first, *more = list(islice((line for line in lines() if line.strip()), 2)) or ["[]"]
    one_record = hints.form.one_record
    if more and first.rstrip()[-1] in '}]"' and not more[0].lstrip().startswith((",", "]", "}")):
        # The lines may be the parts of one record, as a conversation's messages are.
        if one_record and one_record(list(islice(_line_items(lines()), 1))):
            parts = list(_line_items(lines()))
            return [parts] if one_record(parts) else parts
        return _line_items(lines())
    documents = _documents("".join(lines()))
    if len(documents) != 1:
        return documents
    return documents if one_record and one_record(documents[0]) else _items(documents[0])


def _line_items(lines: Iterable[str]) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        try:
            if not line.isspace():
                yield msgspec.json.decode(line)
        except msgspec.DecodeError as error:
            raise BadInput(f"Line {number} is not valid JSON: {_cause(error)}.") from None


def _documents(text: str) -> list[Any]:
    try:
        return msgspec.json.Decoder().decode_lines(text)
    except msgspec.DecodeError as error:
        byte = re.search(r"byte (\d+)", str(error))
        line = text.rstrip().encode()[: int(byte[1]) if byte else None].count(b"\n") + 1
        raise BadInput(f"Line {line} is not valid JSON: {_cause(error)}.") from None


def _cause(error: msgspec.DecodeError) -> str:
    cause = re.sub(r"^JSON is malformed: | \(byte \d+\)", "", str(error))
    return _CAUSES.get(cause, cause)


def _items(document: Any) -> Iterable[Any]:
    """Find the records in a list, as columns, by their ids or under one key of a wrapper; or the one record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if "state" in document or isinstance(document.get("text"), str) or not values:
        return [document]
    if all(isinstance(v, list) and len(v) == len(values[0]) and v and not isinstance(v[0], dict) for v in values):
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in values[0]):  # as pandas writes by default
            return ({name: column.get(key) for name, column in document.items()} for key in values[0])
        if len(values) > 1 and values[0].keys() & values[1].keys():
            return ({"id": key} | value for key, value in document.items())
    if "columns" in document and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    lists = {key: v for key, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)}
    if "id" in document or not lists:
        return [document]
    if len(lists) > 1:
        raise BadInput(f"The JSON has several lists that could be the records: {quoted(lists)}. Keep one of them.")
    return lists.popitem()[1]


def read_items(items: Iterable[Any], hints: ColumnHints, options: ReadOptions) -> Table | RecordLines:
    """Read JSON values as record lines, or as a table's rows or texts, going by the first."""
    rest = iter(items)
    if one_record := hints.form.one_record:
        rest = (item if isinstance(item, str) or is_record_line(item) else one_record(item) or item for item in rest)
    top = list(islice(rest, 1))
    items = chain(top, rest)
    if top and isinstance(top[0], list):
        rows = (["" if cell is None else as_text(cell) for cell in row] for row in _all(items, list, "a list"))
        return from_rows(rows, hints, options, ragged=True)
    if top and isinstance(top[0], str):
        return Table({unnamed(1): list(_all(items, str, "text"))}, named=False)
    objects = _all(items, dict, "a JSON object")
    if top and is_record_line(top[0]):
        return _record_lines(objects, hints)
    return from_batches(_by_column(objects), hints)


def _all(items: Iterable[Any], kind: type, noun: str) -> Iterator[Any]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, kind):
            raise BadInput(f"Record {number} is not {noun}.")
        if number % 10_000 == 1:
            check_shape(number)
        yield item


def is_record_line(item: Any) -> bool:
    """Tell a line of our own format from another object with a `state`, such as an address."""
    if not isinstance(item, dict) or "state" not in item:
        return False
    return (
        isinstance(item["state"], dict | list)
        or "expect" in item
        or "answers" in item
        or item.keys() <= _OWN_KEYS | _OTHER_KEYS
    )


def _record_lines(objects: Iterable[dict[str, Any]], hints: ColumnHints) -> RecordLines:
    answered = False

    def record(number: int, line: dict[str, Any]) -> Record:
        nonlocal answered
        answered = answered or bool(line.get("answers"))
        if "state" not in line or not isinstance(line["state"], str | dict | list | None):
            raise BadInput(f"Record {number} needs a “state” that is text, an object or a list.")
        expect, meta, provenance = line.get("expect") or {}, line.get("meta") or {}, line.get("provenance") or {}
        if isinstance(line.get("expect"), list):
            expect = {"expect": line["expect"]}
        for name, part in ("expect", expect), ("meta", meta), ("provenance", provenance):
            if not isinstance(part, dict):
                raise BadInput(f"The “{name}” of record {number} is not a JSON object.")
        if not line.keys() <= _OWN_KEYS:
            for key, value in _other_columns(line).items():
                (expect if key in hints.subjects or hints.is_pattern_label(key) else meta).setdefault(key, value)
        return Record("" if line.get("id") is None else as_text(line["id"]), line["state"], expect, meta, provenance)

    records = Records.of(record(number, line) for number, line in enumerate(objects, 1))
    return RecordLines(records, answered)


def _other_columns(line: dict[str, Any]) -> dict[str, Any]:
    """Give what a line has beside a record's own parts. A program's log may have its key there."""
    others = {key: value for key, value in line.items() if key not in _OWN_KEYS}
    if not (line.get("answers") or line.get("error") or isinstance(line.get("questions"), dict)):
        return others
    outcomes = outcome_columns(others.pop("outcomes", None))
    return outcomes if "questions" in line else without_secrets(others) | outcomes


def _by_column(objects: Iterable[dict[str, Any]]) -> Iterator[Batch]:
    for chunk in chunks(objects):
        names = dict.fromkeys(chain.from_iterable(chunk))
        check_shape(len(chunk), len(names))
        yield len(chunk), {name: interned([row.get(name) for row in chunk]) for name in names}


def from_batches(batches: Iterable[Batch], hints: ColumnHints) -> Table:
    """Join batches of rows into a table. The keys inside a column's objects become columns too."""
    columns = _joined(batches)
    for name in [name for name in columns if names_label(name) and not hints.is_pattern_label(name)]:
        if all(value is None or isinstance(value, dict) for value in columns[name]):
            inner = _joined(_by_column(value or {} for value in columns.pop(name)))
            columns |= {f"label.{key}" if key in columns else key: values for key, values in inner.items()}
    nested = {}
    for name in [name for name in columns if not (hints.is_pattern_label(name) or hints.pattern_meta(name))]:
        for path, values in nested_columns((name,), columns[name]):
            if (dotted := ".".join(path)) not in columns:
                columns[dotted], nested[dotted] = values, path
                check_cells(len(columns) * len(values))
    return Table(columns, nested=nested)


def _joined(batches: Iterable[Batch]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    size = 0
    for rows, batch in batches:
        check_shape(size + rows, len(columns.keys() | batch.keys()))
        for name, values in batch.items():
            if {dict, list} & set(map(type, values)) and too_deep([values]):
                row = next(row for row, value in enumerate(values) if too_deep([[value]]))
                raise BadInput(f"Record {size + row + 1} {TOO_DEEP}")
            if name not in columns:
                columns[name] = [None] * size
        for name, column in columns.items():
            column += batch.get(name) or [None] * rows
        size += rows
    return columns
