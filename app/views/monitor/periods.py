"""Production by period: volume and failures, outcomes, and each question's picks and confidence."""

from collections.abc import Sequence

import streamlit as st

from batteries.base.names import distinct_names
from batteries.base.words import percent
from batteries.charts.periods import FROZEN, confidence_chart, shares_chart, volume_chart
from batteries.charts.style import outcome_colours
from batteries.design.policy import Decision
from batteries.engine.evaluate import outcome_names
from batteries.review import periods as counts
from batteries.review.periods import NO, YES, Period, Span
from batteries.review.verdict import Verdict
from ui import address, chart, pick
from ui.table import choose

_SPANS: dict[str, Span] = {"Day": "day", "Week": "week", "Month": "month"}
#: With more days than this, the page opens on weeks.
_MAX_DAYS = 45


def draw(verdict: Verdict) -> None:
    if not verdict.periods:
        return
    battery, frozen = verdict.reference.level.battery, verdict.reference.frozen
    span, widget = address.choice("by", _SPANS, "Day" if len(verdict.periods) <= _MAX_DAYS else "Week")
    st.segmented_control("Period", _SPANS, required=True, label_visibility="collapsed", **widget)
    periods = counts.grouped(verdict.periods, _SPANS[span])
    names = list(distinct_names({period.id: period.name for period in periods}).values())

    st.subheader("Volume and outcomes", anchor=False)
    decisions = battery.policy.decisions
    decision = pick.decision(battery) if len(decisions) > 1 else decisions[0]
    left, right = st.columns(2)
    with left:
        answered, failed = ([period.of(counts.FAILED).get(each, 0) for period in periods] for each in (NO, YES))
        chart.draw(volume_chart(names, answered, failed), alt="Records in each period", key="volume")
    with right:
        *outcomes, then = (period.of(counts.OUTCOME, decision.name) for period in (*periods, frozen))
        colours = dict(zip(outcome_names(decision), outcome_colours(decision), strict=True))
        chart.draw(shares_chart(names, outcomes, then, colours), alt="Outcomes in each period", key="outcomes")

    st.subheader("Picks and confidence", anchor=False)
    key = battery.by_id[pick.question(battery)].key
    left, right = st.columns(2)
    with left:
        *picks, then = (period.of(counts.PICK, key) for period in (*periods, frozen))
        chart.draw(shares_chart(names, picks, then), alt=f"The picks of {key} in each period", key="picks")
    with right:
        figure = confidence_chart(names, [period.confidence(key) for period in periods], frozen.confidence(key))
        chart.draw(figure, alt=f"The mean confidence of {key} in each period", key="confidence")

    rows = [_row(name, period, decision) for name, period in zip(names, periods, strict=True)][::-1]
    rows.append([*_row(FROZEN, frozen, decision)[:-1], ", ".join(verdict.reference.models)])
    headings = [
        span,
        f"{verdict.reference.level.noun.capitalize()}s",
        "Automated",
        "Failed",
        "Commonest cause",
        "Model",
    ]
    choose(
        headings, rows, key=["periods", names], alt="Periods", max_rows=10, whole_rows=True, widths=(2, 1, 1, 1, 4, 3)
    )


def _row(name: str, period: Period, decision: Decision) -> Sequence[object]:
    size, causes, models = period.counts[counts.ROWS], period.of(counts.CAUSE), period.of(counts.MODEL)
    named = [f"{model or 'not named'}{f' ({n:,})' if len(models) > 1 else ''}" for model, n in models.items()]
    failed = period.of(counts.FAILED).get(YES, 0)
    cause = max(causes, key=causes.__getitem__, default="")
    return name, size, percent(period.automated(decision) / size), failed, cause, ", ".join(named)
