"""The editor of a condition: comparisons, in groups that may nest."""

from functools import partial
from typing import Any

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.design import conditions
from batteries.design.battery import Battery
from batteries.design.conditions import Place
from batteries.design.policy import And, Compare, Condition, Or
from ui import buttons, fields, focus, session
from views.rules import comparison

_GROUPS = {"all": "All of these", "any": "Any of these", "none": "None of these", "not all": "Not all of these"}
_FORMS: dict[str, tuple[bool, type[And] | type[Or]]] = {
    "all": (False, And),
    "any": (False, Or),
    "none": (True, Or),
    "not all": (True, And),
}


def draw(battery: Battery, decision_id: str, rule_id: str | None, condition: Condition, summary: str) -> None:
    """Draw the condition of a rule, or with no `rule_id` of when the decision applies."""
    place = Place(decision_id, rule_id, shape=conditions.shape_of(condition))
    with st.container(key=_whole_key(place)):
        _part(battery, place, condition, summary)


def _whole_key(place: Place) -> str:
    return f"condition-{fingerprint([place.decision, place.rule])}"


def _part(battery: Battery, place: Place, condition: Condition, summary: str) -> None:
    negated, inner = conditions.unwrapped(condition)
    name = f"part-{fingerprint(place)}"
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
                _part(battery, place.child(position), part, summary)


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
    def reshape(summary: str, change: session.Change, *, undo: bool = False) -> None:
        if fields.edit(summary, change, "rules", undo=undo):  # every part is then drawn anew, this menu too
            focus.send_to(f".st-key-{_whole_key(place)} .stMenuButton button")

    def join(kind: type[And] | type[Or]) -> None:
        reshape(summary, lambda battery: conditions.extend(battery, place, kind))

    def remove() -> None:
        removed = partial(conditions.change_at, place=place, change=lambda _: None)
        reshape(f"{summary}: removed a condition", removed, undo=True)

    actions: dict[str, buttons.Action] = {"And…": partial(join, And), "Or…": partial(join, Or)}
    if place.path or place.rule is None:
        actions["Remove"] = remove
    buttons.menu("More", actions, key=f"menu:{key}", type="tertiary")
