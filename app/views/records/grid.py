"""A page of records as a table, with sealed labels left out. Choosing a record shows the whole of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.formats.records.build import Arranged
from ui import record_view, sorting, table
from ui.labeller import opened
from ui.record_list import page_of
from ui.sorting import MAX_WORDED
from ui.text import plain, shortened

_PAGE = 50
#: With more, the table would be wider than the page, so they share one column.
_MAX_COLUMNS = 3


def draw(records: Records | Arranged, *, key: str, lines: int, stored: bool = False) -> None:
    """Draw a page of records in a table that is `lines` rows high. `stored` ones can be labelled."""
    order = sorting.of(key)
    every = order.apply(
        np.arange(len(records)), lambda rows: _cells(_take(records, rows)), stored or id(records), MAX_WORDED
    )
    place = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(len(records), 'record')}. Click one to see all of it.", width="content")
        with st.container(horizontal=True, horizontal_alignment="right"):
            rows = every[page_of(len(records), _PAGE, f"{key}:{order.heading}:{order.descending}")]
    shown = _take(records, rows)
    columns = _cells(shown)
    with place:
        cells = zip(*columns.values(), strict=True)
        chosen = table.choose(
            list(columns),
            cells,
            key=[key, rows.tolist()],
            alt="Records",
            max_rows=lines,
            whole_rows=True,
            sorting=order,
        )
    if chosen and chosen[0] < len(shown):
        with st.container(border=True):
            _whole(shown[chosen[0]], _labels(shown)[chosen[0]])
            if stored:
                opened.for_record(int(rows[chosen[0]]), key=key)


def _take(records: Records | Arranged, rows: Rows) -> Records:
    if isinstance(records, Records):
        return records.take(rows)
    return Records.of(records.take(range(row, row + 1))[0] for row in rows.tolist())


def _labels(records: Records) -> list[Mapping[str, Any] | None]:
    return [None if hidden else each.expect for each, hidden in zip(records, provenance.sealed(records), strict=True)]


def _cells(records: Records) -> dict[str, list[str]]:
    found = list(records)
    return {
        "Id": [shortened(name, 40) for name in records.ids],
        **_columns("sent", [each.state if isinstance(each.state, dict) else {"state": each.state} for each in found]),
        **_columns("label", _labels(records)),
        **_columns("meta", [each.meta for each in found]),
    }


def _columns(role: str, objects: Sequence[Mapping[str, Any] | None]) -> dict[str, list[str]]:
    """Make the table's columns for one role. None stands for sealed labels."""
    names = dict.fromkeys(name for each in objects for name in each or ())
    if len(names) > _MAX_COLUMNS or (not names and None in objects):
        heading = {"sent": "Sent", "label": "Labels", "meta": "Meta"}[role]
        return {heading: [shortened(_listed(each), 200) for each in objects]}
    return {
        f"{name} · {role}": ["sealed" if each is None else _cell(each.get(name)) for each in objects] for name in names
    }


def _cell(value: Any) -> str:
    return "" if value is None else shortened(as_text(value), 200)


def _listed(found: Mapping[str, Any] | None) -> str:
    return "sealed" if found is None else " · ".join(f"{name}:\xa0{as_text(value)}" for name, value in found.items())


def _whole(record: Record, labels: Mapping[str, Any] | None) -> None:
    st.caption(plain(record.id))
    record_view.state(record)
    for heading, found in ("Labels", labels), ("Meta", record.meta):
        if text := _listed(found):
            st.caption(f"**{heading}** {plain(text)}")
