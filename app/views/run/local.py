"""Local runs: which open model answers, and how much work a run is."""

import streamlit as st

from batteries.backends import local
from batteries.backends.local import entailment
from batteries.backends.local.statements import statements
from batteries.base.words import counted
from batteries.data.records import Records
from ui import backend, session
from ui.text import plain

_LONG_RUN_PASSES = 50_000


def settings() -> None:
    """Draw the choice of model."""
    st.caption("An open model answers on this machine, with no key. It is not Jev, and thresholds do not carry over.")
    backend.setting(
        st.text_input,
        "Model",
        "local model",
        backend.local_model(),
        help="Empty it for the default, a small embedding model. Or give a zero-shot (NLI) model’s name on Hugging "
        "Face, or its folder: that is far slower, and needs the “local” extra.",
    )


def forecast(records: Records | None) -> bool:
    """Say how much work a run is, and tell whether one can start."""
    name, battery = backend.local_model(), session.current().battery
    if not local.is_embedding(name) and not entailment.installed():
        st.info("This model needs the “local” extra. Run this in Battery Designer’s folder, then start the app again.")
        st.code(entailment.INSTALL, "shell", wrap_lines=True)
        st.caption("On Linux, first install PyTorch’s CPU build, or pip fetches several GB.")
        return False
    at_hand = local.is_at_hand(name)
    if records is None:
        return False
    if local.is_embedding(name):
        st.markdown("Free. The model compares each record with the options’ names, descriptions and examples.")
    else:
        each = sum(len(statements(question)) for question in battery.questions)
        st.markdown(f"Free. The model reads each record **{counted(each, 'time')}**, once for each possible answer.")
        if each * len(records) > _LONG_RUN_PASSES:
            st.caption("That is a long run for a processor. You can cancel it, and use the answers that it has so far.")
    if not at_hand:
        st.caption("The first run downloads the model from Hugging Face. No record leaves this machine.")
    if advice := local.advice(name, battery):
        st.caption(plain(advice))
    return True
