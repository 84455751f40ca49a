"""Run: get answers for the records, or try one."""

import streamlit as st

from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from ui import backend, page, session, truncations
from views.run import history, launch, live, local, scripted, siftline, trial

#: For each backend: its settings, and what a run with it would do.
PANELS = {
    SCRIPTED: (scripted.settings, scripted.forecast),
    LIVE: (live.settings, live.forecast),
    LOCAL: (local.settings, local.forecast),
}
TABS = {"Past runs": history.draw, "Try one record": trial.draw, "Decisions from Siftline": siftline.draw}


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
    truncations.for_run()
    for tab, draw in zip(st.tabs(list(TABS), key="run-tab", on_change="rerun"), TABS.values(), strict=True):
        if tab.open:
            with tab:
                draw()


main()
