"""Beside the editor: the request that would be sent, the Python, and earlier versions."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.jsontext import pretty_json
from batteries.data.request import DOLLARS_PER_TOKEN, Request
from batteries.design.battery import Battery
from batteries.engine.pattern import pattern_of
from batteries.engine.requests import placeholder_state, requests_for, requests_for_state
from batteries.formats.python.write import write_module
from ui import pick, session
from ui.text import plain, problem
from views.questions import history

_HEIGHT = 520
# Highlighting a longer text holds the browser up after every edit.
_MAX_HIGHLIGHTED = 20_000


def tabs(battery: Battery) -> dict[str, Callable[[], None]]:
    """Give what draws each tab, by its name."""
    return {"Request": partial(_request, battery), "Python": partial(_python, battery), "History": history.draw}


def _python(battery: Battery) -> None:
    try:
        _code(pattern_of(battery).module(battery, "") or write_module(battery), "python")
    except BatteriesError as error:
        problem(error)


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
