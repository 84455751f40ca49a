"""The actions, what each of them leads to, and the limit on steps."""

import streamlit as st

from batteries.base.ids import new_id
from batteries.base.typed import loose
from batteries.design.battery import Battery
from batteries.design.edits import change_option
from batteries.design.questions import Choice, Option
from batteries.patterns.step.build import (
    ACT,
    ACTION,
    ANSWER,
    DECISION,
    ESCALATE,
    action_outcomes,
    add_action,
    limit_of,
    remove_action,
    set_action_outcome,
    set_limit,
)
from ui import fields, page, record_list
from ui.text import plain
from ui.wording import content_field
from views.pattern import controls

_PER_PAGE = 12
_OUTCOME_WORDS = {ACT: "Runs a tool", ANSWER: "Answers", ESCALATE: "Hands over"}


def draw(battery: Battery, actions: Choice) -> None:
    left, right = st.columns([3, 1], gap="large")
    leads_to = action_outcomes(battery)
    with left:
        for action in actions.options[record_list.page_of(len(actions.options), _PER_PAGE, "step:actions")]:
            _action(battery, action, leads_to[action.id])
    with right:
        if limit := limit_of(battery):
            fields.field(
                st.number_input,
                "Maximum tool calls",
                limit,
                set_limit,
                key="step:limit",
                step=1,
                help="After so many, the agent may still answer or hand over. Otherwise it stops.",
            )
        with st.container(border=True):
            controls.adding("New action", "When to pick it", _add, key="step:new")
        page.next_step("rules", "See the rules")
        controls.next_step("turns")


def _action(battery: Battery, action: Option, leads_to: str) -> None:
    wording, leads, remove = st.columns([12, 5, 2], vertical_alignment="bottom")
    with wording:
        content_field(
            plain(action.name),
            action.description,
            lambda b, text: change_option(b, ACTION, action.id, description=text),
            structured=False,
            key=f"step:action:{action.id}",
            summary=f"Reworded the action {action.name}",
            placeholder="When to pick it",
        )
    with leads:
        outcomes = battery.policy.decision(DECISION).outcomes
        fields.select(
            plain(f"What {loose(action.name)} does"),
            {ACT: _OUTCOME_WORDS[ACT]}
            | {outcome.id: _OUTCOME_WORDS.get(outcome.id, f"Ends in {outcome.name}") for outcome in outcomes},
            leads_to,
            lambda b, chosen: set_action_outcome(b, action.id, chosen),
            key=f"step:outcome:{action.id}",
            summary=f"Changed what {action.name} does",
            label_visibility="collapsed",
        )
    with remove:
        controls.remove("action", action.name, lambda b: remove_action(b, action.id), key=action.id)


def _add(battery: Battery, name: str, when: str) -> Battery:
    return add_action(battery, Option.parse({"id": new_id(), "name": name, "description": when or None}))
