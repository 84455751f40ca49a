"""Large values from the workspace, loaded once and shared by every tab."""

import streamlit as st

from batteries.analysis.study import Study
from batteries.answers import Run
from batteries.edits import set_thresholds
from batteries.labels import match_labels
from batteries.records import Records
from batteries.store import bindings, record_sets, runs
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

# Arguments that start with an underscore are left out of Streamlit's cache key.


def records(record_set: RecordSet) -> Records:
    return _records(record_set.id, record_set.revision, record_set)


def run(info: RunInfo, record_set: RecordSet) -> Run:
    return _run(info.id, info.revision, record_set.revision, info, record_set)


def study(saved: Saved, info: RunInfo, record_set: RecordSet) -> Study:
    """A moved threshold finds the same study in the cache, with all that it has computed."""
    design = set_thresholds(saved.battery, saved.battery.policy.references).model_dump_json()
    known = bindings.dump(bindings.load(Workspace.at(), saved.id, record_set.id))
    return _study((info.id, info.revision, record_set.revision, design, known), saved, info, record_set).at(
        saved.battery
    )


@st.cache_resource(max_entries=2, show_spinner="Reading the records…")
def _records(key: str, revision: int, _record_set: RecordSet) -> Records:
    return record_sets.load(Workspace.at(), _record_set)


@st.cache_resource(max_entries=2, show_spinner="Reading the answers…")
def _run(key: str, revision: int, labels_revision: int, _info: RunInfo, _record_set: RecordSet) -> Run:
    return runs.load(Workspace.at(), _info, records(_record_set))


@st.cache_resource(max_entries=2, show_spinner=False)
def _study(key: tuple[object, ...], _saved: Saved, _info: RunInfo, _record_set: RecordSet) -> Study:
    answered = run(_info, _record_set)
    known = bindings.load(Workspace.at(), _saved.id, _record_set.id)
    return Study(_saved.battery, answered, match_labels(_saved.battery, answered.records, known))
