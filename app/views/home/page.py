"""Home: what is this, and what do I do next?"""

import streamlit as st

from ui import journey, page

page.start("Battery Designer", "")
st.markdown(
    "A battery is a set of questions that a model answers about each record, with rules that act on the answers. "
    "Here you measure one on your own records, find how much it can safely automate, and ship it as Python."
)
journey.onward("thresholds", "Set the thresholds")
page.next_step("new", "Start a new battery")
