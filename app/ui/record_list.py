"""A list of records, a page at a time, in which choosing one opens it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.engine.study import Study
from ui import record_view
from ui.table import choose
from ui.text import shortened

_PAGE = 50

Cells = Mapping[str, Sequence[Any]]


def gist(records: Records, row: int, length: int = 160) -> str:
    """Give the start of a record's state, on one line."""
    state = records[row].state
    return shortened(" · ".join(map(as_text, state.values())) if isinstance(state, dict) else as_text(state), length)


def page_of(size: int, per_page: int, key: str, max_buttons: int = 7) -> slice:
    """Give the part of a list that is on the chosen page, and draw a pager if it has several."""
    pages, turned = -(-size // per_page), st.session_state.pop(f"turn:{key}", None)
    if pages <= 1:
        return slice(0, per_page)
    widget = f"page:{key}:{pages}"
    if turned is not None:
        st.session_state[widget] = min(turned // per_page + 1, pages)
    number = st.pagination(pages, key=widget, max_visible_pages=max_buttons)
    return slice((number - 1) * per_page, number * per_page)


def turn_to(position: int, key: str) -> None:
    """Make the pager with this key open on the page that holds a position."""
    st.session_state[f"turn:{key}"] = position


def draw(study: Study, rows: Rows, *, key: str, columns: Callable[[Rows], Cells] | None = None) -> None:
    """List some rows of a study. `columns` gives further columns for the rows that are on screen."""
    records = study.run.records

    def cells(shown: Rows) -> Cells:
        ids, gists = [records.ids[row] for row in shown], [gist(records, row, 300) for row in shown.tolist()]
        return {"Id": ids, **(columns(shown) if columns else {}), study.noun.capitalize(): gists}

    if (row := table(rows, cells, {}, noun=study.noun, key=key)) is not None:
        with st.container(border=True):
            record_view.draw(study, row)


def table(rows: Rows, cells: Callable[[Rows], Cells], widths: Mapping[str, int], *, noun: str, key: str) -> int | None:
    """Draw a page of `rows`, for which alone `cells` is called, and give the row that is chosen, if any."""
    if not len(rows):
        st.caption(f"No {noun}s.")
        return None
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.caption(f"{counted(len(rows), noun)}. Click one to open it.", width="content")
        # Another list starts at its own first page.
        shown = rows[page_of(len(rows), _PAGE, f"{key}:{fingerprint(rows[:_PAGE].tolist())}")]
    columns = cells(shown)
    with above:
        cell = choose(
            list(columns),
            zip(*columns.values(), strict=True),
            key=[key, shown.tolist()],
            alt=f"{noun.capitalize()}s",
            most_rows=9,
            whole_rows=True,
            widths=widths.values(),
        )
    return int(shown[cell[0]]) if cell else None


def by_line(names: Iterable[str], line: Callable[[int], Sequence[Any]]) -> Callable[[Rows], Cells]:
    """Make `cells` for a table that is easier to write a row at a time."""
    return lambda shown: dict(zip(names, zip(*map(line, shown.tolist()), strict=True), strict=True))
