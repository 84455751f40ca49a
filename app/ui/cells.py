"""A table in which a click on a cell chooses it. The choice holds while labels change its counts and its order."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ui import session, tab, table


@dataclass
class _Choices:
    #: The ids of the chosen row and column, by battery and key.
    by_table: dict[tuple[str, str], tuple[Any, Any]] = field(default_factory=dict)


def chosen(key: str) -> tuple[Any, Any]:
    """Give the ids of the row and the column that were last chosen, so that a table can keep them when they empty."""
    return tab.own(_Choices).by_table.get((session.current().saved.id, key), (None, None))


def choose(
    headings: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    key: str,
    alt: str,
    ids: Sequence[Hashable] | None = None,
    shades: Mapping[tuple[int, int], str] | None = None,
    max_rows: int = 10,
) -> tuple[int, int] | None:
    """Draw the table, and give the chosen row and column.

    A column is known by its heading, and a row by its first cell or else by `ids`. `shades` colours some cells.
    """
    ids = [row[0] for row in rows] if ids is None else ids
    row, column = chosen(key)
    initial = (ids.index(row), headings.index(column)) if row in ids and column in headings else None
    among = [key, headings, list(map(str, ids))]
    cell = table.choose(headings, rows, key=among, alt=alt, max_rows=max_rows, shades=shades, initial=initial)
    choice = (ids[cell[0]], headings[cell[1]]) if cell else (None, None)
    tab.own(_Choices).by_table[session.current().saved.id, key] = choice
    return cell


def tint(colour: str, strength: float) -> str:
    """Make a `#rrggbb` colour faint enough for text to be read on it in both themes."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {0.12 + 0.4 * strength:.2f})"
