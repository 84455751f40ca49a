"""Run: get answers for the records, or try one."""

import streamlit as st

from batteries.answers import LIVE, SCRIPTED
from panels.run import history, launch, live, scripted, trial
from ui import backend, page, session

#: For each backend: its settings, and what a run with it would do.
PANELS = {SCRIPTED: (scripted.settings, scripted.forecast), LIVE: (live.settings, live.forecast)}


def main() -> None:
    page.start("Run", "What does the model say about these records?")
    left, right = st.columns([2, 3], gap="large")
    with left:
        name = backend.chosen_backend_name()
        backend.setting(
            st.segmented_control,
            "Answers from",
            f"backend:{session.current().saved.id}",
            name,
            options=list(PANELS),
            format_func=str.capitalize,
            required=True,
        )
        settings, forecast = PANELS[name]
        settings()
    with right:
        launch.draw(forecast)
    runs, one = st.tabs(["Past runs", "Try one record"], key="run-tab", on_change="rerun")
    if runs.open:
        with runs:
            history.draw()
    else:
        with one:
            trial.draw()


main()
