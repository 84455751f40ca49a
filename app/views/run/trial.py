"""Trying one record: a stored or a typed one, answered by the chosen backend or by hand."""

from dataclasses import dataclass

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.ids import fingerprint
from batteries.data.answers import Run
from batteries.data.records import Record, Records
from batteries.data.request import DEFAULT_FIELD
from batteries.design.battery import Battery
from batteries.engine.pattern import chain_of, labels_of
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.store import bindings
from batteries.workflows.run import Ended, run_through
from ui import backend, buttons, notices, record_view, session, tab
from ui.record_list import gist
from ui.text import plain, problem
from views.pattern import draw_chained_record
from views.run import by_hand

_TYPED, _STORED = "A typed record", "A stored record"
_ASKED, _BY_HAND = "Ask", "Set answers by hand"


@dataclass
class _Trial:
    """This tab's last answer, and a hash of all that it depends on."""

    subject: str = ""
    ended: Ended | None = None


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
            run = (
                by_hand.draw(now.battery, one, typed=which != _STORED) if how == _BY_HAND else _asked(now.battery, one)
            )
        except BatteriesError as error:
            problem(error)
            return
    if run is not None:
        known = bindings.load(session.workspace(), now.saved.id, now.record_set.id) if now.record_set else {}
        study = Study(now.battery, run, labels_of(now.battery, one, known))
        with result:
            record_view.draw(visible(study), 0, stored=False)


def _chained(battery: Battery, records: Records | None) -> None:
    """Try a stored record. Its requests depend on its list and on one another, so nothing is typed or set by hand."""
    if not records:
        st.caption("Add records to try one.")
    elif (run := _asked(battery, _stored(records))) is not None:
        draw_chained_record(Study.of(battery, run), 0)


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
    names = () if battery.text_state else battery.fields or (records.fields if records else (DEFAULT_FIELD,))

    def box(name: str) -> str:
        return st.text_area(plain(name), key=f"trial:field:{name}", persist_state="session", height="content")

    # Records whose states are plain text have no fields, and are sent that way.
    return Records.of([Record("typed", {name: box(name) for name in names} if names else box("state"))])


def _asked(battery: Battery, one: Records) -> Run | None:
    """Offer to ask, and give the answer for as long as the record, the wording and the backend stay the same."""
    place = backend.chosen_backend_name(), backend.chosen_url(), backend.chosen_script(), backend.local_model()
    subject = fingerprint([one.ids, one.states, battery.wording_fingerprint, battery.model, place])
    trial = tab.own(_Trial)

    def ask() -> None:
        trial.ended = None
        with st.spinner("Asking…"):
            ended = run_through(battery, one, backend.chosen_backend(patient=False))
            if ended.stopped:
                raise ended.stopped
            trial.subject, trial.ended = subject, ended

    buttons.submit("Ask", ask, key="ask", place="ask", type="primary")
    notices.show("ask")
    if trial.ended is None or trial.subject != subject:
        return None
    counts = trial.ended.progress.counts
    if not (trial.ended.run.sources or counts.answered or counts.failed):
        st.info("The script has no current answers for this record. Set them by hand, or choose Live.")
        return None
    for truncation in trial.ended.progress.truncations.values():
        record_view.warn_of(truncation)
    return trial.ended.run
