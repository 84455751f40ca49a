"""The look that all charts share. The colours work on light and dark backgrounds and for colour-blind readers."""

import html
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from batteries.design.policy import Decision

RIGHT, WRONG, NEUTRAL, ACCENT = "#3b82c4", "#d9482b", "#8b95a5", "#8a5cd6"
_AUTOMATIC = ("#1f9d7a", "#3b82c4", "#56b4e9", "#7a9e2f", "#5b6ee1", "#2aa9b5")
_HANDED_OVER = ("#e0a020", "#c2579a", "#a9743a", "#8a5cd6")


def outcome_colours(decision: Decision) -> list[str]:
    """List a colour for each outcome code. Automatic outcomes are cool, and those handed to a person warm."""
    automatic, handed_over = cycle(_AUTOMATIC), cycle(_HANDED_OVER)
    return [*(next(automatic if o.automatic else handed_over) for o in decision.outcomes), "#b9c0cc", NEUTRAL]


def safe(text: object) -> str:
    """Escape a text for Plotly, which reads tags, `%{…}` and `$…$` in what it draws."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def figure(traces: list[Any], *, origin: str = "", height: int = 260, **layout: Any) -> go.Figure:
    """Make a figure in the shared style. `origin` names the backend and model on it, so that a copy does too."""
    corner = {"x": 0.99, "xanchor": "right", "y": 1, "yanchor": "top", "pad": {"t": 4}}
    base = {
        "height": height,
        "template": "none",
        "margin": {"l": 8, "r": 8, "t": 44, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
            "font": {"size": 11},
        },
        "dragmode": False,
        "title": {"text": safe(origin), "font": {"size": 10, "color": NEUTRAL, "weight": 400}, **corner},
    }
    axes = {axis: {"automargin": True, "fixedrange": True} | layout.pop(axis, {}) for axis in ("xaxis", "yaxis")}
    return go.Figure(traces, base | axes | layout)
