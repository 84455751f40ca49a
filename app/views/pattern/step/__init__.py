"""The Pattern page of an agent step: its conversations, and its actions."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.patterns.step.build import actions_of
from batteries.patterns.step.turns import count_without_step, cut
from batteries.store import record_sets
from ui import page, session
from ui.text import plain, problem
from views.pattern import controls
from views.pattern.step import conversations, editor


def draw() -> None:
    battery = session.current().battery
    actions = actions_of(battery)
    _offer_to_cut()
    if controls.shows_results("Conversations", "Actions"):
        conversations.draw(page.need_study())
    else:
        editor.draw(battery, actions)


def _offer_to_cut() -> None:
    now = session.current()
    with st.container():
        if not (now.record_set and now.records and (lacking := count_without_step(now.records))):
            return
        st.warning(plain(f"There is no step number on {counted(lacking, 'record')}, and the rules need one."))
        if st.button("Cut them into turns", help="Makes a new set of records. This one stays as it is."):
            try:
                turns, _ = cut(now.records)
            except BadInput as error:
                problem(error)
                return
            session.choose_records(record_sets.save(session.workspace(), f"{now.record_set.name}, by turn", turns).id)
            st.rerun()
