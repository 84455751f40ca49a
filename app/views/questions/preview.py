"""Beside the editor: the request that would be sent, the Python, and earlier versions."""

from functools import partial
from itertools import groupby

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.jsontext import pretty_json
from batteries.base.words import counted
from batteries.data.request import DOLLARS_PER_TOKEN, Request
from batteries.design.battery import Battery
from batteries.engine.pattern import pattern_of
from batteries.engine.requests import placeholder_state, requests_for, requests_for_state
from batteries.formats.python.write import write_module
from batteries.store import versions
from ui import fields, pick, session
from ui.record_list import page_of
from ui.text import plain, problem, when

_HEIGHT = 520
# Highlighting a longer text holds the browser up after every edit.
_MAX_HIGHLIGHTED = 20_000


def draw(battery: Battery) -> None:
    request, python, history = st.tabs(["Request", "Python", "History"], key="preview", on_change="rerun")
    if request.open:
        with request:
            _request(battery)
    if python.open:
        with python:
            try:
                _code(pattern_of(battery).module(battery, "") or write_module(battery), "python")
            except BatteriesError as error:
                problem(error)
    if history.open:
        with history:
            _history()


def _code(text: str, language: str) -> None:
    st.code(text, language if len(text) <= _MAX_HIGHLIGHTED else None, wrap_lines=True, height=_HEIGHT)


def _chosen_requests(battery: Battery) -> list[Request]:
    records = session.current().records
    if not records:
        st.caption("Shown with a placeholder, until the battery has records.")
        return requests_for_state(battery, placeholder_state(battery))
    with st.container(horizontal=True, vertical_alignment="center"):
        key = f"previewed:{len(records)}"
        row = st.number_input("Record", 1, len(records), key=key, width=140, label_visibility="collapsed") - 1
        st.caption(plain(f"Record {records.ids[row]}, of {len(records):,}"))
    return list(requests_for(battery, records, [row]))


def _request(battery: Battery) -> None:
    try:
        requests = {request.stage: request for request in _chosen_requests(battery)}
    except BatteriesError as error:
        problem(error)
        return
    stage = next(iter(requests))
    if len(requests) > 1:
        stage = pick.one("stage", {stage: stage.capitalize() for stage in requests})
        st.caption("A stage that depends on earlier answers is shown at its largest.")
    request = requests[stage]
    if request.problem:
        problem(request.problem)
        return
    tokens = request.tokens()
    st.markdown(
        plain(f"About {tokens:,} input tokens: ${tokens * DOLLARS_PER_TOKEN * 1000:.3f} for 1,000 such records.")
    )
    _code(pretty_json(request.body()), "json")


def _history() -> None:
    saved = session.current().saved

    def restored(version: int, _: Battery) -> Battery:
        return versions.load(session.workspace(), saved.id, version).battery

    # Typing saves at every pause. Of a series of like edits, the last is the one worth going back to.
    series = [list(group) for _, group in groupby(versions.history(session.workspace(), saved.id), lambda c: c.summary)]
    every = st.toggle(f"Show all {counted(saved.version, 'version')}")
    changes = [change for group in series for change in (group if every else group[:1])]
    listed = st.container(gap="xsmall")
    for change in changes[page_of(len(changes), 10, "history", most_buttons=5)]:
        with listed.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(
                f"{plain(change.summary)}  \n:small[:gray[Version {change.version}, {when(change.saved_at)}]]",
                width="stretch",
            )
            fields.action(
                "Restore",
                f"Restored version {change.version}",
                partial(restored, change.version),
                key=f"restore:{change.version}",
                disabled=change.version == saved.version,
            )
