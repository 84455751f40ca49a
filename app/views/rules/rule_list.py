"""A decision's rules in words, of which one at a time is open for editing."""

from functools import partial
from typing import Any

import streamlit as st

from batteries.base.words import counted
from batteries.design import conditions, edits
from batteries.design.battery import Battery
from batteries.design.conditions import Place
from batteries.design.policy import Decision
from batteries.engine.describe import condition_words, reason_from, reason_words
from ui import fields, focus, session
from ui.findings import Findings
from ui.text import plain
from views.rules import condition


def draw(battery: Battery, decision: Decision, findings: Findings) -> None:
    study = session.current().deciding(decision.id).study
    counts = study.tallies[decision.id].rules if study else None
    opened = st.session_state.get(f"open-rule:{decision.id}")
    _scope(battery, decision)
    listed = st.container(gap="xsmall", key="rules")
    for position, rule in enumerate(decision.rules):
        with listed.container(border=True, key=f"rule-{position + 1}", gap="xsmall"):
            words = f"**{position + 1}\\.** If {plain(condition_words(battery, rule.when))}"
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(f"{words} → **{plain(decision.outcome(rule.outcome).name)}**", width="stretch")
                if counts:
                    st.caption(counted(counts[position], "record"), width="content")
                label, target = ("Close", None) if opened == position else ("Edit", position)
                clicked = partial(open_rule, decision.id, target)
                st.button(label, key=f"edit-rule:{position}", on_click=clicked, type="tertiary")
            findings.show(decision=decision.id, rule=position)
            if opened == position:
                _rule(battery, decision, position)
    with st.container():
        fields.refusal("rules")
    st.button(
        "Add a rule",
        key="add-rule",
        icon=":material/add:",
        type="secondary" if decision.rules else "primary",
        on_click=_add,
        args=(decision,),
    )
    with st.container(border=True, key="rule-default"):
        _result(battery, decision, None)


def open_rule(decision_id: str, position: int | None, control: str = "input") -> None:
    st.session_state[f"open-rule:{decision_id}"] = position
    if position is not None:
        focus.send_to(f".st-key-rule-{position + 1} {control}")


def _add(decision: Decision) -> None:
    if fields.edit(f"Added a rule to {decision.name}", lambda b: conditions.add_rule(b, decision.id), "rules"):
        open_rule(decision.id, len(decision.rules))


def _scope(battery: Battery, decision: Decision) -> None:
    summary = f"Changed when {decision.name} applies"
    with st.container():
        if decision.only_when:
            with st.container(border=True, gap="xsmall", key="rule-scope"):
                st.markdown("**Applies only when**")
                condition.draw(battery, Place(decision.id, None), decision.only_when, summary)
        else:
            fields.action(
                "Applies to every record. Add a condition",
                summary,
                lambda battery: conditions.restrict(battery, decision.id),
                key="restrict",
                type="tertiary",
                icon=":material/filter_alt:",
            )


def _rule(battery: Battery, decision: Decision, position: int) -> None:
    summary = f"Edited rule {position + 1} of {decision.name}"

    def rearrange(to: int | None, control: str = "") -> None:
        def changed(present: Decision) -> Decision:
            rules = present.rules
            return present.replace(
                rules=rules[:position] + rules[position + 1 :] if to is None else edits.moved(rules, position, to)
            )

        done = f"{'Deleted' if to is None else 'Moved'} rule {position + 1} of {decision.name}"
        if fields.edit(done, lambda battery: conditions.change_rules(battery, decision.id, changed), "rules"):
            open_rule(decision.id, to, control)
            if to is None:
                focus.send_to(".st-key-add-rule button")

    condition.draw(battery, Place(decision.id, position), decision.rules[position].when, summary)
    _result(battery, decision, position)
    with st.container(horizontal=True):
        for way, to in (("up", position - 1), ("down", position + 1)):
            st.button(
                f"Move {way}",
                key=f"move-{way}",
                icon=f":material/arrow_{way}ward:",
                type="tertiary",
                disabled=not 0 <= to < len(decision.rules),
                on_click=rearrange,
                args=(to, f".st-key-move-{way} button" if 0 < to < len(decision.rules) - 1 else "button"),
            )
        st.button("Delete rule", icon=":material/delete:", type="tertiary", on_click=rearrange, args=(None,))


def _result(battery: Battery, decision: Decision, position: int | None) -> None:
    """The outcome and reason of a rule, or with no position of the default."""
    rule = None if position is None else decision.rules[position]
    outcome, reason = (rule.outcome, rule.reason) if rule else (decision.default, decision.default_reason)

    def put(present: Decision, part: str, value: object) -> Decision:
        if position is None:
            return present.replace(**{"default" if part == "outcome" else "default_reason": value})
        return conditions.with_rule(present, position, **{part: value})

    def set_outcome(battery: Battery, name: str) -> Battery:
        def changed(present: Decision) -> Decision:
            present, chosen = conditions.with_outcome(present, name.strip())
            return put(present, "outcome", chosen)

        return conditions.change_rules(battery, decision.id, changed)

    def set_reason(battery: Battery, text: str) -> Battery:
        typed = reason_from(battery, text, reason)
        return conditions.change_rules(battery, decision.id, lambda present: put(present, "reason", typed))

    row, notes = st.container(horizontal=True, gap="xsmall"), st.container()
    what = "the default" if position is None else f"rule {position + 1}"
    options: dict[str, Any] = {"summary": f"Edited {what} of {decision.name}", "notes": notes}
    with row:
        fields.select(
            "Then" if rule else "Otherwise",
            {name: name for name in decision.names},
            decision.outcome(outcome).name,
            set_outcome,
            key=f"outcome:{decision.id}:{position}",
            accept_new_options=True,
            help="Choose an outcome, or type a new one.",
            width=220,
            **options,
        )
        key = f"reason:{decision.id}:{position}"
        fields.field(
            st.text_input,
            "Reason",
            reason_words(battery, reason),
            set_reason,
            key=key,
            placeholder="Optional",
            **options,
        )
