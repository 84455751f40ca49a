"""Results as text for a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

# The C0 and C1 controls, line separators, the marks that reorder text, and surrogates, which cannot be written.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def aligned(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Lay out an indented table, of which the first row is the heading."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def inert(text: object) -> str:
    """Spell out the control characters in users' ids and names, which a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def show(lines: Iterable[str]) -> None:
    """Print results on standard output."""
    with suppress(BrokenPipeError):  # the exit code must still say how the work went
        for line in lines:
            print(inert(line))


def tell(message: object) -> None:
    """Print progress or a note on standard error, so that standard output holds results alone."""
    print(inert(message), file=sys.stderr)
