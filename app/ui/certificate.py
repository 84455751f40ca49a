"""The present battery's certificates: whether each stands, and what it rests on."""

from collections.abc import Mapping

import streamlit as st

from batteries.analysis.certificate import Certificate
from batteries.base.words import counted, p_value
from batteries.design.edits import set_thresholds
from batteries.engine.describe import number_words
from batteries.store import certificates
from batteries.workflows.standing import cost_of_edit
from ui import fields, session
from ui.text import plain


def state() -> tuple[object, ...]:
    """Changes with the battery, the labels or the answers, and so keys whatever is computed from them."""
    now = session.current()
    run, records = now.run_info, now.record_set
    return now.saved.id, now.saved.version, run and (run.id, run.revision), records and (records.id, records.revision)


def latest() -> dict[str, Certificate]:
    """By the id of each decision that the battery still has, at the page's level."""
    now = session.current()
    found = certificates.latest(session.workspace(), now.saved.id)
    having = (decision.id for decision in now.battery.policy.decisions if decision.id in found)
    return {decision: found[decision] for decision in having if now.deciding(decision) is now}


def lapsed(certificate: Certificate) -> list[str]:
    return _lapsed(state(), certificate.model_dump_json(), certificate)


@st.cache_resource(max_entries=16, show_spinner=False)
def _lapsed(key: tuple[object, ...], body: str, _certificate: Certificate) -> list[str]:
    study = session.current().whole_study
    return _certificate.lapsed(study) if study else ["The records that it rests on are not the chosen ones."]


def status() -> None:
    """A line for each certificate. It draws nothing if the battery never had one."""
    for certificate in latest().values():
        if reasons := lapsed(certificate):
            said = f"The certificate for “{certificate.decision}” has lapsed. {' '.join(reasons)}"
            st.caption(f":orange[:material/gpp_maybe:] {plain(said)}")
        else:
            st.caption(f":green[:material/verified:] **Certified.** {plain(certificate.statement())}")


def card(certificate: Certificate) -> None:
    if reasons := lapsed(certificate):
        st.warning(f"**The certificate has lapsed.** {plain(' '.join(reasons))}", icon=":material/gpp_maybe:")
        st.caption(plain(f"It said: {certificate.statement()}"))
        study = session.current().whole_study
        if study and not certificate.lapsed(study.at(set_thresholds(study.battery, certificate.thresholds))):
            use("Go back to the certified thresholds", certificate.thresholds, "Restored the certified thresholds")
        return
    st.success(f"**Certified.** {plain(certificate.statement())}", icon=":material/verified:")
    values = ", ".join(f"{name} {number_words(value)}" for name, value in certificate.thresholds.items())
    st.markdown(plain(certificate.basis() + f" The battery has these thresholds: {values}." * bool(values)))
    with st.expander("What it rests on", type="compact"):
        evidence = certificate.evidence
        tried = f"{counted(evidence.candidates, 'candidate')} in order; this one has p {p_value(evidence.p_value)}."
        lines = [*certificate.assumptions, f"Learn-then-Test, with exact binomial tests of {tried}"]
        st.markdown("\n".join(f"- {plain(line)}" for line in [*lines, f"Answers: {certificate.source}."]))


def use(label: str, setting: Mapping[str, float], summary: str) -> None:
    fields.action(label, summary, lambda battery: set_thresholds(battery, setting), key=f"use:{summary}")


def warn_before_edit() -> None:
    """Say what a change of wording or rules would cost. It draws nothing if that is nothing."""
    now = session.current()
    records = now.records
    if records is not None and (warning := cost_of_edit(now.battery, records)):
        st.caption(f":orange[:material/lock_open:] {plain(warning)}")
