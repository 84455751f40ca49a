"""Choosing two runs from anywhere in the workspace, and comparing them."""

from contextlib import suppress
from dataclasses import dataclass, replace

import streamlit as st

from batteries.analysis.comparison import Comparison, summarise
from batteries.analysis.pairing import Pairing, pair
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.store import bindings, runs, versions
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from ui import changes, data, page, session
from ui.sidebar import distinct
from ui.text import plain, when


@dataclass(frozen=True)
class _Side:
    info: RunInfo
    #: The version that was asked.
    saved: Saved

    @property
    def key(self) -> tuple[object, ...]:
        """Changes with the answers, the labels or what they mean."""
        info = self.info
        known = bindings.dump(bindings.load(session.workspace(), info.battery, info.record_set))
        revision = session.current().record_sets[info.record_set].revision
        return info.id, info.revision, revision, known, self.saved.battery.policy.model_dump_json()


def draw() -> None:
    now = session.current()
    others = [battery for battery in now.batteries if battery != now.saved.id]
    every = dict(now.runs)
    for battery in (now.saved.id, *others):
        every |= runs.listing(session.workspace(), battery)
    if len(every) < 2:
        message = "There is only one run so far." if every else "There are no runs yet."
        page.empty(f"{message} Reword a question and run the battery, then compare the two here.", "run", "Run it")
    latest = now.run_info or next(iter(every.values()))
    rest = [info for info in every.values() if info.id != latest.id]
    earlier = min(rest, key=lambda info: (info.record_set != latest.record_set, info.started_at > latest.started_at))
    left, right = st.columns(2)
    with left:
        before = _choose("Before", every, earlier, latest)
    with right:
        after = _choose("After", every, latest, latest)
    if before.info.id == after.info.id:
        st.info("Choose two different runs.")
        return
    if rerouted := _with_rules_of(before.saved.battery, after.saved.battery):
        hint = "The rules or thresholds changed between the runs. With the same ones, only the answers differ."
        one_battery = before.info.battery == after.info.battery
        if st.toggle("Route both runs by the second's rules and thresholds", value=one_battery, help=hint):
            before = _Side(before.info, replace(before.saved, battery=rerouted))
    page.choose_level()
    changes.draw(*_compared((before.key, session.current().level), after.key, before, after), key="runs")


def _choose(label: str, every: dict[str, RunInfo], default: RunInfo, latest: RunInfo) -> _Side:
    now = session.current()

    def title(info: RunInfo) -> str:
        parts = [now.batteries[info.battery]] * (info.battery != now.saved.id)
        parts += [f"version {info.version}", info.backend, when(info.started_at)]
        return ", ".join(
            parts + [f"on {now.record_sets[info.record_set].name}"] * (info.record_set != latest.record_set)
        )

    names = distinct({run: title(info) for run, info in every.items()})
    # The key holds the newest run, so that after another run the page opens on that one.
    chosen = st.selectbox(
        label,
        list(names),
        list(names).index(default.id),
        format_func=lambda run: names[run],
        key=f"compare:{label}:{latest.id}",
        persist_state="session",
    )
    info = every[chosen]
    saved = versions.load(session.workspace(), info.battery, info.version)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        page.origin(data.run(info, now.record_sets[info.record_set]))
        if info.battery == now.saved.id and saved.battery.wording_fingerprint != now.battery.wording_fingerprint:
            hint = f"Asked with other wording than {now.battery.name} has now. It is judged under the wording of then."
            st.badge("stale wording", icon=":material/history:", color="gray", help=plain(hint))
    return _Side(info, saved)


def _with_rules_of(battery: Battery, other: Battery) -> Battery | None:
    """None if the policies are the same already, or the other's reads what this battery does not ask."""
    if battery.policy != other.policy and other.policy.decisions:
        with suppress(BadInput):
            return battery.replace(policy=other.policy)
    return None


@st.cache_resource(max_entries=1, show_spinner="Comparing the runs…")
def _compared(before: object, after: object, _before: _Side, _after: _Side) -> tuple[Pairing, Comparison]:
    record_sets, level = session.current().record_sets, session.current().level
    pairing = pair(
        *(data.study(side.saved, side.info, record_sets[side.info.record_set], level) for side in (_before, _after))
    )
    return pairing, summarise(pairing)
