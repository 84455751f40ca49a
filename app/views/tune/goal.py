"""What the user asks of a decision: limits or prices, thresholds to leave alone, groups, and a volume."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from batteries.analysis.certificate import Limits, as_percent
from batteries.analysis.outlook import MAX_VOLUME, Prices
from batteries.analysis.tuning.space import in_policy_order
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.design.policy import Decision
from batteries.workflows import certify
from batteries.workflows.certify import Goal
from ui import inputs, session, tab
from ui.text import plain

_CONFIDENCES = (0.9, 0.95, 0.99)
_WIDTH = 136
_LIMITS, _PRICES = "Limits", "Prices"
_DEFAULT_PRICES = Prices(review=1, mistake=10, missed=50)


@dataclass
class _Goals:
    """By battery. A tab keeps its own, so that its buttons do what it shows. Each has limits, even under Prices."""

    goals: dict[str, Goal] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)


def change(**changes: Any) -> None:
    """Change the tab's goal, and keep it for the Labels page and the next visit."""
    battery = session.current().saved.id
    goal = tab.own(_Goals).goals[battery] = _own().replace(**changes)
    certify.set_goal(session.workspace(), battery, goal)


def change_limit(name: str, share: float | None) -> None:
    """Change one of the goal's limits."""
    limits = _own().limits
    assert limits
    if name == "error" and share is None:
        raise BadInput("Say what share of the automated records may be wrong.")
    change(limits=limits.replace(**{name: share}))


def ask(decision: Decision, columns: list[str]) -> Goal:
    """Draw the fields, and give the goal for a decision. `columns` are those that records can be grouped by."""
    battery, state = session.current().saved.id, tab.own(_Goals)
    names, goal = in_policy_order(session.current().battery, decision), _own()
    if goal.decision != decision.name:
        goal = state.goals[battery] = goal.replace(decision=decision.name)
    goal = goal.replace(
        locked=[name for name in goal.locked if name in names], by=goal.by if goal.by in columns else None
    )
    kind = state.kinds.get(battery, _LIMITS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _bound("kind", kind, lambda kind: state.kinds.update({battery: kind}))
        st.segmented_control("Tune for", [_LIMITS, _PRICES], required=True, **chosen)
        with st.container(horizontal=True, width="content"):
            if kind == _PRICES:
                goal = goal.replace(limits=None, by=None, prices=_prices(goal.prices or _DEFAULT_PRICES))
            elif goal.limits:
                _limits(goal.limits)
        locks = _bound(f"locked:{fingerprint(names)}", list(goal.locked), lambda locked: change(locked=locked))
        st.multiselect("Lock thresholds", names, placeholder="None locked" if names else "It has none", **locks)
        if kind == _LIMITS:
            _more(goal, columns)
        if goal.by:
            st.badge(plain(f"In each group by “{goal.by}”"), icon=":material/groups:")
    return goal


def _own() -> Goal:
    battery, goals = session.current().saved.id, tab.own(_Goals).goals
    if battery not in goals:
        goals[battery] = certify.goal_of(session.workspace(), battery) or Goal(limits=Limits(error=0.05))
    return goals[battery]


def _bound(name: str, value: Any, handler: inputs.Handler) -> dict[str, Any]:
    return inputs.bind(f"goal:{session.current().saved.id}:{name}", value, handler)


def _limits(limits: Limits) -> None:
    for name, label, meaning in (
        ("error", "Wrong, at most %", "The error limit: the share of automated records that may be wrong."),
        ("missed", "Missed, at most %", "The share of records that need a person which may be automated all the same."),
        ("review", "Review, at most %", "The share of all records that may go to a person."),
    ):
        share = getattr(limits, name)
        bound = _bound(name, share and round(share * 100, 8), partial(_percent_typed, name))
        st.number_input(
            label, 0.01, 99.0, None, 1.0, format="%g", help=meaning, placeholder="No limit", width=_WIDTH, **bound
        )
    bound = _bound("confidence", limits.confidence, partial(change_limit, "confidence"))
    st.selectbox("Confidence", _CONFIDENCES, format_func=as_percent, width=96, **bound)


def _percent_typed(name: str, typed: float | None) -> None:
    change_limit(name, None if typed is None else round(typed / 100, 10))


def _prices(prices: Prices) -> Prices:
    def typed(name: str, price: float) -> None:
        change(prices=(_own().prices or _DEFAULT_PRICES).replace(**{name: price}))

    for name, label in (
        ("review", "A review costs"),
        ("mistake", "A mistake costs"),
        ("missed", "A missed escalation"),
    ):
        bound = _bound(f"price:{name}", getattr(prices, name), partial(typed, name))
        st.number_input(label, 0.0, 1e12, step=1.0, format="%g", width=_WIDTH, **bound)
    return prices


def _more(goal: Goal, columns: list[str]) -> None:
    with st.popover("Groups, volume and prices", icon=":material/tune:"):
        st.selectbox(
            "Keep the limits in each group by",
            columns,
            index=None,
            placeholder="No groups",
            help="A column of the records, or the answer to a question. Each group needs enough labels.",
            **_bound(f"by:{fingerprint(columns)}", goal.by, lambda by: change(by=by)),
        )
        volume = _bound("volume", goal.volume, lambda volume: change(volume=volume))
        st.number_input("Records to scale the summary to", 1, MAX_VOLUME, step=1000, **volume)
        priced = _bound("priced", goal.prices is not None, lambda on: change(prices=_DEFAULT_PRICES if on else None))
        st.toggle("Add prices to the summary", **priced)
        if goal.prices:
            with st.container(horizontal=True):
                _prices(goal.prices)
