"""What became of the records between two runs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from batteries.analysis.comparison import Change, Comparison, Shift, shifts
from batteries.analysis.pairing import Pairing
from batteries.base.arrays import Rows
from batteries.base.words import counted, out_of, p_value
from batteries.charts.style import RIGHT, WRONG
from ui import cells, record_list
from ui.labeller import changed
from ui.labeller.opened import Home
from ui.text import plain

#: The table's columns whose cells open only some of the records.
_FIXED, _BROKEN, _CHANGED, _UNLABELLED = 2, 3, 4, 5
_MAX_UNSCROLLED_LINES = 8


def draw(pairing: Pairing, found: Comparison, *, key: str, wording: bool = True, home: Home | None = None) -> None:
    """Draw a comparison as a table whose cells open their records, under its verdict and `wording` if wanted.

    `home` is where the later run's labels are stored, if not with the tab's battery and records.
    """
    noun = pairing.after.noun
    changes = found.questions | found.decisions
    names = sorted(changes, key=lambda name: (name not in found.differences, -changes[name].changed))
    if wording and names:
        st.subheader(plain(_headline(names[0], changes[names[0]], noun)), anchor=False)
    with st.container():  # always there, so that a note that comes or goes does not shift the labeller
        if found.notes:
            st.caption(plain(" ".join(found.notes)))
    if wording:
        differences(found.differences)
    if not names:
        return
    row, column = _table({name: changes[name] for name in names}, key) or (0, 0)
    [shift], change = shifts(pairing, only=names[row]), changes[names[row]]
    lists = {_FIXED: ("fixed", shift.fixed), _BROKEN: ("broken", shift.broken), _CHANGED: ("changed", shift.changed)}
    lists[_UNLABELLED] = "unlabelled changed", shift.unlabelled
    # A record can be fixed or broken with the same outcome, through an answer that the outcome acts on.
    what, chosen = lists.get(column, ("fixed, broken or changed", shift.changed | shift.fixed | shift.broken))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown(f"**{plain(shift.name)}: {what} {noun}s**", width="content")
        is_labelling = _offer_to_label(change.unlabelled, noun, f"label changes:{key}")
    if is_labelling:
        changed.cards(pairing, shift.after.subject, np.flatnonzero(shift.unlabelled), home)
        return
    hint = f"Click a cell above for other {noun}s."
    if change.automated_before is not None:
        hint += " Automated: {} before, {} after.".format(*change.automation())
    st.caption(hint, help=_test(change))
    rows = np.flatnonzero(chosen)
    rows = rows[np.lexsort((~shift.fixed[rows], ~shift.broken[rows]))]
    columns, subject = partial(_record_columns, shift), shift.after.subject.id
    record_list.draw(pairing.after, rows, key=f"compare:{key}", columns=columns, subject=subject, home=home)


def _offer_to_label(unlabelled: int, noun: str, key: str) -> bool:
    """Offer to label the changed rows that have no label, and tell whether the user is doing so."""
    if not unlabelled and not st.session_state.get(key):
        return False
    hint = "One at a time, with a key for each run’s answer. These labels are not random, so they cannot certify."
    return st.toggle(f"Label the changed {noun}s ({unlabelled:,} to go)", key=key, help=hint)


def _headline(name: str, change: Change, noun: str) -> str:
    verdict = f"“{name}”: {change.verdict.lower()}."
    if change.fixed or change.broken:
        verdict += f" {counted(change.fixed, noun)} fixed and {change.broken:,} broken."
    if change.unlabelled:
        verb = "has" if change.unlabelled == 1 else "have"
        verdict += f" {counted(change.unlabelled, f'changed {noun}')} {verb} no label."
    return verdict


def differences(found: Mapping[str, Sequence[str]]) -> None:
    """Draw the lines that went and came in each part of a battery."""
    if not found:
        st.caption("The wording and the rules are the same in both.")
        return
    lines = [line for name, part in found.items() for line in (f"In “{name}”:", *part)]
    # A line break in the wording must not start a line that reads as added or removed.
    text = "\n".join(" ⏎ ".join(line.splitlines()) for line in lines)
    st.code(text, "diff", wrap_lines=True, height=200 if len(lines) > _MAX_UNSCROLLED_LINES else "content")


def _table(changes: dict[str, Change], key: str) -> tuple[int, int] | None:
    rows, shades = [], {}
    for row, (name, change) in enumerate(changes.items()):
        wrong = " → ".join(change.mistakes()) if change.judged else "–"
        moved = out_of(change.changed, change.compared)
        rows.append([name, wrong, change.fixed, change.broken, moved, change.unlabelled, change.verdict])
        for column, colour, records in (_FIXED, RIGHT, change.fixed), (_BROKEN, WRONG, change.broken):
            if records:
                shades[row, column] = cells.tint(colour, 0.2)
    headings = ["Question or decision", "Wrong", "Fixed", "Broken", "Changed", "Changed, no label", "Verdict"]
    return cells.choose(
        headings,
        rows,
        key=f"compare:{key}",
        alt="What changed. Each cell opens its records.",
        shades=shades,
        max_rows=6,
    )


def _test(change: Change) -> str | None:
    if not (change.fixed or change.broken):
        return None
    return plain(f"The verdict is from an exact paired test of the fixed and broken: p {p_value(change.p_value)}.")


def _record_columns(shift: Shift, rows: Rows) -> dict[str, list[Any]]:
    after = shift.after
    return {
        "Before": [shift.before.actual_words(row) for row in rows],
        "After": [after.actual_words(row) for row in rows],
        "Should be": [after.names[after.right[row]] if after.judged[row] else "" for row in rows],
        "Effect": np.select([shift.fixed[rows], shift.broken[rows]], ["fixed", "broken"], "").tolist(),
    }
