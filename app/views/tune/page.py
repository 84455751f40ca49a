"""Tune and certify: plan a certificate, search the thresholds together, and test them."""

from dataclasses import dataclass

import streamlit as st

from batteries.analysis.slices import Findings, group_columns
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.trial import Trial
from batteries.store import certificates
from batteries.workflows import certify
from batteries.workflows.certify import Goal
from ui import certificate, label_goal, memory, page, session
from views.tune import attempt, curve, goal, planning, slices


@dataclass(frozen=True, eq=False)
class Prepared:
    trial: Trial
    #: None if no certificate is asked for, or none can be had.
    plan: Plan | None
    findings: Findings | None


@memory.kept(entries=3, doing="Planning…")
def prepared(key: tuple[object, ...], _goal: Goal) -> Prepared:
    """Work out all that the page shows before a test."""
    whole, workspace, place = session.Current().whole_study, session.workspace(), label_goal.place()
    assert whole is not None
    trial = certify.trial_for(workspace, whole, _goal, place)
    plan = certify.plan_of(workspace, trial, place) if _goal.limits and not trial.obstacle else None
    return Prepared(trial, plan, certify.who_bears_errors(trial, {}))


def main() -> None:
    corner = page.start("Tune and certify", "How much can be automated, and what can you promise?")
    study = page.need_study()
    decision = page.need_decision(study)
    wanted = goal.ask(decision, group_columns(study))
    asked = wanted.model_dump_json(exclude={"volume", "prices"})
    ready = prepared((*certificate.state(), asked, certificates.count(session.workspace())), wanted)
    if (issued := certificate.latest().get(decision.id)) and not certificate.lapsed(issued):
        with corner:
            page.next_step("share", "Send it for review")
    left, right = st.columns([3, 2], gap="medium")
    with right:
        with st.container(border=True):
            attempt.draw(ready.trial, ready.plan, wanted)
        slices.draw(ready.findings, decision, wanted)
    with left:
        with st.container():
            if ready.plan and not ready.plan.is_met:
                planning.draw(ready.plan, wanted)
        curve.draw(study, decision, wanted.aim, [*wanted.locked, *ready.trial.protected])


main()
