"""The assembled calls, how many are right, and what is to blame for the rest."""

from functools import partial

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.words import counted
from batteries.engine.describe import explain, wrong_words
from batteries.engine.study import Study
from batteries.patterns.dispatch.calls import Calls, call_words
from batteries.patterns.dispatch.report import blame_name, headline, how_words
from batteries.patterns.dispatch.scoring import Blame, Scores, score
from batteries.patterns.dispatch.tools import DECISION
from ui import buttons, page, record_list, record_view, table
from ui.text import plain
from views.pattern import controls
from views.pattern.dispatch import place

_BLAME = "dispatch:blame"
_EXAMPLE = '"expect": {"call": {"tool": "NAME", "arguments": {"ARGUMENT": "VALUE"}}}'


def draw(study: Study) -> None:
    controls.point_out_unasked(study, study.battery.questions)
    calls, scores, tally = Calls(study), score(study), study.tallies[DECISION]
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(f"**{plain(headline(scores))}**")
        if scores.judged.any():
            st.markdown(plain(wrong_words(tally.wrong, tally.scored, tally.automated)))
            left_out = len(study) - scores.counts[1]
            caption = "A call is right if its tool and all its arguments are."
            if left_out:
                caption += f" Left out, for lack of an open label or an answer: {counted(left_out, 'record')}."
            st.caption(caption)
        else:
            st.caption("Give a record its call like this, or label each question on the Labels page.")
            st.code(_EXAMPLE, "json", wrap_lines=True)
        if study.labels.unmatched:
            page.next_step("records", f"See the {counted(len(study.labels.unmatched), 'unmatched label')}")
        with st.container(horizontal=True):
            page.next_step("thresholds", "Set the thresholds")
            page.next_step("export", "Export the code")
    with right:
        blamed = _blame(scores)
    _table(study, scores, calls, _shown(study, scores, blamed))


def _blame(scores: Scores) -> Blame | None:
    if not scores.blame:
        return None
    rows = [(blame_name(part), f"{part.count:,} of {part.judged:,}", how_words(part)) for part in scores.blame]
    chosen = table.choose(
        ("Most often to blame", "Wrong", "How"),
        rows,
        key=["blame", controls.clearable_key(_BLAME), rows],
        alt="What spoils calls most often",
        max_rows=4,
        whole_rows=True,
    )
    st.caption("Click one to see the calls that it spoiled.")
    return scores.blame[chosen[0]] if chosen else None


def _shown(study: Study, scores: Scores, blamed: Blame | None) -> Rows:
    if blamed:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"Calls spoiled by {blame_name(blamed)}"), width="content")
            if blamed.tool:
                reword = partial(place.open_tool, blamed.tool)
                buttons.button("Reword it", reword, key="dispatch:reword", about=blamed.tool, icon=":material/edit:")
            buttons.button("Show all calls", lambda: controls.clear(_BLAME), key="dispatch:all")
        return np.flatnonzero(blamed.wrong)
    routed = study.routed[DECISION]
    groups: dict[str, Mask] = {"All": np.ones(len(study), bool), "Wrong": scores.wrong}
    groups |= {name: routed.outcome == code for code, name in enumerate(routed.decision.names)}
    return controls.filtered(groups, "dispatch")


def _table(study: Study, scores: Scores, calls: Calls, rows: Rows) -> None:
    widths = {"Command": 250, "Call": 360, "Outcome": 80, "Confidence": 92, "Weakest": 110, "Right": 60}
    cells = record_list.by_line(widths, lambda row: _line(study, scores, calls, row))
    if (row := record_list.table(rows, cells, widths, noun="call", key="calls")) is not None:
        with st.container(border=True):
            _one(study, scores, calls, row)


def _line(study: Study, scores: Scores, calls: Calls, row: int) -> tuple[str, ...]:
    command, result = record_list.gist(study.run.records, row), calls.result(row)
    if result is None:
        return command, "", "undecided", "", "", ""
    verdict = "✗ no" if scores.wrong[row] else "✓ yes" if scores.judged[row] else ""
    weakest = result["weakest"] or "(tool)"
    call = call_words(result["tool"], result["arguments"], result["missing"])
    return command, call, result["outcome"], f"{result['confidence']:.2f}", weakest, verdict


def _one(study: Study, scores: Scores, calls: Calls, row: int) -> None:
    st.text(record_list.gist(study.run.records, row, 2000))
    why = explain(study.inputs, DECISION, row, study.battery.policy.values)
    if result := calls.result(row):
        st.code(call_words(result["tool"], result["arguments"], result["missing"]), None, wrap_lines=True)
        weakest = result["weakest"] or "the choice of tool"
        missing = f" Your code must supply {', '.join(result['missing'])}." if result["missing"] else ""
        facts = f"Confidence {result['confidence']:.2f}, from {weakest}. {why.reason}{missing}"
        st.markdown(f"**{plain(why.outcome)}** · {plain(facts)}")
    else:
        st.markdown(f"**{plain(why.outcome)}** · {plain(why.reason)}")
    if scores.wrong[row]:
        blamed = ", ".join(part.argument or blame_name(part) for part in scores.blame if part.wrong[row])
        st.markdown(plain(f"✗ Wrong in {blamed}. The labelled call is:"))
        st.code(calls.labelled(row), None, wrap_lines=True)
    with st.expander("Labels, and every answer"):
        record_view.draw(study, row)
