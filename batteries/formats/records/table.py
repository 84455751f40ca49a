"""A table as columns, made from rows that may have a title, a header and empty rows among them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from batteries.errors import BadInput
from batteries.formats.records.clues import SAMPLE, Clues, is_prose
from batteries.formats.records.options import Unclear, check_shape
from batteries.records import as_number
from batteries.values import as_truth, counted, loose, unused_name

T = TypeVar("T")

_MOST_TITLE_ROWS = 20
_HEADER_WORDS = ("id", "text", "message", "label", "category")


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, list[Any]]
    #: False if the file gave its columns no names.
    named: bool = True
    #: What was skipped or guessed, as sentences for the user.
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, wanted: str) -> str:
        """The column with this name or number."""
        names = list(self.columns)
        spellings = {str(number): name for number, name in enumerate(names, 1)} | {loose(n): n for n in names}
        if wanted not in names and loose(wanted) not in spellings:
            raise BadInput(f"There is no column “{wanted}”. The columns are {quoted(names)}.")
        return wanted if wanted in names else spellings[loose(wanted)]


def quoted(names: Iterable[str], most: int = 12) -> str:
    shown = [f"“{name}”" for name in islice(names, most + 1)]
    return ", ".join(shown[:most] + ["…"] * (len(shown) > most))


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, 500)), [])


def from_rows(rows: Iterable[Sequence[str]], clues: Clues, header: bool | None, *, ragged: bool = False) -> Table:
    """Unless rows may be `ragged`, one with more cells than the header is refused: a separator in its text split it."""
    numbered = ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
    top = list(islice(numbered, SAMPLE))
    if not top:
        return Table({})
    sample = [row for _, row in top]
    at = None if header is False else find_header(sample, clues, certain=bool(header))
    names = [] if at is None else sample[at]
    width = len(names) or sorted(map(len, sample))[(len(sample) - 1) // 2]
    check_shape(1, width)
    columns: list[list[str]] = []
    size = 0
    short: list[int] = []
    for chunk in chunks(chain(top[0 if at is None else at + 1 :], numbered)):
        body = [row for _, row in chunk if row != names]  # files joined end to end repeat their header
        cells = list(zip_longest(*body, fillvalue=""))
        if len(cells) > width and not ragged:
            _refuse_long_rows(chunk, width)
        check_shape(size + len(body), len(cells))
        columns += [[""] * size for _ in range(len(cells) - len(columns))]
        cells += [("",) * len(body)] * (len(columns) - len(cells))
        for column, values in zip(columns, cells, strict=True):
            held: dict[str, str] = {}  # equal cells are held once
            column.extend(map(held.setdefault, values, values))
        size += len(body)
        short += [number for number, row in chunk if len(row) < width]
    notes = [f"Skipped {counted(at, 'row')} above the header."] if at else []
    if len(short) == 1 and size > 1 and not ragged:
        notes.append(f"Row {short[0]} alone has too few cells. Check that it is a record, not a footer or cut off.")
    if at is None and header is None and len(columns) > 1:
        notes.append("The first row looks like a record, not a header.")
    return Table(_named(names, columns, size), at is not None, notes)


def _named(names: Sequence[str], columns: list[list[str]], size: int) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for number, (name, column) in enumerate(zip_longest(names, columns), 1):
        name, column = " ".join((name or "").split()), column or [""] * size
        if name or any(map(str.strip, column)):
            found[unused_name(name or unnamed(number), found)] = column
    return found


def unnamed(number: int) -> str:
    return f"column {number}"


def _refuse_long_rows(chunk: Sequence[tuple[int, Sequence[str]]], width: int) -> None:
    for number, row in chunk:
        if any(map(str.strip, row[width:])):
            raise Unclear(
                f"Row {number} has {len(row)} cells, but the table has {counted(width, 'column')}. Put text that holds "
                "the separator in double quotes, or read the file as one record a line.",
                "--layout lines",
            )


def find_header(rows: Sequence[Sequence[str]], clues: Clues, *, certain: bool = False) -> int | None:
    """The position of the header among rows that are not empty. Any rows above it are a title."""
    top = [[cell.strip() for cell in row] for row in rows[:_MOST_TITLE_ROWS]]
    sizes = [sum(map(bool, row)) for row in top]
    for at, row in enumerate(top):
        known = sum(map(clues.names_column, row))
        if sizes[at] < min(2, max(sizes)) or not (known > 1 or (known and max(sizes[:at], default=0) < sizes[at])):
            continue
        if _heads_values(rows, at) or (not any(map(is_prose, row)) and (known > 1 or not _recurs(rows, at))):
            return at
    at = next(at for at, size in enumerate(sizes) if size >= min(2, max(sizes)))
    if certain:
        return at
    cells = [cell for cell in top[at] if cell]
    if len(rows) == at + 1 or _recurs(rows, at) or any(_is_value(c) or loose(c) in clues.members for c in cells):
        return None
    if len(cells) == 1:
        return at if cells[0].isidentifier() and all(len("".join(row).split()) > 1 for row in top[1:]) else None
    return at if not any(map(is_prose, cells)) or _heads_values(rows, at) else None


def _is_value(cell: str) -> bool:
    return as_number(cell) is not None or as_truth(cell) is not None


def _below(rows: Sequence[Sequence[str]], at: int) -> Iterator[tuple[str, list[str]]]:
    """Each cell of a row that is filled, with the filled cells under it."""
    rest = [row for row in rows[at + 1 :] if row != rows[at]]
    for cell, *under in zip_longest(rows[at], *rest, fillvalue=""):
        if cell.strip():
            yield cell.strip(), [value.strip() for value in under if value.strip()]


def _recurs(rows: Sequence[Sequence[str]], at: int) -> bool:
    """Whether a row is like those under it: a cell comes again, or does but for its digits, as ids do."""
    digits = str.maketrans("123456789", "000000000")
    return any(cell.translate(digits) in (each.translate(digits) for each in under) for cell, under in _below(rows, at))


def _heads_values(rows: Sequence[Sequence[str]], at: int) -> bool:
    """Whether a word stands over a column of numbers or truths, or is one that headers have and the column has not."""
    return any(
        (loose(cell) in _HEADER_WORDS and under.count(cell) < 2)
        or (len(under) > 1 and not _is_value(cell) and all(map(_is_value, under)))
        for cell, under in _below(rows, at)
    )
