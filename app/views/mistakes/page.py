"""Where is the battery wrong?"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.analysis.mistakes import Marked, mark, scored
from batteries.analysis.report import decision_report, left_out, question_report
from batteries.analysis.slices import slice_by, slice_columns
from batteries.base.arrays import Mask, Rows
from batteries.base.glossary import about_mistakes, explained
from batteries.base.words import out_of, percent, span
from batteries.design.policy import Decision
from batteries.design.questions import Noul, Question
from batteries.design.subjects import Subject, subject_name
from batteries.engine.describe import rule_names, wrong_words
from batteries.engine.study import Study
from ui import journey, page, pick, record_list
from ui.text import plain
from views.mistakes import tables, trust

#: Each way to look at a question or decision, by its name.
Views = dict[str, Callable[[str], tables.Chosen | None]]


class Slice(NamedTuple):
    """The rows that have one value in one column. With no column, it is all of them."""

    column: str | None = None
    value: str | None = None
    rows: Mask | None = None

    @property
    def prefix(self) -> str:
        """The words that start a headline about it."""
        return "" if self.column is None else f"Where {self.column} is {self.value}: "


def choose_subject(study: Study) -> Subject:
    """Ask which decision or question to look at. The questions with the most mistakes come first."""
    decisions = [mark(study, decision) for decision in study.battery.policy.decisions]
    questions = sorted((mark(study, question) for question in study.battery.questions), key=lambda m: -m.wrong.sum())
    marks = {marked.subject.id: marked for marked in (*decisions, *questions)}

    def title(marked: Marked) -> str:
        return subject_name(marked.subject) + (f" · {marked.wrong.sum():,} wrong" if scored(marked).any() else "")

    chosen = pick.one("question or decision", {name: title(marked) for name, marked in marks.items()})
    pick.show("question or decision", chosen)  # or a correction could put another question first, and in its place
    return marks[chosen].subject


def choose_slice(study: Study, subject: Subject, control: DeltaGenerator) -> Slice:
    """Ask for a column in `control`, list its slices, and give the one that is clicked."""
    column = control.selectbox(
        "Slice by",
        study.remember("slice columns", lambda: slice_columns(study)),
        index=None,
        placeholder="Slice by a column",
        key="slice by",
        persist_state="session",
        label_visibility="collapsed",
    )
    if column is None:
        return Slice()
    slicing = study.remember(("slicing", column), lambda: slice_by(study, column))
    code = tables.slices(mark(study, subject), column, slicing)
    return Slice() if code is None else Slice(column, slicing.names[code], slicing.codes == code)


def question_views(marked: Marked, question: Question, sliced: Slice) -> Views:
    """Say how often a question is wrong, and give the ways to look into it."""
    study, key = marked.study, ("question report", question.id, sliced.column, sliced.value)
    found = study.remember(key, lambda: question_report(study, question, sliced.rows))
    notes = []
    if found.labelled:
        verb = "is" if found.wrong == 1 else "are"
        said = f"{sliced.prefix}{out_of(found.wrong, found.labelled)} labelled answers {verb} wrong."
        headline(said, explained("Accuracy", "Sealed", *(["Rung"] if question.kind == "score" else [])))
        notes.append(f"Accuracy {percent(found.accuracy)}, with a 95% interval of {span(found.accuracy_interval)}.")
    if found.accuracy_most_probable is not None:
        notes.append(f"By the most probable rung, not the rounded position: {percent(found.accuracy_most_probable)}.")
    st.caption(plain(" ".join(notes + found.notes)))
    return {
        "Confusion": partial(tables.confusion, marked),
        "Options": partial(tables.options, marked, found),
        "Calibration": partial(trust.calibration, marked, found),
        "By confidence": partial(trust.coverage, marked, found),
    }


def decision_views(marked: Marked, decision: Decision, sliced: Slice) -> Views:
    """Say how often a decision is wrong, and give the ways to look into it."""
    found = decision_report(marked.study, decision, sliced.rows)
    noun = marked.study.noun
    headline(sliced.prefix + wrong_words(found.wrong, found.scored, found.automated, noun), about_mistakes(noun))
    notes = []
    if found.scored:
        notes.append(f"The 95% interval is {span(found.error_interval)}.")
    if found.misread:
        notes.append(f"In {found.misread:,} of the mistakes the outcome is right, but it acts on a wrong answer.")
    st.caption(plain(" ".join(notes + found.notes)))
    return {"Right against actual": partial(tables.confusion, marked), "Rules": partial(tables.rules, marked, found)}


def headline(text: str, terms: str) -> None:
    st.subheader(plain(text), anchor=False, help=terms)


def record_columns(marked: Marked, rows: Rows) -> dict[str, list[Any]]:
    """Give the columns that a list of some rows has beside their ids and text."""
    right, actual = tables.sides(marked)
    columns: dict[str, list[Any]] = {
        right: [marked.names[marked.right[row]] if marked.judged[row] else "" for row in rows],
        actual: [marked.actual_words(row) for row in rows],
    }
    if isinstance(marked.subject, Decision):
        names = rule_names(marked.subject)
        columns["Rule"] = [names[rule] for rule in marked.study.routed[marked.subject.id].rule[rows]]
        questions = [mark(marked.study, question) for question in marked.study.battery.questions]
        columns["Wrong answers"] = [
            "; ".join(
                f"{subject_name(q.subject)}: {q.names[q.actual[row]]}, not {q.names[q.right[row]]}"
                for q in questions
                if q.wrong[row]
            )
            for row in rows
        ]
    return columns | {"Confidence": marked.confidence[rows].tolist()}


def reword(marked: Marked, question: Question, records: Mask | None) -> None:
    """Open the editor on this question, and on the pair of options that the chosen records are about."""
    label, pair = "Reword this question", []
    if records is not None and not isinstance(question, Noul):
        codes = np.union1d(marked.right[records], marked.actual[records]).tolist()
        if len(codes) == 2:
            label, pair = f"Reword these two {question.noun}s", [marked.names[code] for code in codes]
    if st.button(label, icon=":material/edit_note:"):
        page.open_question(question.id, pair)


def show(study: Study) -> None:
    """Draw the chosen subject's mistakes: their count, one view of them, and the rows behind it."""
    if notes := study.remember("left out", lambda: left_out(study)):
        with st.expander(f"Some {study.noun}s or labels are left out", icon=":material/info:"):
            st.markdown("\n".join(f"- {plain(note)}" for note in notes))
    subjects, slice_control = st.columns([4, 1])
    with subjects:
        subject = choose_subject(study)
    with st.container():
        sliced = choose_slice(study, subject, slice_control)
    marked = mark(study, subject, sliced.rows)
    with st.container(gap=None):
        if isinstance(subject, Decision):
            views = decision_views(marked, subject, sliced)
        else:
            views = question_views(marked, subject, sliced)
    if not marked.judged.any():
        step = ("labels", f"Label some {study.noun}s") if marked.given.any() else ("run", "Run the battery")
        page.empty(f"Mistakes show only in {study.noun}s that have both an answer and a label.", *step)
    view = st.segmented_control(
        "View",
        list(views),
        default=next(iter(views)),
        required=True,
        key=f"view:{next(iter(views))}",
        persist_state="session",
        label_visibility="collapsed",
    )
    chosen = views[view](f"mistakes:{subject.id}:{view}")
    title, records = chosen or ("All mistakes, the most confident first. Click above to narrow them", marked.wrong)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(title)}**", width="content")
        if not isinstance(subject, Decision):
            reword(marked, subject, records if chosen else None)
    columns = partial(record_columns, marked)
    record_list.draw(study, marked.worst_first(records), key="mistakes", columns=columns, subject=subject.id)


corner = page.start("Mistakes", "Where is the battery wrong?")
show(page.need_study())
with corner:
    journey.onward("thresholds", "Move the thresholds")
