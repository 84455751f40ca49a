"""A table to choose from. Streamlit's own is a canvas, which cuts long text off and takes the Tab key for itself."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import streamlit as st

from batteries.base.ids import fingerprint
from ui.sorting import Sorting

_TABLE = st.components.v2.component(
    "table",
    html='<div class="box"></div>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    css=Path(__file__).with_suffix(".css").read_text(encoding="utf-8"),
)


def choose(
    headings: Sequence[str],
    rows: Iterable[Iterable[object]],
    *,
    key: object,
    alt: str,
    max_rows: int,
    whole_rows: bool = False,
    widths: Iterable[int] = (),
    shades: Mapping[tuple[int, int], str] | None = None,
    initial: tuple[int, int] | None = None,
    sorting: Sorting | None = None,
) -> tuple[int, int] | None:
    """Draw the table, and return the chosen row and column. `key` must change when the rows become other rows.

    Every row goes to the browser, and it scrolls beyond `max_rows`. `widths` are in proportion to one another.
    `initial` is chosen until the user chooses otherwise. Rows that are one page of a longer list need its `sorting`.
    """
    data = {
        "headings": list(headings),
        "rows": [list(map(_text, row)) for row in rows],
        "alt": alt,
        "maxRows": max_rows,
        "wholeRows": whole_rows,
        "widths": list(widths),
        "shades": {f"{row},{column}": colour for (row, column), colour in (shades or {}).items()},
        "sorting": sorting and {"name": sorting.name, "heading": sorting.heading, "descending": sorting.descending},
    }
    name = f"table:{fingerprint(key)}"
    data["chosen"] = st.session_state.get(name, {}).get("chosen", initial)
    chosen = _TABLE(key=name, data=data, default={"chosen": initial}, on_chosen_change=lambda: None).get("chosen")
    return (chosen[0], chosen[1]) if chosen else None


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if value == value else ""
    if value is None:
        return ""
    return f"{value:,}" if type(value) is int else str(value)
