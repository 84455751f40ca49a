"""The sidebar's pickers: which battery, records and run every page is about."""

from collections.abc import Callable, Mapping

import streamlit as st

from ui import session
from ui.text import when


def draw() -> None:
    now = session.current()
    with st.sidebar:
        _picker("Battery", now.batteries, now.saved.id, session.choose_battery)
        sets = {each.id: f"{each.name} ({each.size:,})" for each in now.record_sets.values()}
        _picker("Records", sets, now.record_set.id if now.record_set else None, session.choose_records)
        runs = {run.id: f"{run.backend}, {when(run.started_at)}" for run in now.runs.values()}
        _picker("Run", runs, now.run_info.id if now.run_info else None, session.choose_run)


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
        shown[key] = name if name not in shown.values() else f"{name} ({len(shown) + 1})"
    return shown
