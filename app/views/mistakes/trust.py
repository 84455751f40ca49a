"""Whether a question's probabilities and confidence can be trusted."""

import numpy as np
import streamlit as st

from batteries.analysis.metrics import bin_of
from batteries.analysis.mistakes import Marked
from batteries.analysis.report import QuestionReport, forecast
from batteries.base.ids import fingerprint
from batteries.base.words import percent, span
from batteries.charts.calibration import coverage_chart, reliability_chart
from ui import chart
from views.mistakes.tables import Chosen, plural


def calibration(marked: Marked, found: QuestionReport, key: str) -> Chosen | None:
    """Draw how often probabilities come true."""
    titles = ("Value", "Labelled true") if found.kind == "noul" else ("Top probability", "That option is right")
    drawn, figures = st.columns([3, 2])
    with drawn:
        points = chart.draw(
            reliability_chart(found.reliability, titles, marked.study.run.origin),
            alt=f"Reliability diagram. On average the probabilities are {percent(found.ece)} from what happened.",
            key=f"{key}:{fingerprint(found.reliability)}",
            selectable=True,
        )
    with figures:
        st.markdown("On the dotted line, a probability comes true as often as it says. Bars are 95% intervals.")
        lines = {
            "Accuracy": f"{percent(found.accuracy)} (95% interval {span(found.accuracy_interval)})",
            "ECE": f"{found.ece:.3f}, the mean distance from the line",
            "Brier": f"{found.brier:.3f}, the mean squared error of the probabilities",
        }
        st.markdown("\n".join(f"- **{name}** {figure}" for name, figure in lines.items()))
    if not points:
        return None
    chosen = found.reliability[points[0]["point_index"]]
    probability, _ = forecast(marked.study.columns[marked.subject.id], marked.right)
    inside = bin_of(probability) == bin_of(np.array([chosen.high]))
    return f"{plural(marked)} with {titles[0].lower()} from {chosen.low:g} to {chosen.high:g}", marked.judged & inside


def coverage(marked: Marked, found: QuestionReport, key: str) -> Chosen | None:
    """Draw the error rate against the share of answers that a confidence threshold keeps."""
    strictest = found.coverage[0]
    points = chart.draw(
        coverage_chart(found.coverage, marked.study.run.origin),
        alt=f"Of the {strictest.kept:,} most confident answers {strictest.wrong:,} are wrong, "
        f"and of all {found.labelled:,}, {found.wrong:,}.",
        key=f"{key}:{fingerprint(found.coverage)}",
        selectable=True,
    )
    if not points:
        return None
    least = found.coverage[points[0]["point_index"]].confidence
    return f"{plural(marked)} with a confidence of {least:g} or more", marked.judged & (marked.confidence >= least)
