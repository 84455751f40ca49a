"""Saving the labels that a tab has queued in the browser.

Each action names its battery, record and question, so it means the same whatever is on screen when it arrives.
"""

from pathlib import Path

import msgspec
import streamlit as st

from batteries.base.arrays import Mask
from batteries.base.errors import BatteriesError
from batteries.store import versions
from batteries.store.file import WorkspaceError
from batteries.workflows import labelling
from ui import session
from ui.text import problem

#: Defines `outbox`, for the components that put actions in it.
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_CARRIER = st.components.v2.component("label_outbox", js=f"{SCRIPT}\nexport default carry;")
_RECEIPT, _REFUSALS = "_label_receipt", "_label_refusals"


class _Action(msgspec.Struct, tag_field="kind"):
    number: int
    id: str
    record_set: str


class _Label(_Action, tag="label"):
    battery: str
    how: labelling.How
    within: str | None
    edit: labelling.Edit
    #: The label in words, for a message.
    words: str


class _Undo(_Action, tag="undo"):
    edit_id: str


def receive(key: str = "label_outbox") -> None:
    """Save what the tab has sent, and tell it so. Call this on every page, before any label is read."""
    refusals: dict[str, str] = st.session_state.setdefault(_REFUSALS, {})
    sent = msgspec.convert(st.session_state.get(key, {}).get("actions") or [], list[_Label | _Undo])
    for action in sent:
        if action.number > receipt():
            if refusal := _apply(action):
                refusals[action.id] = refusal
            st.session_state[_RECEIPT] = action.number
            session.refresh()
    _CARRIER(key=key, data={"receipt": receipt()}, on_actions_change=lambda: None)
    with st.container():
        for refusal in refusals.values():
            problem(refusal)
        if refusals:
            st.button("Dismiss", key=f"{key}:dismiss", on_click=refusals.clear)


def receipt() -> int:
    """Give the number of the tab's last action that has been dealt with."""
    number: int = st.session_state.get(_RECEIPT, 0)
    return number


def set_skipped(battery_id: str, record_set: str, skipped: Mask | None) -> None:
    """Say which records the random queue is leaving out, so that each of its labels can mark those it has passed."""
    st.session_state[_skipped_key(battery_id, record_set)] = skipped


def _skipped_key(battery_id: str, record_set: str) -> str:
    return f"_label_skipped:{battery_id}:{record_set}"


def _apply(action: _Label | _Undo) -> str | None:
    """Carry an action out, or say why it never can be."""
    workspace = session.workspace()
    if isinstance(action, _Undo):
        labelling.undo(workspace, action.record_set, action.edit_id)
        return None
    try:
        saved = versions.load(workspace, action.battery)
        labelling.label(
            workspace,
            saved,
            action.record_set,
            [action.edit],
            action.how,
            edit_id=action.id,
            within=action.within,
            skipped=st.session_state.get(_skipped_key(action.battery, action.record_set)),
        )
    except WorkspaceError:  # a busy file or a full disk may pass, so the tab keeps the action
        raise
    except BatteriesError as error:
        return f"Not saved: {action.words}. {error}"
    return None
