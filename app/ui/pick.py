"""Choosing one of the battery's questions or decisions to look at."""

from collections.abc import Mapping

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from ui import session
from ui.text import plain

_MAX_PILLS = 12


def show(what: str, item: str) -> None:
    st.session_state[f"{what}:{session.current().saved.id}"] = item


def one(what: str, names: Mapping[str, str]) -> str:
    """The chosen id. The choice holds across pages and renames."""
    chosen: str = st.session_state.get(f"{what}:{session.current().saved.id}", "")
    chosen = chosen if chosen in names else next(iter(names))
    key = f"pick:{what}:{fingerprint(dict(names))}"
    st.session_state[key] = chosen

    def changed() -> None:
        show(what, st.session_state[key])

    label = what.capitalize()
    if len(names) > _MAX_PILLS:
        st.selectbox(label, names, format_func=lambda item: names[item], key=key, on_change=changed, width=420)
    else:
        st.pills(
            label,
            names,
            format_func=lambda item: plain(names[item]),
            key=key,
            on_change=changed,
            required=True,
            wrap=True,
            label_visibility="collapsed",
        )
    return chosen


def question(battery: Battery) -> str:
    return one("question", {question.id: question.key for question in battery.questions})


def decision(battery: Battery) -> Decision:
    return battery.policy.decision(one("decision", {each.id: each.name for each in battery.policy.decisions}))
