"""Asking a sample again, to see how much of a difference is noise."""

from functools import partial

import numpy as np
import streamlit as st

from batteries.analysis import noise
from batteries.analysis.comparison import shifts, summarise
from batteries.analysis.pairing import Pairing
from batteries.backends.runner import ask
from batteries.base.errors import BatteriesError
from batteries.base.words import out_of
from batteries.data.answers import SCRIPTED
from batteries.design.policy import Decision
from batteries.design.questions import Choice
from batteries.engine.study import Study
from ui import backend, changes, page, session
from ui.text import plain, problem

_SAMPLE, _MOST = 50, 2_000


def draw() -> None:
    study, now = page.need_study(), session.current()
    if study.run.whole:
        page.empty("This battery makes several requests for a record, so no sample is repeated.", "run", "Run it")
    if backend.chosen_backend_name() == SCRIPTED:
        page.empty(noise.NO_NOISE_IN_A_SCRIPT, "run", "Choose a backend")
    place = f"noise:{now.run_info.id if now.run_info else ''}:{study.battery.wording_fingerprint}"
    has_choice = any(isinstance(question, Choice) for question in study.battery.questions)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Records", 1, min(len(study), _MOST), min(len(study), _SAMPLE), width=140)
        repeat = st.button("Repeat a sample", type="primary", icon=":material/replay:")
        hint = "Asks the same sample with each Choice's options in another order. A Score's rungs keep theirs."
        shuffle = st.button("Shuffle its options", icon=":material/shuffle:", disabled=not has_choice, help=hint)
    st.caption(
        f"Each record is a new request to the {backend.chosen_backend_name()} backend, past the cache. "
        "If this run came from another model, each is asked twice."
    )
    if repeat or shuffle:
        try:
            st.session_state["noise"] = place, shuffle, _ask_again(study, size, shuffle)
        except BatteriesError as error:
            problem(error)
    if (last := st.session_state.get("noise")) and last[0] == place:
        _result(*last[1:])


def _ask_again(study: Study, size: int, shuffle: bool) -> Pairing:
    with st.spinner("Asking again…"):
        return noise.ask_again(study, partial(ask, backend=backend.chosen_backend(cached=False)), size, shuffle=shuffle)


def _result(shuffle: bool, pairing: Pairing) -> None:
    questions = [shift for shift in shifts(pairing) if not isinstance(shift.after.subject, Decision)]
    flipped = int(np.logical_or.reduce([shift.changed for shift in questions]).sum())
    answered = int(np.logical_or.reduce([shift.compared for shift in questions]).sum())
    how = "With the options shuffled" if shuffle else "Asked again"
    headline = f"{how}, {out_of(flipped, answered)} records flipped an answer." if answered else "No answers came back."
    st.subheader(plain(headline), anchor=False)
    st.caption(plain(f"Before: {pairing.before.run.origin}. After: {pairing.after.run.origin}."))
    changes.draw(pairing, summarise(pairing), key="noise", wording=False)
