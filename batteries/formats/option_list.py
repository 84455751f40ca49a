"""A pasted list of options: names, with or without descriptions."""

import re

from batteries.errors import BadInput
from batteries.formats.text import parse_json
from batteries.questions import Option
from batteries.values import new_id, repeated


def read_options(text: str) -> list[Option]:
    """One to a line, as `name`, `name: description` or spreadsheet cells; on one line with commas; or JSON."""
    text = text.lstrip("\ufeff").strip()
    if text.startswith(("{", "[")):
        parsed = parse_json(text)
        pairs = parsed.items() if isinstance(parsed, dict) else ((name, None) for name in parsed)
        found = [{"name": name, "description": description} for name, description in pairs]
    else:
        lines = text.splitlines()
        if len(lines) == 1 and not re.search(r"\t|:\s", text):
            lines = text.split(",")
        found = [_line(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    options = [Option.parse(option | {"id": new_id()}) for option in found]
    if not options:
        raise BadInput("The list is empty.")
    if name := repeated(option.name for option in options):
        raise BadInput(f"“{name}” is in the list twice.")
    return options


def _line(number: int, line: str) -> dict[str, str | None]:
    line = re.sub(r"^\s*[-*•] +", "", line).rstrip()
    cells = [
        cell.strip() or None
        for cell in (line.split("\t") if "\t" in line else re.split(r":(?:\s|$)", line, maxsplit=1))
    ]
    if len(cells) > 3 or not cells[0]:
        raise BadInput(f"Line {number} should hold a name; a name and a description; or a name, value and description.")
    names = ("name", "value", "description") if len(cells) == 3 else ("name", "description")
    return dict(zip(names, cells, strict=False))
