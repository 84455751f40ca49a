"""What an import would save: what was left out, the questions, and the rules in words."""

import streamlit as st

from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.design.policy import Decision
from batteries.design.questions import Noul, Question
from batteries.engine.describe import condition_words
from ui.text import plain, shortened

_SHOWN_WHOLE = 10


def draw(imported: Imported, key: str) -> Battery:
    """Show the import. Returns its battery with the user's choice of automatic outcomes."""
    battery = imported.battery
    if notes := [*imported.unread.values(), *imported.notes]:
        st.warning("\n".join(f"- {plain(note)}" for note in notes))
    _questions(battery)
    if not battery.policy.decisions:
        st.caption("No rules come with it. You can write them on the Rules page.")
    decisions = [_decision(battery, decision, key) for decision in battery.policy.decisions]
    return battery.replace(policy=battery.policy.replace(decisions=decisions))


def _questions(battery: Battery) -> None:
    questions = battery.questions
    state = ", ".join(battery.fields) or ("one text" if battery.text_state else "each record as it is")
    st.markdown(f"**{counted(len(questions), 'question')}**")
    with st.container(height=320 if len(questions) > _SHOWN_WHOLE else "content", border=False):
        st.markdown("\n".join(map(_line, questions)))
    st.caption(plain(f"State: {state} · Model: {battery.model or 'not pinned'}"))


def _line(question: Question) -> str:
    kind = type(question).__name__
    if not isinstance(question, Noul):
        kind += f", {counted(len(question.options), question.noun)}"
    return f"- **{plain(question.key)}** :gray[({kind})] {plain(shortened(as_text(question.instructions or '')))}"


def _decision(battery: Battery, decision: Decision, key: str) -> Decision:
    names = {outcome.id: plain(outcome.name) for outcome in decision.outcomes}
    with st.container(border=True):
        applies = f", only when {condition_words(battery, decision.only_when)}" if decision.only_when else ""
        lines = [f"If {plain(condition_words(battery, r.when))}: **{names[r.outcome]}**" for r in decision.rules]
        lines.append(f"Otherwise: **{names[decision.default]}**")
        numbered = "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
        st.markdown(f"**{plain(decision.name)}**{plain(applies)}\n\n{numbered}")
        st.caption("Which outcomes does code act on by itself? The others go to a person. Check the guess.")
        with st.container(horizontal=True):
            outcomes = [
                outcome.replace(
                    automatic=st.checkbox(
                        names[outcome.id], outcome.automatic, key=f"new:automatic:{key}:{decision.id}:{outcome.id}"
                    )
                )
                for outcome in decision.outcomes
            ]
    return decision.replace(outcomes=outcomes)
