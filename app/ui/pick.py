"""Choosing one of the battery's questions or decisions to look at."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from ui import inputs, session
from ui.text import plain

_MAX_PILLS = 12


def show(what: str, item: str) -> None:
    session.choose(what, item)


def one(what: str, names: Mapping[str, str]) -> str:
    """Draw a choice among `names`, and return the chosen id. The choice holds across pages and renames."""
    chosen = session.chosen(what) or ""
    chosen = chosen if chosen in names else next(iter(names))
    name = f"pick:{what}:{session.current().saved.id}:{fingerprint(dict(names))}"
    widget = inputs.bind(name, chosen, partial(show, what))
    label = what.capitalize()
    if len(names) > _MAX_PILLS:
        st.selectbox(label, names, format_func=lambda item: names[item], width=420, **widget)
    else:
        st.pills(
            label,
            names,
            format_func=lambda item: plain(names[item]),
            required=True,
            wrap=True,
            label_visibility="collapsed",
            **widget,
        )
    return chosen


def question(battery: Battery) -> str:
    return one("question", {question.id: question.key for question in battery.questions})


def decision(battery: Battery) -> Decision:
    return battery.policy.decision(one("decision", {each.id: each.name for each in battery.policy.decisions}))
