"""A battery's versions: what each edit changed, and the ways back."""

import streamlit as st

from batteries.analysis.differences import diff_lines, differences
from batteries.store import versions
from batteries.workflows import editing
from ui import buttons, changes, fields, session
from ui.record_list import page_of
from ui.text import plain, when

_PAGE = 5


def draw() -> None:
    history = versions.history(session.workspace(), session.current().saved.id)
    listed = st.container(gap="small", key="history")
    for change in history[page_of(len(history), _PAGE, "history")]:
        with listed.container(gap="xsmall", key=f"version-{change.version}"):
            _version(change)


def _version(change: versions.Change) -> None:
    workspace, saved = session.workspace(), session.current().saved
    edit = editing.edit_that_made(workspace, saved.id, change) if change.version > 1 else None
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        heading = f"{plain(change.summary)}  \n:small[:gray[Version {change.version}, {when(change.saved_at)}]]"
        st.markdown(heading, width="stretch")
        if edit:
            key = f"undo:{change.version}"
            buttons.button("Undo edit", lambda: editing.undo(workspace, edit), key=key, type="tertiary")
        fields.action(
            "Restore",
            f"Restored version {change.version}",
            lambda _: versions.load(workspace, saved.id, change.version).battery,
            key=f"restore:{change.version}",
            undo=True,
            disabled=change.version == saved.version,
        )
    if edit:
        changes.differences(diff_lines(differences(edit.before.battery, edit.after.battery)))
