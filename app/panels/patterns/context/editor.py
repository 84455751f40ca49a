"""The catalogue: bundles and their paths, evidence flags, mandatory files and the time budget."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from batteries.battery import Battery
from batteries.edits import change_question
from batteries.patterns.context.build import add_need, change_catalogue, remove_need, set_paths
from batteries.patterns.context.catalogue import Bundle, Catalogue, Flag, Need
from batteries.values import fingerprint
from panels.questions.wording import content_field, save_while_typing
from ui import fields, page, record_list, session
from ui.text import plain

_PER_PAGE = 10
_KINDS: dict[str, type[Need]] = {"Bundle": Bundle, "Evidence flag": Flag}
_KIND, _NAME, _WORDING = "context:new:kind", "context:new:name", "context:new:wording"


def draw(battery: Battery, catalogue: Catalogue) -> None:
    left, right = st.columns([3, 1], gap="large")
    with left, st.container(key="editor"):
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
        page.next_step(*(("run", "Run it") if session.current().record_set else ("records", "Add requests")))
    save_while_typing()


def _need(battery: Battery, need: Need) -> None:
    key = fingerprint(need.question)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(f"**{plain(need.name)}** :gray[{need.noun}]", width="content")
            with st.popover("Remove", type="tertiary", key=f"context:removing:{key}"):
                st.caption("Its question, decision and threshold go with it.")
                fields.action(
                    f"Remove this {need.noun}",
                    f"Removed the {need.noun} {need.name}",
                    lambda b: remove_need(b, need),
                    key=f"context:remove:{key}",
                )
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
    def same(typed: str, shown: str) -> bool:
        return list(dict.fromkeys(_split(typed.replace("\\", "/")))) == _split(shown)

    fields.field(st.text_area, label, "\n".join(paths), setter, height="content", same=same, **options)


def _adding() -> None:
    def add() -> None:
        kind, name = _KINDS[st.session_state[_KIND]], st.session_state[_NAME].strip()
        wording = st.session_state[_WORDING]
        if fields.edit(f"Added {name}", lambda b: add_need(b, kind.parse({"name": name}), wording), _NAME):
            st.session_state.update({_NAME: "", _WORDING: ""})

    with st.container(border=True):
        kind = st.radio("Add another", _KINDS, key=_KIND)
        st.text_input("Name", key=_NAME)
        st.text_area("What it covers" if _KINDS[kind] is Bundle else "Its question", key=_WORDING, height=68)
        fields.refusal(_NAME)
        st.button("Add", on_click=add)
