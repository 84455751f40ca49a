"""One record: its state, its answers, and what was decided and why."""

from html import escape

import numpy as np
import streamlit as st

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
from ui.text import plain, problem, shortened

_MAX_BARS = 10


def draw(study: Study, row: int, *, stored: bool = True) -> None:
    """`stored` is false for a record that was just tried, and is not part of the chosen run."""
    record, source = study.run.records[row], study.run.source(row)
    meta = [f"{name}: {shortened(as_text(value), 300)}" for name, value in record.meta.items()]
    st.caption(plain(" · ".join([record.id, str(source or "unanswered"), *meta])))
    state(record)
    if stored and source and (info := session.current().run_info):
        whole_row = int(study.run.whole[1][row]) if study.run.whole else row
        if cut := truncations.of_record(session.workspace(), info.id, whole_row):
            warn_of(cut)
    if error := study.run.errors.get(row):
        problem(error)
    if decisions := study.battery.policy.decisions:
        st.html(f'<div class="cards wide">{"".join(_decision(study, each, row) for each in decisions)}</div>')
    cards = (_answer(column, row, int(study.labels.codes[q][row])) for q, column in study.columns.items())
    st.html(f'<div class="cards">{"".join(cards)}</div>')
    with st.expander("Raw exchange"):
        _exchange(study, row, stored)


def warn_of(cut: object) -> None:
    st.warning(plain(f"Cut to fit. {cut}"), icon=":material/content_cut:")


def state(record: Record) -> None:
    parts = record.state if isinstance(record.state, dict) else {"state": record.state}
    fields = "".join(f"<dt>{escape(name)}</dt><dd>{escape(as_text(value))}</dd>" for name, value in parts.items())
    st.html(f'<dl class="state">{fields}</dl>')


def _decision(study: Study, decision: Decision, row: int) -> str:
    why = explain(study.inputs, decision.id, row, study.battery.policy.values)
    routed, truth = study.routed[decision.id], study.truth[decision.id]
    verdict = ""
    if truth.scorable[row] and truth.right[row] != routed.outcome[row]:
        verdict = f"The right outcome is {outcome_names(decision)[truth.right[row]]}."
    elif truth.scorable[row] and truth.misread[row]:
        verdict = "It acts on an answer that is not the label."
    wrong = '<span class="bad">✗ Wrong.</span> ' if verdict and routed.automated[row] else ""
    checks = [
        f"<li><b>{'✓' if check.held else '–'} {escape(check.name)}</b> {escape(check.condition)}"
        f"<small>{'holds' if check.held else 'does not hold'}: {escape(', '.join(check.seen))}</small></li>"
        for check in why.checks
    ]
    fired = checks.pop() if why.rule != "default" and checks else ""
    tried = f"<details><summary>Checked before that</summary><ul>{''.join(checks)}</ul></details>" if checks else ""
    cause = ": ".join(filter(None, [why.rule and f"by {why.rule}", why.reason]))
    return (
        f'<section><h4>{escape(decision.name)} → <span class="dot" style="background:'
        f'{outcome_colours(decision)[routed.outcome[row]]}"></span>{escape(why.outcome)}</h4>'
        f"<p>{escape(cause)}</p><p>{wrong}{escape(verdict)}</p><ul>{fired}</ul>{tried}</section>"
    )


def _answer(column: Column, row: int, label: int) -> str:
    question, names = column.question, answer_names(column.question)
    head = f"<h4>{escape(question.key)}</h4>"
    if not column.answered[row]:
        return f"<section>{head}<p>{'Stale: asked in other words' if column.stale[row] else 'Unanswered'}</p></section>"
    one = column.take(np.array([row]))
    probabilities, picked = one.probabilities[0], int(one.picked[0])
    ranked = np.argsort(-probabilities, kind="stable").tolist()
    facts = [f"confidence {one.confidence[0]:.2f}"]
    if not isinstance(question, Noul):
        facts += [] if isinstance(question, Choice) else [f"position {one.value[0]:.2f}"]
        runner_up = next((option for option in ranked if option != picked), None)
        if runner_up is not None and probabilities[runner_up]:
            facts.append(f"runner-up {names[runner_up]}")
    order = [1] if isinstance(question, Noul) else ranked if isinstance(question, Choice) else range(len(names))
    bars = [
        f'<div class="bar"><span>{escape(names[option])}</span><i><i style="width:{probabilities[option]:.0%}"></i></i>'
        f"<span>{probabilities[option]:.2f}</span></div>"
        for option in order
    ]
    if rest := bars[_MAX_BARS:]:
        bars[_MAX_BARS:] = [f"<details><summary>{len(rest)} more</summary>{''.join(rest)}</details>"]
    judged = ""
    if label >= 0:
        judged = "✓ as labelled" if label == picked else f'<span class="bad">✗ labelled {escape(names[label])}</span>'
    return (
        f"<section>{head}<p><b>{escape(names[picked])}</b> {judged}</p>{''.join(bars)}"
        f"<small>{escape(' · '.join(facts))}</small></section>"
    )


def _exchange(study: Study, row: int, stored: bool) -> None:
    run, row = (study.run.whole[0], int(study.run.whole[1][row])) if study.run.whole else (study.run, row)
    reply = next(replies_of(run, [row]))
    if reply.request.questions:
        _main_exchange(study, reply, stored)
    for stage in parse_stages(reply.stages):
        stage_exchange(f"Request: {stage.stage}", {"state": stage.state, "questions": stage.questions}, stage.answers)


def stage_exchange(title: str, request: object, answers: object) -> None:
    for column, caption, part in zip(st.columns(2), (title, "Answers"), (request, answers), strict=True):
        column.caption(plain(caption))
        column.code(pretty_json(part), "json", wrap_lines=True, height=320)


def _main_exchange(study: Study, reply: Reply, stored: bool) -> None:
    now, row = session.current(), reply.request.row
    own = stored and now.run_info and now.study and now.study.run is study.run
    exchange = runs.exchange(session.workspace(), now.run_info.id, row) if own and now.run_info else None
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
