"""Charts of production by period, each beside the experiment's own figures."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import plotly.graph_objects as go

from batteries.charts.style import ACCENT, NEUTRAL, RIGHT, WRONG, figure, safe

FROZEN = "Experiment"
_MAX_LINES = 8
_COLOURS = (RIGHT, "#1f9d7a", "#e0a020", "#c2579a", ACCENT, "#2aa9b5", "#a9743a", "#7a9e2f")


def shares_chart(
    names: Sequence[str],
    counts: Sequence[Mapping[str, int]],
    frozen: Mapping[str, int],
    colours: Mapping[str, str] | None = None,
) -> go.Figure:
    """Chart each member's share, from the experiment on. Of many members, those that have moved most are drawn."""
    columns = [frozen, *counts]
    totals = [sum(column.values()) for column in columns]
    shares = {
        member: [
            column.get(member, 0) / total if total else None for column, total in zip(columns, totals, strict=True)
        ]
        for member in dict.fromkeys(member for column in columns for member in column)
    }
    moved = sorted(shares, key=lambda member: -abs((shares[member][-1] or 0) - (shares[member][0] or 0)))[:_MAX_LINES]
    palette = colours or dict(zip((member for member in shares if member in moved), cycle(_COLOURS)))
    lines = [_line(shares[member], member, palette.get(member, NEUTRAL), ".1%") for member in shares if member in moved]
    return _figure(lines, [FROZEN, *names], {"tickformat": ".0%", "rangemode": "tozero"})


def confidence_chart(names: Sequence[str], means: Sequence[float | None], frozen: float | None) -> go.Figure:
    """Chart a question's mean confidence, from the experiment on."""
    return _figure([_line([frozen, *means], "mean confidence", RIGHT, ".2f")], [FROZEN, *names], {"range": [0, 1.05]})


def volume_chart(names: Sequence[str], answered: Sequence[int], failed: Sequence[int]) -> go.Figure:
    """Chart how many records each period had, and how many of them failed."""
    bars = [
        go.Bar(y=list(counts), name=name, marker_color=colour)
        for name, counts, colour in (("answered", answered, NEUTRAL), ("failed", failed, WRONG))
    ]
    return _figure(bars, names, {}).update_layout(barmode="stack")


def _line(values: Sequence[float | None], name: str, colour: str, spec: str) -> go.Scatter:
    return go.Scatter(y=list(values), name=safe(name), mode="lines+markers", line_color=colour, yhoverformat=spec)


def _figure(traces: list[go.Bar] | list[go.Scatter], names: Sequence[str], yaxis: dict[str, object]) -> go.Figure:
    xaxis = {"type": "category", "nticks": 8, "showgrid": False}
    drawn = figure(list(traces), xaxis=xaxis, yaxis=yaxis, hovermode="x unified", showlegend=True)
    return drawn.update_traces(x=list(map(safe, names)))
