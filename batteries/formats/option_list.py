"""A pasted list of options: names, with or without descriptions."""

import csv
import io
import re
from typing import Any, NamedTuple

from batteries.base.errors import BadInput
from batteries.base.ids import new_id, repeated
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.design.questions import Option
from batteries.formats.text import parse_json, unfenced

_BULLET = re.compile(r"^ *([-*•]|\d+[.)]) +")
_COLON = re.compile(r":(?:\s|$)")
#: A comma or semicolon with no space after it, as a program writes them. `1,000` is a name.
_CSV_LINE = re.compile(r"[^:\t,;]+[,;][^\s\d]")
_QUOTED = re.compile(r"""(["'`“‘])([^"'`“”‘’]*)["'`”’]""")
#: What stands over a column of options, and is hardly ever one.
_HEADING = re.compile(r"(option|label|intent|rung|choice)s?|categor(y|ies)")
#: These could be options, so they are a heading only beside another, or over a column with repeats.
_WEAK_HEADINGS = {"name", "value", "description", "class", "topic", "tag", "type", "team", "queue"}


class OptionList(NamedTuple):
    """The options of a list, and what was left out of it, as sentences for the user."""

    options: list[Option]
    notes: list[str]


def read_options(text: str) -> list[Option]:
    """Read a list as `read_option_list` does, and give only the options."""
    return read_option_list(text).options


def read_option_list(text: str) -> OptionList:
    """Read options one to a line (`name`, `name: description` or spreadsheet cells), between commas, or as JSON."""
    text, notes = unfenced(text.lstrip("\ufeff").encode()).decode().strip(), []
    if text.startswith(("{", "[")):
        found = _from_document(text)
    else:
        numbered = enumerate(_rows(text), 1)
        found = [_option(number, row) for number, row in numbered if "".join(row).strip(" ,;")]
        if "\n" in text and _is_heading(found):
            notes.append(f"Left out the heading “{found.pop(0)['name']}”.")
    if not found:
        raise BadInput("The list is empty.")
    options = _merged([Option.parse(option | {"id": new_id()}) for option in found])
    if repeats := len(found) - len(options):
        notes.append(f"Left out {counted(repeats, 'repeat')}.")
    return OptionList(options, notes)


def _from_document(text: str) -> list[dict[str, Any]]:
    try:
        parsed = parse_json(text)
    except BadInput:
        if not (text.startswith("[") and text.endswith("]")) or "{" in text:
            raise
        # A list copied from code, with single quotes or a comma at its end.
        parsed = [_cleaned(item) for item in re.findall(r"""\s*("[^"]*"|'[^']*'|[^,\s][^,]*)""", text[1:-1])]
    pairs = parsed.items() if isinstance(parsed, dict) else ((name, None) for name in parsed)
    return [{"name": name.strip() if isinstance(name, str) else name, "description": about} for name, about in pairs]


def _is_heading(found: list[dict[str, Any]]) -> bool:
    """Tell whether the first of these names the column, and is no option."""
    cells = [loose(cell) for cell in found[0].values() if cell] if len(found) > 1 else []
    names = [loose(option["name"]) for option in found]
    if not cells or cells[0] in names[1:]:
        return False
    if len(cells) > 1 or repeated(names):
        return all(_HEADING.fullmatch(cell) or cell in _WEAK_HEADINGS for cell in cells)
    return bool(_HEADING.fullmatch(cells[0]))


def _merged(options: list[Option]) -> list[Option]:
    """Keep one of the options whose names differ only in case, under the first spelling."""
    kept: dict[str, Option] = {}
    for option in options:
        first = kept.setdefault(option.name.casefold(), option)
        if first.description and option.description and first.description != option.description:
            raise BadInput(f"“{option.name}” is in the list twice, with different descriptions.")
        if option.description and not first.description:
            kept[option.name.casefold()] = first.replace(description=option.description)
    return list(kept.values())


def _cleaned(text: str) -> str:
    """Strip the spaces, the closing comma and the quotes that come along from code."""
    text = text.strip().rstrip(",;").strip()
    return quoted[2].strip() if (quoted := _QUOTED.fullmatch(text)) else text


def _rows(text: str) -> list[list[str]]:
    lines = text.splitlines()
    if any("\t" in line.strip() or line.endswith("\t") for line in lines):
        return _cells(text, "\t")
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


def _option(number: int, row: list[str]) -> dict[str, Any]:
    first, *rest = row
    first = _BULLET.sub("", first)
    name, *rest = [first, *rest] if rest else map(_cleaned, _COLON.split(_cleaned(first), maxsplit=1))
    cells = [cell.strip() or None for cell in (_cleaned(name), *rest)]
    while len(cells) > 3 and not cells[-1]:
        cells.pop()
    if len(cells) > 3 or not cells[0]:
        raise BadInput(f"Line {number} should hold a name; a name and a description; or a name, value and description.")
    names = ("name", "value", "description") if len(cells) == 3 else ("name", "description")
    return dict(zip(names, cells, strict=False))
