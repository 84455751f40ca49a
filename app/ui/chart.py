"""Drawing a chart."""

from typing import Any

import streamlit as st


def draw(figure: Any, *, alt: str, key: str, selectable: bool = False) -> list[dict[str, Any]]:
    """`alt` says in words what the chart shows. Returns the points that are selected."""
    config = {"displayModeBar": False}
    if not selectable:
        st.plotly_chart(figure, key=key, config=config, alt=alt)
        return []
    event = st.plotly_chart(figure, key=key, config=config, alt=alt, on_select="rerun", selection_mode="points")
    return list(event["selection"]["points"])
