"""A page's own choices, kept in the tab's address so that a reload or a link shows the same.

view, widget = address.choice("view", VIEWS, default="Two runs")
st.segmented_control("View", VIEWS, **widget)
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from batteries.base.ids import fingerprint
from ui import inputs, session, tab


@dataclass
class _Read:
    names: set[str] = field(default_factory=set)


def linked(name: str) -> str | None:
    """Give a value of the address that the tab was opened with, once: a late input would bring an old one with it."""
    read = tab.own(_Read).names
    if name in read:
        return None
    read.add(name)
    return st.query_params.get(name)


def choice(name: str, options: Collection[str], default: str, scope: str = "") -> tuple[str, dict[str, Any]]:
    """Give the tab's choice among `options`, and the arguments for its widget. A new `scope` starts at the default."""
    key = f"{name}:{scope}" if scope else name
    if wanted := linked(name):
        session.choose(key, wanted)
    chosen = session.chosen(key) or default
    if chosen not in options:
        chosen = default
    if st.query_params.get(name) != chosen:
        st.query_params[name] = chosen
    widget = f"address:{key}:{session.current().saved.id}:{fingerprint(list(options))}"
    return chosen, inputs.bind(widget, chosen, partial(session.choose, key))
