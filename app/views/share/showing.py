"""One experiment: its figures, the replies to it, and the way back to it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import streamlit as st

from batteries.base.glossary import about_mistakes, explained
from batteries.base.words import out_of
from batteries.design.battery import Battery
from batteries.engine.describe import wrong_words
from batteries.review import summary
from batteries.review.experiment import Experiment
from batteries.review.reply import STANDING_WORDS, Verdict, standing
from batteries.store import experiments
from batteries.store.experiments import ExperimentInfo
from batteries.workflows.experiments import frozen_battery, restore_run
from ui import address, buttons, fields, notices, session
from ui.text import plain
from views.share import chosen, comparing, replies, sending

_COLOURS: Mapping[Verdict | None, Literal["gray", "green", "orange", "blue"]] = {
    None: "gray",
    "approve": "green",
    "changes": "orange",
    "propose": "blue",
}
_SEND, _COMPARE, _PULL_REQUEST = _VIEWS = ("Send for review", "Compare", "Pull request")


def draw(info: ExperimentInfo, others: Sequence[ExperimentInfo]) -> None:
    experiment = chosen.load(info)
    frozen = frozen_battery(session.workspace(), info, session.current().battery.name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(experiment.name), anchor=False, width="content")
        st.badge(STANDING_WORDS[standing(experiment.replies)], color=_COLOURS[standing(experiment.replies)])
        st.space("stretch")
        _restore_button(info, frozen)
        _delete_button(info)
    _headline(experiment)
    for reply in reversed(experiment.replies):
        with st.container(border=True):
            replies.draw(experiment, frozen, reply)
    view, widget = address.choice("view", _VIEWS, _SEND, scope=info.fingerprint)
    st.segmented_control("View", _VIEWS, required=True, label_visibility="collapsed", **widget)
    if view == _COMPARE:
        comparing.draw(info, experiment, others)
    elif view == _PULL_REQUEST:
        sending.pull_request(experiment)
    else:
        sending.draw(experiment)


def _headline(experiment: Experiment) -> None:
    key, decision = experiment.fingerprint, experiment.decisions[0]
    facts = [f"{name}: {value}" for name, value in summary.origin(experiment) if value != key]
    about = f"{explained('Fingerprint')} This one's is `{key}`."
    st.caption(plain(" · ".join(facts)), help=about)
    if experiment.note:
        st.text(experiment.note)
    if outlook := summary.outlook(experiment):
        st.markdown(plain(" ".join(outlook)))
    figures = experiment.figures[decision.name]
    counts = f"{out_of(figures.automated, experiment.size)} automated by “{decision.name}”."
    mistakes = wrong_words(figures.wrong, figures.scored, figures.automated, experiment.level.noun)
    st.markdown(f"**{plain(counts)} {plain(mistakes)}**", help=about_mistakes(experiment.level.noun))
    st.markdown(plain(summary.proposal(experiment)))
    if experiment.effects:
        replies.list_effects(experiment, experiment.effects)
    elif len(experiment.figures) > 1:
        st.markdown(plain(summary.mistakes_by_decision(experiment)))
    status = ":green[:material/verified:] Certified." if experiment.certificate(decision) else "Not certified."
    st.markdown(f"{status} {plain(summary.sureness(experiment, decision))}")


def _restore_button(info: ExperimentInfo, frozen: Battery) -> None:
    now = session.current()

    def restore() -> None:
        restored = restore_run(session.workspace(), info.fingerprint)
        if fields.edit(f"Restored the experiment “{info.name}”", lambda present: frozen.replace(name=present.name)):
            session.choose_records(info.record_set)
            if restored.run:
                session.choose_run(restored.run)
            notices.say(f"Restored the wording, rules and thresholds. History has the version before. {restored.note}")

    buttons.button(
        "Restore",
        restore,
        key="restore-experiment",
        about=info.fingerprint,
        icon=":material/history:",
        disabled=now.battery == frozen and now.run_info is not None and now.run_info.id == info.run,
        help="Go back to its wording, rules, thresholds and run. The labels and the battery's name stay as they are.",
    )


def _delete_button(info: ExperimentInfo) -> None:
    def delete() -> None:
        experiments.delete(session.workspace(), info.fingerprint)
        notices.say(f"Deleted the experiment “{info.name}”.")

    with st.popover("Delete", icon=":material/delete:", key=f"delete:{info.fingerprint}"):
        st.markdown(
            plain(f"Delete “{info.name}” for good, with its replies, logs and audit? Its battery and run stay.")
        )
        buttons.button("Delete it", delete, key="delete-experiment", about=info.fingerprint)
