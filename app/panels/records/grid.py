"""A page of records as a table, with sealed labels left out."""

from itertools import islice
from typing import Any

import streamlit as st

from batteries import provenance
from batteries.records import Records
from batteries.values import as_text, unused_name
from ui.record_list import page_of
from ui.text import shortened

_PAGE = 50
_MOST_COLUMNS = 60


def draw(records: Records, *, key: str, lines: int) -> None:
    place = st.container()
    with st.container(horizontal=True, horizontal_alignment="right"):
        rows = range(len(records))[page_of(len(records), _PAGE, key)]
    shown = records.take(rows)
    found = list(shown)
    states = [record.state if isinstance(record.state, dict) else {"state": record.state} for record in found]
    labels = [
        dict.fromkeys(records.labels, "sealed") if hidden else record.expect
        for record, hidden in zip(found, provenance.sealed(shown).tolist(), strict=True)
    ]
    cells: dict[str, list[str]] = {"id": shown.ids}
    for role, objects in ("sent", states), ("label", labels), ("meta", [record.meta for record in found]):
        for name in islice(dict.fromkeys(name for each in objects for name in each), _MOST_COLUMNS):
            cells[unused_name(f"{name} · {role}", cells)] = [_cell(each.get(name)) for each in objects]
    # Text gives way, so that the labels beside it stay in view.
    widths = {name: 400 if len(cells) > 3 else 640 for name, column in cells.items() if max(map(len, column)) > 60}
    place.dataframe(
        cells,
        hide_index=True,
        height=min(len(found), lines) * 33 + 36,
        row_height=33,
        column_config={name: st.column_config.TextColumn(width=width) for name, width in widths.items()},
        alt="Records",
    )


def _cell(value: Any) -> str:
    return "" if value is None else shortened(as_text(value), 2_000)
