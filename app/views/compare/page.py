"""Did the rewording help?"""

import streamlit as st

from ui import journey, page
from views.compare import repeat, runs

VIEWS = {"Two runs": runs.draw, "Noise": repeat.draw}

corner = page.start("Compare", "Did the rewording help?")
view = st.segmented_control(
    "View",
    list(VIEWS),
    default="Two runs",
    required=True,
    key="compare:view",
    persist_state="session",
    label_visibility="collapsed",
)
VIEWS[view or "Two runs"]()
with corner:
    journey.onward("tune", "Tune and certify the thresholds")
