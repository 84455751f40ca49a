"""Scripted runs: which recording answers, and how much of the records it covers."""

import io

import streamlit as st

from batteries.backends.coverage import Coverage, coverage
from batteries.backends.scripted import FileLines, Script, Scripted
from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.store import record_sets, scripts
from ui import backend, session
from ui.sidebar import distinct
from ui.text import plain, problem


def settings() -> None:
    workspace, battery = session.workspace(), session.current().saved.id
    st.caption("Replays a recording. Nothing is sent, and a record that it lacks stays unanswered.")
    if chosen := backend.chosen_script():
        names = distinct(scripts.listing(workspace, battery))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            backend.setting(
                st.selectbox, "Recording", f"script:{battery}", chosen, options=names, format_func=names.get
            )
            with st.popover("Remove"):
                st.button("Remove this recording", on_click=scripts.delete, args=(workspace, chosen))
                st.caption("Runs that were made from it stay.")
    _upload()


def _upload() -> None:
    # A new key empties the uploader once its file is in the workspace.
    uploads = st.session_state.setdefault("_recordings_uploaded", 0)
    file = st.file_uploader(
        "Upload a recording", key=f"recording:{uploads}", help="JSON Lines: a state and answers each."
    )
    if file is None:
        return
    now = session.current()
    script = Script(FileLines(lambda: io.BytesIO(file.getvalue())))
    record_set = now.record_set.id if now.record_set else None
    try:
        with st.spinner("Reading the recording…"):
            script_id = scripts.save(session.workspace(), now.saved, file.name, script, record_set)
    except BadInput as error:
        problem(f"{file.name}: {error}")
        return
    session.workspace().prefer(f"script:{now.saved.id}", script_id)
    st.session_state["_recordings_uploaded"] += 1
    st.rerun()


def forecast(records: Records | None) -> bool:
    """Says what a run would do, and whether there is any point in one."""
    now, script_id, answered = session.current(), backend.chosen_script(), 0
    if not script_id:
        backend.chosen_backend()  # says what is missing
    if records is not None and now.record_set:
        by_hand = scripts.by_hand(session.workspace(), now.saved.id)
        asked = now.battery.model_dump_json(exclude={"model"})  # a run pins the model, which changes nothing here
        found = _coverage((asked, now.record_set.id, script_id, by_hand and by_hand.lines), now.battery, records)
        answered, partly = max(found.answered, found.whole), max(found.answered - found.whole, 0)
        about, rest = "about " * found.sampled, f", and {partly:,} more in part" * bool(partly)
        st.markdown(f"The script answers {about}**{found.whole:,} of {counted(len(records), 'record')}**{rest}.")
        for reason in found.reasons:
            st.caption(plain(reason))
        answered += found.sampled  # a sample can miss the few that are covered
    if not answered and script_id:
        size = scripts.size(session.workspace(), script_id)
        label = f"Use the recording’s {counted(size, 'record')}"
        st.button(label, type="primary" if records is None else "secondary", on_click=_take_records, args=(script_id,))
    return bool(answered)


@st.cache_resource(max_entries=4, show_spinner="Matching the script to the records…")
def _coverage(key: tuple[object, ...], _battery: Battery, _records: Records) -> Coverage:
    chosen = backend.chosen_backend()
    assert isinstance(chosen, Scripted)
    return coverage(_battery, _records, chosen)


def _take_records(script_id: str) -> None:
    workspace = session.workspace()
    name = scripts.listing(workspace, session.current().saved.id)[script_id]
    record_set = record_sets.save(workspace, name, backend.load_script(script_id).records())
    scripts.assign(workspace, script_id, record_set.id)
    session.choose_records(record_set.id)
