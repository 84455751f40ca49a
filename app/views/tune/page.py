"""Search the thresholds together, and certify them."""

import streamlit as st

from batteries.analysis.certificate import Limits
from batteries.store import certificates
from ui import page, session
from views.tune import attempt, curve, goal


def main() -> None:
    page.start("Tune and certify", "How much can be automated, and what can you promise?")
    study = page.need_study()
    decision = page.need_decision(study)
    now = session.current()
    past = certificates.history(session.workspace(), now.saved.id, decision.id)
    wanted, locked = goal.ask(decision, past[0].limits if past else None)
    left, right = st.columns([3, 2], gap="medium")
    with right, st.container(border=True):
        attempt.result(decision)
        if not isinstance(wanted, Limits):
            st.caption("Prices find the cheapest setting on the sample. A certificate needs limits.")
        elif now.whole_study:
            attempt.button(now.whole_study, decision, wanted, locked)
        attempt.history(past)
    with left:
        curve.draw(study, decision, wanted, locked)


main()
