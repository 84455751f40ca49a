"""Widgets that edit the battery. Each edit is saved at once; a refused one stays in its field, with the reason."""

import operator
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.errors import BadInput, BatteriesError
from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.store.versions import EditConflict
from ui import session
from ui.text import plain, problem, shortened

Setter = Callable[[Battery, Any], Battery]


@dataclass
class _Bound:
    battery: str
    summary: str
    setter: Setter
    #: The battery's value when the field was last drawn, and the last of the user's values that was dealt with.
    shown: Any
    handled: Any
    error: str | None = None
    conflict: bool = False


def _bound() -> dict[str, _Bound]:
    found: dict[str, _Bound] = st.session_state.setdefault("_bound", {})
    return found


def field(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    setter: Setter,
    *,
    key: str,
    summary: str = "",
    notes: DeltaGenerator | None = None,
    same: Callable[[Any, Any], bool] = operator.eq,
    **options: Any,
) -> None:
    """Draw `widget` on one of the battery's values. Where there are ids, `key` is made from them.

    `summary` is for the history, messages go in `notes`, and `same` tells whether two spellings are one value.
    """
    battery = session.current().saved.id
    key, summary = f"{key}:{battery}", summary or f"Changed {label[:1].lower()}{label[1:]}"
    bound = _bound().get(key)
    # Writing to the widget would undo whatever the user has typed since, so only a change from elsewhere does.
    if bound and key in st.session_state and (bound.conflict or same(bound.shown, value)):
        bound.setter, bound.summary, bound.shown = setter, summary, value
    else:
        st.session_state[key] = value
        bound = _bound()[key] = _Bound(battery, summary, setter, value, value)
    widget(label, key=key, on_change=commit_pending, persist_state="session", **options)
    with notes or nullcontext():
        if bound.conflict:
            st.warning(plain(f"Another tab changed this to “{shortened(str(value))}”. Yours is not saved."))
            with st.container(horizontal=True):
                st.button("Keep mine", key=f"mine:{key}", on_click=_commit, args=(bound, bound.handled))
                st.button("Take theirs", key=f"theirs:{key}", on_click=_bound().__delitem__, args=(key,))
        elif bound.error:
            problem(f"{bound.error} This edit is not saved.")


def select(label: str, names: Mapping[Any, str], value: Any, setter: Setter, *, key: str, **options: Any) -> None:
    """A field that picks one of `names`, or several if `value` is a list."""
    # The browser reports a choice by its text, so a renamed or different option makes this another widget.
    key = f"{key}:{fingerprint(list(names.values()))}"
    widget: Any = st.multiselect if isinstance(value, list) else st.selectbox
    field(widget, label, value, setter, key=key, options=names, format_func=lambda o: names.get(o, o), **options)


def commit_pending() -> None:
    """Save every field that has changed. Streamlit drops the callbacks of a rerun that the next edit interrupts."""
    for key, bound in list(_bound().items()):
        if key in st.session_state and st.session_state[key] != bound.handled:
            _commit(bound, st.session_state[key])


def _commit(bound: _Bound, typed: Any) -> None:
    def untouched(battery: Battery) -> bool:
        try:
            return battery in (bound.setter(battery, bound.shown), bound.setter(battery, typed))
        except BadInput:
            return False

    bound.error, bound.conflict = None, False
    try:
        session.save_edit(bound.battery, bound.summary, lambda battery: bound.setter(battery, typed), untouched)
        bound.shown = typed
    except EditConflict:
        bound.conflict = True
    except BatteriesError as error:
        bound.error = str(error)
    bound.handled = typed


def edit(summary: str, change: session.Change, place: str = "page") -> bool:
    """An edit from a button or a component. If it is refused, `refusal(place)` shows why."""
    commit_pending()
    try:
        session.save_edit(st.session_state["_battery"], summary, change)
    except BatteriesError as error:
        st.session_state[f"_refusal:{place}"] = str(error)
        return False
    return True


def action(label: str, summary: str, change: session.Change, *, key: str, place: str = "page", **options: Any) -> None:
    """A button that makes an edit."""

    def clicked() -> None:
        edit(summary, change, place)

    st.button(label, key=key, on_click=clicked, **options)


def refusal(place: str = "page") -> None:
    if message := st.session_state.pop(f"_refusal:{place}", None):
        problem(message)
