"""Compare: did the rewording help?"""

import streamlit as st

from ui import address, journey, page
from views.compare import challenger, repeat, runs

VIEWS = {"Two runs": runs.draw, "Another model": challenger.draw, "Noise": repeat.draw}

corner = page.start("Compare", "Did the rewording help?")
view, widget = address.choice("compare", VIEWS, "Two runs")
st.segmented_control("View", list(VIEWS), required=True, label_visibility="collapsed", **widget)
VIEWS[view]()
with corner:
    journey.onward("tune", "Tune and certify the thresholds")
