"""Which experiment the page shows. The address names it, so that it can be sent as a link."""

from collections.abc import Mapping

import streamlit as st

from batteries.base.names import distinct_names
from batteries.review.experiment import Experiment
from batteries.review.reply import STANDING_WORDS, standing
from batteries.store import experiments
from batteries.store.experiments import ExperimentInfo
from batteries.workflows.experiments import with_replies
from ui import address, memory, notices, session
from ui.text import plain, when

_NEW = "new"


def load(info: ExperimentInfo) -> Experiment:
    """Read an experiment with its replies. Its answers stay packed until they are needed."""
    return with_replies(session.workspace(), _stored(info.fingerprint, info.saved_at))


@memory.kept(entries=2, doing="Reading the experiment…")
def _stored(fingerprint: str, saved_at: object) -> Experiment:
    return experiments.load(session.workspace(), fingerprint)


def open_experiment(info: ExperimentInfo) -> None:
    """Show an experiment, and make its battery the tab's."""
    session.choose_battery(info.battery)
    session.choose("experiment", info.fingerprint)


def follow_link(every: Mapping[str, ExperimentInfo]) -> None:
    """Open the experiment that the tab's first address names, whichever battery it belongs to."""
    wanted = address.linked("experiment")
    if wanted and wanted in every:
        open_experiment(every[wanted])
        st.rerun()  # the sidebar may have been drawn for another battery
    if wanted not in (None, _NEW):
        notices.refuse("This workspace does not have the experiment of that link. Ask for its file, and import it.")


def pick(own: Mapping[str, ExperimentInfo]) -> ExperimentInfo | None:
    """Draw the list of the battery's experiments, and give the chosen one. None stands for a new one."""
    names = distinct_names({_NEW: "New experiment"} | {key: info.name for key, info in own.items()})
    verdicts = (standing(experiments.replies(session.workspace(), key)) for key in own)
    captions = [f"{STANDING_WORDS[v]} · {when(info.saved_at)}" for v, info in zip(verdicts, own.values(), strict=True)]
    chosen, widget = address.choice("experiment", names, _NEW)
    st.radio("Experiments", names, format_func=lambda key: plain(names[key]), captions=["", *captions], **widget)
    return own.get(chosen)
