"""Labelling in a table, a page at a time. Each cell is saved as it is set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from batteries.arrays import Rows
from batteries.records import Records
from batteries.store.label_edits import Edit
from batteries.subjects import member_names, subject_name
from batteries.values import counted, new_id
from panels.labels.desk import ALL, Desk, note
from ui import record_list, session

_PAGE = 25
_ROW = 66  # text wraps only in rows taller than 64 pixels
_SEALED = "🔒 sealed"


@dataclass
class _Sheet:
    """A page as it was first drawn. It is kept, so that rows do not leave the queue from under the cursor."""

    about: tuple[object, ...]
    rows: list[int]
    cells: dict[str, list[Any]]
    #: The label columns with this page's own edits, and the set's revision after the last of them.
    saved: dict[str, list[Any]]
    revision: int
    key: str


def draw(desk: Desk) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        desk.undo_button()
        if desk.queue == ALL:
            text = st.text_input("Find", placeholder="Find an id or text", label_visibility="collapsed", width=240)
            rows = _found(desk.record_set.id, text.strip().casefold(), desk.records)
        else:
            rows = desk.waiting
            st.button(
                "Replace finished rows", icon=":material/refresh:", on_click=st.session_state.pop, args=("_sheet", None)
            )
        st.caption(counted(len(rows), "record") + " to go" * (desk.queue != ALL), width="content")
        note()
    place = st.container()
    shown = rows[record_list.page_of(len(rows), _PAGE, "labels")] if desk.queue == ALL else rows[:_PAGE]
    sheet = _sheet(desk, shown.tolist())
    if not sheet.rows:
        place.info("No record matches." if desk.queue == ALL else "Every record in this queue has these labels.")
        return
    columns: dict[str, Any] = {
        "Id": st.column_config.TextColumn(width="small", pinned=True),
        "Record": st.column_config.TextColumn(width=420, pinned=True),
    }
    for position, subject in enumerate(desk.asked):
        options = [*member_names(subject), *[_SEALED] * (_SEALED in sheet.cells[f"label {position}"])]
        columns[f"label {position}"] = st.column_config.SelectboxColumn(subject_name(subject), options=options)
        if desk.study:
            columns[f"answer {position}"] = st.column_config.TextColumn(f"{subject_name(subject)}: answer")
    place.data_editor(
        sheet.cells,
        column_config=columns,
        disabled=[name for name in sheet.cells if name not in sheet.saved],
        hide_index=True,
        row_height=_ROW,
        height=min(len(sheet.rows), 7) * _ROW + 38,
        placeholder="",
        key=sheet.key,
        on_change=_changed,
        args=(desk, sheet),
        alt="Records and their labels",
    )


def _sheet(desk: Desk, rows: list[int]) -> _Sheet:
    page = rows if desk.queue == ALL else None
    about = (desk.saved.id, desk.saved.version, desk.record_set.id, desk.queue, *desk.lacking, page)
    sheet: _Sheet | None = st.session_state.get("_sheet")
    if sheet and sheet.about == about and sheet.key in st.session_state:
        if sheet.revision == desk.record_set.revision:
            return sheet
        rows = sheet.rows
    cells: dict[str, list[Any]] = {
        "Id": [desk.records.ids[row] for row in rows],
        "Record": [record_list.gist(desk.records, row, 2000) for row in rows],
    }
    saved = {}
    for position, subject in enumerate(desk.asked):
        labels = [None if desk.lacking[subject.id][row] else desk.label(row, subject) or _SEALED for row in rows]
        cells[f"label {position}"] = saved[f"label {position}"] = labels
        if desk.study:
            cells[f"answer {position}"] = [desk.answer(row, subject) for row in rows]
    sheet = st.session_state["_sheet"] = _Sheet(about, rows, cells, saved, desk.record_set.revision, new_id())
    return sheet


def _changed(desk: Desk, sheet: _Sheet) -> None:
    edited = st.session_state[sheet.key]["edited_rows"]
    edits = []
    for subject, (column, before) in zip(desk.asked, sheet.saved.items(), strict=True):
        after = [edited.get(index, {}).get(column, first) for index, first in enumerate(sheet.cells[column])]
        edits += [
            Edit(row, subject, member_names(subject).index(name) if name else None)
            for row, old, name in zip(sheet.rows, before, after, strict=True)
            if name not in (old, _SEALED)
        ]
        sheet.saved[column] = after
    if edits:
        desk.save(edits)
        sheet.revision = session.current().record_sets[desk.record_set.id].revision


@st.cache_resource(max_entries=2, show_spinner=False)
def _found(record_set: str, text: str, _records: Records) -> Rows:
    if not text:
        return np.arange(len(_records))
    pairs = zip(_records.ids, _records.states, strict=True)
    return np.flatnonzero([text in name.casefold() or text in state.casefold() for name, state in pairs])
