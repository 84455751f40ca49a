"""What does the code do with the answers?"""

import streamlit as st

from batteries.base.ids import new_id
from batteries.design import conditions, edits
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.engine.describe import condition_words, wrong_words
from ui import agreement, buttons, certificate, fields, journey, page, pick, session
from ui.findings import Findings
from ui.text import plain
from views.rules import meaning, rule_list


def add_decision() -> None:
    decision = new_id()
    if fields.edit("Added a decision", lambda battery: conditions.add_decision(battery, decision)):
        pick.show("decision", decision)


def first_decision(battery: Battery) -> None:
    """Offer a gate on confidence in one click, which is all that most batteries need."""
    decision, rule = new_id(), new_id()

    def gated(battery: Battery) -> Battery:
        return conditions.add_rule(conditions.add_decision(battery, decision), decision, rule)

    def add() -> None:
        if fields.edit("Added a decision with a rule", gated):
            rule_list.open_rule(decision, rule)

    st.info("A decision is a list of rules, of which the first that matches gives the record its outcome.")
    example = gated(battery)
    words = condition_words(example, example.policy.decision(decision).rules[0].when)
    st.markdown(f"To start with: if {plain(words)}, then **review**; otherwise **auto**.")
    with st.container(horizontal=True):
        buttons.button("Start with this rule", add, key="first-rule", about=words, type="primary")
        buttons.button("Add a decision", add_decision, key="add-decision", icon=":material/add:")


def heading(battery: Battery) -> Decision:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            decision = pick.decision(battery)
        pick.show("decision", decision.id)  # another tab's edit must not put another in its place
        buttons.button("Add a decision", add_decision, key="add-decision", icon=":material/add:")
    row, notes = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        fields.text(
            "Decision name",
            decision.name,
            lambda b, name: edits.change_decision(b, decision.id, lambda d: d.replace(name=name)),
            key=f"decision-name:{decision.id}",
            width=260,
            notes=notes,
        )
        fields.action(
            "Delete decision",
            f"Deleted {decision.name}",
            lambda b: conditions.drop_orphans(b, edits.delete_decision(b, decision.id)),
            key="delete-decision",
            about=decision.id,
            undo=True,
            type="tertiary",
            icon=":material/delete:",
        )
        if decision.rules and (study := session.current().deciding(decision.id).study):
            tally = study.tallies[decision.id]
            counts = ", ".join(f"{count:,} {name}" for name, count in tally.outcomes.items())
            if tally.undecided:
                counts += f", {tally.undecided:,} undecided"
            summary = f"{wrong_words(tally.wrong, tally.scored, tally.automated)} Answers: {study.run.origin}."
            st.markdown(f"**{plain(counts)}**  \n:small[{plain(summary)}]", text_alignment="right", width="stretch")
    return decision


def main() -> None:
    corner = page.start("Rules", "What does the code do with the answers?")
    battery = session.current().battery
    if not battery.policy.decisions:
        first_decision(battery)
        return
    findings, decision = Findings(), heading(battery)
    if study := session.current().deciding(decision.id).study:
        agreement.draw(study, decision)
    rules, outcomes, thresholds = st.tabs(["Rules, first match wins", "Outcomes", "Named thresholds"])
    with thresholds:
        meaning.thresholds(battery, findings)
    with rules:
        rule_list.draw(battery, decision, findings)
        findings.show(decision=decision.id)
    with outcomes:
        meaning.outcomes(battery, decision)
    with st.container():
        certificate.warn_before_edit()
    if decision.rules:
        with corner:
            journey.onward("thresholds", "Move the thresholds")


main()
