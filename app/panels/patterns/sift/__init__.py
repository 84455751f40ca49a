"""The Pattern page of a sift-and-pick battery: its records stage by stage, and how the stages are set up."""

import streamlit as st

from batteries.errors import BadInput
from batteries.patterns.sift.plan import ONE_LEVEL, Plan, spec_of
from panels.patterns.sift import editor, overview
from panels.patterns.sift.stages import draw_record
from ui import page, session
from ui.text import problem

__all__ = ["draw", "draw_record"]

_RECORDS, _STAGES = "Records", "Stages"


def draw() -> None:
    now = session.current()
    if spec_of(now.battery).level:
        st.info(ONE_LEVEL)
        return
    key = f"sift:view:{now.saved.id}"
    st.session_state.setdefault(key, _RECORDS if now.run_info else _STAGES)
    view = st.segmented_control(
        "View", (_RECORDS, _STAGES), key=key, required=True, label_visibility="collapsed", persist_state="session"
    )
    if view == _RECORDS:
        overview.draw(page.need_study(levelled=False))
        return
    with st.container():
        try:
            Plan(now.battery)
        except BadInput as error:
            problem(error)
    editor.draw(now.battery, now.records)
