"""Trying one record: a stored or a typed one, answered by the chosen backend or by hand."""

from importlib import import_module

import streamlit as st

from batteries.backends.runner import ask
from batteries.base.errors import BadInput, BatteriesError
from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.data.answers import BY_HAND, Numbers, Reply, Run, Source
from batteries.data.records import Record, Records
from batteries.data.request import DEFAULT_FIELD
from batteries.data.wire import noul_numbers, numbers_from
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Question
from batteries.engine.pattern import chain_of, labels_of
from batteries.engine.requests import requests_for
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.formats.recording import write_recording
from batteries.store import bindings, scripts
from ui import backend, record_view, session
from ui.record_list import gist
from ui.text import plain, problem

_TYPED, _STORED = "A typed record", "A stored record"
_ASKED, _BY_HAND = "Ask", "Set answers by hand"


def draw() -> None:
    now = session.current()
    if chain_of(now.battery):
        _chained(now.battery, now.records)
        return
    with st.container(horizontal=True, gap="medium"):
        which = _switch("Record", [_TYPED, _STORED] if now.records else [_TYPED])
        how = _switch("Answers", [_ASKED, _BY_HAND], {_ASKED: f"{backend.chosen_backend_name().capitalize()} answers"})
    controls, result = st.columns([2, 3], gap="large")
    with controls:
        one = _stored(now.records) if which == _STORED and now.records else _typed(now.battery, now.records)
        try:
            run = _by_hand(now.battery, one) if how == _BY_HAND else _asked(now.battery, one)
        except BatteriesError as error:
            problem(error)
            return
    if run is not None:
        known = bindings.load(session.workspace(), now.saved.id, now.record_set.id) if now.record_set else {}
        study = Study(now.battery, run, labels_of(now.battery, one, known))
        with result:
            record_view.draw(visible(study), 0, stored=False)


def _chained(battery: Battery, records: Records | None) -> None:
    """Its requests depend on a record's list and on one another, so nothing is typed or set by hand."""
    if not records:
        st.caption("Add records to try one.")
    elif (run := _asked(battery, _stored(records))) is not None and battery.pattern:
        import_module(f"views.pattern.{battery.pattern.kind}").draw_record(Study.of(battery, run), 0)


def _switch(label: str, options: list[str], names: dict[str, str] | None = None) -> str | None:
    return st.segmented_control(
        label,
        options,
        default=options[0],
        format_func=lambda option: (names or {}).get(option, option),
        required=True,
        key=f"trial:{label}:{len(options)}",
        persist_state="session",
        label_visibility="collapsed",
    )


def _stored(records: Records) -> Records:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"trial:row:{len(records)}"
        row = st.number_input("Record number", 1, len(records), key=key, persist_state="session", width=160) - 1
        st.text(gist(records, row))
    return records.take([row])


def _typed(battery: Battery, records: Records | None) -> Records:
    names = battery.fields or (records.fields if records else (DEFAULT_FIELD,))

    def box(name: str) -> str:
        return st.text_area(plain(name), key=f"trial:field:{name}", persist_state="session", height="content")

    # Records whose states are plain text have no fields, and are sent that way.
    return Records.of([Record("typed", {name: box(name) for name in names} if names else box("state"))])


def _asked(battery: Battery, one: Records) -> Run | None:
    """The answer stays on screen until the record, the wording or the backend changes."""
    place = backend.chosen_backend_name(), backend.chosen_url(), backend.chosen_script()
    subject = fingerprint([one.ids, one.states, battery.wording_fingerprint, battery.model, place])
    if st.button("Ask", type="primary"):
        st.session_state.pop("_trial", None)
        with st.spinner("Asking…"):
            st.session_state["_trial"] = {subject: ask(battery, one, backend.chosen_backend(patient=False))}
    run: Run | None = st.session_state.get("_trial", {}).get(subject)
    if run is None:
        return None
    if not run.sources and not run.errors:
        st.info("The script has no current answers for this record. Set them by hand, or choose Live.")
        return None
    return run


def _by_hand(battery: Battery, one: Records) -> Run:
    request = next(requests_for(battery, one))
    if request.problem:
        raise BadInput(request.problem)
    with st.container(horizontal=True, gap="small"):
        answers = {question.id: _sliders(question) for question in request.questions}
    run = Run.of(battery, one, [Reply(request, Source(BY_HAND), answers)])
    workspace, now = session.workspace(), session.current()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(
            "Keep for scripted runs", help="They answer any record with this exact state, before a recording."
        ):
            line, record_set = next(write_recording(run)), now.record_set.id if now.record_set else None
            scripts.add_by_hand(workspace, now.saved.id, line, record_set)
        if kept := scripts.by_hand(workspace, now.saved.id):
            st.caption(f"Answers set by hand are kept for {counted(kept.states, 'record')}.", width="content")
            st.button("Forget them", type="tertiary", on_click=scripts.forget_by_hand, args=(workspace, now.saved.id))
    return run


def _sliders(question: Question) -> Numbers:
    """A Choice's other options share what the pick leaves. A Score's position falls between its two nearest rungs."""
    key, label = f"hand:{question.id}:{question.fingerprint}", plain(question.key)
    with st.container(width=165, gap="xsmall"):
        if isinstance(question, Noul):
            return noul_numbers(st.slider(label, 0.0, 1.0, 0.0, 0.01, key=key, persist_state="session"))
        size = len(question.names)
        if isinstance(question, Choice):
            pick = st.selectbox(label, question.names, key=key, persist_state="session")
            least = (100 // size + 1) / 100
            top = st.slider(
                f"Probability of that {label}", least, 1.0, 1.0, 0.01, key=f"{key}:p", persist_state="session"
            )
            return numbers_from(question, [top if name == pick else (1 - top) / (size - 1) for name in question.names])
        rungs = plain(", ".join(f"{rung} is {name}" for rung, name in enumerate(question.names)))
        position = st.slider(label, 0.0, size - 1.0, 0.0, 0.01, key=key, persist_state="session", help=rungs)
        return numbers_from(question, [max(0.0, 1 - abs(position - rung)) for rung in range(size)])
