"""Asking a sample again, to see how much of a difference is noise."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from batteries.analysis import noise
from batteries.analysis.comparison import shifts, summarise
from batteries.base.words import dollars, out_of
from batteries.data.answers import LIVE, SCRIPTED
from batteries.design.policy import Decision
from batteries.design.questions import Choice
from batteries.engine.pattern import levels_of
from batteries.workflows.repeat import Repeated, repeat_sample
from ui import backend, buttons, changes, notices, page, session, tab
from ui.text import plain

_DEFAULT_SAMPLE, _MAX_SAMPLE = 50, 2_000


@dataclass
class _Last:
    """This tab's last repeat, and the run and wording that it is of."""

    subject: object = None
    repeated: Repeated | None = None


def draw() -> None:
    study, now = page.need_study(), session.current()
    if levels_of(study.battery)[0].detached:
        page.empty("This battery makes several requests for a record, so no sample is repeated.", "run", "Run it")
    if backend.chosen_backend_name() == SCRIPTED:
        page.empty(noise.NO_NOISE_IN_A_SCRIPT, "run", "Choose a backend")
    name, last = backend.chosen_backend_name(), tab.own(_Last)
    subject = now.run_info and now.run_info.id, study.battery.wording_fingerprint

    def ask(shuffle: bool) -> None:
        with st.spinner("Asking again…"):
            last.repeated = repeat_sample(study, backend.chosen_backend(cached=False), size, shuffle=shuffle)
            last.subject = subject

    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Records", 1, min(len(study), _MAX_SAMPLE), min(len(study), _DEFAULT_SAMPLE), width=140)
        buttons.submit(
            "Repeat a sample",
            lambda: ask(shuffle=False),
            key="repeat",
            about=(subject, name),
            place="noise",
            type="primary",
            icon=":material/replay:",
        )
        buttons.submit(
            "Shuffle its options",
            lambda: ask(shuffle=True),
            key="shuffle",
            about=(subject, name),
            place="noise",
            icon=":material/shuffle:",
            disabled=not any(isinstance(question, Choice) for question in study.battery.questions),
            help="Asks the same sample with each Choice's options in another order. A Score's rungs keep theirs.",
        )
    cost = f"Each record is a new request to the {name} backend, past the cache, or two if another model made this run."
    if name == LIVE:
        cost += f" It stops at the Run page's spending cap, {dollars(backend.spending_cap())}."
    st.caption(plain(cost))
    notices.show("noise")
    if last.repeated and last.subject == subject:
        _result(last.repeated)


def _result(repeated: Repeated) -> None:
    pairing = repeated.pairing
    if repeated.stopped:
        st.warning(plain(f"Not all of the sample was asked. {repeated.stopped}"))
    questions = [shift for shift in shifts(pairing) if not isinstance(shift.after.subject, Decision)]
    flipped = int(np.logical_or.reduce([shift.changed for shift in questions]).sum())
    answered = int(np.logical_or.reduce([shift.compared for shift in questions]).sum())
    how = "With the options shuffled" if repeated.shuffled else "Asked again"
    headline = f"{how}, {out_of(flipped, answered)} records flipped an answer." if answered else "No answers came back."
    st.subheader(plain(headline), anchor=False)
    st.caption(plain(f"Before: {pairing.before.run.origin}. After: {pairing.after.run.origin}."))
    changes.draw(pairing, summarise(pairing), key="noise", wording=False)
