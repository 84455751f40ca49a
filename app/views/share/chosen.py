"""Which experiment the page shows. The address names it, so that it can be sent as a link."""

from collections.abc import Mapping
from typing import NoReturn

import streamlit as st

from batteries.review.experiment import Experiment
from batteries.review.reply import STANDING_WORDS, standing
from batteries.store import experiments
from batteries.store.experiments import Kept
from ui import session
from ui.text import plain, when

_NEW = "new"


def load(kept: Kept) -> Experiment:
    return frozen(kept).beside(replies=experiments.replies(session.workspace(), kept.fingerprint))


def frozen(kept: Kept) -> Experiment:
    """Without its replies. Its answers stay packed until they are needed."""
    return _frozen(kept.fingerprint, kept.saved_at)


def standing_of(fingerprint: str) -> str:
    return STANDING_WORDS[standing(experiments.replies(session.workspace(), fingerprint))]


@st.cache_resource(max_entries=2, show_spinner="Reading the experiment…")
def _frozen(fingerprint: str, saved_at: object) -> Experiment:
    return experiments.load(session.workspace(), fingerprint)


def open_experiment(kept: Kept) -> None:
    """Its battery becomes the present one."""
    session.choose_battery(kept.battery)
    st.session_state["share:linked"] = st.query_params["experiment"] = kept.fingerprint
    st.session_state[f"share:chosen:{kept.battery}"] = kept.fingerprint


def follow_link(every: Mapping[str, Kept]) -> None:
    wanted = st.query_params.get("experiment")
    if wanted and wanted != st.session_state.get("share:linked"):
        if wanted in every:
            open_experiment(every[wanted])
            st.rerun()  # the sidebar has already been drawn for another battery
        st.warning("This workspace does not have the experiment of that link. Ask for its file, and import it.")


def go_to(kept: Kept) -> NoReturn:
    """By its link, since the list of experiments has already been drawn."""
    st.session_state.pop("share:linked", None)
    st.query_params["experiment"] = kept.fingerprint
    st.rerun()


def pick(own: Mapping[str, Kept]) -> Kept | None:
    """None stands for a new one."""
    key = f"share:chosen:{session.current().saved.id}"
    if st.session_state.get(key) not in (_NEW, *own):
        st.session_state[key] = _NEW
    chosen = st.radio(
        "Experiments",
        [_NEW, *own],
        format_func=lambda option: plain(own[option].name) if option in own else "New experiment",
        captions=["", *(f"{standing_of(kept.fingerprint)} · {when(kept.saved_at)}" for kept in own.values())],
        key=key,
        persist_state="session",
    )
    if chosen in own:
        st.session_state["share:linked"] = st.query_params["experiment"] = chosen
    else:
        st.query_params.pop("experiment", None)
    return own.get(chosen)
