"""One conversation, turn by turn."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import streamlit as st

from batteries.analysis.mistakes import misread_words
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.charts.style import outcome_colours
from batteries.data.field_values import lookup
from batteries.data.records import Records
from batteries.engine.describe import explain
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.patterns.step.build import ACTION, DECISION, HISTORY, STEP, actions_of
from batteries.patterns.step.conversations import BROKEN, UNFINISHED, Conversations, Endings
from ui import record_list, record_view
from ui.text import plain, shortened

_TURNS_PER_PAGE, _MAX_MESSAGES = 20, 12
_ENDING_WORDS = {
    UNFINISHED: "The recorded turns run out here, with the agent still acting.",
    BROKEN: "The next step is missing or repeated, so the ending is not known.",
}


def draw(study: Study, conversations: Conversations, endings: Endings, opened: int) -> None:
    rows: list[int] = conversations.rows(opened).tolist()
    reached, ending, records = int(endings.turns[opened]), endings.names[endings.codes[opened]], study.run.records
    title = f"{conversations.names[opened]}: {ending}, after {counted(reached, 'turn')}"
    st.markdown(f"**{plain(title)}**")
    places = range(len(rows))[record_list.page_of(len(rows), _TURNS_PER_PAGE, f"step:turns:{opened}")]
    turns = []
    for place in places:
        messages, before = _messages(records, rows[place]), _messages(records, rows[place - 1]) if place else []
        new = messages[len(before) :] if messages[: len(before)] == before else messages
        said = [(speaker, shortened(text, 600)) for speaker, text in map(_said, new[-_MAX_MESSAGES:])]
        progress = {"messages": said, "reached": place < reached, "is_last": place == reached - 1}
        turns.append(_move(study, rows[place]) | progress)
    st.html(_template().render(turns=turns, ending=_ENDING_WORDS.get(ending, "The loop ends here.")))
    with st.expander("Labels, and every answer, of one turn"):
        row = st.selectbox("Turn", [rows[place] for place in places], format_func=records.ids.__getitem__)
        record_view.draw(study, row)


def request_of(records: Records, row: int) -> str:
    """Give the start of the last thing that the user said before a turn."""
    said = [_said(message) for message in _messages(records, row)]
    return shortened(next((text for speaker, text in reversed(said) if speaker in ("user", "")), ""))


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True).from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))


def _messages(records: Records, row: int) -> list[Any]:
    state = records[row].state
    history = state.get(HISTORY, state) if isinstance(state, dict) else state
    return history if isinstance(history, list) else [history]


def _said(message: Any) -> tuple[str, str]:
    """Give a message's speaker, if it names one, and its text."""
    if isinstance(message, dict) and "role" in message:
        return as_text(message["role"]), as_text(message.get("content") or message.get("tool_calls") or "")
    return "", as_text(message)


def _move(study: Study, row: int) -> dict[str, Any]:
    """Say what the policy does at a turn, why, and whether that is wrong."""
    routed, truth, record = study.routed[DECISION], study.truth[DECISION], study.run.records[row]
    why, column = explain(study.inputs, DECISION, row, study.battery.policy.values), study.columns[ACTION]
    facts, mistake, step = why.reason, "", lookup(STEP, record.meta, record.state)
    if column.answered[row]:
        facts = f"Answer: {actions_of(study.battery).names[column.picked[row]]} ({column.confidence[row]:.2f}). {facts}"
    if routed.automated[row] and truth.scorable[row] and truth.right[row] != routed.outcome[row]:
        mistake = f"✗ The right outcome is {outcome_names(routed.decision)[truth.right[row]]}."
    elif routed.automated[row] and truth.scorable[row] and truth.misread[row]:
        mistake = f"✗ The outcome is right, but {misread_words(study, routed.decision, row)}."
    return {
        "step": "unknown" if step is None else as_text(step),
        "outcome": why.outcome,
        "colour": outcome_colours(routed.decision)[routed.outcome[row]],
        "facts": facts,
        "mistake": mistake,
    }
