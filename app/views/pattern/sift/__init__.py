"""The Pattern page of a sift-and-pick battery: its records stage by stage, and how the stages are set up."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.patterns.sift.plan import ONE_LEVEL, Plan, spec_of
from ui import page, session
from ui.text import problem
from views.pattern import controls
from views.pattern.sift import editor, overview
from views.pattern.sift.stages import draw_record

__all__ = ["draw", "draw_record"]


def draw() -> None:
    now = session.current()
    if spec_of(now.battery).level:
        st.info(ONE_LEVEL)
        return
    if controls.shows_results("Records", "Stages"):
        overview.draw(page.need_study(levelled=False))
        return
    with st.container():
        try:
            Plan(now.battery)
        except BadInput as error:
            problem(error)
    editor.draw(now.battery, now.records)
