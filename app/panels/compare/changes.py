"""What became of the records between two runs."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from batteries.analysis.comparison import Change, Comparison, Shift, shifts
from batteries.analysis.mistakes import Marked
from batteries.analysis.pairing import Pairing
from batteries.analysis.words import out_of, p_value
from batteries.arrays import Rows
from batteries.charts.style import RIGHT, WRONG
from batteries.values import counted
from panels import cells
from ui import record_list
from ui.text import plain

_FIXED, _BROKEN = 2, 3


def draw(pairing: Pairing, found: Comparison, *, key: str, wording: bool = True) -> None:
    if found.notes:
        st.caption(plain(" ".join(found.notes)))
    if wording:
        _differences(found)
    changes = found.questions | found.decisions
    if not changes:
        return
    names = sorted(changes, key=lambda name: (name not in found.differences, -changes[name].changed))
    row, column = _table({name: changes[name] for name in names}, key) or (0, 0)
    [shift], change = shifts(pairing, only=names[row]), changes[names[row]]
    what, chosen = {_FIXED: ("fixed", shift.fixed), _BROKEN: ("broken", shift.broken)}.get(
        column, ("changed", shift.changed | shift.fixed | shift.broken)
    )
    st.markdown(f"**{plain(shift.name)}: {what} records**")
    st.caption(plain(_details(change)))
    rows = np.flatnonzero(chosen)
    rows = rows[np.lexsort((~shift.fixed[rows], ~shift.broken[rows]))]
    record_list.draw(pairing.after, rows, key=f"compare:{key}", columns=partial(_record_columns, shift))


def _differences(found: Comparison) -> None:
    if not found.differences:
        st.caption("The wording is the same in both runs.")
        return
    lines = [line for name, part in found.differences.items() for line in (f"@@ {name} @@", *part)]
    # A line break in the wording must not start a line that reads as added or removed.
    text = "\n".join(" ⏎ ".join(line.splitlines()) for line in lines)
    st.code(text, "diff", wrap_lines=True, height=200 if len(lines) > 8 else "content")


def _table(changes: dict[str, Change], key: str) -> tuple[int, int] | None:
    rows, shades = [], {}
    for row, (name, change) in enumerate(changes.items()):
        wrong = f"{change.wrong_before:,} → {change.wrong_after:,} of {change.judged:,}" if change.judged else "–"
        rows.append([name, wrong, change.fixed, change.broken, out_of(change.changed, change.compared), change.verdict])
        for column, colour, records in (_FIXED, RIGHT, change.fixed), (_BROKEN, WRONG, change.broken):
            if records:
                shades[row, column] = cells.tint(colour, 0.2)
    headings = ["Question or decision", "Wrong", "Fixed", "Broken", "Changed", "Verdict"]
    return cells.choose(
        headings,
        rows,
        key=f"compare:{key}",
        alt="What changed. Each cell opens its records.",
        shades=shades,
        most_rows=6,
    )


def _details(change: Change) -> str:
    details = ["Click a cell above for other records."]
    if change.automated_before is not None:
        details.append(f"Automated: {change.automated_before:,} before, {change.automated_after:,} after.")
    if change.fixed or change.broken:
        split = f"{counted(change.fixed, 'record')} fixed against {change.broken:,} broken"
        details.append(f"Exact paired test of {split}: p {p_value(change.p_value)}.")
    return " ".join(details)


def _record_columns(shift: Shift, rows: Rows) -> dict[str, list[Any]]:
    def given(marked: Marked) -> list[str]:
        return [marked.names[marked.actual[row]] + " ✗" * bool(marked.wrong[row]) for row in rows]

    after = shift.after
    return {
        "Before": given(shift.before),
        "After": given(after),
        "Should be": [after.names[after.right[row]] if after.judged[row] else "" for row in rows],
        "Effect": np.select([shift.fixed[rows], shift.broken[rows]], ["fixed", "broken"], "").tolist(),
    }
