"""Charts of whether a question's probabilities and confidence can be trusted."""

from collections.abc import Sequence

import plotly.graph_objects as go

from batteries.analysis.metrics import Bin, Gate, wilson
from batteries.charts.style import NEUTRAL, RIGHT, WRONG, figure

_SHARE = {"range": [-0.03, 1.03], "tickformat": ".0%", "zeroline": False}
# Plotly dims the points that are not selected, until they can hardly be seen.
_UNSELECTED = {"marker": {"opacity": 0.5}}


def reliability_chart(bins: Sequence[Bin], titles: tuple[str, str], origin: str) -> go.Figure:
    """Plot each bin with its 95% interval. A calibrated model's points lie on the diagonal."""
    intervals = [wilson(round(each.observed * each.records), each.records) or (0, 1) for each in bins]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": [each.predicted for each in bins],
        "y": [each.observed for each in bins],
        "error_y": {
            "array": [high - each.observed for each, (_, high) in zip(bins, intervals, strict=True)],
            "arrayminus": [each.observed - low for each, (low, _) in zip(bins, intervals, strict=True)],
            "color": NEUTRAL,
            "thickness": 1,
        },
        "marker": {"color": RIGHT, "size": 12},
        "unselected": _UNSELECTED,
        "customdata": [each.records for each in bins],
        "hovertemplate": "%{customdata:,} records: said %{x:.0%}, was %{y:.0%}<extra></extra>",
    }
    diagonal = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": {"dash": "dot", "color": NEUTRAL}}
    return figure(
        [points],
        origin=origin,
        height=300,
        shapes=[diagonal],
        xaxis=_SHARE | {"title": titles[0]},
        yaxis=_SHARE | {"title": titles[1]},
    )


def coverage_chart(gates: Sequence[Gate], origin: str) -> go.Figure:
    """Plot the error against the share of records kept, for gates from strict to the one that keeps them all."""
    curve = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [gate.kept / gates[-1].kept for gate in gates],
        "y": [gate.wrong / gate.kept for gate in gates],
        "line": {"color": WRONG},
        "marker": {"size": 7},
        "unselected": _UNSELECTED,
        "customdata": [[gate.confidence, gate.wrong, gate.kept] for gate in gates],
        "hovertemplate": "Confidence ≥ %{customdata[0]}: %{customdata[1]:,} of %{customdata[2]:,} wrong<extra></extra>",
    }
    return figure(
        [curve],
        origin=origin,
        height=300,
        xaxis=_SHARE | {"title": "Records kept, from the most confident down"},
        yaxis={"title": "Wrong among those kept", "tickformat": ".1~%", "rangemode": "tozero", "zeroline": False},
    )
