"""What right and wrong mean: which outcomes are automatic, what they act on, and the reference thresholds."""

from typing import Any

import streamlit as st

from batteries.base.glossary import explained
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Outcome, Threshold
from batteries.engine.describe import number_words
from ui import fields, notices
from ui.findings import Findings
from views.rules.operand import number_field

_HANDLING = {True: "Automatic", False: "Handed to a person"}
_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}


def outcomes(battery: Battery, decision: Decision) -> None:
    st.caption(
        "Say which outcomes code handles alone, and which answers each acts on: a wrong one makes the record wrong. "
        "Both start as guesses, so look them over.",
        help=explained("Acts on", "Checked", "Wrong"),
    )
    with st.container(gap="xsmall"):
        for outcome in decision.outcomes:
            _outcome(battery, decision, outcome)
        notices.show("outcomes")


def _outcome(battery: Battery, decision: Decision, outcome: Outcome) -> None:
    def setter(name: str) -> fields.Setter:
        def changed(battery: Battery, value: Any) -> Battery:
            def in_decision(present: Decision) -> Decision:
                outcomes = edits.changed(present.outcomes, outcome.id, lambda each: each.replace(**{name: value}))
                return present.replace(outcomes=outcomes)

            return edits.change_decision(battery, decision.id, in_decision)

        return changed

    def about(name: str) -> dict[str, Any]:
        key = f"outcome-{name}:{decision.id}:{outcome.id}"
        return {"key": key, "summary": f"Edited the outcome {outcome.name}", "notes": notes, **_HIDDEN}

    box = st.container(key=f"outcome:{decision.id}:{outcome.id}", gap="xsmall")
    row, notes = box.container(horizontal=True, gap="xsmall", vertical_alignment="center", wrap=False), box.container()
    with row:
        fields.text("Outcome", outcome.name, setter("name"), width=200, **about("name"))
        fields.select("Handling", _HANDLING, outcome.automatic, setter("automatic"), width=200, **about("automatic"))
        fields.select(
            "Acts on",
            {question.id: f"acts on {question.key}" for question in battery.questions},
            list(battery.acts_on(decision, outcome)),
            setter("acts_on"),
            disabled=not outcome.automatic,
            placeholder="Acts on no answer" if outcome.automatic else "",
            **about("acts_on"),
        )
        fields.action(
            "Delete",
            f"Deleted the outcome {outcome.name}",
            lambda battery: edits.delete_outcome(battery, decision.id, outcome.id),
            key=f"delete-outcome:{outcome.id}",
            about=decision.id,
            place="outcomes",
            undo=True,
            type="tertiary",
        )


def thresholds(battery: Battery, findings: Findings) -> None:
    st.caption(
        "To find a record's right outcome, the rules are run on its labels, at the reference thresholds. "
        "A label for the decision itself overrides that.",
        help=explained("Reference thresholds"),
    )
    with st.container(gap="xsmall"):
        for threshold in battery.policy.thresholds:
            _threshold(threshold, findings)
        notices.show("thresholds")
    fields.action(
        "Make the present values the reference",
        "Reset the reference thresholds",
        edits.reset_references,
        key="reset-references",
        disabled=battery.policy.values == battery.policy.references,
    )


def _threshold(threshold: Threshold, findings: Findings) -> None:
    name = threshold.name
    box = st.container(key=f"threshold:{threshold.id}", gap="xsmall")
    row, notes = box.container(horizontal=True, gap="xsmall", vertical_alignment="center"), box.container()
    options: dict[str, Any] = {"summary": f"Edited the threshold {name}", "notes": notes, **_HIDDEN}
    with row:
        fields.text(
            "Threshold name",
            name,
            lambda battery, typed: edits.rename_threshold(battery, threshold.id, typed),
            key=f"threshold-name:{threshold.id}",
            width=300,
            **options,
        )
        number_field(
            f"Value of {name}",
            threshold.value,
            lambda battery, value: edits.enter_thresholds(battery, {threshold.id: value}),
            key=f"threshold-value:{threshold.id}",
            **options,
        )
        st.caption(f"reference {number_words(threshold.reference)}", width=120)
        fields.action(
            "Delete",
            f"Deleted the threshold {name}",
            lambda battery: edits.delete_threshold(battery, threshold.id),
            key=f"delete-threshold:{threshold.id}",
            about=None,
            place="thresholds",
            undo=True,
            type="tertiary",
        )
    with notes:
        findings.show(threshold=name)
