"""What each stage made of the records, beside one of them in full."""

import numpy as np
import streamlit as st

from batteries.analysis.study import Study
from batteries.patterns.sift.plan import PICK, PICKS, RESULT
from batteries.patterns.sift.results import Results
from batteries.values import counted
from panels import cells, certificate
from panels.patterns.sift import stages
from ui import page, record_list
from ui.text import plain, shortened

_PAGE = 50


def draw(study: Study) -> None:
    results, lines, groups = _worked_out(certificate.state(), study)
    for column, (stage, line) in zip(st.columns(max(len(lines), 1)), lines.items(), strict=False):
        column.markdown(f"**{stage}**  \n{plain(line)}")
    left, right = st.columns(2, gap="medium")
    with left:
        row = _choose(results, groups)
        page.next_step("thresholds", "Move the thresholds")
        page.next_step("export", "Export the tool")
    if row is not None:
        with right, st.container(border=True):
            stages.draw(results, row)


@st.cache_resource(max_entries=1, show_spinner="Going through the stages…")
def _worked_out(key: tuple[object, ...], _study: Study) -> tuple[Results, dict[str, str], dict[str, list[int]]]:
    results = Results(_study)
    return results, results.lines(), _groups(results)


def _groups(results: Results) -> dict[str, list[int]]:
    rows = range(len(results.study))
    groups = {"Unsure": [row for row in rows if (results.route(row) or {}).get("unsure")]}
    if results.plan.picks:
        picks = results.levels[PICKS]
        given, labels, routed = picks.columns[PICK].picked, picks.labels.codes[PICK], picks.routed[RESULT]
        groups["Wrong pick"] = np.flatnonzero((given >= 0) & (labels >= 0) & (given != labels)).tolist()
        for code, outcome in enumerate(routed.decision.outcomes):
            if not outcome.automatic:
                groups.setdefault(outcome.name.capitalize(), np.flatnonzero(routed.outcome == code).tolist())
        groups["Unanswered"] = results.unanswered
    return {"All": list(rows)} | {name: found for name, found in groups.items() if found and name != "All"}


def _choose(results: Results, groups: dict[str, list[int]]) -> int | None:
    labels = {name: plain(f"{name} · {len(rows):,}") for name, rows in groups.items()}
    chosen = st.pills(
        "Show",
        groups,
        format_func=labels.__getitem__,
        default="All",
        required=True,
        label_visibility="collapsed",
        key=f"sift:show:{list(labels.values())}",
    )
    rows, table = groups[chosen], st.container()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.caption(f"{counted(len(rows), 'record')}. Click one to open it.", width="content")
        shown = rows[record_list.page_of(len(rows), _PAGE, "sift")]
    with table:
        lines = [_line(results, row) for row in shown]
        cell = cells.choose(("Record", "Kept", "Result"), lines, key="sift", alt="Each record's shortlist and result")
    return shown[cell[0]] if cell else next(iter(shown), None)


def _line(results: Results, row: int) -> tuple[str, str, str]:
    read, shortlist = results.read, results.shortlists[row]
    kept = "" if shortlist is None else f"{len(shortlist)} of {len(read.described[row])}"
    return shortened(stages.asked_for(results, row), 44), kept, shortened(stages.verdict(results, row), 24)
