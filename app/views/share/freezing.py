"""Freezing the present battery, run and labels under a name."""

import streamlit as st

from batteries.base.glossary import about_mistakes, explained
from batteries.base.words import counted, out_of
from batteries.engine.describe import wrong_words
from batteries.engine.study import Study
from batteries.review.experiment import Baseline
from batteries.workflows import experiments
from ui import buttons, certificate, notices, page, session
from ui.text import plain
from views.share import chosen

_NO_BASELINE = "Nothing"
_MAX_DECISIONS = 3


def draw() -> None:
    st.subheader("New experiment", anchor=False, help=explained("Experiment"))
    st.markdown("Freeze a copy of the work as it is now, to send for review and to compare production with.")
    study = page.need_study()
    if not study.battery.policy.decisions:
        page.empty("This battery has no rules yet, so there is nothing to review.", "rules", "Write the rules")
    _figures(study)
    certificate.status()
    _form(study)
    notices.show("freeze")


def _figures(study: Study) -> None:
    """Sum up the decisions with the most mistakes."""
    decisions = sorted(study.battery.policy.decisions, key=lambda decision: -study.tallies[decision.id].wrong)
    for decision in decisions[:_MAX_DECISIONS]:
        tally = study.tallies[decision.id]
        automated = f"{out_of(tally.automated, len(study))} automated."
        mistakes = wrong_words(tally.wrong, tally.scored, tally.automated, study.noun)
        st.markdown(
            f"**{plain(decision.name)}:** {plain(automated)} {plain(mistakes)}", help=about_mistakes(study.noun)
        )
    if decisions[_MAX_DECISIONS:]:
        st.caption(f"And {counted(len(decisions) - _MAX_DECISIONS, 'more decision')}, with no more mistakes each.")


def _form(study: Study) -> None:
    workspace, now = session.workspace(), session.current()
    saved, run = now.saved, now.run_info
    assert run is not None
    baselines = experiments.baselines(workspace, saved.id, study.battery)
    default = experiments.default_name(workspace, saved)

    def freeze() -> None:
        baseline = Baseline(name=against, battery=baselines[against]()) if against in baselines else None
        standing = [each for each in certificate.latest().values() if not certificate.lapsed(each)]
        with st.spinner("Freezing…"):
            info = experiments.keep(
                workspace, study, saved, run, name or default, note=note, baseline=baseline, certificates=standing
            )
            chosen.open_experiment(info)

    with st.form("freeze", border=False, width=640):
        name = st.text_input("Name", key="freeze:name", max_chars=200, placeholder=default).strip()
        note = st.text_area("Note for the reviewer", key="freeze:note", max_chars=20_000, placeholder="What and why")
        hint = f"What the proposal would replace.\n\n{explained('Reference thresholds')}"
        against = st.selectbox("Compared with", [*baselines, _NO_BASELINE], help=hint)
        buttons.submit(
            "Freeze",
            freeze,
            key="freeze",
            about=(saved.version, run.id, now.level, list(baselines)),
            place="freeze",
            form=True,
            type="primary",
            icon=":material/ac_unit:",
        )
