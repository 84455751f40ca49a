"""The editor of a condition: comparisons, in groups that may nest."""

from typing import Any

import streamlit as st

from batteries.design import conditions
from batteries.design.battery import Battery
from batteries.design.conditions import Place
from batteries.design.policy import And, Compare, Condition, Or
from ui import fields
from views.rules import comparison

_GROUPS = {"all": "All of these", "any": "Any of these", "none": "None of these", "not all": "Not all of these"}
_FORMS: dict[str, tuple[bool, type[And] | type[Or]]] = {
    "all": (False, And),
    "any": (False, Or),
    "none": (True, Or),
    "not all": (True, And),
}


def draw(battery: Battery, place: Place, condition: Condition, summary: str) -> None:
    negated, inner = conditions.unwrapped(condition)
    name = "-".join(map(str, ("part", place.decision, place.rule, *place.path)))
    with st.container(key=name, gap="xsmall", border=bool(place.path) and not isinstance(inner, Compare)):
        row, notes = st.container(horizontal=True, gap="xsmall", vertical_alignment="center"), st.container()
        options = {"summary": summary, "notes": notes}
        with row:
            if isinstance(inner, Compare):
                comparison.Editor(battery, place, negated, inner, options).draw()
            else:
                _group(place, (negated, type(inner)), name, options)
            _menu(place, name, summary)
        if not isinstance(inner, Compare):
            for position, part in enumerate(inner.of):
                draw(battery, place.child(position), part, summary)


def _group(place: Place, form: tuple[bool, type], key: str, options: dict[str, Any]) -> None:
    def chosen(battery: Battery, name: str) -> Battery:
        def regrouped(present: Condition) -> Condition:
            negated, kind = _FORMS[name]
            inner = conditions.unwrapped(present)[1]
            return conditions.wrapped(negated, kind(of=(inner,) if isinstance(inner, Compare) else inner.of))

        return conditions.change_at(battery, place, regrouped)

    present = next(name for name, each in _FORMS.items() if each == form)
    fields.select(
        "Group", _GROUPS, present, chosen, key=f"group:{key}", label_visibility="collapsed", width=180, **options
    )


def _menu(place: Place, key: str, summary: str) -> None:
    def act() -> None:
        action = st.session_state[f"menu:{key}"]

        def change(battery: Battery) -> Battery:
            if action == "Remove":
                return conditions.change_at(battery, place, lambda _: None)
            return conditions.extend(battery, place, And if action == "And…" else Or)

        fields.edit(summary, change, "rules")

    actions = ["And…", "Or…", *["Remove"] * (bool(place.path) or place.rule is None)]
    st.menu_button("More", actions, key=f"menu:{key}", on_click=act, type="tertiary")
