"""Which row of a table is its header, if any is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from batteries.base.typed import as_truth, loose
from batteries.data.field_values import as_number
from batteries.formats.records.hints import ID_SHAPE, ColumnHints, is_free_text, is_prose
from batteries.formats.records.options import Unclear

Rows = Sequence[Sequence[str]]

_MAX_TITLE_ROWS = 20
_HEADER_WORDS = ("id", "text", "message", "label", "category")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+([ T][\d:.+-]+ ?\w*)?")
#: Such as "Customer message".
_TEXT_HEADING = re.compile(r"(\w+ ){1,2}(text|body|feedback|(message|comment|description|review|complaint|response)s?)")
#: A form asks; whoever fills it in speaks of themselves.
_PROMPT = re.compile(r"(?!.*\b(I|me|my)\b)([^.!]*[?:]|(please )?(describe|explain|tell us)\b.*)", re.IGNORECASE)


def find_header(rows: Rows, hints: ColumnHints, *, certain: bool = False) -> int | None:
    """Find the position of the header among rows that are not empty. Any rows above it are a title."""
    top = [[cell.strip() for cell in row] for row in rows[:_MAX_TITLE_ROWS]]
    sizes = [sum(map(bool, row)) for row in top]
    for at, row in enumerate(top):
        known = sum(map(hints.names_column, row))
        if sizes[at] < min(2, max(sizes)) or not (known > 1 or (known and max(sizes[:at], default=0) < sizes[at])):
            continue
        if _heads_values(rows, at) or (not any(map(is_prose, row)) and (known > 1 or not _recurs(rows, at))):
            return at
    at = _first_full(rows)
    if certain:
        return at
    if _is_record(rows, at, hints):
        return None
    cells = [cell for cell in top[at] if cell]
    if len(cells) == 1:
        return at if _is_name(cells[0]) and all(len("".join(row).split()) > 1 for row in top[1:]) else None
    named = not any(map(is_prose, cells)) and (
        all(map(_is_name, cells))
        or any(_are_labels(under) or (_is_name(cell) and is_free_text(under)) for cell, under in _below(rows, at))
    )
    return at if named or _heads_values(rows, at) else None


def refuse_doubtful_start(rows: Rows, hints: ColumnHints) -> None:
    """Ask about a table in which no header was found, if it may start with a title or a header that reads oddly."""
    at = _first_full(rows)
    shown = next(cell.strip()[:60] for cell in rows[0] if cell.strip())
    columns = list(_below(rows, at))
    terse = len(columns) > 1 and not any(is_prose(cell) for cell, _ in columns)
    if not _is_record(rows, at, hints) and (terse or any(_stands_out(*column, hints) for column in columns)):
        raise Unclear(f"The first row, “{shown}”, could be a header or a record.", "header", "--header or --no-header")
    if at:
        raise Unclear(
            f"The first row, “{shown}”, could be a title or a record, and no header follows it. Delete it, or say that "
            "every row is a record.",
            "header",
            "--no-header for that",
        )


def asks_the_reader(line: str) -> bool:
    """Tell whether a line is a form's question rather than a customer's."""
    return bool(re.search(r"(?i):$|\b(your?|us|we)\b", line) and _is_prompt(line))


def _is_name(cell: str) -> bool:
    return cell.isidentifier() or bool(_TEXT_HEADING.fullmatch(loose(cell)))


def _are_labels(values: list[str]) -> bool:
    """Tell whether every value recurs, in which case a cell above them that does not is no label."""
    return min(Counter(values).values(), default=0) > 1


def _is_prompt(cell: str) -> bool:
    return len(cell) < 300 and bool(_PROMPT.fullmatch(cell))


def _first_full(rows: Rows) -> int:
    sizes = [sum(bool(cell.strip()) for cell in row) for row in rows[:_MAX_TITLE_ROWS]]
    return next(at for at, size in enumerate(sizes) if size >= min(2, max(sizes)))


def _is_record(rows: Rows, at: int, hints: ColumnHints) -> bool:
    if len(rows) == at + 1 or _recurs(rows, at):
        return True
    return any(_is_value(cell) or loose(cell) in hints.members for cell in rows[at] if cell.strip())


def _stands_out(cell: str, under: list[str], hints: ColumnHints) -> bool:
    """Tell whether a cell is a known name, a question over answers, words over sentences, or one over labels."""
    if hints.names_column(cell) and loose(cell) not in hints.nouls:
        return True
    if len(under) < 3:
        return False
    if _is_prompt(cell):
        return sum(map(_is_prompt, under)) * 10 < len(under)
    return (not is_prose(cell) and all(map(is_prose, under))) or _are_labels(under)


def _is_value(cell: str) -> bool:
    return as_number(cell) is not None or as_truth(cell) is not None or bool(_DATE.fullmatch(cell))


def _below(rows: Rows, at: int) -> Iterator[tuple[str, list[str]]]:
    """Give each cell of a row that is filled, with the filled cells under it."""
    rest = [row for row in rows[at + 1 :] if row != rows[at]]
    for cell, *under in zip_longest(rows[at], *rest, fillvalue=""):
        if cell.strip():
            yield cell.strip(), [value.strip() for value in under if value.strip()]


def _recurs(rows: Rows, at: int) -> bool:
    """Tell whether a row is like those under it: a cell comes again, or does but for its digits, as ids do."""
    digits = str.maketrans("123456789", "000000000")
    return any(cell.translate(digits) in (each.translate(digits) for each in under) for cell, under in _below(rows, at))


def _heads_values(rows: Rows, at: int) -> bool:
    """Tell whether words stand over a column of values or ids, or are what headers have and the column has not."""

    def is_datum(cell: str) -> bool:
        return _is_value(cell) or bool(ID_SHAPE.fullmatch(cell))

    return any(
        (loose(cell) in _HEADER_WORDS and under.count(cell) < 2)
        or (len(under) > 1 and not is_datum(cell) and all(map(is_datum, under)))
        for cell, under in _below(rows, at)
    )
