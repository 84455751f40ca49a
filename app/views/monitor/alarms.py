"""What is wrong, and the records behind it."""

import streamlit as st

from batteries.review.audit import Result
from batteries.review.counting import study_of
from batteries.review.drift import Alarm
from batteries.review.verdict import Verdict
from batteries.workflows import audit, monitor
from ui import record_list, session
from ui.table import choose
from views.monitor import auditing


def draw(verdict: Verdict) -> None:
    """List the findings, the gravest first. The chosen one shows its records."""
    broken = [result for result in verdict.audit if result.broken]
    rows = [("Now", str(finding)) for finding in (*broken, *verdict.alarms)]
    rows += [("Ended", str(alarm)) for alarm in verdict.past]
    if not rows:
        st.caption("Nothing has raised an alarm.")
        return
    key = [verdict.reference.fingerprint, rows]
    cell = choose(
        ["When", "Finding"], rows, key=key, alt="Findings", max_rows=5, whole_rows=True, widths=(1, 11), initial=(0, 0)
    )
    findings: list[Result | Alarm] = [*broken, *verdict.alarms, *verdict.past]
    chosen = findings[cell[0] if cell else 0]
    if isinstance(chosen, Alarm):
        _behind(verdict, chosen)
    elif audited := audit.load(session.workspace(), verdict.reference):
        auditing.mistakes(audited, [chosen])


def _behind(verdict: Verdict, alarm: Alarm) -> None:
    st.subheader("Some of these records", anchor=False)
    if kept := monitor.behind(session.workspace(), verdict.reference, alarm):
        study, rows = study_of(verdict.reference, kept)
        periods = dict(zip(rows.tolist(), (each.period[:10] for each in kept), strict=True))
        columns = record_list.by_line(["Day"], lambda row: [periods[row]])
        record_list.draw(study, rows, key=f"behind:{alarm}", columns=columns, stored=False)
    else:
        st.caption("There are none, or their period is too old for them to have been kept.")
    auditing.way_on(verdict.reference, has_labels=any(result.judged for result in verdict.audit))
