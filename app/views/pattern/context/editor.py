"""The catalogue: bundles and their paths, evidence flags, mandatory files and the time budget."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.design.edits import change_question
from batteries.patterns.context.build import add_need, change_catalogue, remove_need, set_paths
from batteries.patterns.context.catalogue import Bundle, Catalogue, Flag, Need
from ui import fields, record_list
from ui.text import plain
from ui.wording import content_field
from views.pattern import controls

_PER_PAGE = 10
_KINDS: dict[str, type[Need]] = {"Bundle": Bundle, "Evidence flag": Flag}


def draw(battery: Battery, catalogue: Catalogue) -> None:
    left, right = st.columns([3, 1], gap="large")
    with left:
        for need in catalogue.needs[record_list.page_of(len(catalogue.needs), _PER_PAGE, "context:needs")]:
            _need(battery, need)
    with right:
        _paths(
            "Mandatory files",
            catalogue.mandatory,
            lambda b, text: change_catalogue(b, mandatory=_split(text)),
            key="context:mandatory",
            help="Listed with every request, even when the service fails. One to a line.",
        )
        fields.field(
            st.number_input,
            "Time budget in seconds",
            float(catalogue.budget_seconds),
            lambda b, seconds: change_catalogue(b, budget_seconds=seconds),
            key="context:budget",
            step=1.0,
            format="%g",
        )
        _adding()
        controls.next_step("requests")


def _need(battery: Battery, need: Need) -> None:
    key = fingerprint(need.question)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(f"**{plain(need.name)}** :gray[{need.noun}]", width="content")
            controls.remove(need.noun, need.name, lambda b: remove_need(b, need), key=need.question)
        wording, paths = st.columns([3, 2])
        with wording:
            content_field(
                "Question",
                battery.by_id[need.question].instructions,
                lambda b, text: change_question(b, need.question, instructions=text),
                structured=False,
                key=f"context:question:{key}",
                summary=f"Reworded {need.name}",
            )
        if isinstance(need, Bundle):
            with paths:
                _paths(
                    "Paths, one to a line",
                    need.paths,
                    lambda b, text: set_paths(b, need.name, _split(text)),
                    key=f"context:paths:{key}",
                    summary=f"Changed the paths of {need.name}",
                )


def _split(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


def _paths(label: str, paths: Sequence[str], setter: fields.Setter, **options: Any) -> None:
    fields.text(label, "\n".join(paths), setter, multiline=True, **options)


def _adding() -> None:
    with st.container(border=True):
        kind = _KINDS[st.radio("Add another", _KINDS, key="context:kind")]
        controls.adding(
            "Name",
            "What it covers" if kind is Bundle else "Its question",
            lambda b, name, wording: add_need(b, kind.parse({"name": name}), wording),
            key="context:new",
        )
