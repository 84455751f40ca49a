"""Choosing two runs from anywhere in the workspace, and comparing them."""

from dataclasses import dataclass, replace

import streamlit as st

from batteries.analysis.comparison import Comparison, summarise
from batteries.analysis.pairing import Pairing, pair
from batteries.base.names import distinct_names
from batteries.engine.describe import number_words
from batteries.store import bindings, runs, versions
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.workflows.compare import with_policy_of
from ui import address, changes, data, memory, page, session
from ui.labeller.opened import Home
from ui.text import plain, when

_TODAY, _OWN, _NONE = "today", "own", "none"
_ROUTINGS = {_TODAY: "Today's rules and thresholds", _OWN: "Each run's own"}
_MAX_THRESHOLDS = 8


@dataclass(frozen=True)
class _Side:
    """One of the two runs."""

    info: RunInfo
    #: The version that was asked, under the rules and thresholds that route it here.
    saved: Saved

    @property
    def key(self) -> tuple[object, ...]:
        """A cache key, which changes with the answers, the labels, what they mean, and the policy."""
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
    earlier, latest = _default_pair([info for info in every.values() if info.battery == now.saved.id], now.run_info)
    left, right = st.columns(2)
    with left:
        before = _choose("Before", every, earlier, latest)
    with right:
        after = _choose("After", every, latest, latest)
    if before is None or after is None:
        page.empty(
            f"This battery has {'only one run' if latest else 'no runs'} so far. Reword a question and run it, "
            "or choose another battery's run above.",
            "run",
            "Run it",
        )
    if before.info.id == after.info.id:
        st.info("Choose two different runs.")
        return
    before, after = _routed(before, after)
    page.choose_level()
    pairing, comparison = _compared((before.key, session.current().level), after.key, before, after)
    changes.draw(pairing, comparison, key="runs", home=Home.of(after.info.battery, after.info.record_set))


def _default_pair(own: list[RunInfo], chosen: RunInfo | None) -> tuple[RunInfo | None, RunInfo | None]:
    """Choose among the battery's own runs: the tab's, and before it the newest earlier one on the same records."""
    latest = chosen or next(iter(own), None)
    if latest is None:
        return None, None
    rest = [info for info in own if info.id != latest.id]
    rest.sort(key=lambda info: (info.record_set != latest.record_set, info.started_at > latest.started_at))
    return next(iter(rest), None), latest


def _routed(before: _Side, after: _Side) -> tuple[_Side, _Side]:
    """Put both runs under today's rules and thresholds, as every other page does, unless the user asks otherwise."""
    now, sides = session.current(), (before, after)
    routing = _TODAY
    if any(side.saved.battery.policy != now.battery.policy for side in sides):
        # Another battery's run is usually compared for its own rules.
        default = _TODAY if before.info.battery == after.info.battery == now.saved.id else _OWN
        routing, widget = address.choice("routed", _ROUTINGS, default, scope=default)
        st.radio("Routed by", _ROUTINGS, format_func=lambda key: _ROUTINGS[key], horizontal=True, **widget)
    if routing == _TODAY:
        before, after = (
            _Side(side.info, replace(side.saved, battery=with_policy_of(side.saved.battery, now.battery)))
            for side in sides
        )
    first, second = _thresholds(before), _thresholds(after)
    if before.saved.battery.policy.decisions or after.saved.battery.policy.decisions:
        said = f"Thresholds: {first}." if first == second else f"Thresholds before: {first}. After: {second}."
        if routing == _TODAY and any(side.saved.battery.policy != now.battery.policy for side in (before, after)):
            said += " A run that lacks an answer which today's rules read keeps its own rules."
        st.caption(plain(said))
    return before, after


def _thresholds(side: _Side) -> str:
    named = [f"{name} {number_words(value)}" for name, value in side.saved.battery.policy.values.items()]
    if named[_MAX_THRESHOLDS:]:
        return f"{', '.join(named[:_MAX_THRESHOLDS])} and {len(named) - _MAX_THRESHOLDS} more"
    return ", ".join(named) or "none"


def _choose(label: str, every: dict[str, RunInfo], default: RunInfo | None, latest: RunInfo | None) -> _Side | None:
    """Draw the choice of one run, and where its answers came from."""
    now = session.current()
    batteries = distinct_names(now.batteries)
    record_sets = distinct_names({key: each.name for key, each in now.record_sets.items()})

    def title(info: RunInfo) -> str:
        parts = list(
            filter(None, [info.name, f"version {info.version}", info.scope, info.backend, when(info.started_at)])
        )
        if info.battery != now.saved.id:
            parts.insert(0, batteries[info.battery])
        if latest is None or info.record_set != latest.record_set:
            parts.append(f"on {record_sets[info.record_set]}")
        return ", ".join(parts)

    names = distinct_names({run: title(info) for run, info in every.items()})
    if default is None:
        names = {_NONE: "Choose a run"} | names
    # After another run, the page opens on that one.
    chosen, widget = address.choice(label.lower(), names, default.id if default else _NONE, latest.id if latest else "")
    st.selectbox(label, names, format_func=lambda run: names[run], **widget)
    if chosen == _NONE:
        return None
    info = every[chosen]
    saved = versions.load(session.workspace(), info.battery, info.version)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        page.origin(data.run(info, now.record_sets[info.record_set]))
        if info.battery == now.saved.id and saved.battery.wording_fingerprint != now.battery.wording_fingerprint:
            hint = f"Asked with other wording than {now.battery.name} has now. Its figures are for that wording."
            st.badge("older wording", icon=":material/history:", color="gray", help=plain(hint))
    return _Side(info, saved)


@memory.kept(entries=1, doing="Comparing the runs…")
def _compared(before: object, after: object, _before: _Side, _after: _Side) -> tuple[Pairing, Comparison]:
    record_sets, level = session.current().record_sets, session.current().level
    pairing = pair(
        *(data.study(side.saved, side.info, record_sets[side.info.record_set], level) for side in (_before, _after))
    )
    return pairing, summarise(pairing)
