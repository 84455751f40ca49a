"""One record, stage by stage."""

import streamlit as st

from batteries.base.jsontext import as_text
from batteries.design.questions import Noul, answer_names
from batteries.engine.describe import explain
from batteries.engine.pattern import levels_of
from batteries.engine.study import Study
from batteries.formats.recording import stage_of
from batteries.patterns.sift.passage import Passage
from batteries.patterns.sift.plan import BRANCH, FITS, PICK, RESULT, SIFT
from ui import record_view, session
from ui.labeller import opened
from ui.text import plain, problem, shortened

_ITEMS_IN_VIEW = 8


def draw_record(study: Study, row: int) -> None:
    """Show what each stage made of a record."""
    passage = Passage(study, row)
    record = passage.record
    st.caption(plain(" · ".join([record.id, *(f"{k}: {shortened(as_text(v), 60)}" for k, v in record.meta.items())])))
    record_view.state(record)
    if error := study.run.errors.get(row) or passage.main.problem:
        problem(error)
        return
    _judge(passage)
    if passage.plan.per_item:
        _sift(passage)
    if passage.plan.picks:
        _pick(passage)
    levels = {level.name: session.Current(level.name).study for level in levels_of(study.battery)}
    opened.for_record(row, key="sift", studies={name: each for name, each in levels.items() if each})
    with st.expander("Every request and answer"):
        for request, answers, source in passage.exchanges:
            written = stage_of(request, answers, source)["answers"]
            record_view.stage_exchange(f"Request: {request.stage}", request.body(), written)


def _say(stage: str, words: str) -> None:
    st.markdown(f"**{stage}** · {plain(words)}")


def _answer(study: Study, question: str, row: int = 0) -> str:
    column = study.columns[question]
    if not column.answered[row]:
        return "stale" if column.stale[row] else "unanswered"
    if isinstance(column.question, Noul):
        return f"{column.value[row]:.2f}"
    return f"{answer_names(column.question)[column.picked[row]]}, confidence {column.confidence[row]:.2f}"


def _judge(passage: Passage) -> None:
    study, judged = passage.study, passage.plan.judged
    if answers := [f"{q.key} {_answer(study, q.id)}" for q in judged if q.id != BRANCH]:
        _say("Judge", "; ".join(answers))
    if any(question.id == BRANCH for question in judged):
        taken = f" Unsure, so {passage.plan.fallback or 'no branch'} is taken." if passage.figures.unsure[0] else ""
        _say("Route", f"{_answer(study, BRANCH)}.{taken}")


def _sift(passage: Passage) -> None:
    described, shortlist, items, asked = passage.described, passage.shortlist, passage.items, passage.plan.per_item
    if not described:
        _say("Sift", "The list is empty, so nothing was asked.")
        return
    thresholds = ", ".join(f"{name} {value:g}" for name, value in passage.plan.sift_thresholds.items())
    kept = "Some items are unanswered" if shortlist is None else f"{len(shortlist)} of {len(described)} kept"
    _say("Sift", f"{kept} ({thresholds})" if thresholds else kept)
    places = range(len(described))
    columns = {"Item": [f"{name} · {shortened(text)}" for name, text in zip(passage.names, described, strict=True)]}
    columns |= {question.key: [_answer(items, question.id, n) for n in places] for question in asked}
    if shortlist is not None and SIFT in items.routed and FITS in items.columns:
        wrong = items.truth[SIFT].scorable & (items.truth[SIFT].right != items.routed[SIFT].outcome)
        columns["Verdict"] = [
            ("kept" if n in shortlist else "dropped") + (", ✗ not as labelled" if wrong[n] else "") for n in places
        ]
    st.table(
        {plain(heading): list(map(plain, cells)) for heading, cells in columns.items()},
        border="horizontal",
        hide_index=True,
        height=320 if len(described) > _ITEMS_IN_VIEW else "content",
        alt="Each item's answers",
    )


def _pick(passage: Passage) -> None:
    picks, names, position = passage.figures.picks, passage.names, passage.picked
    column, label = picks.columns[PICK], int(picks.labels.codes[PICK][0])
    if passage.shortlist is None:
        _say("Pick", "Undecided, since the shortlist is not known.")
        return
    if not column.answered[0]:
        _say("Pick", "Unanswered: this shortlist has not been asked about in the present wording.")
        return
    how = f"confidence {column.confidence[0]:.2f}" if passage.shortlist else "since the shortlist is empty"
    judged = ""
    if label >= 0:
        labelled = names[label] if label < len(names) else "none"
        judged = " ✓ As labelled." if label == column.picked[0] else f" ✗ Labelled {labelled}."
    _say("Pick", f"{'none' if position is None else names[position]}, {how}.{judged}")
    why = explain(picks.inputs, RESULT, 0, picks.battery.policy.values)
    cause = f". {why.reason}" if why.reason else ""
    if position is not None and why.checks and (last := why.checks[-1]).holds:
        cause = f", because {last.condition} ({', '.join(last.seen)})"
    _say("Result", f"{why.outcome}{cause}")
