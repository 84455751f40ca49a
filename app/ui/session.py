"""What this tab is working on: a battery, a set of records and a run. They are its own, and its address names them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import streamlit as st

from batteries.base.errors import BadInput
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.pattern import level_of
from batteries.engine.study import Study
from batteries.store import record_sets, runs, versions
from batteries.store.backup import GENERATION
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows import adding, editing
from ui import data, memory, notices, tab

Change = Callable[[Battery], Battery]


def workspace() -> Workspace:
    return Workspace.at()


class Current:
    """One rerun's view of the workspace. Each part is read when it is first used."""

    def __init__(self, level: str | None = None) -> None:
        #: The level of its studies. None, on pages that offer no choice of level, is the battery as a whole.
        self.level = level

    def deciding(self, decision_id: str) -> "Current":
        """Return the same view, at the level where a decision is made."""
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
        state = tab.own(_State)
        if state.battery not in self.batteries:
            last_used = workspace().preference("battery")
            state.battery = last_used if last_used in self.batteries else next(iter(self.batteries))
        assert state.battery
        return versions.load(workspace(), state.battery)

    @property
    def battery(self) -> Battery:
        return self.saved.battery

    @cached_property
    def record_sets(self) -> dict[str, RecordSet]:
        return record_sets.listing(workspace())

    @cached_property
    def record_set(self) -> RecordSet | None:
        return self.record_sets.get(self._resolve("records", self.record_sets))

    @property
    def records(self) -> Records | None:
        return data.records(self.record_set) if self.record_set else None

    @cached_property
    def runs(self) -> dict[str, RunInfo]:
        """This battery's runs on the chosen records, newest first."""
        set_id = self.record_set.id if self.record_set else None
        every = runs.listing(workspace(), self.saved.id)
        return {run: info for run, info in every.items() if info.record_set == set_id}

    @cached_property
    def run_info(self) -> RunInfo | None:
        return self.runs.get(self._resolve("run", self.runs, next(iter(self.runs), "")))

    def _resolve(self, what: str, available: Collection[str], default: str = "") -> str:
        """Return the tab's own choice. One that has none takes what was used last, and then keeps to that."""
        choices, key = tab.own(_State).choices, (what, self.saved.id)
        if choices.get(key) not in available:
            last_used = workspace().preference(f"{what}:{self.saved.id}") or ""
            choices[key] = last_used if last_used in available else default
        return choices[key]

    @cached_property
    def study(self) -> Study | None:
        """The chosen run as a study, with sealed labels hidden."""
        if not (self.run_info and self.record_set):
            return None
        return data.study(self.saved, self.run_info, self.record_set, self.level)

    @cached_property
    def whole_study(self) -> Study | None:
        """The study with its sealed labels. Whoever shows a figure made from them calls `labelling.unseal`."""
        if not (self.run_info and self.record_set):
            return None
        return data.whole_study(self.saved, self.run_info, self.record_set, self.level)


@dataclass
class _State:
    battery: str | None = None
    #: The ids of the chosen records, run, question and so on, by what they are and their battery's id.
    choices: dict[tuple[str, str], str] = field(default_factory=dict)
    page: str | None = None
    level: str | None = None
    current: Current | None = None
    editor: editing.Editor | None = None


def current() -> Current:
    state = tab.own(_State)
    state.current = state.current or Current(state.level)
    return state.current


def begin() -> None:
    """Start a rerun. After a restore or a deletion, here or on the command line, nothing cached may be used."""
    refresh()
    memory.begin_rerun()
    generation = workspace().preference(GENERATION)
    if _cached_generation(_present=generation) != generation:
        st.cache_resource.clear()
        _cached_generation(_present=generation)
    battery = tab.own(_State).battery
    if battery and battery not in current().batteries:
        notices.say("The battery that this tab showed has been deleted.")


@st.cache_resource(show_spinner=False)
def _cached_generation(_present: str | None) -> str | None:
    return _present


def refresh() -> None:
    """Forget what this rerun has read, after a change to the workspace."""
    tab.own(_State).current = None


def set_level(level: str | None) -> None:
    """Choose the level of the studies for the rest of this page."""
    state = tab.own(_State)
    if state.level != level:
        state.level = level
        refresh()


def begin_editing() -> None:
    """Note that the page is about to show the newest version, which later edits are then edits of."""
    tab.own(_State).editor = editing.Editor(workspace(), current().saved)


def editor() -> editing.Editor:
    """Return the editor of the version that this tab last showed."""
    state = tab.own(_State)
    if state.editor and state.editor.battery_id == state.battery:
        return state.editor
    return editing.Editor(workspace(), current().saved)


def chosen(what: str) -> str | None:
    """Return the id of the question, decision or level that this tab looks at."""
    return tab.own(_State).choices.get((what, current().saved.id))


def choose(what: str, item: str) -> None:
    tab.own(_State).choices[what, current().saved.id] = item


def choose_battery(battery_id: str) -> None:
    workspace().prefer("battery", battery_id)
    tab.own(_State).battery = battery_id
    refresh()


def choose_records(record_set: str) -> None:
    adding.use_records(workspace(), current().saved, record_set)
    choose("records", record_set)
    refresh()


def choose_run(run_id: str) -> None:
    workspace().prefer(f"run:{current().saved.id}", run_id)
    choose("run", run_id)
    refresh()


def enter_page(page: str) -> None:
    """Take up what the address names, on arriving at a page.

    While the tab stays on a page its address is only written: a late input would bring an old one with it.
    """
    state = tab.own(_State)
    if state.page != page:
        memory.leave_page()
        notices.close_offer()  # on another page its Undo would be taken for that page's own
        _follow(st.query_params.to_dict())
        state.page = page


def _follow(address: Mapping[str, str]) -> None:
    battery, record_set, run = map(address.get, ("battery", "records", "run"))
    if battery:
        if battery not in current().batteries:
            notices.refuse("The battery that this address names is not in the workspace. Another is shown.")
            return
        choose_battery(battery)
    if record_set in current().record_sets:
        choose_records(record_set)
    elif record_set:
        notices.refuse("The records that this address names are not in the workspace.")
    if run in current().runs:
        choose_run(run)
    if question := address.get("question"):
        choose("question", question)


def write_address() -> None:
    """Name the tab's battery, records, run and question in its address."""
    now = current()
    wanted = {
        "battery": now.saved.id,
        "records": now.record_set.id if now.record_set else None,
        "run": now.run_info.id if now.run_info else None,
        "question": chosen("question"),
    }
    present = st.query_params.to_dict()
    address = {name: value for name, value in (present | wanted).items() if value}
    if address != present:
        st.query_params.from_dict(address)
