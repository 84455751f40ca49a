"""Choosing another model, and asking it about the tab's records."""

from collections.abc import Callable

import streamlit as st

from batteries.backends import local
from batteries.backends.base import Backend
from batteries.backends.scripted import Scripted
from batteries.base.errors import BadInput
from batteries.base.words import counted, dollars
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.store import scripts
from batteries.workflows import jobs
from batteries.workflows.estimate import Estimate, estimate
from batteries.workflows.jobs import Challenger
from batteries.workflows.scope import Scope
from ui import backend, buttons, page, progress, session
from ui.text import plain

_PLACE = "challenger"
_NO_NAME = "Name the model to try."

#: The challenger's name, the model to ask for, and what makes its backend.
_Source = tuple[str, str | None, Callable[[], Backend]]


def draw() -> None:
    now = session.current()
    records, record_set = page.need_records(), now.record_set
    assert record_set and now.run_info
    st.caption("It gets the same questions and records. The battery and its certificate stay as they are.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default = now.run_info.backend if now.run_info.backend in _SOURCES else LIVE
        kind = st.segmented_control("From", list(_SOURCES), default=default, format_func=str.capitalize, required=True)
        name, model, connect = _SOURCES[kind]()
        scope = Scope(labelled=st.checkbox("Only the labelled records"))
    if kind == LIVE:
        key = now.saved.id, now.saved.version, record_set.id, record_set.revision, scope
        found = _estimate(key, now.battery, records, scope)
        st.caption(
            plain(
                f"{counted(found.requests, 'request')}, up to {dollars(found.cost)}, at {backend.chosen_url()}. "
                f"The key and the spending cap, {dollars(backend.spending_cap())}, are those of the Run page."
            )
        )

    def start() -> None:
        if not name:
            raise BadInput(_NO_NAME if kind != SCRIPTED else "Upload the other model’s recording on the Run page.")
        workspace, challenger = session.workspace(), Challenger(model)
        job = jobs.start(
            workspace, now.saved, record_set.id, records, connect(), scope=scope, name=name, challenger=challenger
        )
        job.wait(progress.SHORT_RUN_SECONDS)

    buttons.submit("Try it", start, key="try-challenger", about=kind, place=_PLACE, type="primary")


def _live() -> _Source:
    model = st.text_input("Model", placeholder="jev-preview", key="challenger-model", width=280).strip()
    return model, model, lambda: backend.chosen_backend(LIVE)


def _local() -> _Source:
    model = st.text_input("Model", local.DEFAULT_MODEL, key="challenger-local", width=360).strip()
    return model, None, lambda: backend.load_local(model)


def _scripted() -> _Source:
    known = scripts.listing(session.workspace(), session.current().saved.id)
    script = st.selectbox("Recording", known, format_func=lambda each: known[each], width=360) or ""
    return known.get(script, ""), None, lambda: Scripted(backend.load_script(script), place=script)


_SOURCES = {LIVE: _live, LOCAL: _local, SCRIPTED: _scripted}


@st.cache_resource(max_entries=2, show_spinner=False)
def _estimate(key: tuple[object, ...], _battery: Battery, _records: Records, _scope: Scope) -> Estimate:
    try:
        rows = _scope.rows(_records)
    except BadInput:  # nothing is labelled, which starting says
        rows = None
    return estimate(_battery, _records if rows is None else _records.take(rows), None)
