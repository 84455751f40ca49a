"""The sets of records and the batteries in the workspace, each to rename or delete."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from batteries.base.words import counted
from batteries.store import contents, deletion
from batteries.store.workspace import Workspace
from ui import session
from ui.record_list import page_of
from ui.sidebar import distinct
from ui.text import plain, when
from views.workspace.actions import act, round_key

_SHOWN = 8


@dataclass(frozen=True)
class _Kind:
    title: str
    rename: Callable[[Workspace, str, str], None]
    delete: Callable[[Workspace, str], None]
    consequence: str


_RECORDS = _Kind(
    "Records",
    contents.rename_records,
    deletion.delete_records,
    "Their labels, runs, cached answers, certificates, experiments and lines in scripts go too, for every battery.",
)
_BATTERIES = _Kind(
    "Batteries",
    contents.rename_battery,
    deletion.delete_battery,
    "Its history, runs, scripts, certificates and experiments go too. Records and their labels stay.",
)


def draw(busy: bool) -> None:
    now, runs = session.current(), contents.run_counts(session.workspace())

    def use(owner: str) -> str:
        chosen = owner in (now.saved.id, now.record_set and now.record_set.id)
        return counted(runs.get(owner, 0), "run") + " · chosen now" * chosen

    sets = [
        (each.id, each.name, f"{counted(each.size, 'record')} · added {when(each.saved_at)} · {use(each.id)}")
        for each in now.record_sets.values()
    ]
    _list(_RECORDS, sets, busy)
    # Named as in the sidebar, so that the wrong one of two namesakes is not deleted.
    _list(_BATTERIES, [(battery, name, use(battery)) for battery, name in distinct(now.batteries).items()], busy)
    if len(now.batteries) == 1:
        st.caption("If you delete the last battery, the sample takes its place.")


def _list(kind: _Kind, entries: list[tuple[str, str, str]], busy: bool) -> None:
    st.subheader(kind.title, anchor=False)
    with st.container(border=True, key=f"held-{kind.title.lower()}"):
        if not entries:
            st.caption("None yet. Add some on the Records page.")
            return
        rows = st.container()
        for key, name, facts in entries[page_of(len(entries), _SHOWN, f"held:{kind.title}")]:
            with rows.container(horizontal=True, vertical_alignment="center"):
                with st.container(gap=None):
                    st.markdown(plain(name))
                    st.caption(facts)
                _actions(kind, key, name, busy)


def _actions(kind: _Kind, key: str, name: str, busy: bool) -> None:
    workspace, widget = session.workspace(), f"{key}:{round_key()}"
    with st.popover("Rename", key=f"rename:{widget}"), st.form(f"name:{widget}", border=False):
        typed = st.text_input("New name", name)
        if st.form_submit_button("Save the name"):
            act("Renaming…", lambda: kind.rename(workspace, key, typed), f"Renamed “{name}”.")
    with st.popover("Delete", key=f"delete:{widget}", disabled=busy):
        st.markdown(plain(f"Delete “{name}”? This cannot be undone."))
        st.caption(kind.consequence)
        if st.button("Delete for good", key=f"sure:{widget}", type="primary", disabled=busy):
            act("Deleting…", lambda: kind.delete(workspace, key), f"Deleted “{name}”. Earlier backups still hold it.")
