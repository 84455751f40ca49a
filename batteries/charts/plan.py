"""Labels against the automation that they could certify."""

import plotly.graph_objects as go

from batteries.analysis.tuning.plan import Plan
from batteries.charts.style import ACCENT, NEUTRAL, RIGHT, figure


def plan_chart(plan: Plan, origin: str) -> go.Figure:
    """Draw the share that a certificate would automate, and the chance of one, with a line at the present labels."""
    points = plan.points
    certifiable = [point for point in points if point.chance >= 0.05]
    drawn = [
        go.Scatter(
            x=[point.labels for point in certifiable],
            y=[point.if_certified for point in certifiable],
            name="Automated, if certified",
            mode="lines+markers",
            line={"color": RIGHT, "width": 2},
            hovertemplate="%{x:,} labels: %{y:.0%} automated<extra></extra>",
            cliponaxis=False,
        ),
        go.Scatter(
            x=[point.labels for point in points],
            y=[point.chance for point in points],
            name="Chance of a certificate",
            mode="lines",
            line={"color": ACCENT, "width": 1.5, "dash": "dot"},
            hovertemplate="%{x:,} labels: %{y:.0%} chance<extra></extra>",
        ),
    ]
    chart = figure(
        drawn,
        origin=origin,
        height=250,
        xaxis={"title": "Randomly chosen labels", "tickformat": ",", "rangemode": "tozero"},
        yaxis={"tickformat": ".0%", "range": [0, 1.03]},
        hovermode="closest",
    )
    chart.add_vline(
        plan.labels,
        line={"color": NEUTRAL, "dash": "dash", "width": 1},
        annotation={"text": f"{plan.labels:,} now", "font": {"color": NEUTRAL}},
        annotation_position="bottom right",
    )
    return chart
