"""The Pattern page of an agent step: its conversations, and its actions."""

import streamlit as st

from batteries.base.words import counted
from batteries.patterns.step.build import actions_of
from batteries.patterns.step.turns import count_without_step
from batteries.workflows.turns import cut_into_turns
from ui import buttons, page, session
from ui.text import plain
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
        name, records = now.record_set.name, now.records

        def cut() -> None:
            session.choose_records(cut_into_turns(session.workspace(), now.battery, name, records).id)

        buttons.button("Cut them into turns", cut, key="step:cut", help="Makes a new set. This one stays as it is.")
