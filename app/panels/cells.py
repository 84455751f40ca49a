"""A table in which a click on a cell chooses it."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from batteries.values import fingerprint

_ROW = 33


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
    # Headings may be users' names, and so may repeat. The columns themselves go by number.
    names = [str(number) for number in range(len(headings))]
    frame = pd.DataFrame(rows, columns=names)
    styles = pd.DataFrame("", frame.index, names)
    for (row, column), colour in (shades or {}).items():
        styles.iat[row, column] = f"background-color: {colour}"
    event = st.dataframe(
        frame.style.apply(lambda _: styles, axis=None) if shades else frame,
        column_config={name: st.column_config.Column(heading) for name, heading in zip(names, headings, strict=True)},
        hide_index=True,
        height=int(min(len(rows), most_rows + 0.5) * _ROW) + 37,  # half a row shows that there are more
        row_height=_ROW,
        on_select="rerun",
        selection_mode="single-cell",
        # A selection is a position, so it must not outlive the rows and columns that it was made among.
        key=f"cells:{key}:{fingerprint([headings, [row[:2] for row in rows]])}",
        alt=alt,
    )
    return next(((row, int(column)) for row, column in event["selection"].get("cells", [])), None)


def tint(colour: str, strength: float) -> str:
    """A `#rrggbb` colour, faint enough for text to be read on it in both themes."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {0.12 + 0.4 * strength:.2f})"
