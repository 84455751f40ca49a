"""Labelling in a table, a page at a time. Each cell is saved as it is set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.design.subjects import Subject, member_names, subject_name
from batteries.store.label_edits import Edit
from ui import record_list, session
from views.labels.labelling_queue import ALL, LabellingQueue, note

_PAGE = 25
_ROW = 66  # text wraps only in rows taller than 64 pixels
#: Of labels and answers. With more, the table would be wider than the page.
_MAX_COLUMNS = 5
_WIDTH = 875  # what a window of 1280 pixels leaves beside the ids
_SEALED = "🔒 sealed"


@dataclass
class _Sheet:
    """A page as it was first drawn. It is kept, so that rows do not leave the queue from under the cursor."""

    about: tuple[object, ...]
    asked: Sequence[Subject]
    rows: list[int]
    cells: dict[str, list[Any]]
    #: The label columns with this page's own edits, and the set's revision after the last of them.
    saved: dict[str, list[Any]]
    revision: int
    key: str


def draw(desk: LabellingQueue) -> None:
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
        asked = _in_view(desk)
        note()
    place = st.container()
    shown = rows[record_list.page_of(len(rows), _PAGE, "labels")] if desk.queue == ALL else rows[:_PAGE]
    sheet = _sheet(desk, asked, shown.tolist())
    if not sheet.rows:
        place.info("No record matches." if desk.queue == ALL else "Every record in this queue has these labels.")
        return
    beside = len(sheet.cells) - 2
    text_width = 420 if beside <= 3 else 300
    width = (_WIDTH - text_width) // beside
    columns: dict[str, Any] = {
        "Id": st.column_config.TextColumn(width="small", pinned=True),
        "Record": st.column_config.TextColumn(width=text_width, pinned=True),
    }
    for position, subject in enumerate(asked):
        options = [*member_names(subject), *[_SEALED] * (_SEALED in sheet.cells[f"label {position}"])]
        columns[f"label {position}"] = st.column_config.SelectboxColumn(
            subject_name(subject), options=options, width=width
        )
        if desk.study:
            columns[f"answer {position}"] = st.column_config.TextColumn(f"{subject_name(subject)}: answer", width=width)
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


def _in_view(desk: LabellingQueue) -> Sequence[Subject]:
    size = _MAX_COLUMNS // 2 if desk.study else _MAX_COLUMNS
    if len(desk.asked) <= size:
        return desk.asked
    st.caption("More to label:", width="content")
    return desk.asked[record_list.page_of(len(desk.asked), size, "label subjects")]


def _sheet(desk: LabellingQueue, asked: Sequence[Subject], rows: list[int]) -> _Sheet:
    page = rows if desk.queue == ALL else None
    about = (desk.saved.id, desk.saved.version, desk.record_set.id, desk.queue, *desk.lacking, page)
    sheet: _Sheet | None = st.session_state.get("_sheet")
    if sheet and sheet.about == about and sheet.key in st.session_state:
        if (sheet.revision, sheet.asked) == (desk.record_set.revision, asked):
            return sheet
        rows = sheet.rows
    cells: dict[str, list[Any]] = {
        "Id": [desk.records.ids[row] for row in rows],
        "Record": [record_list.gist(desk.records, row, 2000) for row in rows],
    }
    saved = {}
    for position, subject in enumerate(asked):
        labels = [None if desk.lacking[subject.id][row] else desk.label(row, subject) or _SEALED for row in rows]
        cells[f"label {position}"] = saved[f"label {position}"] = labels
        if desk.study:
            cells[f"answer {position}"] = [desk.answer(row, subject) for row in rows]
    sheet = st.session_state["_sheet"] = _Sheet(about, asked, rows, cells, saved, desk.record_set.revision, new_id())
    return sheet


def _changed(desk: LabellingQueue, sheet: _Sheet) -> None:
    edited = st.session_state[sheet.key]["edited_rows"]
    edits = []
    for subject, (column, before) in zip(sheet.asked, sheet.saved.items(), strict=True):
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
    pairs, escaped = zip(_records.ids, _records.states, strict=True), to_json(text)[1:-1]  # states are JSON
    return np.flatnonzero([text in name.casefold() or escaped in state.casefold() for name, state in pairs])
