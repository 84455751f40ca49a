"""Workspace: what is stored, and backing it up, restoring it and deleting from it."""

from functools import partial

import streamlit as st

from batteries.base.words import counted
from batteries.store import backup, contents, deletion
from ui import page, session
from ui.text import plain
from views.workspace import actions, copies, stored


def main() -> None:
    page.start("Workspace", "What is stored, and is it backed up?")
    if busy := actions.running():
        st.info("A run is going on. Deleting and restoring wait until it has finished or you cancel it.")
    left, right = st.columns([3, 2], gap="large")
    with left:
        stored.draw(busy)
    with right:
        st.subheader("Backups", anchor=False)
        copies.back_up()
        copies.restore(busy)
        _storage(busy)


def _storage(busy: bool) -> None:
    workspace = session.workspace()
    cached = contents.cached_answers(workspace)
    st.subheader("Storage", anchor=False)
    st.caption(plain(f"{workspace.path} takes {contents.size(workspace)}, with {counted(cached, 'cached answer')}."))
    with st.container(horizontal=True):
        with st.popover("Clear the cache", key=actions.fresh("cache"), disabled=busy or not cached):
            st.caption("Runs stay, but new live runs pay for every answer again.")
            clear = partial(deletion.clear_cache, workspace)
            actions.button("Clear it", "Clearing…", clear, "The cache is empty.", key="clear-cache", type="primary")
        hint = "Erases what is left of deleted runs and recordings, and gives the room back."
        compact = partial(backup.compact, workspace)
        actions.button("Compact", "Compacting…", compact, "Compacted the workspace.", key="compact", help=hint)


main()
