"""Charts of answers in which a bar can be chosen, to list its records."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from batteries.analysis.distribution import Distribution, distribution, marks
from batteries.base.arrays import Rows
from batteries.charts.answers import distribution_chart, distribution_words, shown_bars
from batteries.design.policy import Answer, Sum, find
from batteries.design.questions import Noul, answer_names
from batteries.engine.describe import operand_words
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from ui import chart, record_list
from ui.text import plain


def draw(study: Study, operands: Sequence[Answer | Sum], *, key: str, per_row: int, height: int = 280) -> bool:
    """Draw the charts, and tell whether a bar is chosen. If one is, its records are listed below them."""
    chosen: dict[str, tuple[Answer | Sum, str, Distribution, int]] = {}
    with st.grid(per_row, min_column_width=260):
        for operand in operands:
            spread = study.remember(("distribution", operand), partial(distribution, study, operand))
            title, name = operand_words(study.battery, operand), f"{key}:{operand.model_dump_json()}"
            with st.container(gap=None):
                st.markdown(f"**{plain(title)}**")
                marked = marks(study.battery.policy, operand)
                drawn = partial(distribution_chart, spread, marked, study.run.origin, height)
                figure = study.remember(("chart", operand, height, *marked.items()), drawn)
                if points := chart.draw(figure, alt=distribution_words(spread, title), key=name, selectable=True):
                    chosen[name] = operand, title, spread, shown_bars(spread)[points[0]["point_index"]]
    # Every chart keeps its own selection, so the one that changed last is the one to list.
    before = st.session_state.get(f"bars:{key}", {})
    bars = {name: found[3] for name, found in chosen.items()}
    order = [name for name in before if bars.get(name) == before[name]] + [n for n in bars if before.get(n) != bars[n]]
    st.session_state[f"bars:{key}"] = {name: bars[name] for name in order}
    if order:
        operand, title, spread, bar = chosen[order[-1]]
        st.subheader(plain(f"{title}: {spread.bar_name(bar)}"), anchor=False)
        listing(study, next(find(Answer, operand)).question, spread.rows(bar), key=f"{key}:bar")
    return bool(order)


def listing(study: Study, question: str, rows: Rows, *, key: str) -> None:
    """Records beside their answer to one question."""
    column = study.columns[question]

    def columns(shown: Rows) -> dict[str, Any]:
        names, part = (*answer_names(column.question), ""), column.take(shown)
        cells: dict[str, Any] = {"Answer": [names[code] for code in part.picked]}
        cells |= {"Value": part.value} if isinstance(column.question, Noul) else {"Confidence": part.confidence}
        cells["Label"] = [names[code] for code in study.labels.codes[question][shown]]
        for decision in study.battery.policy.decisions[:1]:
            cells["Outcome"] = [outcome_names(decision)[code] for code in study.routed[decision.id].outcome[shown]]
        return cells

    record_list.draw(study, rows, key=key, columns=columns, subject=question)
