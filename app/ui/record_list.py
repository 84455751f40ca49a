"""A list of records, a page at a time, in which choosing one opens it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from batteries.analysis.study import Study
from batteries.arrays import Rows
from batteries.records import Records
from batteries.values import as_text, counted, fingerprint
from ui import record_view
from ui.text import shortened

_PAGE = 50


def gist(records: Records, row: int, length: int = 160) -> str:
    state = records[row].state
    return shortened(" · ".join(map(as_text, state.values())) if isinstance(state, dict) else as_text(state), length)


def page_of(size: int, per_page: int, key: str) -> slice:
    """Draws a pager, if more than one page is needed."""
    pages = -(-size // per_page)
    number = st.pagination(pages, key=f"page:{key}:{pages}") if pages > 1 else 1
    return slice((number - 1) * per_page, number * per_page)


def draw(
    study: Study, rows: Rows, *, key: str, columns: Callable[[Rows], Mapping[str, Sequence[Any]]] | None = None
) -> None:
    """`columns` gives further columns for the rows that are on screen."""
    if not len(rows):
        st.caption("No records.")
        return
    table = st.container()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.caption(f"{counted(len(rows), 'record')}. Click one to open it.", width="content")
        shown = rows[page_of(len(rows), _PAGE, key)]
    records = study.run.records
    cells = {"Id": [records.ids[row] for row in shown], **(columns(shown) if columns else {})}
    event = table.dataframe(
        cells | {"Record": [gist(records, row) for row in shown.tolist()]},
        hide_index=True,
        column_config={"Record": st.column_config.TextColumn(width="large")},
        height=min(len(shown), 8) * 33 + 36,
        row_height=33,
        on_select="rerun",
        selection_mode="single-cell",
        key=f"list:{key}:{fingerprint(shown.tolist())}",
        alt="Records",
    )
    for index, _ in event["selection"].get("cells", []):
        with st.container(border=True):
            record_view.draw(study, int(shown[index]))
