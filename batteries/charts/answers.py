"""The chart of how a question was answered."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from batteries.analysis.distribution import BINS, Distribution
from batteries.charts.style import ACCENT, NEUTRAL, RIGHT, WRONG, figure, safe

#: More names than this do not fit under upright bars.
_MAX_UPRIGHT = 8
_MAX_ROWS = 15


def shown_bars(distribution: Distribution) -> list[int]:
    """List the bar that each point of the chart stands for."""
    totals = distribution.counts.sum(axis=0)
    return (
        np.argsort(-totals, kind="stable")[:_MAX_ROWS].tolist() if _in_rows(distribution) else list(range(len(totals)))
    )


def distribution_chart(
    distribution: Distribution, thresholds: Mapping[str, float], origin: str, height: int = 280
) -> go.Figure:
    """Chart how a question was answered, with a line at each threshold."""
    if _in_rows(distribution):
        return _row_chart(distribution, origin)
    bottom, span = distribution.bottom, distribution.top - distribution.bottom
    bars, width = distribution.counts.shape[1], span / BINS
    x = np.arange(bars) if distribution.names else bottom + (np.arange(bars) + 0.5) * width
    traces = _traces(distribution, "y", x=x.tolist())
    totals = distribution.counts.sum(axis=0)
    ceiling = _ceiling(totals) if not distribution.names else None
    annotations: list[dict[str, Any]] = [
        _annotation(
            f"↑{totals[bar]:,}",
            bottom + (bar + (bar < bars / 2)) * width,
            1,
            xanchor="left" if bar < bars / 2 else "right",
        )
        for bar in np.flatnonzero(totals > (ceiling or np.inf))
    ]
    lines = []
    for number, (name, value) in enumerate(thresholds.items()):
        line = {"dash": "dash", "color": NEUTRAL, "width": 2}
        lines.append({"type": "line", "x0": value, "x1": value, "yref": "paper", "y0": 0, "y1": 1, "line": line})
        side = "right" if value > bottom + span / 2 else "left"
        annotations.append(_annotation(f"<b>{safe(name)} {value:g}</b>", value, 0.88 - 0.12 * number, xanchor=side))
    if distribution.names:
        axis = {"tickvals": x.tolist(), "ticktext": [safe(_tick(name)) for name in distribution.names]}
    else:
        axis = {
            "range": [bottom - 0.01 * span, bottom + 1.01 * span],
            "unifiedhovertitle": {"text": "About %{x:.3~f}"},
        }
    return figure(
        traces,
        origin=origin,
        height=height,
        barmode="stack",
        hovermode="x unified",  # a click anywhere above a bar chooses it, however short it is
        bargap=0.25 if distribution.names else 0.08,
        showlegend=True,
        xaxis=axis,
        yaxis={"range": [0, ceiling] if ceiling else None},
        shapes=lines,
        annotations=annotations,
    )


def _in_rows(distribution: Distribution) -> bool:
    return len(distribution.names or ()) > _MAX_UPRIGHT


def _row_chart(distribution: Distribution, origin: str) -> go.Figure:
    bars, total = shown_bars(distribution), distribution.counts.shape[1]
    rows = list(range(len(bars)))
    return figure(
        _traces(distribution, "x", y=rows, orientation="h"),
        origin=origin,
        height=90 + 17 * len(bars),
        barmode="stack",
        hovermode="y unified",
        showlegend=True,
        xaxis={"title": {"text": f"The {len(bars)} commonest of {total} answers" if len(bars) < total else ""}},
        yaxis={
            "tickvals": rows,
            "ticktext": [safe(_tick(distribution.bar_name(bar), 32)) for bar in bars],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        },
    )


def _traces(distribution: Distribution, count_axis: str, **place: Any) -> list[dict[str, Any]]:
    bars, colours = shown_bars(distribution), (WRONG if distribution.groups[0] == "wrong" else ACCENT, RIGHT, NEUTRAL)
    return [
        {
            "type": "bar",
            "name": safe(group),
            count_axis: counts[bars].tolist(),
            "marker": {"color": colour, "pattern": {"shape": shape, "size": 6, "solidity": 0.8}},
            "hovertemplate": f"%{{{count_axis}:,}}",
            **place,
        }
        for group, counts, colour, shape in zip(
            distribution.groups, distribution.counts, colours, ("/", "", ""), strict=True
        )
        if counts.any()
    ]


def _tick(name: str, limit: int = 24) -> str:
    """Shorten a name in the middle, since long names often differ only at the end."""
    return name if len(name) <= limit else f"{name[: limit // 2 - 1]}…{name[-(limit // 2) :]}"


def _ceiling(totals: Any) -> float | None:
    """Choose where to cut off the bars at 0 and 1, so that the doubtful answers between them can be seen."""
    inner = max(float(totals[1:-1].max()), 5)
    return inner * 1.35 if totals.max() > 3 * inner else None


def _annotation(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
    return {
        "text": text,
        "x": x,
        "yref": "paper",
        "y": y,
        "yanchor": "top",
        "showarrow": False,
        "font": {"size": 11},
    } | more


def distribution_words(distribution: Distribution, title: str) -> str:
    """Describe the chart for a reader who cannot see it."""
    totals = distribution.counts.sum(axis=0)
    largest = [
        f"{distribution.bar_name(bar)}: {totals[bar]:,}" for bar in np.argsort(-totals)[:5].tolist() if totals[bar]
    ]
    groups = [
        f"{total:,} {name}"
        for name, total in zip(distribution.groups, distribution.counts.sum(axis=1), strict=True)
        if total
    ]
    return f"Records by {title}: {', '.join(groups) or 'none'}. Largest bars: {'; '.join(largest) or 'none'}."
