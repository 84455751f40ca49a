"""One record, stage by stage."""

import streamlit as st

from batteries.analysis.study import Study
from batteries.describe import explain
from batteries.formats.recording import stage_of
from batteries.patterns.sift.plan import BRANCH, FITS, ITEMS, PICK, PICKS, RESULT, SIFT
from batteries.patterns.sift.results import Results
from batteries.questions import Noul, answer_names
from batteries.values import as_text
from ui import record_view
from ui.text import plain, problem, shortened


def draw_record(study: Study, row: int) -> None:
    draw(Results(study), row)


def asked_for(results: Results, row: int) -> str:
    return " · ".join(map(as_text, results.read.child(row, {}, {}).state.values()))


def _name(results: Results, row: int, position: int) -> str:
    return results.plan.name((results.read.lists[row] or [])[position], position)


def verdict(results: Results, row: int) -> str:
    """The pick's outcome in a word or two."""
    if not results.plan.picks:
        return ""
    picks, position = results.levels[PICKS], results.picked(row)
    if not picks.columns[PICK].answered[row]:
        return "unanswered"
    outcome = explain(picks.inputs, RESULT, row, picks.battery.policy.values).outcome
    return outcome if position is None else f"{outcome}: {_name(results, row, position)}"


def draw(results: Results, row: int) -> None:
    record = results.read.child(row, {}, {})
    st.caption(plain(" · ".join([record.id, *(f"{k}: {shortened(as_text(v), 60)}" for k, v in record.meta.items())])))
    record_view.state(record)
    if error := results.study.run.errors.get(row) or results.read.mains[row].problem:
        problem(error)
        return
    _judge(results, row)
    if results.plan.per_item:
        _sift(results, row)
    if results.plan.picks:
        _pick(results, row)
    with st.expander("Every request and answer"):
        for request, found in results.read.exchanges(row, results.shortlists[row]):
            answers = stage_of(request, found.answers, found.source)["answers"]
            record_view.stage_exchange(f"Request: {request.stage}", request.body(), answers)


def _say(stage: str, words: str) -> None:
    st.markdown(f"**{stage}** · {plain(words)}")


def _answer(study: Study, question: str, row: int) -> str:
    column = study.columns[question]
    if not column.answered[row]:
        return "stale" if column.stale[row] else "unanswered"
    if isinstance(column.question, Noul):
        return f"{column.value[row]:.2f}"
    return f"{answer_names(column.question)[column.picked[row]]}, confidence {column.confidence[row]:.2f}"


def _judge(results: Results, row: int) -> None:
    study, judged = results.study, results.plan.judged
    if answers := [f"{q.key} {_answer(study, q.id, row)}" for q in judged if q.id != BRANCH]:
        _say("Judge", "; ".join(answers))
    if any(question.id == BRANCH for question in judged):
        route = results.route(row)
        taken = f" Unsure, so {route['taken'] or 'no branch'} is taken." if route and route["unsure"] else ""
        _say("Route", f"{_answer(study, BRANCH, row)}.{taken}")


def _sift(results: Results, row: int) -> None:
    described, shortlist, items = results.read.described[row], results.shortlists[row], results.levels[ITEMS]
    if not described:
        _say("Sift", "The list is empty, so nothing was asked.")
        return
    bars = ", ".join(f"{name} {value:g}" for name, value in results.plan.sift_thresholds.items())
    kept = "Some items are unanswered" if shortlist is None else f"{len(shortlist)} of {len(described)} kept"
    _say("Sift", kept + f" ({bars})" * bool(bars))
    lines = []
    for position, text in enumerate(described):
        at = results.read.starts[row] + position
        line = {"Item": f"{_name(results, row, position)} · {text}"}
        line |= {question.key: _answer(items, question.id, at) for question in results.plan.per_item}
        if SIFT in items.routed and FITS in items.columns:
            truth, outcome = items.truth[SIFT], items.routed[SIFT].outcome[at]
            wrong = shortlist is not None and truth.scorable[at] and truth.right[at] != outcome
            line["Verdict"] = ("" if shortlist is None else "kept" if position in shortlist else "dropped") + (
                " ✗" if wrong else ""
            )
        lines.append(line)
    widths = {"Item": st.column_config.Column(width=220)}
    st.dataframe(lines, hide_index=True, column_config=widths, row_height=30, alt="Each item's answers")
    if any("✗" in line.get("Verdict", "") for line in lines):
        st.caption("✗ Not as labelled.")


def _pick(results: Results, row: int) -> None:
    picks, shortlist, position = results.levels[PICKS], results.shortlists[row], results.picked(row)
    if not picks.columns[PICK].answered[row]:
        _say("Pick", "Unanswered: this shortlist has not been asked about in the present wording.")
        return
    size, label = len(results.read.described[row]), int(picks.labels.codes[PICK][row])
    name = "none" if position is None else _name(results, row, position)
    how = f"confidence {picks.columns[PICK].confidence[row]:.2f}" if shortlist else "since the shortlist is empty"
    judged = ""
    if label >= 0:
        labelled = _name(results, row, label) if label < size else "none"
        judged = " ✓ As labelled." if label == picks.columns[PICK].picked[row] else f" ✗ Labelled {labelled}."
    _say("Pick", f"{name}, {how}.{judged}")
    why = explain(picks.inputs, RESULT, row, picks.battery.policy.values)
    held = next((check for check in why.checks[-1:] if check.held and position is not None), None)
    cause = f", because {held.condition} ({', '.join(held.seen)})" if held else f". {why.reason}" * bool(why.reason)
    _say("Result", f"{why.outcome}{cause}")
