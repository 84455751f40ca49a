"""What an import would save: what was left out, the questions, and the rules in words."""

import streamlit as st

from batteries.battery import Battery
from batteries.describe import condition_words
from batteries.formats.load import Imported
from batteries.policy import Decision
from batteries.questions import Noul
from batteries.values import as_text, counted
from ui.text import plain, shortened


def draw(imported: Imported, key: str) -> Battery:
    """Returns the battery with the user's choice of automatic outcomes."""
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
    state = f"Sends {', '.join(battery.fields)}" if battery.fields else "Sends each record's state as it is"
    st.markdown(f"**{counted(len(questions), 'question')}**")
    st.dataframe(
        {
            "Key": [question.key for question in questions],
            "Kind": [
                "Noul" if isinstance(q, Noul) else f"{type(q).__name__}, {counted(len(q.options), q.noun)}"
                for q in questions
            ],
            "Question": [shortened(as_text(question.instructions or "")) for question in questions],
        },
        hide_index=True,
        row_height=30,
        height=min(len(questions), 8) * 30 + 38,
        alt="The questions",
    )
    st.caption(plain(f"{state}, to {battery.model or 'the default model'}."))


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
