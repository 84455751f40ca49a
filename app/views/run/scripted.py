"""Scripted runs: which recording answers, and how much of the records it covers."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import streamlit as st

from batteries.backends.coverage import Coverage, coverage
from batteries.backends.scripted import Scripted
from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.names import distinct_names
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.formats.recording.ties import Wording
from batteries.store import record_sets, scripts
from batteries.store.versions import Saved
from batteries.workflows.recordings import save_script
from ui import backend, buttons, session, tab
from ui.text import plain, problem
from views.run import scope


@dataclass
class _Uploads:
    #: It is in the uploader's key, so counting a file empties the uploader.
    stored: int = 0


class _Fit(NamedTuple):
    """How the chosen script suits the battery and the records."""

    coverage: Coverage
    wording: Wording
    #: Whether the records are the script's own.
    same_records: bool


def settings() -> None:
    workspace, battery = session.workspace(), session.current().saved.id
    st.caption("Replays a recording. Nothing is sent, and a record that it lacks stays unanswered.")
    if chosen := backend.chosen_script():
        names = distinct_names(scripts.listing(workspace, battery))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            backend.setting(
                st.selectbox, "Recording", f"script:{battery}", chosen, options=names, format_func=names.get
            )
            with st.popover("Remove", key=f"remove-script:{chosen}"):
                remove = partial(scripts.delete, workspace, chosen)
                buttons.button("Remove this recording", remove, key="remove-script", about=chosen)
                st.caption("This cannot be undone. Runs that were made from it stay.")
    _upload()


def _upload() -> None:
    uploads, now = tab.own(_Uploads), session.current()
    file = st.file_uploader(
        "Upload a recording", key=f"recording:{uploads.stored}", help="JSON Lines: a state and answers each."
    )
    if file is None:
        return
    record_set = now.record_set.id if now.record_set else None
    try:
        with st.spinner("Reading the recording…"):
            script_id = save_script(session.workspace(), now.saved, file.name, file.getvalue(), record_set)
            uploads.stored += 1
            backend.choose(f"script:{now.saved.id}", script_id)
    except BadInput as error:
        problem(f"{file.name}: {error}")
        return
    st.rerun()


def forecast(records: Records | None) -> bool:
    """Show what a run would answer, and say whether there is any point in one."""
    now, script_id, useful, same_records = session.current(), backend.chosen_script(), False, False
    if not script_id:
        backend.chosen_backend()  # says what is missing
    if records is not None and now.record_set:
        by_hand = scripts.hand_lines(session.workspace(), now.saved.id)
        asked = now.battery.model_dump_json(exclude={"model"})  # a run pins the model, which changes nothing here
        key = asked, now.record_set.id, scope.identity(records), script_id, by_hand
        found, wording, same_records = _fit(key, now.battery, records)
        about = "about " if found.sampled else ""
        rest = f", and {found.answered - found.whole:,} more in part" if found.answered > found.whole else ""
        st.markdown(f"The script answers {about}**{found.whole:,} of {counted(len(records), 'record')}**{rest}.")
        for sentence in (*found.reasons, *Wording(wording.assumed, stale=[]).notes):
            st.caption(plain(sentence))
        if wording.stale and script_id:
            tie = partial(_tie_to_present_wording, now.saved, script_id)
            about_tie = script_id, now.battery.wording_fingerprint
            why = "The recording does not say which wording it answers, and the questions have had another."
            buttons.button("It answers the present wording", tie, key="same-wording", about=about_tie, help=why)
        useful = bool(found.answered or found.whole or found.sampled)  # a sample can miss the few that are covered
    if script_id and not (useful or same_records):
        buttons.button(
            f"Use the recording’s {counted(scripts.size(session.workspace(), script_id), 'record')}",
            partial(_take_records, script_id),
            key="take-records",
            about=script_id,
            type="primary" if records is None else "secondary",
        )
    return useful


@st.cache_resource(max_entries=4, show_spinner="Matching the script to the records…")
def _fit(key: tuple[object, ...], _battery: Battery, _records: Records) -> _Fit:
    chosen = backend.chosen_backend()
    assert isinstance(chosen, Scripted)
    found, script = coverage(_battery, _records, chosen), chosen.scripts[-1]
    same_records = to_json(next(script.parsed()).state) == _records.states[0]
    return _Fit(found, script.ties.wording(_battery.questions), same_records)


def _tie_to_present_wording(saved: Saved, script_id: str) -> None:
    scripts.tie_to_present_wording(session.workspace(), saved, script_id)
    backend.forget_script()
    _fit.clear()


def _take_records(script_id: str) -> None:
    workspace = session.workspace()
    if (name := scripts.listing(workspace, session.current().saved.id).get(script_id)) is None:
        raise BadInput("That recording has been removed.")
    records = backend.load_script(script_id).records()
    with workspace.writing():
        record_set = record_sets.save(workspace, name, records)
        scripts.assign(workspace, script_id, record_set.id)
    session.choose_records(record_set.id)
