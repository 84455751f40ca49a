"""What each stage made of the records, beside one of them in full."""

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.plan import PICK, RESULT, ROUTE, Plan
from ui import page, record_list, session
from ui.text import plain
from views.pattern import controls
from views.pattern.sift import stages


def draw(study: Study) -> None:
    figures, groups = controls.remembered(_overview, study)
    controls.point_out_unasked(study, figures.plan.judged)
    lines = figures.lines
    for column, (stage, line) in zip(st.columns(max(len(lines), 1)), lines.items(), strict=False):
        column.markdown(f"**{stage}**  \n{plain(line)}")
    left, right = st.columns(2, gap="medium")
    with left:
        rows, widths = controls.filtered(groups, "sift"), {"Record": 270, "Kept": 64, "Result": 140}
        cells = record_list.by_line(widths, lambda row: _line(figures, row))
        row = record_list.table(rows, cells, widths, noun="record", key="sift")
        with st.container(horizontal=True):
            page.next_step("thresholds", "Move the thresholds")
            page.next_step("export", "Export the tool")
    if len(rows):
        with right, st.container(border=True):
            stages.draw_record(study, int(rows[0]) if row is None else row)


def _overview(study: Study) -> tuple[Figures, dict[str, Mask]]:
    # The other pages keep the level of picks too, and one copy is enough.
    figures = Figures(study, session.current().deciding(RESULT).study if Plan(study.battery).picks else None)
    groups = {"Unsure": figures.unsure} if ROUTE in figures.plan.levels else {}
    if figures.plan.picks:
        routed = figures.picks.routed[RESULT]
        groups["Wrong pick"] = figures.wrong_picks
        for code, outcome in enumerate(routed.decision.outcomes):
            if not outcome.automatic:
                groups.setdefault(outcome.name.capitalize(), routed.outcome == code)
        groups["Unanswered"] = figures.shortlists.unanswered
        groups["Undecided"] = figures.undecided_picks
    found = {name: rows for name, rows in groups.items() if rows.any() and name != "All"}
    return figures, {"All": np.ones(len(study), bool), **found}


def _line(figures: Figures, row: int) -> tuple[str, str, str]:
    names, shortlist = figures.read.names[figures.read.span(row)], figures.shortlists.of_record(row)
    kept = "" if shortlist is None else f"{len(shortlist)} of {len(names)}"
    return record_list.gist(figures.read.records, row), kept, _result(figures, row, names) if figures.plan.picks else ""


def _result(figures: Figures, row: int, names: list[str]) -> str:
    routed, position = figures.picks.routed[RESULT], figures.picks.columns[PICK].picked[row]
    if position < 0:
        return "unanswered" if figures.shortlists.unanswered[row] else "undecided"
    outcome = outcome_names(routed.decision)[routed.outcome[row]]
    return f"{outcome}: {names[position]}" if position < len(names) else outcome
