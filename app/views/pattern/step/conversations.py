"""How all conversations end, beside one of them in full."""

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.words import counted
from batteries.engine.describe import wrong_words
from batteries.engine.study import Study
from batteries.patterns.step.build import DECISION
from batteries.patterns.step.conversations import Conversations, Endings, cautions
from ui import page, record_list
from ui.text import plain
from views.pattern import controls
from views.pattern.step import turns

_OPEN = "step:open"


def draw(study: Study) -> None:
    conversations, endings, groups = controls.remembered(_overview, study)
    tally = study.tallies[DECISION]
    controls.point_out_unasked(study, study.battery.questions)
    for caution in cautions(conversations):
        st.warning(plain(caution))
    with st.container(horizontal=True, gap="medium"):
        controls.sliders(study.battery, study.routed[DECISION].decision, width=210)
    total = counted(len(conversations.names), "conversation")
    st.markdown(
        f"**{total}, {int(endings.wrong.sum()):,} with a wrong turn on the way.** "
        + plain(f"Over all turns, {wrong_words(tally.wrong, tally.scored, tally.automated).lower()}")
    )
    chosen = controls.filtered(groups, "step")
    left, right = st.columns(2, gap="medium")
    with left:
        opened = _choose(study, conversations, endings, chosen)
        with st.container(horizontal=True):
            page.next_step("tune", "Tune")
            page.next_step("export", "Export the loop")
    with right:
        if opened is not None:
            turns.draw(study, conversations, endings, opened)


def _overview(study: Study) -> tuple[Conversations, Endings, dict[str, Mask]]:
    conversations = study.remember(Conversations, lambda: Conversations.of(study.run.records))
    endings = Endings.of(study, conversations)
    groups: dict[str, Mask] = {"All": np.ones(len(conversations.names), bool)}
    groups |= {name: endings.codes == endings.names.index(name) for name in endings.figures}
    return conversations, endings, groups | {"With a wrong turn": endings.wrong}


def _choose(study: Study, conversations: Conversations, endings: Endings, among: Rows) -> int | None:
    """List conversations, and give the open one. It stays open while a threshold moves it to another ending."""

    def line(conversation: int) -> tuple[str, str, int]:
        ending = endings.names[endings.codes[conversation]]
        request = turns.request_of(study.run.records, int(conversations.rows(conversation)[0]))
        return request, f"{ending} ✗" if endings.wrong[conversation] else ending, int(endings.turns[conversation])

    widths = {"Request": 300, "Ends": 100, "Turns": 56}
    clicked = record_list.table(among, record_list.by_line(widths, line), widths, noun="conversation", key="step")
    if clicked is not None:
        st.session_state[_OPEN] = clicked, conversations.names[clicked]
    opened, name = st.session_state.get(_OPEN, (0, None))
    # Another set of records may have another conversation in that place.
    return opened if conversations.names[opened : opened + 1] == [name] else next(map(int, among), None)
