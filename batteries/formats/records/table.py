"""A table as columns, made from rows that may have a title, a header, a footer and empty rows among them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from types import NoneType
from typing import Any, TypeVar

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.formats.records.footer import Numbered, first_cell, footer_size
from batteries.formats.records.header import find_header, refuse_doubtful_start
from batteries.formats.records.hints import SAMPLE, ColumnHints
from batteries.formats.records.nested import KeyPath
from batteries.formats.records.options import DecimalMark, ReadOptions, Unclear, check_shape

T = TypeVar("T")

_CHUNK = 500


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells by column, before the columns have roles."""

    columns: dict[str, list[Any]]
    #: False if the file gave its columns no names.
    named: bool = True
    #: What was skipped or guessed, as sentences for the user.
    notes: list[str] = field(default_factory=list)
    #: The columns that are keys inside another column's objects, with where they are.
    nested: dict[str, KeyPath] = field(default_factory=dict)
    #: The decimal mark of the cells that the file stored as numbers, if it can store any.
    decimal_mark: DecimalMark | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, wanted: str) -> str:
        """Find the column with this name or number."""
        names = list(self.columns)
        spellings = {str(number): name for number, name in enumerate(names, 1)} | {loose(n): n for n in names}
        if wanted not in names and loose(wanted) not in spellings:
            raise BadInput(f"There is no column “{wanted}”. The columns are {quoted(names)}.")
        return wanted if wanted in names else spellings[loose(wanted)]


def quoted(names: Iterable[str], limit: int = 12) -> str:
    """List names in quotation marks, up to a limit."""
    shown = [f"“{name}”" for name in islice(names, limit + 1)]
    return ", ".join(shown if len(shown) <= limit else [*shown[:limit], "…"])


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    """Give the items a few hundred at a time."""
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, _CHUNK)), [])


def interned(values: Sequence[Any]) -> list[Any]:
    """Make the equal values in a column of text one object, to save memory."""
    seen: dict[Any, Any] = {}
    return list(map(seen.setdefault, values, values) if set(map(type, values)) <= {str, NoneType} else values)


def from_rows(
    rows: Iterable[Sequence[str]], hints: ColumnHints, options: ReadOptions, *, ragged: bool = False
) -> Table:
    """Make a table of the rows between the header and the footer.

    Unless rows may be `ragged`, one with more cells than the header is refused: a separator in its text split it.
    """
    numbered = ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
    top = list(islice(numbered, SAMPLE))
    if not top:
        return Table({})
    sample = [row for _, row in top]
    at = None if options.header is False else find_header(sample, hints, certain=bool(options.header))
    names = [] if at is None else sample[at]
    notes = [f"Skipped {counted(at, 'row')} above the header."] if at else []
    if options.header is None and at is None:
        refuse_doubtful_start(sample, hints)
        if len(sample[0]) > 1:
            notes.append("The first row looks like a record, not a header.")
    elif options.header is None and not any(map(hints.names_column, names)):
        notes.append(f"Read {quoted(filter(None, names), 3)} as the header.")
    width = len(names) or sorted(map(len, sample))[(len(sample) - 1) // 2]
    check_shape(1, width)
    columns: list[list[str]] = []
    size = 0
    for chunk in _above_footer(chain(top[0 if at is None else at + 1 :], numbered), options.footer, notes):
        body = [row for _, row in chunk if row != names]  # files joined end to end repeat their header
        cells = list(zip_longest(*body, fillvalue=""))
        if len(cells) > width and not ragged:
            _refuse_long_rows(chunk, width)
        check_shape(size + len(body), len(cells))
        columns += [[""] * size for _ in range(len(cells) - len(columns))]
        cells += [("",) * len(body)] * (len(columns) - len(cells))
        for column, values in zip(columns, cells, strict=True):
            column += interned(values)
        size += len(body)
    return Table(_named(names, columns, size), at is not None, notes)


def _above_footer(rows: Iterable[Numbered], stated: int | None, notes: list[str]) -> Iterator[list[Numbered]]:
    """Give the rows in chunks. The last ones wait until the end shows whether they are a footer."""
    pending: list[Numbered] = []
    keep = _CHUNK + (stated or 0)
    for chunk in chunks(rows):
        pending += chunk
        yield pending[:-keep]
        del pending[:-keep]
    end = max(0, len(pending) - (footer_size(pending) if stated is None else stated))
    if footer := [first_cell(row)[:60] for _, row in pending[end:]]:
        notes.append(f"Skipped {counted(len(footer), 'row')} of footer: {quoted(footer)}.")
    yield pending[:end]


def _named(names: Sequence[str], columns: list[list[str]], size: int) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for number, (name, column) in enumerate(zip_longest(names, columns), 1):
        name, column = " ".join((name or "").split()), column or [""] * size
        if name or any(map(str.strip, column)):
            found[unused_name(name or unnamed(number), found)] = column
    return found


def unnamed(number: int) -> str:
    """Name a column that has no heading."""
    return f"column {number}"


def _refuse_long_rows(chunk: Sequence[Numbered], width: int) -> None:
    for number, row in chunk:
        if any(map(str.strip, row[width:])):
            raise Unclear(
                f"Row {number} has {len(row)} cells, but the table has {counted(width, 'column')}. Put text that holds "
                "the separator in double quotes, or read the file as one record a line.",
                "layout",
                "--layout lines",
            )
