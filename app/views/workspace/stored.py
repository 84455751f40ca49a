"""The sets of records and the batteries in the workspace, each to rename or delete."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from batteries.base.names import distinct_names
from batteries.base.words import counted
from batteries.store import contents, deletion
from batteries.store.workspace import Workspace
from batteries.workflows.quoted import examples_left_behind
from ui import session
from ui.record_list import page_of
from ui.text import plain, when
from views.workspace import actions

_SHOWN = 8
_MONITORS_TOO = "So do those experiments' production logs and audits."


@dataclass(frozen=True)
class _Kind:
    title: str
    rename: Callable[[Workspace, str, str], None]
    delete: Callable[[Workspace, str], None]
    consequence: str
    #: Sentences on its text that would stay elsewhere.
    left_behind: Callable[[Workspace, str], list[str]] = lambda workspace, key: []


_RECORDS = _Kind(
    "Records",
    contents.rename_records,
    deletion.delete_records,
    "Their labels, runs, cached answers, certificates, experiments and lines in scripts go too, for every battery. "
    + _MONITORS_TOO,
    examples_left_behind,
)
_BATTERIES = _Kind(
    "Batteries",
    contents.rename_battery,
    deletion.delete_battery,
    f"Its history, runs, scripts, certificates and experiments go too. {_MONITORS_TOO} Records and their labels stay.",
)


def draw(busy: bool) -> None:
    now, runs = session.current(), contents.run_counts(session.workspace())

    def use(owner: str) -> str:
        chosen = owner in (now.saved.id, now.record_set and now.record_set.id)
        count = counted(runs.get(owner, 0), "run")
        return f"{count} · chosen now" if chosen else count

    sets = [
        (each.id, each.name, f"{counted(each.size, 'record')} · added {when(each.saved_at)} · {use(each.id)}")
        for each in now.record_sets.values()
    ]
    _list(_RECORDS, sets, busy)
    _list(_BATTERIES, [(battery, name, use(battery)) for battery, name in now.batteries.items()], busy)
    if len(now.batteries) == 1:
        st.caption("If you delete the last battery, the sample takes its place.")


def _list(kind: _Kind, entries: list[tuple[str, str, str]], busy: bool) -> None:
    st.subheader(kind.title, anchor=False)
    with st.container(border=True, key=f"stored-{kind.title.lower()}"):
        if not entries:
            st.caption("None yet. Add some on the Records page.")
            return
        # Named as in the sidebar, so that the wrong one of two namesakes is not deleted.
        rows, titles = st.container(), distinct_names({key: name for key, name, _ in entries})
        for key, name, facts in entries[page_of(len(entries), _SHOWN, f"stored:{kind.title}")]:
            with rows.container(horizontal=True, vertical_alignment="center"):
                with st.container(gap=None):
                    st.markdown(plain(titles[key]))
                    st.caption(facts)
                _actions(kind, key, name, titles[key], busy)


def _actions(kind: _Kind, key: str, name: str, title: str, busy: bool) -> None:
    workspace = session.workspace()
    with st.popover("Rename", key=actions.fresh(f"rename:{key}")), st.form(actions.fresh(f"name:{key}"), border=False):
        rename = partial(kind.rename, workspace, key, st.text_input("New name", name))
        actions.button("Save the name", "Renaming…", rename, f"Renamed “{title}”.", key=f"renamed:{key}", form=True)
    asking = st.popover("Delete", key=actions.fresh(f"delete:{key}"), disabled=busy, on_change="rerun")
    if not asking.open:  # finding what stays behind may read the whole set
        return
    with asking:
        st.markdown(plain(f"Delete “{title}”? This cannot be undone."))
        st.caption(kind.consequence)
        for note in kind.left_behind(workspace, key):
            st.warning(plain(note))
        delete, done = partial(kind.delete, workspace, key), f"Deleted “{title}”. Earlier backups still hold it."
        actions.button("Delete for good", "Deleting…", delete, done, key=f"sure:{key}", type="primary", disabled=busy)
