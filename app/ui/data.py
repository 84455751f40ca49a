"""Large values from the workspace, loaded once and shared by every tab. A change of labels reloads none of them."""

import threading
from dataclasses import dataclass, field, replace

import streamlit as st

from batteries.data.answers import Run
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.data.split import Hashes
from batteries.design.edits import set_thresholds
from batteries.engine.pattern import labels_of, level_named
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.store import bindings, record_sets, runs
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

# Arguments that start with an underscore are left out of Streamlit's cache key.


@dataclass
class _Held:
    records: Records
    revision: int
    lock: threading.Lock = field(default_factory=threading.Lock)


def records(record_set: RecordSet) -> Records:
    """With every label, sealed or not."""
    held = _held(record_set.id, record_set)
    with held.lock:
        if held.revision < record_set.revision:
            held.records = record_sets.catch_up(Workspace.at(), record_set.id, held.records, held.revision)
            held.revision = record_set.revision
        return held.records


def run(info: RunInfo, record_set: RecordSet) -> Run:
    return _run(info.id, info.revision, record_set.revision, info, record_set)


def labels(saved: Saved, record_set: RecordSet) -> Labels:
    """Sealed ones included. They need no run."""
    return _labels(_labels_key(saved, record_set), saved, record_set)


def study(saved: Saved, info: RunInfo, record_set: RecordSet, level: str | None = None) -> Study:
    """With sealed labels hidden. A moved threshold finds the same study in the cache, with all that it has computed."""
    return _study(saved, info, record_set, level, sealed=False)


def whole_study(saved: Saved, info: RunInfo, record_set: RecordSet, level: str | None = None) -> Study:
    return _study(saved, info, record_set, level, sealed=True)


def _study(saved: Saved, info: RunInfo, record_set: RecordSet, level: str | None, *, sealed: bool) -> Study:
    key = _labels_key(saved, record_set), info.id, info.revision
    both = _studies(*key, saved, info, record_set)
    part = level_named(saved.battery, level).battery if level else saved.battery
    if level is None or part is saved.battery:
        return both[sealed].at(saved.battery)
    found = _level(key, part.design_json, level, both[1].at(saved.battery))[sealed]
    return found.at(set_thresholds(found.battery, saved.battery.policy.values))


@st.cache_resource(max_entries=2, show_spinner=False)
def families(record_set: str) -> Hashes:
    return record_sets.families(Workspace.at(), record_set)


def _labels_key(saved: Saved, record_set: RecordSet) -> tuple[str, str, int, str]:
    known = bindings.dump(bindings.load(Workspace.at(), saved.id, record_set.id))
    return saved.battery.design_json, record_set.id, record_set.revision, known


@st.cache_resource(max_entries=2, show_spinner="Reading the records…")
def _held(key: str, _record_set: RecordSet) -> _Held:
    return _Held(record_sets.load(Workspace.at(), _record_set), _record_set.revision)


@st.cache_resource(max_entries=2, show_spinner="Reading the answers…")
def _answers(key: str, revision: int, _info: RunInfo, _record_set: RecordSet) -> Run:
    return runs.load(Workspace.at(), _info, records(_record_set))


@st.cache_resource(max_entries=2, show_spinner=False)
def _run(key: str, revision: int, labels_revision: int, _info: RunInfo, _record_set: RecordSet) -> Run:
    return replace(_answers(key, revision, _info, _record_set), records=records(_record_set))


@st.cache_resource(max_entries=2, show_spinner=False)
def _labels(key: tuple[object, ...], _saved: Saved, _record_set: RecordSet) -> Labels:
    known = bindings.load(Workspace.at(), _saved.id, _record_set.id)
    return labels_of(_saved.battery, records(_record_set), known)


@st.cache_resource(max_entries=2, show_spinner=False)
def _unlabelled(battery: str, key: str, revision: int, _saved: Saved, _run: Run) -> Study:
    """Holds what is computed from answers alone."""
    return Study(_saved.battery, _run, Labels({}, {}))


@st.cache_resource(max_entries=2, show_spinner=False)
def _studies(
    key: tuple[str, str, int, str], run_id: str, revision: int, _saved: Saved, _info: RunInfo, _record_set: RecordSet
) -> tuple[Study, Study]:
    """The visible study and the whole one."""
    answered = run(_info, _record_set)
    base = _unlabelled(key[0], run_id, revision, _saved, answered)
    whole = base.with_labels(_labels(key, _saved, _record_set), answered)
    return visible(whole), whole


@st.cache_resource(max_entries=4, show_spinner=False)
def _level(key: tuple[object, ...], part: str, level: str, _whole: Study) -> tuple[Study, Study]:
    projected = _whole.level(level)
    return visible(projected), projected
