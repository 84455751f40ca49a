"""Results as text for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress


def aligned(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """An indented table, of which the first row is the heading."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def show(lines: Iterable[str]) -> None:
    """Ids and names come from users' files, so a control character is spelled out instead of obeyed."""
    with suppress(BrokenPipeError):  # the exit code must still say how the work went
        for line in lines:
            print("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line))
