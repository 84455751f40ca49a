"""A table in which a click on a cell chooses it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ui import table


def choose(
    headings: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    key: str,
    alt: str,
    shades: Mapping[tuple[int, int], str] | None = None,
    most_rows: int = 10,
) -> tuple[int, int] | None:
    """The chosen row and column. `shades` gives some cells a background colour."""
    among = [key, headings, [list(map(str, row[:2])) for row in rows]]
    return table.choose(headings, rows, key=among, alt=alt, most_rows=most_rows, shades=shades)


def tint(colour: str, strength: float) -> str:
    """A `#rrggbb` colour, faint enough for text to be read on it in both themes."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {0.12 + 0.4 * strength:.2f})"
