"""The list, the stages that are on, and the few choices that each stage has."""

from functools import partial
from typing import Any

import streamlit as st

from batteries.base.errors import BadInput
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice
from batteries.patterns.sift import build
from batteries.patterns.sift.build import Limit
from batteries.patterns.sift.plan import BRANCH, FITS, PICK, ROUTE, SIFT, Plan, spec_of
from ui import fields, page
from ui.text import plain, shortened

_COMPARED = {">": "is above", ">=": "is at least", "<": "is below", "<=": "is at most"}


def draw(battery: Battery, records: Records | None) -> None:
    _list(battery, records)
    stages = {ROUTE: _route, SIFT: _sift, PICK: _pick}
    for column, (stage, settings) in zip(st.columns(3, border=True), stages.items(), strict=True):
        with column:
            on = build.is_on(battery, stage)
            fields.field(
                st.toggle,
                stage.capitalize(),
                on,
                partial(_set_stage, stage),
                key=f"sift:on:{stage}",
                summary=f"Turned {stage} {'off' if on else 'on'}",
            )
            if on:
                settings(battery)
    st.caption(
        "Any other question judges the record as a whole, in the same request as the route. Turning a stage off removes"
        " its questions and rules; History, on the Questions page, brings them back."
    )
    page.next_step("questions", "Word the questions")


def _set_stage(stage: str, battery: Battery, on: bool) -> Battery:
    return build.set_stage(battery, stage, on)


def _spec_field(widget: Any, label: str, battery: Battery, name: str, **options: Any) -> None:
    def setter(battery: Battery, value: Any) -> Battery:
        return build.change_spec(battery, **{name: value})

    fields.field(widget, label, getattr(spec_of(battery), name), setter, key=f"sift:{name}", **options)


def _list(battery: Battery, records: Records | None) -> None:
    name, key, describe = st.columns([1, 1, 2])
    with name:
        _spec_field(st.text_input, "The record's list", battery, "items", help="A field of its state or meta.")
    with key:
        _spec_field(st.text_input, "Labels name an item by", battery, "key", help="A field of each item.")
    with describe:
        fields.field(
            st.text_input,
            "The model sees an item as",
            spec_of(battery).describe,
            build.set_description,
            key="sift:describe",
            placeholder="The whole item",
            help="Fields go in braces. The others are not sent.",
        )
    if records:
        try:
            plan = Plan(battery)
            example = next(map(plan.describe, plan.items(records[0])), None)
            st.caption(plain(f"The first item: {shortened(example, 200)}" if example else "The first list is empty."))
        except BadInput as error:
            st.caption(plain(f"Record {records.ids[0]} cannot be asked about. {error}"))


def _route(battery: Battery) -> None:
    st.caption("Chooses a branch. Below its threshold of confidence, the fallback is taken instead.")
    branch, unsure = battery.by_id.get(BRANCH), spec_of(battery).unsure
    options = {option.id: option.name for option in branch.options} if isinstance(branch, Choice) else {}
    fields.select(
        "When unsure, take",
        {"": "No branch"} | options,
        unsure if unsure in options else "",
        lambda battery, option: build.change_spec(battery, unsure=option or None),
        key="sift:unsure",
    )


def _sift(battery: Battery) -> None:
    st.caption("Asks about every item in one request, and keeps those that reach its threshold.")
    others = {q.id: q.key for q in battery.questions if q.id not in (BRANCH, FITS, PICK)}
    fields.select(
        "Also ask of each item",
        others,
        [question for question in spec_of(battery).per_item if question in others],
        build.set_per_item,
        key="sift:per-item",
        placeholder="Nothing else",
    )


def _pick(battery: Battery) -> None:
    st.caption("Chooses one item of the shortlist. An empty one gives none, with no request.")
    _spec_field(st.checkbox, "It may choose none", battery, "allow_none")
    limit = build.limit_of(battery)
    with st.form(f"sift:limit:{limit}", border=False):
        item = st.text_input("Overrule it if the item's", limit.item if limit else "", placeholder="price")
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            chosen = list(_COMPARED).index(limit.op) if limit and limit.op in _COMPARED else 0
            op = st.selectbox(
                "Comparison", _COMPARED, chosen, format_func=_COMPARED.__getitem__, label_visibility="collapsed"
            )
            record = st.text_input("the record's", limit.record if limit else "", placeholder="budget")
        if st.form_submit_button("Save the rule", help="Empty both fields to remove it. The Rules page can say more."):
            wanted = Limit(item, op, record) if item.strip() or record.strip() else None
            if fields.edit("Changed the overruling rule", lambda b: build.set_limit(b, wanted), "sift:limit"):
                st.toast("The rule is saved." if wanted else "The rule is removed.")
                st.rerun()
    fields.refusal("sift:limit")
