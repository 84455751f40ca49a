"""The sidebar's pickers: which battery, records and run every page is about."""

from collections.abc import Callable, Mapping
from itertools import chain, count

import streamlit as st

from ui import session
from ui.text import when


def draw() -> None:
    with st.sidebar:
        for picker in _pickers():
            _picker(*picker)


def rerun_without_sidebar(body: Callable[[], None]) -> None:
    """Draw `body` so that its widgets rerun it alone, unless the sidebar has gone out of date."""
    drawn, reruns = _pickers(), count()

    @st.fragment
    def alone() -> None:
        if next(reruns):
            session.begin()
            if not session.current().batteries or _pickers() != drawn:
                st.rerun()
        body()

    alone()


def _pickers() -> list[tuple[str, Mapping[str, str], str | None, Callable[[str], None]]]:
    now = session.current()
    sets = {each.id: f"{each.name} ({each.size:,})" for each in now.record_sets.values()}
    runs = {run.id: f"{run.backend}, {when(run.started_at)}" for run in now.runs.values()}
    return [
        ("Battery", now.batteries, now.saved.id, session.choose_battery),
        ("Records", sets, now.record_set.id if now.record_set else None, session.choose_records),
        ("Run", runs, now.run_info.id if now.run_info else None, session.choose_run),
    ]


def _picker(label: str, names: Mapping[str, str], chosen: str | None, choose: Callable[[str], None]) -> None:
    key = f"sidebar:{label}"
    st.session_state[key] = chosen
    shown = distinct(names)
    st.selectbox(
        label,
        shown,
        format_func=lambda option: shown[option],
        key=key,
        on_change=lambda: choose(st.session_state[key]) if st.session_state[key] else None,
        placeholder="None yet",
        disabled=not names,
    )


def distinct(names: Mapping[str, str]) -> dict[str, str]:
    """A select box tells its options apart by their text."""
    shown: dict[str, str] = {}
    for key, name in names.items():
        numbered = (f"{name} ({number})" for number in count(2))
        shown[key] = next(text for text in chain([name], numbered) if text not in shown.values())
    return shown
