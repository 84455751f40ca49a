"""The chosen set of records: its table and its labels."""

import streamlit as st

from batteries.base.names import distinct_names
from batteries.base.words import counted
from batteries.data.binding_edits import can_make_choice
from batteries.data.records import Records
from batteries.design.edits import is_placeholder
from batteries.engine.leaks import find_leaks
from batteries.engine.requests import requests_for
from batteries.formats.records.table import quoted
from batteries.workflows.growing import added_since
from batteries.workflows.records import field_notes
from ui import page, sealing, session
from ui.text import plain
from views.records import grid, growing, label_columns


def draw() -> None:
    """Draw the chosen set, with what stands in the way of a run."""
    now = session.current()
    records = page.need_records()
    assert now.record_set
    with st.container(horizontal=True, vertical_alignment="center"):
        names = distinct_names({each.id: each.name for each in now.record_sets.values()})
        st.subheader(plain(names[now.record_set.id]), anchor=False, width="content")
        sent = quoted(now.battery.fields) or ("the bare text" if now.battery.text_state else "each state as it is")
        st.caption(plain(f"The model sees {sent}"), width="content")
        sealing.notice()
        growing.history(now.record_set)
        st.space("stretch")
        _next_step(records)
    if lacking := next(requests_for(now.battery, records, [0])).problem:
        st.warning(plain(f"The first record cannot be asked about. {lacking}"))
    warnings = records.memo().recent(
        (draw, now.battery.design_json), lambda: [*find_leaks(now.battery, records), *field_notes(now.battery, records)]
    )
    if warnings:
        st.warning(plain(" ".join(map(str, warnings))))
    above, table, below = st.container(), st.container(), st.container()
    with table:
        grid.draw(records, key=f"records:{now.record_set.id}", lines=8, stored=True)
    # Until the first run, the work on this page is to tie the labels to questions.
    with above if records.labels and not now.runs else below:
        label_columns.draw(now.record_set)


def _next_step(records: Records) -> None:
    now = session.current()
    if built := st.session_state.pop("_built", None):
        st.toast(plain(f"Added “{built.key}” with {counted(len(built.options), 'option')}."))
        page.next_step("questions", "Word the question")
    elif now.run_info and (added := added_since(session.workspace(), now.run_info, len(records))):
        page.next_step("run", f"Ask the {counted(added, 'new record')}")
    elif now.runs:
        page.next_step("results", "See the results")
    elif not all(map(is_placeholder, now.battery.questions)):
        page.next_step("run", "Run the battery")
    elif not any(map(can_make_choice, records.labels.values())):  # else the step is the button “Build a Choice”
        page.next_step("questions", "Write a question")
