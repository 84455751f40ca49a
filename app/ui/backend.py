"""The backend that the Run page is set to.

Each tab keeps to the settings that it shows, and a new tab starts from the last that were chosen. A typed key is never
saved.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from batteries.backends import local
from batteries.backends.base import Backend
from batteries.backends.endpoint import Endpoint, environment_url
from batteries.backends.local import hub
from batteries.backends.pacing import CONCURRENCY, PATIENT, QUICK
from batteries.backends.scripted import Script, Scripted
from batteries.base.errors import BatteriesError
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.store import scripts
from batteries.store.versions import Saved
from batteries.workflows.live import live_backend
from ui import inputs, session, tab

DEFAULT_CAP = 5.0


@dataclass(frozen=True)
class _Use:
    cached: bool
    patient: bool
    spent_tokens: int


@dataclass
class _Settings:
    by_name: dict[str, str] = field(default_factory=dict)


def _chosen(name: str, default: Callable[[], object]) -> str:
    """Give this tab's value of a setting. A tab that has none takes the last one chosen anywhere, and keeps to that."""
    own = tab.own(_Settings).by_name
    if name not in own:
        last = session.workspace().preference(name)
        own[name] = str(default()) if last is None else last
    return own[name]


def choose(name: str, value: object) -> None:
    """Change a setting, for this tab and for those that are opened later."""
    tab.own(_Settings).by_name[name] = str(value)
    session.workspace().prefer(name, str(value))


def setting(widget: Callable[..., Any], label: str, name: str, value: object, **options: Any) -> None:
    """Draw `widget` on a setting."""
    widget(label, **inputs.bind(f"setting:{name}", value, lambda chosen: choose(name, chosen)), **options)


def chosen_backend_name() -> str:
    workspace, battery = session.workspace(), session.current().saved.id

    def default() -> str:
        if scripts.listing(workspace, battery):
            return SCRIPTED
        if workspace.preference("endpoint") is not None or os.environ.get("TYPESAFE_API_KEY"):
            return LIVE
        return SCRIPTED if scripts.hand_lines(workspace, battery) else LOCAL

    return _chosen(f"backend:{battery}", default)


def chosen_backend(name: str = "", *, cached: bool = True, patient: bool = True, spent_tokens: int = 0) -> Backend:
    """Make the chosen or named backend, or raise BatteriesError with why not. `spent_tokens` count against the cap."""
    return BACKENDS[name or chosen_backend_name()](_Use(cached, patient, spent_tokens))


def chosen_url() -> str:
    """Give the endpoint's address, which is empty while another server is chosen and has none yet."""
    return _chosen("endpoint", environment_url)


def key_field(url: str) -> str:
    """Name an endpoint's field for its key. Each has its own, so a typed key cannot be sent to another."""
    return f"api-key:{url}"


def chosen_endpoint() -> Endpoint:
    if not (url := chosen_url()):
        raise BatteriesError("Give the server's address on the Run page.")
    return Endpoint.at(url, st.session_state.get(key_field(url), ""))


def spending_cap() -> float:
    return float(_chosen("spending cap", lambda: DEFAULT_CAP))


def concurrency() -> int:
    return int(_chosen("concurrency", lambda: CONCURRENCY))


def local_model() -> str:
    return _chosen("local model", str).strip() or local.DEFAULT_MODEL


def chosen_script() -> str | None:
    """Give the id of the chosen recording, or if that has gone, of the newest."""
    battery = session.current().saved.id
    known = scripts.listing(session.workspace(), battery)
    if (chosen := _chosen(f"script:{battery}", str)) not in known:
        chosen = tab.own(_Settings).by_name[f"script:{battery}"] = next(iter(known), "")
    return chosen or None


def load_script(script_id: str) -> Script:
    saved = session.current().saved
    return _script(script_id, [(question.key, question.fingerprint) for question in saved.battery.questions], saved)


def forget_script() -> None:
    """Let go of the script that was last read. A large one would take the memory that a run's results need."""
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
            "There are no scripted answers yet. Under Run, upload a recording, or choose Live or Local."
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


def load_local(model: str) -> Backend:
    """Load a local model, with a bar for any download."""
    bar = st.empty()
    with st.spinner("Loading the local model…"):
        loaded = local.load(model, lambda done, total: bar.progress(done / total, hub.progress_words(done, total)))
    bar.empty()
    return loaded


BACKENDS: dict[str, Callable[[_Use], Backend]] = {
    SCRIPTED: _scripted,
    LIVE: _live,
    LOCAL: lambda _: load_local(local_model()),
}
