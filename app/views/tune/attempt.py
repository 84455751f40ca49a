"""Asking for a certificate, and showing how that went."""

import streamlit as st

from batteries.analysis.certificate import Attempt, Limits, Shortfall, as_percent
from batteries.analysis.tuning.certify import certify, plan
from batteries.base.words import counted
from batteries.data import provenance
from batteries.design.edits import set_thresholds
from batteries.design.policy import Decision
from batteries.engine.study import Study
from batteries.store import certificates
from batteries.store.certificates import Past
from ui import certificate, fields, page, sealing, session
from ui.text import plain, when


def button(study: Study, decision: Decision, limits: Limits, locked: list[str]) -> None:
    possible, what = _plan(
        (*certificate.state(), decision.id, limits.model_dump_json(), *locked), study, decision, limits, locked
    )
    issued = certificate.latest().get(decision.id)
    stands = issued is not None and not certificate.lapsed(issued)
    clicked = st.button(
        "Certify", type="secondary" if stands else "primary", icon=":material/verified:", disabled=not possible
    )
    st.caption(plain(what))
    if clicked:
        with st.spinner("Searching and testing…"):
            _attempt(study, decision, limits, locked)
        st.rerun()


@st.cache_resource(max_entries=8, show_spinner=False)
def _plan(
    key: tuple[object, ...], _study: Study, _decision: Decision, _limits: Limits, _locked: list[str]
) -> tuple[bool, str]:
    roles = plan(_study, _decision, _limits, _locked)
    if isinstance(roles, str):
        return False, roles
    tested = counted(int(roles.tested.sum()), "record")
    tests = "Unseals and tests" if (roles.tested & provenance.sealed(_study.run.records)).any() else "Tests"
    order = f", with candidates put in order on {int(roles.ordering.sum()):,} others" if roles.independent else ""
    return True, f"{tests} the labels of {tested}{order}. If it passes, the battery takes the thresholds."


def _attempt(study: Study, decision: Decision, limits: Limits, locked: list[str]) -> None:
    attempt = certify(study, decision, limits, locked)
    # The labels count as seen before anything made from them can be shown.
    sealing.mark_seen(attempt.tested)
    attempt = certificates.record(session.workspace(), study, attempt, session.current().saved.id)
    if issued := attempt.certificate:
        fields.edit("Certified the thresholds", lambda battery: set_thresholds(battery, issued.thresholds))
    st.session_state[f"attempt:{decision.id}"] = certificate.state(), attempt


def result(decision: Decision) -> None:
    state, attempt = st.session_state.get(f"attempt:{decision.id}", (None, None))
    fresh: Attempt | None = attempt if state == certificate.state() else None
    issued = certificate.latest().get(decision.id)
    if fresh and isinstance(fresh.result, Shortfall):
        st.warning(f"**Not certified** that {plain(fresh.limits.words())}.", icon=":material/gpp_maybe:")
        st.markdown(plain(" ".join(fresh.result.reasons)))
        if fresh.result.out_of_reach:
            page.next_step("mistakes", "See where it is wrong")
        else:
            page.next_step("labels", "Label more records")
        certificate.status()
    elif issued:
        certificate.card(issued)
        if not certificate.lapsed(issued):
            page.next_step("share", "Send it for review")
    else:
        st.markdown("**No certificate yet**")
        st.markdown(
            "The setting that looks best on a sample often breaks its limit on new records. "
            "A certificate searches the thresholds together, and gives a bound that allows for the search."
        )
    for note in fresh.notes if fresh else ():
        st.caption(plain(note))


def history(past: list[Past]) -> None:
    if past:
        with st.expander(f"{counted(len(past), 'attempt')} so far", type="compact"):
            st.markdown("\n".join(f"- {plain(_words(each))}" for each in past))


def _words(past: Past) -> str:
    outcome = "certified" if past.certificate else "not certified"
    return (
        f"{when(past.made_at)}: {outcome} that {past.limits.words()} ({as_percent(past.limits.confidence)} confidence)."
    )
