"""Whether the rules give the outcomes that the user's program logged, and the records on which they do not."""

from typing import Any

import streamlit as st

from batteries.analysis.agreement import agreement
from batteries.base.arrays import Rows
from batteries.design.policy import Decision
from batteries.engine.describe import rule_names
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from ui import record_list
from ui.text import plain


def draw(study: Study, decision: Decision) -> None:
    """Draw nothing unless the records come from a log that has the decision's outcomes."""
    found = agreement(study, decision)

    def columns(shown: Rows) -> dict[str, Any]:
        assert found
        routed, names, rules = study.routed[decision.id], outcome_names(decision), rule_names(decision)
        return {
            "Logged": found.logged.at(shown),
            "Rules give": [names[code] for code in routed.outcome[shown]],
            "By": [rules[code] if code >= 0 else "" for code in routed.rule[shown]],
        }

    with st.container():  # always there, so that what follows keeps its place
        if found is None:
            return
        words = plain(f"{decision.name}: {found.words(study.noun)}")
        if not len(found.differing):
            (st.success if found.compared else st.info)(words)
            return
        st.warning(f"{words} Answers: {plain(study.run.origin)}.")
        with st.expander(f"The {study.noun}s that differ", key=f"differing:{decision.id}"):
            record_list.draw(study, found.differing, key=f"logged:{decision.id}", columns=columns)
