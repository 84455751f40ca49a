"""A pasted list of options: names, with or without descriptions."""

import csv
import io
import re

from batteries.base.errors import BadInput
from batteries.base.ids import new_id, repeated
from batteries.base.typed import loose
from batteries.design.questions import Option
from batteries.formats.text import parse_json, unfenced

_BULLET = re.compile(r"^ *([-*•]|\d+[.)]) +")
_COLON = re.compile(r":(?:\s|$)")
#: A comma or semicolon with no space after it, as a program writes them. `1,000` is a name.
_CSV_LINE = re.compile(r"[^:\t,;]+[,;][^\s\d]")
_HEADINGS = {"name", "option", "label", "rung", "value", "description"}


def read_options(text: str) -> list[Option]:
    """One to a line, as `name`, `name: description` or spreadsheet cells; on one line with commas; or JSON."""
    text = unfenced(text.lstrip("\ufeff").encode()).decode().strip()
    if text.startswith(("{", "[")):
        parsed = parse_json(text)
        pairs = parsed.items() if isinstance(parsed, dict) else ((name, None) for name in parsed)
        found = [{"name": name, "description": description} for name, description in pairs]
    else:
        found = [_option(number, row) for number, row in enumerate(_rows(text), 1) if "".join(row).strip()]
    options = [Option.parse(option | {"id": new_id()}) for option in found]
    if not options:
        raise BadInput("The list is empty.")
    if name := repeated(option.name for option in options):
        raise BadInput(f"“{name}” is in the list twice.")
    return options


def _rows(text: str) -> list[list[str]]:
    lines = text.splitlines()
    if "\t" in text:
        rows = _cells(text, "\t")
        is_heading = len(rows[0]) > 1 and {loose(cell) for cell in rows[0]} <= _HEADINGS
        return [[], *rows[1:]] if is_heading else rows
    if len(lines) == 1 and not re.search(r":\s", text):
        return [[name] for name in _cells(text, ",")[0]]
    if lines and all(_CSV_LINE.match(line) for line in lines if line.strip()):
        raise BadInput("These lines look like CSV. Copy the cells from a spreadsheet, or write “name: description”.")
    return [[line] for line in lines]


def _cells(text: str, separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # a spreadsheet quotes a copied cell that has a line break, but not one that has quotes
        return [line.split(separator) for line in text.splitlines()]


def _option(number: int, row: list[str]) -> dict[str, str | None]:
    first, *rest = row
    first = _BULLET.sub("", first)
    cells = [cell.strip() or None for cell in ([first, *rest] if rest else _COLON.split(first, maxsplit=1))]
    while len(cells) > 3 and not cells[-1]:
        cells.pop()
    if len(cells) > 3 or not cells[0]:
        raise BadInput(f"Line {number} should hold a name; a name and a description; or a name, value and description.")
    names = ("name", "value", "description") if len(cells) == 3 else ("name", "description")
    return dict(zip(names, cells, strict=False))
