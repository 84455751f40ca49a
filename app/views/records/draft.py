"""What has been pasted or uploaded but not yet saved. It lasts through errors and page switches."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.formats.records.roles import Role
from batteries.store import additions
from batteries.workflows.adding import Addition

T = TypeVar("T")

PASTED = "records:pasted"


@dataclass
class Draft:
    """A file or a paste, with what the user has said about it."""

    data: bytes
    #: The file's name. It is empty for pasted text.
    name: str
    #: The roles that the user chose, by column.
    roles: dict[str, Role] = field(default_factory=dict)
    #: By reading option: what the user chose, in its control's words, and the question that was asked about it.
    choices: dict[str, str] = field(default_factory=dict)
    asked: dict[str, str] = field(default_factory=dict)
    #: The check boxes that the user has changed.
    ticks: dict[str, bool] = field(default_factory=dict)
    id: str = field(default_factory=new_id)
    addition: Addition = field(default_factory=Addition)
    #: What it added to a set that was there, once it has.
    grown: additions.Addition | None = None
    #: Held until the records are stored and the tab has moved to them.
    saving: threading.Lock = field(default_factory=threading.Lock)
    _steps: dict[str, tuple[object, Any]] = field(default_factory=dict, init=False)

    def step(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """Do one step of reading, and again only when `key` changes. A refusal is remembered too."""
        if name not in self._steps or self._steps[name][0] != key:
            self._steps.pop(name, None)  # so that two copies of a large file are never held
            try:
                with st.spinner("Reading the records…"):
                    self._steps[name] = key, compute()
            except BadInput as error:
                self._steps[name] = key, error
        result: T = self._steps[name][1]
        if isinstance(result, BadInput):
            raise result.with_traceback(None)
        return result

    def forget_question(self, option: str) -> None:
        """Drop a question and its answer, which was about something that has changed."""
        self.asked.pop(option, None)
        self.choices.pop(option, None)

    def release_source(self) -> None:
        """Let go of what was read, to make room for storing the records."""
        self._steps.clear()


def current() -> Draft | None:
    """Return the upload, until it is saved or discarded, and otherwise what is in the box."""
    draft: Draft | None = st.session_state.get("_records_draft")
    if draft:
        interrupted = draft.saving.locked()  # a click during a long save starts another run of the page
        with draft.saving:
            added = draft.addition.added or draft.grown
        if added:
            discard()
            draft = None
        if interrupted:
            st.rerun()  # the sidebar was drawn before the save ended
    if draft and draft.name:
        return draft
    pasted = st.session_state.get(PASTED, "").encode(errors="replace")
    if not pasted.strip():
        return None
    if draft is None or draft.data != pasted:
        # Correcting the text keeps the name, the roles and the choices that were given.
        draft = replace(draft, data=pasted, asked={}) if draft else Draft(pasted, "")
        draft.forget_question("labels_in_state")
        st.session_state["_records_draft"] = draft
    return draft


def uploader_key() -> str:
    """Return the uploader's key. It changes with each upload, which empties the uploader."""
    return f"records:upload:{st.session_state.get('_records_uploads', 0)}"


def take_upload() -> None:
    """Make the uploaded file the draft, since an uploader forgets its file at a page switch."""
    if file := st.session_state.get(uploader_key()):
        st.session_state["_records_draft"] = Draft(file.getvalue(), file.name)
        st.session_state["_records_uploads"] = st.session_state.get("_records_uploads", 0) + 1


def prefer_paste() -> None:
    """Let newly pasted text replace an upload."""
    draft = st.session_state.get("_records_draft")
    if draft and draft.name and st.session_state[PASTED].strip():
        del st.session_state["_records_draft"]


def discard() -> None:
    """Drop the draft, and empty the box if that is where it came from."""
    draft = st.session_state.pop("_records_draft", None)
    if draft and not draft.name:
        st.session_state[PASTED] = ""
