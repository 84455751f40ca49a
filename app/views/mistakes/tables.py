"""The tables of the Mistakes page."""

import numpy as np
import streamlit as st

from batteries.analysis.metrics import crosstab
from batteries.analysis.mistakes import Marked
from batteries.analysis.report import DecisionReport, QuestionReport
from batteries.analysis.slices import Slicing, slice_reports
from batteries.base.arrays import Mask, Rows
from batteries.base.words import out_of, span
from batteries.charts.style import NEUTRAL, RIGHT, WRONG
from batteries.design.policy import Decision
from ui import cells

#: Some records, and what they have in common.
Chosen = tuple[str, Mask]

#: A wider matrix would scroll sideways, so its cells are listed instead.
_MAX_COLUMNS = 9
_MAX_PAIRS = 400


def sides(marked: Marked) -> tuple[str, str]:
    """Name what should have been given, and what was."""
    return ("Right outcome", "Outcome") if isinstance(marked.subject, Decision) else ("Label", "Answer")


def plural(marked: Marked) -> str:
    """Name the rows, for a heading: "Records" or "Items"."""
    return f"{marked.study.noun.capitalize()}s"


def confusion(marked: Marked, key: str) -> Chosen | None:
    """Draw what should have been given against what was."""
    counts, wrong = (
        crosstab(marked.right[among], marked.actual[among], len(marked.names))
        for among in (marked.judged, marked.wrong)
    )
    # A correction can empty the chosen cell, which must stay while its records are open.
    kept = [marked.names.index(name) for name in cells.chosen(key) if name in marked.names]
    used = sorted({*np.flatnonzero(counts.any(axis=0) | counts.any(axis=1)).tolist(), *kept})
    narrow = len(used) <= _MAX_COLUMNS
    cell = _matrix(marked, counts, wrong, used, key) if narrow else _pairs(marked, counts, wrong, key)
    if cell is None:
        return None
    words, chosen = [], marked.judged
    for side, codes, code in zip(sides(marked), (marked.right, marked.actual), cell, strict=True):
        if code is not None:
            words.append(f"{side.lower()} {marked.names[code]}")
            chosen = chosen & (codes % len(marked.names) == code)
    return f"{plural(marked)} with {' and '.join(words)}", chosen


def _matrix(marked: Marked, counts: Rows, wrong: Rows, used: list[int], key: str) -> tuple[int, int | None] | None:
    downs, rows, shades = (
        [down for down in used if counts[down].any() or marked.names[down] == cells.chosen(key)[0]],
        [],
        {},
    )
    for row, down in enumerate(downs):
        rows.append([marked.names[down], *(_cell(counts[down, across], wrong[down, across]) for across in used)])
        for column, across in enumerate(used, 1):
            if size := counts[down, across]:
                colour = RIGHT if down == across else WRONG if wrong[down, across] else NEUTRAL
                shades[row, column] = cells.tint(colour, size / counts[down].sum())
    down_side, across_side = sides(marked)
    headings = [f"{down_side} ↓  {across_side} →", *(marked.names[across] for across in used)]
    cell = cells.choose(headings, rows, key=key, alt=f"{down_side} against {across_side.lower()}", shades=shades)
    return None if cell is None else (downs[cell[0]], used[cell[1] - 1] if cell[1] else None)


def _pairs(marked: Marked, counts: Rows, wrong: Rows, key: str) -> tuple[int, int | None] | None:
    found = {(down, across) for down, across in np.argwhere(counts).tolist()}
    kept = cells.chosen(key)[0]
    if isinstance(kept, tuple) and max(kept) < len(counts):
        found.add(kept)
    pairs = sorted(found, key=lambda pair: (-wrong[pair], -counts[pair], pair))
    rows = [
        [marked.names[down], marked.names[across], _cell(counts[down, across], wrong[down, across])]
        for down, across in pairs[:_MAX_PAIRS]
    ]
    cell = cells.choose(
        [*sides(marked), plural(marked)],
        rows,
        key=key,
        ids=pairs[:_MAX_PAIRS],
        alt="Pairs, the commonest mistake first",
        max_rows=7,
    )
    if len(pairs) > _MAX_PAIRS:
        st.caption(f"The first {_MAX_PAIRS} of {len(pairs):,} pairs. The Options view leads to all of them.")
    return None if cell is None else pairs[cell[0]]


def _cell(records: int, wrong: int) -> str:
    if not wrong:
        return f"{records:,}" if records else ""
    return f"{records:,} ✗" if wrong == records else f"{records:,} ({wrong:,} ✗)"


def options(marked: Marked, found: QuestionReport, key: str) -> Chosen | None:
    """Draw each option's recall and precision, the most often missed first."""
    worst_first = sorted(found.options.items(), key=lambda item: item[1].right - item[1].labelled)
    rows = [
        [
            name,
            out_of(o.right, o.labelled),
            o.labelled - o.right,
            "–" if o.precision is None else out_of(o.right, o.picked),
            o.picked - o.right,
        ]
        for name, o in worst_first
    ]
    headings = ["Option", "Found (recall)", "Missed", "Right when given (precision)", "Given wrongly"]
    cell = cells.choose(headings, rows, key=key, alt="Recall and precision of each option", max_rows=7)
    if cell is None:
        return None
    name = worst_first[cell[0]][0]
    labelled, picked = (marked.judged & (codes == marked.names.index(name)) for codes in (marked.right, marked.actual))
    return [
        (f"{plural(marked)} with {name} as their label or answer", labelled | picked),
        (f"{plural(marked)} with label {name}", labelled),
        (f"{plural(marked)} with label {name} and another answer", labelled & ~picked),
        (f"{plural(marked)} with answer {name}", picked),
        (f"{plural(marked)} with answer {name} and another label", picked & ~labelled),
    ][cell[1]]


def rules(marked: Marked, found: DecisionReport, key: str) -> Chosen | None:
    """Draw the mistakes that each rule lets through."""
    rows = [[r.name.capitalize(), r.outcome, r.records, out_of(r.wrong, r.scored), r.condition] for r in found.rules]
    headings = ["Rule", "Outcome", plural(marked), "Wrong, of those checked", "When"]
    cell = cells.choose(headings, rows, key=key, alt="The mistakes that each rule lets through", max_rows=8)
    if cell is None:
        return None
    fired, name = marked.given & (marked.study.routed[marked.subject.id].rule == cell[0]), rows[cell[0]][0]
    return (
        (f"{name}: its wrong {marked.study.noun}s", fired & marked.wrong)
        if cell[1] == 3
        else (f"{name}: its {marked.study.noun}s", fired)
    )


def slices(marked: Marked, column: str, slicing: Slicing) -> int | None:
    """Draw the slices, and give the clicked one's code. Every question has them in one order, so the choice holds."""
    found = slice_reports(marked, slicing)
    rows = [
        [name, each.records, out_of(each.wrong, each.scored), span(each.error_interval)] for name, each in found.items()
    ]
    headings = [column, plural(marked), "Wrong", "95% interval"]
    cell = cells.choose(headings, rows, key=f"slices:{column}", alt="Mistakes in each slice", max_rows=5)
    if cell is None:
        st.caption("Click a slice to narrow the page to it.")
    return None if cell is None else cell[0]
