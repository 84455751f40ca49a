"""The chosen set of records: its table, and under it its labels."""

import streamlit as st

from batteries.edits import is_placeholder
from batteries.formats.records.table import quoted
from batteries.request import requests_for
from panels.records import grid, label_columns
from ui import page, sealing, session
from ui.text import plain


def draw() -> None:
    now = session.current()
    records = page.need_records()
    assert now.record_set
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(now.record_set.name), anchor=False, width="content")
        sent = quoted(now.battery.fields) or "each state as it is"
        st.caption(plain(f"The model sees {sent}"), width="content")
        sealing.notice()
        st.space("stretch")
        if now.runs:
            page.next_step("results", "See the results")
        elif all(map(is_placeholder, now.battery.questions)):
            page.next_step("questions", "Write a question")
        else:
            page.next_step("run", "Run the battery")
    if lacking := next(requests_for(now.battery, records, [0])).problem:
        st.warning(plain(f"The first record cannot be asked about. {lacking}"))
    grid.draw(records, key=f"records:{now.record_set.id}", lines=8)
    label_columns.draw(records, now.record_set)
