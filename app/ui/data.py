"""Large values from the workspace, cached for every tab. `workflows.stored_study` makes them and their keys."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

from batteries.data.answers import Run
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.engine.study import Study
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.stored_study import Step, StudyLoader
from ui import memory

T = TypeVar("T")

_SPINNERS: dict[Step, str] = {"records": "Reading the records…", "answers": "Reading the answers…"}


def loader() -> StudyLoader:
    """Give a loader that uses the app's cache."""
    return StudyLoader(Workspace.at(), _cached)


def records(record_set: RecordSet) -> Records:
    """Give a set's records with every label, sealed or not."""
    return loader().records(record_set)


def run(info: RunInfo, record_set: RecordSet) -> Run:
    """Give a run, with its records' present labels."""
    return loader().run(info, record_set)


def labels(saved: Saved, record_set: RecordSet) -> Labels:
    """Give a set's labels, sealed ones included."""
    return loader().labelled(saved, record_set)[1]


def study(saved: Saved, info: RunInfo, record_set: RecordSet, level: str | None = None) -> Study:
    """Give a study with its sealed labels hidden."""
    return loader().study(saved, info, record_set, level).visible


def whole_study(saved: Saved, info: RunInfo, record_set: RecordSet, level: str | None = None) -> Study:
    """Give a study with every label."""
    return loader().study(saved, info, record_set, level).whole


def _cached(step: Step, key: Hashable, compute: Callable[[], T]) -> T:
    value: T = _cache_of(step)(key, compute)
    return value


@cache
def _cache_of(step: Step) -> Callable[[Hashable, Callable[[], Any]], Any]:
    """Make a step's own cache. Two entries serve two tabs, or the two sides of a comparison."""

    def keep(key: Hashable, _compute: Callable[[], Any]) -> Any:  # the underscore keeps it out of Streamlit's key
        return _compute()

    keep.__qualname__ = f"keep_{step}"  # Streamlit tells caches apart by name
    return memory.kept(4 if step == "level" else 2, _SPINNERS.get(step), basic=step == "records")(keep)
