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


def shown_bars(spread: Distribution) -> list[int]:
    """The bar that each point of the chart stands for."""
    totals = spread.counts.sum(axis=0)
    return np.argsort(-totals, kind="stable")[:_MAX_ROWS].tolist() if _in_rows(spread) else list(range(len(totals)))


def distribution_chart(spread: Distribution, marks: Mapping[str, float], origin: str, height: int = 280) -> go.Figure:
    if _in_rows(spread):
        return _row_chart(spread, origin)
    bars, width = spread.counts.shape[1], spread.top / BINS
    x = np.arange(bars) if spread.names else (np.arange(bars) + 0.5) * width
    traces = _traces(spread, "y", x=x.tolist())
    totals = spread.counts.sum(axis=0)
    ceiling = _ceiling(totals) if not spread.names else None
    notes: list[dict[str, Any]] = [
        _note(f"↑{totals[bar]:,}", (bar + (bar < bars / 2)) * width, 1, xanchor="left" if bar < bars / 2 else "right")
        for bar in np.flatnonzero(totals > (ceiling or np.inf))
    ]
    lines = []
    for number, (name, value) in enumerate(marks.items()):
        line = {"dash": "dash", "color": NEUTRAL, "width": 2}
        lines.append({"type": "line", "x0": value, "x1": value, "yref": "paper", "y0": 0, "y1": 1, "line": line})
        side = "right" if value > spread.top / 2 else "left"
        notes.append(_note(f"<b>{safe(name)} {value:g}</b>", value, 0.88 - 0.12 * number, xanchor=side))
    if spread.names:
        axis = {"tickvals": x.tolist(), "ticktext": [safe(_tick(name)) for name in spread.names]}
    else:
        axis = {"range": [-0.01 * spread.top, 1.01 * spread.top], "unifiedhovertitle": {"text": "About %{x:.3~f}"}}
    return figure(
        traces,
        origin=origin,
        height=height,
        barmode="stack",
        hovermode="x unified",  # a click anywhere above a bar chooses it, however short it is
        bargap=0.25 if spread.names else 0.08,
        showlegend=True,
        xaxis=axis,
        yaxis={"range": [0, ceiling] if ceiling else None},
        shapes=lines,
        annotations=notes,
    )


def _in_rows(spread: Distribution) -> bool:
    return len(spread.names or ()) > _MAX_UPRIGHT


def _row_chart(spread: Distribution, origin: str) -> go.Figure:
    bars, total = shown_bars(spread), spread.counts.shape[1]
    rows = list(range(len(bars)))
    return figure(
        _traces(spread, "x", y=rows, orientation="h"),
        origin=origin,
        height=90 + 17 * len(bars),
        barmode="stack",
        hovermode="y unified",
        showlegend=True,
        xaxis={"title": {"text": f"The {len(bars)} commonest of {total} answers" * (len(bars) < total)}},
        yaxis={
            "tickvals": rows,
            "ticktext": [safe(_tick(spread.bar_name(bar), 32)) for bar in bars],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        },
    )


def _traces(spread: Distribution, count_axis: str, **place: Any) -> list[dict[str, Any]]:
    bars, colours = shown_bars(spread), (WRONG if spread.groups[0] == "wrong" else ACCENT, RIGHT, NEUTRAL)
    return [
        {
            "type": "bar",
            "name": safe(group),
            count_axis: counts[bars].tolist(),
            "marker": {"color": colour, "pattern": {"shape": shape, "size": 6, "solidity": 0.8}},
            "hovertemplate": f"%{{{count_axis}:,}}",
            **place,
        }
        for group, counts, colour, shape in zip(spread.groups, spread.counts, colours, ("/", "", ""), strict=True)
        if counts.any()
    ]


def _tick(name: str, most: int = 24) -> str:
    """Long names often differ only at the end, so it is the middle that goes."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def _ceiling(totals: Any) -> float | None:
    """Most answers sit at 0 or 1. Cutting those bars off shows the doubtful ones, where thresholds are set."""
    inner = max(float(totals[1:-1].max()), 5)
    return inner * 1.35 if totals.max() > 3 * inner else None


def _note(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
    return {
        "text": text,
        "x": x,
        "yref": "paper",
        "y": y,
        "yanchor": "top",
        "showarrow": False,
        "font": {"size": 11},
    } | more


def distribution_words(spread: Distribution, title: str) -> str:
    """The chart for a reader who cannot see it."""
    totals = spread.counts.sum(axis=0)
    largest = [f"{spread.bar_name(bar)}: {totals[bar]:,}" for bar in np.argsort(-totals)[:5].tolist() if totals[bar]]
    groups = [
        f"{total:,} {name}" for name, total in zip(spread.groups, spread.counts.sum(axis=1), strict=True) if total
    ]
    return f"Records by {title}: {', '.join(groups) or 'none'}. Largest bars: {'; '.join(largest) or 'none'}."
