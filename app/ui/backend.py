"""The backend that the Run page is set to. The choice is kept in the workspace; a typed key stays in this tab."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from batteries.backends import entailment, hub
from batteries.backends.base import Backend
from batteries.backends.endpoint import Endpoint, environment_url
from batteries.backends.local import Local
from batteries.backends.pacing import CONCURRENCY, PATIENT, QUICK
from batteries.backends.scripted import Script, Scripted
from batteries.base.errors import BatteriesError
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.store import scripts
from batteries.store.versions import Saved
from batteries.workflows.live import live_backend
from ui import session

DEFAULT_CAP = 5.0


@dataclass(frozen=True)
class _Use:
    cached: bool
    patient: bool
    spent_tokens: int


def chosen_backend_name() -> str:
    workspace, battery = session.workspace(), session.current().saved.id
    chosen = workspace.preference(f"backend:{battery}")
    if chosen in BACKENDS:
        return chosen
    set_up = workspace.preference("endpoint") is not None or os.environ.get("TYPESAFE_API_KEY")
    return LIVE if set_up and not scripts.listing(workspace, battery) else SCRIPTED


def chosen_backend(*, cached: bool = True, patient: bool = True, spent_tokens: int = 0) -> Backend:
    """Raises BatteriesError with what to do, if it cannot be had. `spent_tokens` count against the spending cap."""
    return BACKENDS[chosen_backend_name()](_Use(cached, patient, spent_tokens))


def setting(widget: Callable[..., Any], label: str, name: str, value: object, **options: Any) -> None:
    """Draw `widget` on one of the workspace's preferences."""
    key = f"setting:{name}"
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: session.workspace().prefer(name, str(st.session_state[key])), **options)


def chosen_url() -> str:
    """Empty while another server is chosen and has no address yet."""
    chosen = session.workspace().preference("endpoint")
    return environment_url() if chosen is None else chosen


def key_field(url: str) -> str:
    """Each endpoint has a field of its own, so a typed key cannot be sent to another."""
    return f"api-key:{url}"


def chosen_endpoint() -> Endpoint:
    if not (url := chosen_url()):
        raise BatteriesError("Give the server's address on the Run page.")
    return Endpoint.at(url, st.session_state.get(key_field(url), ""))


def spending_cap() -> float:
    return float(session.workspace().preference("spending cap") or DEFAULT_CAP)


def concurrency() -> int:
    return int(session.workspace().preference("concurrency") or CONCURRENCY)


def local_model() -> str:
    return (session.workspace().preference("local model") or "").strip() or hub.DEFAULT_MODEL


def chosen_script() -> str | None:
    battery = session.current().saved.id
    known = scripts.listing(session.workspace(), battery)
    chosen = session.workspace().preference(f"script:{battery}")
    return chosen if chosen in known else next(iter(known), None)


def load_script(script_id: str) -> Script:
    saved = session.current().saved
    return _script(script_id, [(question.key, question.fingerprint) for question in saved.battery.questions], saved)


def forget_script() -> None:
    """Once a run has it. A large one would otherwise take the memory that the run's results need."""
    _script.clear()


@st.cache_resource(max_entries=1, show_spinner="Reading the recording…")
def _script(script_id: str, wording: list[tuple[str, str]], _saved: Saved) -> Script:
    return scripts.load(session.workspace(), _saved, script_id)


def _scripted(_: _Use) -> Backend:
    script_id = chosen_script()
    by_hand = scripts.by_hand(session.workspace(), session.current().saved.id)
    found = [script for script in (by_hand, load_script(script_id) if script_id else None) if script]
    if not found:
        raise BatteriesError(
            "There are no scripted answers yet. Upload a recording on the Run page, or choose Live or Local."
        )
    return Scripted(*found, place=script_id or "")


def _live(use: _Use) -> Backend:
    record_set = session.current().record_set
    return live_backend(
        chosen_endpoint(),
        concurrency=concurrency(),
        patience=PATIENT if use.patient else QUICK,
        max_cost=spending_cap(),
        spent_tokens=use.spent_tokens,
        cache=use.cached,
        record_set=record_set.id if record_set else None,
    )


def _local(_: _Use) -> Backend:
    bar = st.empty()
    with st.spinner("Loading the local model…"):
        model = entailment.load(local_model(), lambda done, total: bar.progress(done / total, hub.words(done, total)))
    bar.empty()
    return Local(model)


BACKENDS: dict[str, Callable[[_Use], Backend]] = {SCRIPTED: _scripted, LIVE: _live, LOCAL: _local}
