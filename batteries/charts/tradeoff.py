"""Error against automation, with today's setting and the limit."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from batteries.analysis.certificate import as_percent
from batteries.analysis.tuning.tradeoff import Point, Tradeoff
from batteries.charts.style import ACCENT, NEUTRAL, RIGHT, WRONG, figure


def traces(found: Tradeoff) -> list[Sequence[Point]]:
    """List the points of each trace in the order drawn, by which a click is told apart."""
    return [found.curve, *([point] if point and point.scored else [] for point in (found.best, found.today))]


def tradeoff_chart(found: Tradeoff, limit: float | None, origin: str) -> go.Figure:
    curve, best, today = traces(found)
    size = found.size
    drawn = [
        _trace(curve, size, "Settings found", {"color": RIGHT, "size": 6}, mode="lines+markers", line={"width": 1.5}),
        _trace(best, size, "Best on these labels, uncertified", {"color": WRONG, "size": 15, "symbol": "circle-open"}),
        _trace(today, size, "Today", {"color": ACCENT, "size": 12, "symbol": "diamond"}),
    ]
    chart = figure(
        drawn,
        origin=origin,
        height=340,
        xaxis={"title": "Automated", "tickformat": ".0%", "range": [0, 1.02]},
        yaxis={"title": "Wrong, of those checked", "tickformat": "~%", "rangemode": "tozero"},
        hovermode="closest",
    )
    if limit is not None:
        chart.add_hline(
            limit,
            line={"color": NEUTRAL, "dash": "dash", "width": 1},
            annotation={"text": f"limit {as_percent(limit)}", "font": {"color": NEUTRAL}},
            annotation_position="top left",
        )
    return chart


def _trace(
    points: Sequence[Point], size: int, name: str, marker: dict[str, Any], mode: str = "markers", **more: Any
) -> go.Scatter:
    return go.Scatter(
        x=[point.automated / size for point in points],
        y=[point.wrong / point.scored for point in points],
        customdata=[(point.wrong, point.scored) for point in points],
        hovertemplate="%{x:.0%} automated<br>%{customdata[0]:,} of %{customdata[1]:,} wrong<extra></extra>",
        name=name,
        cliponaxis=False,
        mode=mode,
        marker=marker,
        unselected={"marker": {"opacity": 0.6}},
        selected={"marker": {"size": 15}},
        **more,
    )
