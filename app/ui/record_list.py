"""A list of records, a page at a time, in which choosing one opens it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from batteries.analysis.study import Study
from batteries.arrays import Rows
from batteries.records import Records
from batteries.values import as_text, counted, fingerprint
from ui import record_view
from ui.text import shortened

_PAGE = 50

Cells = Mapping[str, Sequence[Any]]


def gist(records: Records, row: int, length: int = 160) -> str:
    state = records[row].state
    return shortened(" · ".join(map(as_text, state.values())) if isinstance(state, dict) else as_text(state), length)


def page_of(size: int, per_page: int, key: str) -> slice:
    """Draws a pager, if more than one page is needed."""
    pages = -(-size // per_page)
    number = st.pagination(pages, key=f"page:{key}:{pages}") if pages > 1 else 1
    return slice((number - 1) * per_page, number * per_page)


def draw(study: Study, rows: Rows, *, key: str, columns: Callable[[Rows], Cells] | None = None) -> None:
    """`columns` gives further columns for the rows that are on screen."""
    records = study.run.records

    def cells(shown: Rows) -> Cells:
        ids, gists = [records.ids[row] for row in shown], [gist(records, row) for row in shown.tolist()]
        return {"Id": ids, **(columns(shown) if columns else {}), "Record": gists}

    if (row := table(rows, cells, {"Record": 400}, noun="record", key=key)) is not None:
        with st.container(border=True):
            record_view.draw(study, row)


def table(rows: Rows, cells: Callable[[Rows], Cells], widths: Mapping[str, int], *, noun: str, key: str) -> int | None:
    """A page of `rows`, for which alone `cells` is called. Returns the row that is chosen, if any."""
    if not len(rows):
        st.caption(f"No {noun}s.")
        return None
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.caption(f"{counted(len(rows), noun)}. Click one to open it.", width="content")
        shown = rows[page_of(len(rows), _PAGE, key)]
    event = above.dataframe(
        cells(shown),
        hide_index=True,
        column_config={name: st.column_config.Column(width=width) for name, width in widths.items()},
        height=min(len(shown), 8) * 33 + 36,
        row_height=33,
        on_select="rerun",
        selection_mode="single-cell",
        key=f"list:{key}:{fingerprint(shown.tolist())}",
        alt=f"{noun.capitalize()}s",
    )
    return next((int(shown[index]) for index, _ in event["selection"].get("cells", [])), None)


def by_line(names: Iterable[str], line: Callable[[int], Sequence[Any]]) -> Callable[[Rows], Cells]:
    """`cells` for a table that is easier to write a row at a time."""
    return lambda shown: dict(zip(names, zip(*map(line, shown.tolist()), strict=True), strict=True))
