"""Saving the labels that a tab has queued in the browser.

Each action names its battery, record and question, so it means the same whatever is on screen when it arrives.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import msgspec

from batteries.base.errors import BatteriesError
from batteries.store import versions
from batteries.store.file import WorkspaceError
from batteries.workflows import audit, labelling
from ui import inputs, notices, session, tab

#: Before an experiment's fingerprint, this names its audit in place of a set of records.
AUDIT = "audit:"


class _Action(msgspec.Struct, tag_field="kind"):
    number: int
    id: str
    record_set: str


class _Label(_Action, tag="label"):
    battery: str
    how: labelling.How
    within: str | None
    answer_shown: bool
    edit: labelling.Edit
    #: The label in words, for a message.
    words: str


class _Undo(_Action, tag="undo"):
    edit_id: str


@dataclass
class _Outbox:
    #: Received, and not yet dealt with.
    waiting: deque[_Label | _Undo] = field(default_factory=deque)
    #: The number of the last action that was.
    receipt: int = 0
    #: What the random queue leaves out, by battery and set.
    skipping: dict[tuple[str, str], labelling.Skipping | None] = field(default_factory=dict)


def connection() -> dict[str, Any]:
    """Listen for the tab's actions, and give what outbox.js needs to send them and to know which are saved."""
    return {"queue": inputs.listen("labels", _receive), "receipt": tab.own(_Outbox).receipt}


def set_skipping(battery_id: str, record_set: str, skipping: labelling.Skipping | None) -> None:
    """Say which records the random queue is leaving out, so that each of its labels can mark those it has passed."""
    tab.own(_Outbox).skipping[battery_id, record_set] = skipping


def save_waiting() -> None:
    """Carry out the actions in order. If the workspace is busy or its disk is full, the rest wait for the next call."""
    outbox = tab.own(_Outbox)
    if outbox.waiting:
        while outbox.waiting:
            _apply(outbox.waiting[0], outbox)
            outbox.receipt = outbox.waiting.popleft().number
        session.refresh()


def _receive(actions: object) -> None:
    tab.own(_Outbox).waiting.extend(msgspec.convert(actions, list[_Label | _Undo]))
    save_waiting()


def _apply(action: _Label | _Undo, outbox: _Outbox) -> None:
    workspace = session.workspace()
    if action.record_set.startswith(AUDIT):
        experiment = action.record_set.removeprefix(AUDIT)
        if isinstance(action, _Undo):
            audit.undo(workspace, experiment, action.edit_id)
        else:
            audit.label(workspace, experiment, action.edit, action.id)
        return
    if isinstance(action, _Undo):
        labelling.undo(workspace, action.record_set, action.edit_id)
        return
    try:
        labelling.label(
            workspace,
            versions.load(workspace, action.battery),
            action.record_set,
            [action.edit],
            action.how,
            edit_id=action.id,
            answer_shown=action.answer_shown,
            within=action.within,
            skipping=outbox.skipping.get((action.battery, action.record_set)),
        )
    except WorkspaceError:
        raise
    except BatteriesError as error:
        notices.refuse(f"Not saved: {action.words}. {error}")
