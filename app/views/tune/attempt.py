"""Asking for a certificate, and showing how that went."""

from functools import partial

import streamlit as st

from batteries.analysis.certificate import Certificate, Shortfall, as_percent
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.trial import Trial
from batteries.base.glossary import explained
from batteries.base.words import counted
from batteries.store import certificates
from batteries.store.certificates import Stored
from batteries.workflows import certify, standing
from batteries.workflows.certify import Goal
from ui import buttons, certificate, fields, label_goal, notices, session
from ui.text import plain, when
from views.tune import goal

_PLACE = "certify"


def draw(trial: Trial, plan: Plan | None, wanted: Goal) -> None:
    """Draw the last result, the button, and the attempts so far."""
    here, decision = label_goal.place(), trial.decision
    past = [
        each for each in certificates.history(session.workspace(), here.battery) if each.look.decision[0] == decision.id
    ]
    issued = certificate.latest().get(decision.id)
    stands = issued if issued and not certificate.lapsed(issued) else None
    with st.container():
        # A challenger's failure says nothing of the model that this page shows.
        is_here = past and (past[0].record_set, past[0].look.source) == (here.record_set, trial.source)
        if is_here and past[0].shortfall:
            _failure(past[0], past[0].shortfall, trial)
        elif not issued:
            st.markdown("**No certificate yet**")
            st.markdown(
                "Thresholds that look best on your labels often break the limit on new records. "
                "Certifying finds thresholds that keep it, and tests them on labels that were kept back.",
                help=explained("Certificate", "Sealed"),
            )
        if issued:
            certificate.card(issued)
        notices.show(_PLACE)
    if wanted.limits is None:
        st.caption("Prices find the cheapest setting on these labels. A certificate needs limits.")
    else:
        _button(trial, plan, wanted, stands)
    if past:
        with st.expander(f"{counted(len(past), 'attempt')} so far", type="compact"):
            st.markdown("\n".join(f"- {plain(_words(each))}" for each in past))


def _failure(stored: Stored, shortfall: Shortfall, trial: Trial) -> None:
    """Draw why the last attempt failed, and its advice for as long as that is true."""
    words = stored.limits.words(noun=trial.study.noun)
    st.warning(f"**Not certified** that {plain(words)}.", icon=":material/gpp_maybe:")
    if not standing.is_unchanged(stored, trial.study):
        st.markdown(plain(f"{shortfall.reasons[0]} The battery or the labels have changed since: see the plan."))
        return
    st.markdown(plain(" ".join(shortfall.reasons)))
    if shortfall.reachable_error != trial.limits.error:
        _offer_limit(shortfall.reachable_error)


def _offer_limit(error: float | None) -> None:
    if error:
        use = partial(goal.change_limit, "error", error)
        buttons.button(f"Set the limit to {as_percent(error)}", use, key="looser-limit", about=error)


def _button(trial: Trial, plan: Plan | None, wanted: Goal, stands: Certificate | None) -> None:
    repeated = None if plan is None else certify.repeat_of(session.workspace(), trial)
    possible, what = _what_it_does(trial, repeated, stands)
    buttons.submit(
        "Try to replace the certificate" if stands and possible else "Certify",
        partial(_attempt, wanted),
        key="certify",
        about=(certificate.state(), trial.decision.id, stands is not None),
        place=_PLACE,
        type="secondary" if stands else "primary",
        icon=":material/verified:",
        disabled=not possible,
    )
    notes = [*trial.thresholds.notes(), *certify.protection_notes(trial)] if plan else []
    st.caption(plain(" ".join([what, *notes])))
    if plan and not (repeated or stands or plan.trial.series) and trial.hopeless:
        _offer_limit(plan.likely_error)


def _what_it_does(trial: Trial, repeated: Stored | None, stands: Certificate | None) -> tuple[bool, str]:
    """Tell whether an attempt is worth a click, and say what it would do or why not."""
    if trial.obstacle:
        return False, trial.obstacle
    if repeated and not repeated.certificate:
        return False, "This attempt has been made. With the same labels and limits it would fail again."
    if repeated and repeated.certificate and stands and repeated.certificate.evidence == stands.evidence:
        return False, "Change a limit to try for another certificate."
    if repeated:
        return True, "This attempt has passed before. Repeating it restores its thresholds, and is no new attempt."
    if trial.hopeless:
        return False, f"{trial.hopeless} It is not tried, so no label is unsealed."
    split, supply = trial.split, trial.supply
    verb = "Unseals and tests" if supply.spread(supply.sealed)[split.used].any() else "Tests"
    groups = f", in each group by “{trial.by}”" if trial.by else ""
    sentences = [f"{verb} the labels of {counted(len(split.used), trial.study.noun)}{groups}."]
    if trial.series:
        sentences += [
            f"After {counted(len(trial.series), 'earlier attempt')} the test is stricter, so that none passes by luck."
        ]
    if stands:
        sentences += ["If it passes, it replaces the certificate and its thresholds. If not, those stay."]
    else:
        sentences += ["If it passes, the battery takes the thresholds."]
    return True, " ".join(sentences)


def _attempt(wanted: Goal) -> None:
    whole = session.Current().whole_study
    assert whole is not None
    goal.change(decision=wanted.decision)
    with st.spinner("Searching and testing…"):
        made = certify.certify_run(session.workspace(), whole, wanted, label_goal.place())
        if issued := made.certificate:
            model = whole.deciding(made.decision.id)[0].run.measured_model
            fields.edit(
                "Certified the thresholds", lambda battery: certify.with_setting(battery, issued.thresholds, model)
            )
        elif isinstance(made.result, Shortfall) and not len(made.tested):
            notices.refuse(" ".join(made.result.reasons), _PLACE)


def _words(past: Stored) -> str:
    outcome = "certified" if past.certificate else "not certified"
    return (
        f"{when(past.made_at)}: {outcome} that {past.limits.words()} ({as_percent(past.limits.confidence)} confidence)."
    )
