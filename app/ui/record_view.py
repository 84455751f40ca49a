"""One record: its state, its labels, its answers, and what was decided and why."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from batteries.analysis.mistakes import misread_words
from batteries.base.jsontext import as_text, pretty_json
from batteries.charts.style import outcome_colours
from batteries.data.answers import Column, Reply
from batteries.data.records import Record
from batteries.data.wire import write_answer
from batteries.design.policy import Decision
from batteries.design.questions import Choice, Noul, answer_names
from batteries.engine.describe import explain
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.formats.recording import parse_stages, replies_of
from batteries.store import runs, truncations
from ui import session
from ui.labeller import opened
from ui.labeller.opened import Home
from ui.text import plain, problem, shortened

#: Draws a page's own buttons for an open row, under its labels.
Actions = Callable[[Study, int], None]


def draw(
    study: Study,
    row: int,
    *,
    stored: bool = True,
    key: str = "record",
    subject: str | None = None,
    home: Home | None = None,
    actions: Actions | None = None,
) -> None:
    """Draw one row of a study, with its labels to edit.

    `stored` is false for a record that was just tried, and is in no set. `subject` is the id of the question or
    decision that the page is about, and `home` is where labels go, if not to the tab's battery and records.
    """
    record, source = study.run.records[row], study.run.source(row)
    record_row = int(study.record_rows(np.array([row]))[0])
    run_id = _chosen_run(study) if stored else None
    meta = [f"{name}: {shortened(as_text(value), 300)}" for name, value in record.meta.items()]
    st.caption(plain(" · ".join([record.id, str(source or "unanswered"), *meta])))
    state(record)
    if stored:
        opened.for_row(study, row, key=key, first=subject, home=home)
    if actions:
        with st.container(horizontal=True, vertical_alignment="center"):
            actions(study, row)
    if run_id and source and (truncation := truncations.of_record(session.workspace(), run_id, record_row)):
        warn_of(truncation)
    if error := study.run.errors.get(row):
        problem(error)
    if decisions := study.battery.policy.decisions:
        st.html(_macros().decisions([_decision(study, each, row) for each in decisions]))
    cards = [_answer(column, row, int(study.labels.codes[q][row])) for q, column in study.columns.items()]
    st.html(_macros().answers(cards))
    with st.expander("Raw exchange"):
        reply = next(replies_of(study.whole_run, [record_row]))
        if reply.request.questions:
            _main_exchange(reply, runs.exchange(session.workspace(), run_id, record_row) if run_id else None)
        for stage in parse_stages(reply.stages):
            request = {"state": stage.state, "questions": stage.questions}
            stage_exchange(f"Request: {stage.stage}", request, stage.answers)


def warn_of(truncation: str) -> None:
    """Say what the model left unread."""
    st.warning(plain(f"Cut to fit. {truncation}"), icon=":material/content_cut:")


def state(record: Record) -> None:
    """Draw a record's state, field by field."""
    fields = record.state if isinstance(record.state, dict) else {"state": record.state}
    st.html(_macros().state([(name, as_text(value)) for name, value in fields.items()]))


def stage_exchange(title: str, request: object, answers: object) -> None:
    """Draw a request beside its answers."""
    for column, caption, part in zip(st.columns(2), (title, "Answers"), (request, answers), strict=True):
        column.caption(plain(caption))
        column.code(pretty_json(part), "json", wrap_lines=True, height=320)


@cache
def _macros() -> Any:
    """Load record_view.html, which escapes every value that it is given."""
    import jinja2  # most pages never open a record

    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).module


def _chosen_run(study: Study) -> str | None:
    """Give the id of the tab's run, if the study is of it. The Compare page also shows others."""
    now = session.current()
    if now.run_info and now.study is not None and now.study.whole_run.source_codes is study.whole_run.source_codes:
        return now.run_info.id
    return None


def _decision(study: Study, decision: Decision, row: int) -> dict[str, Any]:
    why = explain(study.inputs, decision.id, row, study.battery.policy.values)
    routed, truth = study.routed[decision.id], study.truth[decision.id]
    verdict = ""
    if truth.scorable[row] and truth.right[row] != routed.outcome[row]:
        verdict = f"The right outcome is {outcome_names(decision)[truth.right[row]]}."
    elif truth.scorable[row] and truth.misread[row]:
        verdict = f"The outcome is right, but {misread_words(study, decision, row)}, and the outcome acts on that."
    tried = list(why.checks)
    fired = tried.pop() if why.rule != "default" and tried else None
    return {
        "name": decision.name,
        "outcome": why.outcome,
        "colour": outcome_colours(decision)[routed.outcome[row]],
        "cause": ": ".join(filter(None, [why.rule and f"by {why.rule}", why.reason])),
        "verdict": verdict,
        "wrong": bool(verdict and routed.automated[row]),
        "fired": fired,
        "tried": tried,
    }


def _answer(column: Column, row: int, label: int) -> dict[str, Any]:
    question, names = column.question, answer_names(column.question)
    if not column.answered[row]:
        return {"key": question.key, "answer": None, "stale": column.stale[row]}
    one = column.take(np.array([row]))
    probabilities, picked = one.probabilities[0].tolist(), int(one.picked[0])
    ranked = sorted(range(len(names)), key=lambda option: -probabilities[option])
    facts = [f"confidence {one.confidence[0]:.2f}"]
    if isinstance(question, Noul):
        order = [1]
    else:
        order = ranked
        if not isinstance(question, Choice):
            order = sorted(ranked)
            facts.append(f"position {one.value[0]:.2f}")
        runner_up = next((option for option in ranked if option != picked), None)
        if runner_up is not None and probabilities[runner_up]:
            facts.append(f"runner-up {names[runner_up]}")
    return {
        "key": question.key,
        "answer": names[picked],
        "label": names[label] if label >= 0 else None,
        "options": [(names[option], probabilities[option]) for option in order],
        "facts": facts,
    }


def _main_exchange(reply: Reply, exchange: runs.Exchange | None) -> None:
    sent, received = st.columns(2)
    sent.caption("Request")
    sent.code(pretty_json(reply.request.body()), "json", wrap_lines=True, height=320)
    if exchange and exchange.body:
        facts = [f"{exchange.seconds or 0:.2f} s", f"{exchange.input_tokens or 0:,} input tokens", exchange.request_id]
        received.caption(plain(f"Reply as received · {' · '.join(filter(None, facts))}"))
        received.code(exchange.body, "json", wrap_lines=True, height=320)
    else:
        asked = [question for question in reply.request.questions if question.id in reply.answers]
        answers = {question.key: write_answer(question, reply.answers[question.id]) for question in asked}
        received.caption(plain(f"Answers, in the service's shape · {reply.source}"))
        received.code(pretty_json(answers), "json", wrap_lines=True, height=320)
