"""Backing the workspace up and restoring it. Restoring reads nothing from the workspace, which may be damaged."""

from datetime import date, datetime
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from batteries.base.errors import BadInput
from batteries.store import backup, drafts
from batteries.store.file import Unusable
from ui import session
from ui.text import plain, problem
from views.workspace.actions import act, round_key

_RESTORED = "Restored. The workspace that was replaced is kept, and listed on the Workspace page."


def back_up() -> None:
    """Made at a click of its own, so that a full disk can be told on the page."""
    workspace = session.workspace()
    if not st.button("Make a backup", icon=":material/save:", help="One file with everything but your keys."):
        return
    with st.spinner("Copying…"), drafts.draft_for(workspace.path) as draft:
        backup.back_up(workspace, draft)
        name, data = f"battery-designer-{date.today()}.duckdb", draft.read_bytes()
    st.download_button("Download the backup", data, name, type="primary", icon=":material/download:", on_click="ignore")


def restore(busy: bool = False) -> None:
    upload = st.file_uploader("Restore a backup", key=f"backup:{round_key()}", disabled=busy)
    if upload:
        st.caption("The backup is checked first. It then replaces the whole workspace, and the present one is kept.")
        if st.button("Restore", type="primary", disabled=busy):
            act("Checking and restoring…", lambda: _restore(upload), _RESTORED)
    for kept in backup.replaced(session.workspace()):
        _kept(kept, busy)


def _restore(upload: UploadedFile) -> None:
    workspace = session.workspace()
    with drafts.draft_for(workspace.path) as draft:
        draft.write_bytes(upload.getbuffer())
        try:
            backup.restore(workspace, draft)
        except BadInput as error:
            raise BadInput(str(error).replace(str(draft), upload.name)) from None


def _kept(kept: Path, busy: bool) -> None:
    found = kept.stat()
    with st.container(horizontal=True, vertical_alignment="center"):
        changed = f"{datetime.fromtimestamp(found.st_mtime):%d %b %H:%M:%S}"
        st.caption(f"Replaced workspace of {changed}, {found.st_size / 1e6:,.1f} MB", help=plain(kept))
        back = st.button("Go back to it", key=f"back:{kept.name}", disabled=busy)
        with st.popover("Discard", key=f"discard:{kept.name}"):
            st.caption("It holds the records that it held then, even those that you have deleted since.")
            if st.button("Discard for good", key=f"sure:{kept.name}"):
                act("Discarding…", partial(backup.discard, kept), "Discarded the replaced workspace.")
    if back:
        act("Checking and restoring…", partial(backup.restore, session.workspace(), kept), _RESTORED)


def rescue(error: Unusable) -> None:
    """In place of every page, while the workspace cannot be used."""
    with st.container(width=720):
        st.title("The workspace cannot be used", anchor=False)
        problem(error)
        restore()
        st.caption("With no backup, you can set this file aside, or name another in BATTERIES_WORKSPACE.")
        if st.button("Set it aside and start afresh"):
            news = "This is a new workspace. The old file is kept, and listed below."
            act("Starting afresh…", partial(backup.start_afresh, session.workspace()), news)
