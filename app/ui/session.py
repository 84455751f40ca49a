"""What this tab is working on: a battery, a set of records and a run."""

from collections.abc import Callable
from functools import cached_property

import streamlit as st

from batteries.base.errors import BadInput
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.pattern import level_of
from batteries.engine.study import Study
from batteries.store import adding, record_sets, runs, versions
from batteries.store.backup import GENERATION
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import EditConflict, Saved
from batteries.store.workspace import Workspace
from ui import data

Change = Callable[[Battery], Battery]


def workspace() -> Workspace:
    return Workspace.at()


class Current:
    """One rerun's view of the workspace. Each part is read when it is first used."""

    def __init__(self, level: str | None = None) -> None:
        #: The level of its studies. None, on pages that offer no choice of level, is the battery as a whole.
        self.level = level

    def deciding(self, decision_id: str) -> "Current":
        """The same view, at the level where a decision is made."""
        try:
            level = level_of(self.battery, decision_id)
        except BadInput:  # a rule that breaks the pattern must stay within reach, to be mended
            return self
        name = None if level.battery is self.battery else level.name
        return self if name == self.level else Current(name)

    @cached_property
    def batteries(self) -> dict[str, str]:
        return versions.names(workspace())

    @cached_property
    def saved(self) -> Saved:
        wanted = st.session_state.get("_battery") or workspace().preference("battery")
        saved = versions.load(workspace(), wanted if wanted in self.batteries else next(iter(self.batteries)))
        st.session_state["_battery"] = saved.id
        _seen()[saved.id] = saved.version
        return saved

    @property
    def battery(self) -> Battery:
        return self.saved.battery

    @cached_property
    def record_sets(self) -> dict[str, RecordSet]:
        return record_sets.listing(workspace())

    @cached_property
    def record_set(self) -> RecordSet | None:
        return self.record_sets.get(workspace().preference(f"records:{self.saved.id}") or "")

    @property
    def records(self) -> Records | None:
        return data.records(self.record_set) if self.record_set else None

    @cached_property
    def runs(self) -> dict[str, RunInfo]:
        """This battery's runs on the chosen records, newest first."""
        chosen = self.record_set.id if self.record_set else None
        return {
            run: info for run, info in runs.listing(workspace(), self.saved.id).items() if info.record_set == chosen
        }

    @cached_property
    def run_info(self) -> RunInfo | None:
        chosen = workspace().preference(f"run:{self.saved.id}")
        return self.runs.get(chosen or "") or next(iter(self.runs.values()), None)

    @cached_property
    def study(self) -> Study | None:
        """With sealed labels hidden."""
        if not (self.run_info and self.record_set):
            return None
        return data.study(self.saved, self.run_info, self.record_set, self.level)

    @cached_property
    def whole_study(self) -> Study | None:
        """With sealed labels too. Whoever shows a figure made from them calls `sealing.mark_seen`."""
        if not (self.run_info and self.record_set):
            return None
        return data.whole_study(self.saved, self.run_info, self.record_set, self.level)


def current() -> Current:
    found: Current = st.session_state.setdefault("_current", Current(st.session_state.get("_level")))
    return found


def begin() -> None:
    """Start a rerun. After a restore or a deletion, here or on the command line, nothing cached may be used."""
    refresh()
    generation = workspace().preference(GENERATION)
    if _cached_generation(_present=generation) != generation:
        st.cache_resource.clear()
        _cached_generation(_present=generation)


@st.cache_resource(show_spinner=False)
def _cached_generation(_present: str | None) -> str | None:
    return _present


def refresh() -> None:
    """Forget what this rerun has read, after a change to the workspace."""
    st.session_state.pop("_current", None)


def set_level(level: str | None) -> None:
    """For the rest of this page."""
    if st.session_state.get("_level") != level:
        st.session_state["_level"] = level
        refresh()


def _seen() -> dict[str, int]:
    """The version of each battery that this tab last showed."""
    seen: dict[str, int] = st.session_state.setdefault("_seen", {})
    return seen


def save_edit(
    battery_id: str, summary: str, change: Change, untouched: Callable[[Battery], bool] | None = None
) -> None:
    """Save a new version. After another tab's edit, only if `untouched` finds that it did not concern this one."""
    seen = _seen()
    head = versions.load(workspace(), battery_id)
    if head.version != seen.get(battery_id, head.version) and not (untouched and untouched(head.battery)):
        raise EditConflict("The battery was changed in another tab. This is its newest version; try again.")
    saved = versions.save(workspace(), head, change(head.battery), summary)
    if seen.get(battery_id) == head.version:
        seen[battery_id] = saved.version
    refresh()


def choose_battery(battery_id: str) -> None:
    workspace().prefer("battery", battery_id)
    st.session_state["_battery"] = battery_id
    refresh()


def choose_records(record_set: str) -> None:
    adding.use_records(workspace(), current().saved, record_set)
    refresh()


def choose_run(run_id: str) -> None:
    workspace().prefer(f"run:{current().saved.id}", run_id)
    refresh()
