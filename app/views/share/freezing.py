"""Freezing the present battery, run and labels under a name."""

from collections.abc import Callable, Mapping
from datetime import UTC
from functools import partial

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.ids import unused_name
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.engine.describe import wrong_words
from batteries.engine.study import Study
from batteries.review.experiment import Baseline
from batteries.review.freeze import freeze
from batteries.store import experiments, versions
from batteries.store.experiments import Kept
from ui import certificate, page, session
from ui.text import plain, problem
from views.share import chosen

_NONE = "Nothing"


def draw(own: Mapping[str, Kept]) -> None:
    st.subheader("New experiment", anchor=False)
    st.markdown("Freeze the battery, run, labels and thresholds as they are now. Later edits never change it.")
    study = page.need_study()
    if not study.battery.policy.decisions:
        page.empty("This battery has no rules yet, so there is nothing to review.", "rules", "Write the rules")
    for decision in study.battery.policy.decisions[:3]:
        tally = study.tallies[decision.id]
        automated = f"{tally.automated:,} of {counted(len(study), 'record')} automated."
        judged = wrong_words(tally.wrong, tally.scored, tally.automated)
        st.markdown(f"**{plain(decision.name)}:** {plain(automated)} {plain(judged)}")
    certificate.status()
    baselines, default = _baselines(study.battery, own), _default_name(own)
    with st.form("freeze", border=False, width=640):
        name = st.text_input("Name", key="freeze:name", max_chars=200, placeholder=default).strip() or default
        note = st.text_area("Note for the reviewer", key="freeze:note", max_chars=20_000, placeholder="What and why")
        against = st.selectbox("Compared with", baselines, help="What the proposal would replace.")
        submitted = st.form_submit_button("Freeze", type="primary", icon=":material/ac_unit:")
    if submitted:
        try:
            with st.spinner("Freezing…"):
                earlier = baselines[against]
                kept = _freeze(study, name, note, Baseline(name=against, battery=earlier()) if earlier else None)
        except BatteriesError as error:
            problem(error)
        else:
            chosen.go_to(kept)


def _baselines(battery: Battery, own: Mapping[str, Kept]) -> dict[str, Callable[[], Battery] | None]:
    """The likeliest first: the last experiment, a saved setting, or the thresholds before any slider moved."""
    found: dict[str, Callable[[], Battery] | None] = {
        f"experiment “{kept.name}”": partial(_battery_of, kept) for kept in own.values()
    }
    for name, values in versions.settings(session.workspace(), session.current().saved.id).items():
        found[f"setting “{name}”"] = partial(set_thresholds, battery, values)
    if battery.policy.references != battery.policy.values:
        found["reference thresholds"] = partial(set_thresholds, battery, battery.policy.references)
    return found | {_NONE: None}


def _battery_of(kept: Kept) -> Battery:
    return chosen.frozen(kept).battery


def _default_name(own: Mapping[str, Kept]) -> str:
    saved = session.current().saved
    return unused_name(f"{saved.battery.name[:150]}, version {saved.version}", [kept.name for kept in own.values()])


def _freeze(study: Study, name: str, note: str, baseline: Baseline | None) -> Kept:
    now = session.current()
    assert now.run_info and now.record_set
    experiments.check_name(session.workspace(), now.saved.id, name)
    experiment = freeze(
        study,
        name,
        note=note,
        baseline=baseline,
        certificates=[each for each in certificate.latest().values() if not certificate.lapsed(each)],
        # A run that was brought in whole was answered at some unknown time before.
        answered_on=now.run_info.started_at.replace(tzinfo=UTC).astimezone().date() if now.run_info.place else None,
    )
    return experiments.save(session.workspace(), experiment, now.saved, now.record_set.id, now.run_info.id)
