"""The present battery's certificates: whether each stands, and what it rests on."""

from collections.abc import Mapping

import streamlit as st

from batteries.analysis.certificate import Certificate
from batteries.base.glossary import explained
from batteries.design.edits import set_thresholds
from batteries.engine.describe import number_words
from batteries.store import certificates
from batteries.store.certificates import Stored
from batteries.workflows import certify, standing
from ui import fields, session
from ui.text import plain


def state() -> tuple[object, ...]:
    """Give a key that changes with the battery, the labels or the answers."""
    now = session.current()
    run, records = now.run_info, now.record_set
    return now.saved.id, now.saved.version, run and (run.id, run.revision), records and (records.id, records.revision)


def latest() -> dict[str, Certificate]:
    """Give the certificate that stands, or else the newest, by the id of each decision at the page's level."""
    now, issued = session.current(), _issued()
    goal = certify.goal_of(session.workspace(), now.saved.id) if issued else None
    found = {}
    for decision in now.battery.policy.decisions:
        own = [each for each in issued if each.look.decision[0] == decision.id]
        if own and now.deciding(decision.id) is now:
            certificate = next((each for each in own if not _reasons(each)), own[0]).certificate
            assert certificate
            found[decision.id] = certify.with_outlook(certificate, goal) if goal else certificate
    return found


def lapsed(certificate: Certificate) -> list[str]:
    """List why one of `latest` does not hold; nothing if it stands."""
    return min((_reasons(stored) for stored in _attempts_giving(certificate)), key=len)


def _issued() -> list[Stored]:
    return [each for each in certificates.history(session.workspace(), session.current().saved.id) if each.certificate]


def _attempts_giving(certificate: Certificate) -> list[Stored]:
    bare = certificate.replace(outlook=None)
    return [each for each in _issued() if each.certificate and each.certificate.replace(outlook=None) == bare]


def _reasons(stored: Stored) -> list[str]:
    return _cached_reasons((*state(), session.current().level, stored.made_at), stored)


@st.cache_resource(max_entries=64, show_spinner=False)
def _cached_reasons(key: tuple[object, ...], _stored: Stored) -> list[str]:
    now = session.current()
    record_set = now.record_set.id if now.record_set else ""
    if now.whole_study:
        return standing.lapsed(_stored, now.whole_study, record_set)
    return ["The run that it rests on is gone." if _stored.record_set == record_set else standing.ANOTHER_SET]


def status() -> None:
    """Draw a line for each certificate, or nothing if the battery never had one."""
    for certificate in latest().values():
        if reasons := lapsed(certificate):
            said = f"The certificate for “{certificate.decision}” {_verb(reasons)}. {' '.join(reasons)}"
            st.caption(f":orange[:material/gpp_maybe:] {plain(said)}", help=explained("Certificate"))
        else:
            said = f":green[:material/verified:] **Certified.** {plain(certificate.statement())}"
            st.caption(said, help=explained("Certificate", noun=certificate.noun))


def card(certificate: Certificate) -> None:
    """Draw a certificate in full: what it means, what it promises and what it rests on."""
    if reasons := lapsed(certificate):
        _lapsed_card(certificate, reasons)
        return
    if summary := certificate.outlook_sentences():
        st.markdown(f"**{plain(' '.join(summary[:2]))}** {plain(' '.join(summary[2:]))}")
    st.success(f"**Certified.** {plain(certificate.statement())}", icon=":material/verified:")
    values = ", ".join(f"{name} {number_words(value)}" for name, value in certificate.thresholds.items())
    st.markdown(plain(certificate.basis() + (f" The battery has these thresholds: {values}." if values else "")))
    with st.expander("What it rests on", type="compact"):
        lines = [*certificate.assumptions, certificate.method_words(), f"Answers: {certificate.source}."]
        st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def _lapsed_card(certificate: Certificate, reasons: list[str]) -> None:
    st.warning(f"**The certificate {_verb(reasons)}.** {plain(' '.join(reasons))}", icon=":material/gpp_maybe:")
    st.caption(plain(f"It said: {certificate.statement()}"))
    now = session.current()
    if now.whole_study and now.record_set and certificate.thresholds.keys() <= now.battery.policy.values.keys():
        restored = now.whole_study.at(set_thresholds(now.whole_study.battery, certificate.thresholds))
        if any(not standing.lapsed(each, restored, now.record_set.id) for each in _attempts_giving(certificate)):
            use("Go back to the certified thresholds", certificate.thresholds, "Restored the certified thresholds")


def _verb(reasons: list[str]) -> str:
    return "does not apply here" if standing.ANOTHER_SET in reasons else "no longer holds"


def standing_on(thresholds: Mapping[str, float]) -> list[Certificate]:
    """List the standing certificates that other values for some thresholds would end."""
    return [
        each
        for each in latest().values()
        if any(each.thresholds.get(name, value) != value for name, value in thresholds.items()) and not lapsed(each)
    ]


def use(label: str, setting: Mapping[str, float], summary: str) -> None:
    """Draw a button that gives the battery some thresholds."""
    fields.action(
        label, summary, lambda battery: set_thresholds(battery, setting), key=f"use:{summary}", about=dict(setting)
    )


def warn_before_edit() -> None:
    """Say what a change of wording or rules would cost. It draws nothing if that is nothing."""
    now = session.current()
    records = now.records
    warnings = [] if records is None else [standing.cost_of_edit(now.battery, records)]
    if any(each.certificate and not each.certificate.lapsed_by(now.battery) for each in _issued()):
        warnings += ["A change of wording or rules also ends the certificate."]
    if warning := " ".join(filter(None, warnings)):
        st.caption(f":orange[:material/lock_open:] {plain(warning)}")
