"""Backing the workspace up and restoring it. Restoring reads nothing from the workspace, which may be damaged."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from batteries.base.errors import BadInput, BatteriesError
from batteries.store import backup, drafts
from batteries.store.file import Unusable
from ui import buttons, notices, session
from ui.text import plain, problem
from views.workspace import actions

_RESTORING = "Checking and restoring…"
_RESTORED = "Restored. The workspace that was replaced is kept, and listed on the Workspace page."


def back_up() -> None:
    """Draw the button that makes a backup and downloads it."""

    def copy() -> Iterator[bytes]:
        workspace = session.workspace()
        with drafts.draft_for(workspace.path) as draft:
            backup.back_up(workspace, draft)
            with draft.open("rb") as file:
                yield from iter(lambda: file.read(1 << 20), b"")

    name, hint = f"battery-designer-{date.today()}.duckdb", "One file with everything but your keys."
    buttons.download("Download a backup", lambda: (name, copy()), key="backup", help=hint)


def restore(busy: bool) -> None:
    """Draw the upload of a backup, and the workspaces that earlier ones replaced."""
    if upload := _upload(busy):
        restoring = partial(_restore, upload)
        actions.button(
            "Restore",
            _RESTORING,
            restoring,
            _RESTORED,
            key="restore",
            about=upload.file_id,
            type="primary",
            disabled=busy,
        )
    for kept in backup.replaced(session.workspace()):
        with _replaced(kept):
            back = partial(backup.restore, session.workspace(), kept)
            actions.button("Go back to it", _RESTORING, back, _RESTORED, key=f"back:{kept.name}", disabled=busy)
            with st.popover("Discard", key=f"discard:{kept.name}"):
                st.caption("It holds the records that it held then, even those that you have deleted since.")
                discard, done = partial(backup.discard, kept), "Discarded the replaced workspace."
                actions.button("Discard for good", "Discarding…", discard, done, key=f"sure:{kept.name}")


def rescue(error: Unusable) -> None:
    """Draw the ways out of a workspace that cannot be used, in place of every page."""
    workspace = session.workspace()
    with st.container(width=720):
        st.title("The workspace cannot be used", anchor=False)
        problem(error)
        if (upload := _upload(False)) and st.button("Restore", type="primary"):
            _recover(partial(_restore, upload), _RESTORED)
        for kept in backup.replaced(workspace):
            with _replaced(kept):
                back = st.button("Go back to it", key=f"back:{kept.name}")
            if back:
                _recover(partial(backup.restore, workspace, kept), _RESTORED)
        st.caption("With no backup, you can set this file aside, or name another in BATTERIES_WORKSPACE.")
        if st.button("Set it aside and start afresh"):
            done = "This is a new workspace. The old file is kept, and listed on the Workspace page."
            _recover(partial(backup.start_afresh, workspace), done)


def _recover(action: Callable[[], object], done: str) -> None:
    """Act without the frame, which needs a workspace. Success ends this page, so a second click finds no button."""
    try:
        with st.spinner(_RESTORING):
            action()
            notices.say(done)
    except BatteriesError as error:
        problem(error)
    else:
        st.rerun()


def _upload(busy: bool) -> UploadedFile | None:
    upload = st.file_uploader("Restore a backup", key=actions.fresh("backup"), disabled=busy)
    if upload:
        st.caption("The backup is checked first. It then replaces the whole workspace, and the present one is kept.")
    return upload


def _restore(upload: UploadedFile) -> None:
    workspace = session.workspace()
    with drafts.draft_for(workspace.path) as draft:
        draft.write_bytes(upload.getbuffer())
        try:
            backup.restore(workspace, draft)
        except BadInput as error:
            raise BadInput(str(error).replace(str(draft), upload.name)) from None


def _replaced(kept: Path) -> DeltaGenerator:
    """Describe a workspace that was set aside, in a row that has room for its buttons."""
    found, row = kept.stat(), st.container(horizontal=True, vertical_alignment="center")
    changed = f"{datetime.fromtimestamp(found.st_mtime):%d %b %H:%M:%S}"
    row.caption(f"Replaced workspace of {changed}, {found.st_size / 1e6:,.1f} MB", help=plain(kept))
    return row
