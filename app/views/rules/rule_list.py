"""A decision's rules in words, of which one at a time is open for editing."""

from functools import partial
from typing import Any

import streamlit as st

from batteries.base.ids import fingerprint, new_id
from batteries.base.words import counted
from batteries.design import conditions
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Rule
from batteries.engine.describe import condition_words, reason_from, reason_words
from ui import buttons, fields, focus, notices, session
from ui.findings import Findings
from ui.text import plain
from views.rules import condition


def draw(battery: Battery, decision: Decision, findings: Findings) -> None:
    study = session.current().deciding(decision.id).study
    counts = study.tallies[decision.id].rules if study else None
    opened = session.chosen(f"rule:{decision.id}")
    _scope(battery, decision)
    listed = st.container(gap="xsmall", key="rules")
    for position, rule in enumerate(decision.rules):
        with listed.container(border=True, key=_container_key(rule.id), gap="xsmall"):
            words = f"**{position + 1}\\.** If {plain(condition_words(battery, rule.when))}"
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(f"{words} → **{plain(decision.outcome(rule.outcome).name)}**", width="stretch")
                if counts:
                    st.caption(counted(counts[position], "record"), width="content")
                label, target = ("Close", None) if opened == rule.id else ("Edit", rule.id)
                clicked = partial(open_rule, decision.id, target)
                buttons.button(label, clicked, key=f"edit-rule:{rule.id}", about=decision.id, type="tertiary")
            with st.container():
                findings.show(decision=decision.id, rule=position)
            if opened == rule.id:
                _rule(battery, decision, rule, position)
    with st.container():
        notices.show("rules")
    buttons.button(
        "Add a rule",
        partial(_add, decision),
        key="add-rule",
        about=decision.id,
        icon=":material/add:",
        type="secondary" if decision.rules else "primary",
    )
    with st.container(border=True, key="rule-default"):
        _result(battery, decision, None, "the default")


def _container_key(rule_id: str) -> str:
    return f"rule-{fingerprint(rule_id)}"


def open_rule(decision_id: str, rule_id: str | None, control: str = "input") -> None:
    """Open a rule for editing, with the focus on a control in it. None closes the one that is open."""
    session.choose(f"rule:{decision_id}", rule_id or "")
    if rule_id:
        focus.send_to(f".st-key-{_container_key(rule_id)} {control}")


def _add(decision: Decision) -> None:
    rule_id = new_id()
    added = partial(conditions.add_rule, decision_id=decision.id, rule_id=rule_id)
    if fields.edit(f"Added a rule to {decision.name}", added, "rules"):
        open_rule(decision.id, rule_id)


def _scope(battery: Battery, decision: Decision) -> None:
    summary = f"Changed when {decision.name} applies"
    with st.container():
        if decision.only_when:
            with st.container(border=True, gap="xsmall", key="rule-scope"):
                st.markdown("**Applies only when**")
                condition.draw(battery, decision.id, None, decision.only_when, summary)
        else:
            fields.action(
                "Applies to every record. Add a condition",
                summary,
                lambda battery: conditions.restrict(battery, decision.id),
                key="restrict",
                about=decision.id,
                type="tertiary",
                icon=":material/filter_alt:",
            )


def _rule(battery: Battery, decision: Decision, rule: Rule, position: int) -> None:
    name = f"rule {position + 1}"

    def move(by: int) -> None:
        moved = partial(conditions.move_rule, decision_id=decision.id, rule_id=rule.id, by=by)
        if fields.edit(f"Moved {name} of {decision.name}", moved, "rules"):
            can_go_on = 0 < position + by < len(decision.rules) - 1
            way = "up" if by < 0 else "down"
            open_rule(decision.id, rule.id, f'[class*="st-key-move-{way}"] button' if can_go_on else "button")

    def delete() -> None:
        deleted = partial(conditions.delete_rule, decision_id=decision.id, rule_id=rule.id)
        if fields.edit(f"Deleted {name} of {decision.name}", deleted, "rules", undo=True):
            focus.send_to('[class*="st-key-add-rule"] button')

    condition.draw(battery, decision.id, rule.id, rule.when, f"Edited {name} of {decision.name}")
    _result(battery, decision, rule, name)
    style: dict[str, Any] = {"about": (decision.id, rule.id), "type": "tertiary"}
    with st.container(horizontal=True):
        for way, by in (("up", -1), ("down", 1)):
            buttons.button(
                f"Move {way}",
                partial(move, by),
                key=f"move-{way}",
                icon=f":material/arrow_{way}ward:",
                disabled=not 0 <= position + by < len(decision.rules),
                **style,
            )
        buttons.button("Delete rule", delete, key="delete-rule", icon=":material/delete:", **style)


def _result(battery: Battery, decision: Decision, rule: Rule | None, name: str) -> None:
    """Draw the outcome and reason of a rule, or of the default if `rule` is None."""
    outcome, reason = (rule.outcome, rule.reason) if rule else (decision.default, decision.default_reason)

    def put(present: Decision, part: str, value: object) -> Decision:
        if rule is None:
            return present.replace(**{"default" if part == "outcome" else "default_reason": value})
        return conditions.with_rule(present, rule.id, **{part: value})

    def set_outcome(battery: Battery, typed: str) -> Battery:
        def changed(present: Decision) -> Decision:
            present, chosen = conditions.with_outcome(present, typed)
            return put(present, "outcome", chosen)

        return conditions.change_rules(battery, decision.id, changed)

    def set_reason(battery: Battery, text: str) -> Battery:
        typed = reason_from(battery, text, reason)
        return conditions.change_rules(battery, decision.id, lambda present: put(present, "reason", typed))

    row, notes = st.container(horizontal=True, gap="xsmall"), st.container()
    key = f"{decision.id}:{rule.id if rule else ''}"
    options: dict[str, Any] = {"summary": f"Edited {name} of {decision.name}", "notes": notes}
    with row:
        fields.text(
            "Then" if rule else "Otherwise",
            decision.outcome(outcome).name,
            set_outcome,
            key=f"outcome:{key}",
            suggestions=decision.names,
            help="Choose an outcome, or type a new one.",
            width=220,
            **options,
        )
        words = reason_words(battery, reason)
        fields.text("Reason", words, set_reason, key=f"reason:{key}", placeholder="Optional", **options)
