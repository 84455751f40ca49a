"""Siftline's decision lines, joined to the chosen records and stored as a run."""

import io
from dataclasses import dataclass
from functools import partial

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.answers import Run
from batteries.data.provenance import sealed
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.study import Study
from batteries.formats.siftline import Joined, accuracies, lowest_words, read_decisions
from batteries.formats.text import json_lines
from batteries.store import runs
from batteries.store.versions import Saved
from ui import buttons, data, memory, page, session, tab
from ui.text import plain, problem


@dataclass
class _Stored:
    """The upload that this tab last stored, with the set and the battery version that it was joined to."""

    key: tuple[str, str, int] | None = None


def draw() -> None:
    current = session.current()
    if current.record_set is None:
        st.info("Decision lines hold no text. Add the records that Siftline judged first, with the same ids.")
        page.next_step("records", "Add records")
        return
    upload = st.file_uploader("Siftline decision lines", key=f"siftline:{current.saved.id}")
    if upload is None:
        st.caption(
            "Upload what `siftline label` printed. Lines are joined to these records by id, and taken as answers to "
            "the battery's present wording."
        )
        return
    records = data.records(current.record_set)
    key = (upload.file_id, current.record_set.id, current.saved.version)
    try:
        joined = _join(key, current.battery, records, upload)
    except BadInput as error:
        problem(error)
        return
    page.origin(joined.run)
    for note in joined.notes:
        st.warning(plain(note))
    labels = data.labels(current.saved, current.record_set).only(~sealed(records))
    if tab.own(_Stored).key != key:
        # Accuracy waits for the stored run: labels that have met no run can still be sealed.
        answered = counted(int((joined.run.source_codes >= 0).sum()), "record")
        store = partial(_store, key, current.saved, joined.run)
        buttons.button(f"Store the answers to {answered}", store, key="store-decisions", about=key, type="primary")
        return
    st.success("Stored as a run.")
    _report(Study(current.battery, joined.run, labels))
    page.next_step("results", "See the results")


@memory.kept(entries=1, doing="Joining the lines to their records…")
def _join(key: tuple[object, ...], _battery: Battery, _records: Records, _upload: io.BytesIO) -> Joined:
    return read_decisions(_battery, _records, json_lines(io.BytesIO(_upload.getvalue())))


def _store(key: tuple[str, str, int], saved: Saved, run: Run) -> None:
    """Store the lines as a run of the version that they were joined to, whatever has been edited since."""
    session.choose_run(runs.save(session.workspace(), saved, key[1], run))
    tab.own(_Stored).key = key


def _report(study: Study) -> None:
    found = accuracies(study)
    st.markdown(plain(lowest_words(found)))
    if sealed(study.run.records).any():
        st.caption("Sealed labels are not counted.")
    if found:
        rows = [{"Question": a.key, "Right": a.matched, "Labelled": a.asserted, "Accuracy": a.share} for a in found]
        percent = st.column_config.NumberColumn(format="percent")
        st.dataframe(rows, column_config={"Accuracy": percent}, alt="The accuracy of each question")
