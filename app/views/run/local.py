"""Local runs: which open model answers, and how much work a run is."""

import streamlit as st

from batteries.backends import hub
from batteries.backends.statements import statements
from batteries.base.words import counted
from batteries.data.records import Records
from ui import backend, session

_LONG_RUN_PASSES = 50_000


def settings() -> None:
    st.caption("An open model answers on this machine, with no key. It is not Jev, and thresholds do not carry over.")
    if not hub.installed():
        st.markdown("To install it, run this in Battery Designer’s folder, then start the app again:")
        st.code(hub.INSTALL, "shell", wrap_lines=True)
        st.caption("On Linux, first install PyTorch’s CPU build, or pip fetches several GB. See docs/local-model.md.")
        return
    backend.setting(
        st.text_input,
        "Model",
        "local model",
        backend.local_model(),
        help="A zero-shot (NLI) model’s name on Hugging Face, or a folder that holds one. Empty it for the default.",
    )


def forecast(records: Records | None) -> bool:
    if not hub.installed():
        st.info("The “local” extra is not installed.")
        return False
    at_hand = hub.find(backend.local_model())
    if records is None:
        return False
    each = sum(len(statements(question)) for question in session.current().battery.questions)
    st.markdown(f"Free. The model reads each record **{counted(each, 'time')}**, once per option, rung or criterion.")
    if not at_hand:
        st.caption("The first run downloads the model from Hugging Face. No record leaves this machine.")
    if each * len(records) > _LONG_RUN_PASSES:
        st.caption("That is a long run for a processor. You can cancel it, and use the answers that it has so far.")
    return True
