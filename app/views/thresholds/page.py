"""What does each threshold cost, and what does it buy?"""

from typing import Any

import numpy as np
import streamlit as st

from batteries.analysis.mistakes import misread_words
from batteries.base.arrays import Rows
from batteries.base.glossary import about_mistakes
from batteries.base.words import counted
from batteries.design.policy import Decision
from batteries.design.sums import measures
from batteries.engine.describe import rule_names
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from ui import certificate, distributions, page, record_list, sidebar
from views.thresholds import board, settings

MAX_CHARTS = 6


def show(study: Study) -> None:
    decision = page.need_decision(study)
    # Filled after the charts: on a large run the sliders' curves take longest, and the browser has the counts already.
    sliders = st.container()
    policy = study.battery.policy
    gates = tuple(c for name in policy.thresholds_of(decision) for c in policy.comparisons_with(name))
    gated = list(dict.fromkeys(measures(gates)))[:MAX_CHARTS]
    with st.container():
        distributions.draw(study, gated, key="thresholds", per_row=2 if len(gated) in (1, 2, 4) else 3, height=210)
    with sliders:
        board.draw(study, decision)
        with st.container():
            explain_checking(study, decision)
            certificate.status()
    changed, wrong = st.tabs(["Records that changed outcome", "Wrong automated records"])
    with changed:
        settings.changes(study, decision)
    with wrong:
        wrong_records(study, decision)


def explain_checking(study: Study, decision: Decision) -> None:
    unscorable = int(np.count_nonzero(~study.truth[decision.id].scorable))
    lacking = f" Labels are missing or sealed for {counted(unscorable, study.noun)}." if unscorable else ""
    st.caption(f"Automated {study.noun}s are checked against their labels.{lacking}", help=about_mistakes(study.noun))


def wrong_records(study: Study, decision: Decision) -> None:
    routed, truth, names = study.routed[decision.id], study.truth[decision.id], outcome_names(decision)
    wrong = truth.wrong(routed)

    def fault(row: int) -> str:
        if not wrong[row]:
            return "nothing, as corrected"
        right = truth.right[row]
        return misread_words(study, decision, row) if right == routed.outcome[row] else f"should be {names[right]}"

    def columns(shown: Rows) -> dict[str, Any]:
        return {
            "Outcome": [names[code] for code in routed.outcome[shown]],
            "Rule": [rule_names(decision)[code] for code in routed.rule[shown]],
            "What is wrong": [fault(row) for row in shown.tolist()],
        }

    record_list.draw(study, np.flatnonzero(wrong), key="wrong", columns=columns)


def main() -> None:
    corner = page.start("Thresholds", "How much is automated, and how much of that is wrong?")
    show(page.need_study())
    with corner:
        page.next_step("tune", "Let the tuner certify a setting")


sidebar.rerun_without_sidebar(main)
