"""How all conversations end, and one of them turn by turn."""

from html import escape
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.charts.style import outcome_colours
from batteries.data.field_values import lookup
from batteries.data.records import Records
from batteries.engine.describe import explain, wrong_words
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.patterns.step.build import ACTION, DECISION, HISTORY, STEP, actions_of
from batteries.patterns.step.conversations import BROKEN, UNFINISHED, Conversations, Endings, cautions
from ui import page, record_list, record_view
from ui.text import plain, shortened
from views.pattern import controls

_TURNS = 20
_OPEN = "step:open"
_NOT_OUTCOMES = {
    UNFINISHED: "The recorded turns run out here, with the agent still acting.",
    BROKEN: "The next step is missing or repeated, so the ending is not known.",
}


def _worked_out(study: Study) -> tuple[Study, Conversations, Endings, dict[str, Mask]]:
    conversations = study.remember("step conversations", lambda: Conversations.of(study.run.records))
    endings = Endings.of(study, conversations)
    groups: dict[str, Mask] = {"All": np.ones(len(conversations.names), bool)}
    groups |= {name: endings.codes == endings.names.index(name) for name in endings.figures}
    return study, conversations, endings, groups | {"With a wrong turn": endings.wrong}


def draw(study: Study) -> None:
    study, conversations, endings, groups = controls.kept(_worked_out, study)
    tally = study.tallies[DECISION]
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
            _conversation(study, conversations, endings, opened)


def _choose(study: Study, conversations: Conversations, endings: Endings, among: Rows) -> int | None:
    """The open conversation stays open while a threshold moves it from one ending to another."""

    def line(conversation: int) -> tuple[str, str, int]:
        ending = endings.names[endings.codes[conversation]] + " ✗" * bool(endings.wrong[conversation])
        return (
            _request(study.run.records, int(conversations.rows(conversation)[0])),
            ending,
            int(endings.turns[conversation]),
        )

    widths = {"Request": 300, "Ends": 100, "Turns": 56}
    clicked = record_list.table(among, record_list.by_line(widths, line), widths, noun="conversation", key="step")
    if clicked is not None:
        st.session_state[_OPEN] = clicked, conversations.names[clicked]
    conversation, name = st.session_state.get(_OPEN, (0, None))
    # Another set of records may have another conversation in that place.
    return (
        conversation if conversations.names[conversation : conversation + 1] == [name] else next(map(int, among), None)
    )


def _messages(records: Records, row: int) -> list[Any]:
    state = records[row].state
    history = state.get(HISTORY, state) if isinstance(state, dict) else state
    return history if isinstance(history, list) else [history]


def _said(message: Any) -> tuple[str, str]:
    if isinstance(message, dict) and "role" in message:
        return as_text(message["role"]), as_text(message.get("content") or message.get("tool_calls") or "")
    return "", as_text(message)


def _request(records: Records, row: int) -> str:
    said = [_said(message) for message in _messages(records, row)]
    return shortened(next((text for role, text in reversed(said) if role in ("user", "")), ""))


def _conversation(study: Study, conversations: Conversations, endings: Endings, conversation: int) -> None:
    rows: list[int] = conversations.rows(conversation).tolist()
    reached, ending, records = (
        int(endings.turns[conversation]),
        endings.names[endings.codes[conversation]],
        study.run.records,
    )
    st.markdown(f"**{plain(f'{conversations.names[conversation]}: {ending}, after ' + counted(reached, 'turn'))}**")
    places = range(len(rows))[record_list.page_of(len(rows), _TURNS, f"step:turns:{conversation}")]
    cards = []
    for place in places:
        messages, before = _messages(records, rows[place]), _messages(records, rows[place - 1]) if place else []
        news = messages[len(before) :] if messages[: len(before)] == before else messages
        cards.append(_card(study, rows[place], news, reached=place < reached))
        if place == reached - 1:
            cards.append(f"<p><b>■ {_NOT_OUTCOMES.get(ending, 'The loop ends here.')}</b></p>")
    st.html(f'<div class="cards" style="grid-template-columns:1fr">{"".join(cards)}</div>')
    with st.expander("Every answer of one turn"):
        row = st.selectbox("Turn", [rows[place] for place in places], format_func=records.ids.__getitem__)
        record_view.draw(study, row)


def _card(study: Study, row: int, messages: list[Any], *, reached: bool) -> str:
    routed, truth, record = study.routed[DECISION], study.truth[DECISION], study.run.records[row]
    why, column = explain(study.inputs, DECISION, row, study.battery.policy.values), study.columns[ACTION]
    actions, step = actions_of(study.battery).names, lookup(STEP, record.meta, record.state)
    said = (f"<p><b>{escape(role)}</b> {escape(shortened(text, 600))}</p>" for role, text in map(_said, messages[-12:]))
    facts = [f"Picked {actions[column.picked[row]]} ({column.confidence[row]:.2f})."] if column.answered[row] else []
    facts += [why.reason, *([] if reached else ["Never reached."])]
    verdict = ""
    if routed.automated[row] and truth.scorable[row] and truth.right[row] != routed.outcome[row]:
        verdict = f"✗ The right outcome is {outcome_names(routed.decision)[truth.right[row]]}."
    elif routed.automated[row] and truth.scorable[row] and truth.misread[row]:
        verdict = "✗ It acts on an answer that is not the label."
    return (
        f'<section style="opacity:{1 if reached else 0.7}">{"".join(said)}'
        f'<h4>Step {escape("unknown" if step is None else as_text(step))} → <span class="dot" style="background:'
        f'{outcome_colours(routed.decision)[routed.outcome[row]]}"></span>{escape(why.outcome)}</h4>'
        f'<small>{escape(" ".join(facts))} <span class="bad">{escape(verdict)}</span></small></section>'
    )
