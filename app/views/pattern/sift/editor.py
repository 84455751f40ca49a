"""The list, the stages that are on, and the few choices that each stage has."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice
from batteries.patterns.sift import build
from batteries.patterns.sift.flow import refuse_blank_items
from batteries.patterns.sift.known_fields import KnownFields
from batteries.patterns.sift.overruling import COMPARISONS, Limit, limit_of, set_limit
from batteries.patterns.sift.plan import BRANCH, FITS, PICK, ROUTE, SIFT, Plan, spec_of
from ui import buttons, fields, notices, page
from ui.text import plain, shortened

_LIMIT = "sift:limit"


def draw(battery: Battery, records: Records | None) -> None:
    _list(battery, records)
    stages: dict[str, Callable[[Battery], None]] = {ROUTE: _route, SIFT: _sift, PICK: partial(_pick, records=records)}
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
        "Any other question judges the record as a whole, in the same request as the route. A stage that is turned off"
        " comes back with its wording and rules."
    )
    page.next_step("questions", "Word the questions")


def _set_stage(stage: str, battery: Battery, on: bool) -> Battery:
    return build.set_stage(battery, stage, on)


def _spec_field(draw_field: Callable[..., None], label: str, battery: Battery, name: str, **options: Any) -> None:
    def setter(battery: Battery, value: Any) -> Battery:
        return build.change_spec(battery, **{name: value})

    draw_field(label, getattr(spec_of(battery), name), setter, key=f"sift:{name}", **options)


def _list(battery: Battery, records: Records | None) -> None:
    name, key, describe = st.columns([1, 1, 2])
    with name:
        _spec_field(fields.text, "The record's list", battery, "items", help="A field of its state or meta.")
    with key:
        _spec_field(fields.text, "Labels name an item by", battery, "key", help="A field of each item.")
    with describe:

        def set_description(battery: Battery, template: str) -> Battery:
            _known(battery, records).check_template(template)
            return build.set_description(battery, template)

        fields.text(
            "The model sees an item as",
            spec_of(battery).describe,
            set_description,
            key="sift:describe",
            placeholder="The whole item",
            help="Fields go in braces. The others are not sent.",
        )
    with st.container():
        if records:
            st.caption(plain(_first_item_words(Plan(battery, checked=False), records)))


def _first_item_words(plan: Plan, records: Records) -> str:
    try:
        items = plan.items(records[0])
        refuse_blank_items(items, plan.spec.describe)
    except ValueError as error:
        return f"Record {records.ids[0]} cannot be asked about. {error}"
    return f"The first item: {shortened(plan.describe(items[0]), 200)}" if items else "The first list is empty."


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


def _pick(battery: Battery, records: Records | None) -> None:
    st.caption("Chooses one item of the shortlist. An empty one gives none, with no request.")
    _spec_field(partial(fields.field, st.checkbox), "It may choose none", battery, "allow_none")
    limit = limit_of(battery)

    def save() -> None:
        wanted = Limit.typed(item_field, op, bound)
        _known(battery, records).check_limit(wanted)
        if fields.edit("Changed the overruling rule", lambda b: set_limit(b, wanted), _LIMIT, undo=not wanted):
            notices.say("The rule is saved." if wanted else "The rule is removed.", _LIMIT)

    with st.form(f"{_LIMIT}:{limit}", border=False):
        item_field = st.text_input("Overrule it if the item's", limit.item_field if limit else "", placeholder="price")
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            chosen = list(COMPARISONS).index(limit.op) if limit else 0
            op = st.selectbox(
                "Comparison", COMPARISONS, chosen, format_func=COMPARISONS.__getitem__, label_visibility="collapsed"
            )
            bound = st.text_input("a number or field", limit.bound_text if limit else "", placeholder="budget")
        hint = "Empty both fields to remove it. The Rules page can say more."
        buttons.submit("Save the rule", save, key=_LIMIT, about=limit, place=_LIMIT, form=True, help=hint)
    notices.show(_LIMIT)


def _known(battery: Battery, records: Records | None) -> KnownFields:
    return KnownFields(Plan(battery, checked=False), records)
