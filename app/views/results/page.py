"""How did the model answer each question?"""

import numpy as np
import streamlit as st

from batteries.base.glossary import explained
from batteries.base.jsontext import as_text
from batteries.data.answers import Column
from batteries.design.policy import Answer, Measure, find
from batteries.design.questions import answer_names
from batteries.engine.describe import undecided_field_words
from batteries.engine.study import Study
from batteries.formats.results import stream_results
from ui import agreement, buttons, distributions, journey, page, pick
from ui.text import plain, shortened

#: What is charted of each kind of question, beside whatever the rules read.
MEASURES: dict[str, tuple[Measure, ...]] = {
    "noul": ("value",),
    "choice": ("pick", "confidence"),
    "score": ("rung", "position"),
}

_MAX_CHARTS = 6


def explain_undecided(study: Study) -> None:
    """Name the fields and values that leave rows undecided, if any do."""
    if any(tally.undecided for tally in study.tallies.values()):
        words = study.remember("undecided fields", lambda: undecided_field_words(study.battery, study.run.records))
        if words:
            st.warning(plain(" ".join(words)))


def show(study: Study) -> None:
    """Chart the answers to the chosen question, above a list of the rows."""
    with st.container():  # always there, so that the warning does not shift the charts
        explain_undecided(study)
    for decision in study.battery.policy.decisions:
        agreement.draw(study, decision)
    column = study.columns[pick.question(study.battery)]
    question = column.question
    terms = explained("Rung") if question.kind == "score" else None
    st.markdown(plain(shortened(as_text(question.instructions or ""), 400)), help=terms)
    if not column.answered.any():
        cause = "are stale: they are to older wording" if column.stale.any() else "are missing from this run"
        page.empty(f"The answers to {question.key} {cause}.", "run", "Run the battery")
    measured = [Answer(question=question.id, measure=measure) for measure in MEASURES[question.kind]]
    read = [answer for answer in find(Answer, study.battery.policy) if answer.question == question.id]
    operands = list(dict.fromkeys(measured + read))[:_MAX_CHARTS]
    if not distributions.draw(study, operands, key="results", per_row=min(len(operands), 2)):
        list_records(study, column)


def list_records(study: Study, column: Column) -> None:
    """List the rows. Choosing an answer here does for the keyboard what a click on its bar does."""
    question, names = column.question, answer_names(column.question)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{study.noun.capitalize()}s", anchor=False, width="content")
        answer = st.selectbox(
            "Answer",
            names,
            index=None,
            placeholder="With any answer",
            key=f"results:answer:{question.fingerprint}",
            label_visibility="collapsed",
            width=240,
        )
        st.caption("Or click a bar above.")
        buttons.download("All results as CSV", lambda: ("results.csv", stream_results(study, "csv")), key="results")
    rows = np.arange(len(study)) if answer is None else np.flatnonzero(column.picked == names.index(answer))
    distributions.listing(study, question.id, rows, key="results")


corner = page.start("Results", "How did the model answer each question?")
show(page.need_study())
with corner:
    journey.to_mistakes()
