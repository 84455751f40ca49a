"""How did the model answer each question?"""

import numpy as np
import streamlit as st

from batteries.analysis.study import Study
from batteries.policy import Answer, Measure, find
from batteries.values import as_text
from panels import distributions
from ui import page, pick
from ui.text import plain, shortened

MEASURES: dict[str, tuple[Measure, ...]] = {
    "noul": ("value",),
    "choice": ("pick", "confidence"),
    "score": ("rung", "position"),
}


def show(study: Study) -> None:
    column = study.columns[pick.question(study.battery)]
    question = column.question
    st.markdown(plain(shortened(as_text(question.instructions or ""), 400)))
    if not column.answered.any():
        cause = "were given to other wording" if column.stale.any() else "are missing from this run"
        page.empty(f"The answers to {question.key} {cause}.", "run", "Run the battery")
    usual = [Answer(question=question.id, measure=measure) for measure in MEASURES[question.kind]]
    read = [answer for answer in find(Answer, study.battery.policy) if answer.question == question.id]
    operands = list(dict.fromkeys(usual + read))[:6]
    crowded = len(getattr(question, "options", ())) > 20
    if not distributions.draw(study, operands, key="results", per_row=1 if crowded else min(len(operands), 2)):
        st.subheader("All records", anchor=False, help="Click a bar to list only its records.")
        distributions.listing(study, question.id, np.arange(len(study)), key="results")


page.start("Results", "How did the model answer each question?")
show(page.need_study())
page.next_step("mistakes", "See where it is wrong")
