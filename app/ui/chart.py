"""Drawing a chart."""

from typing import Any

import streamlit as st


def draw(figure: Any, *, alt: str, key: str, selectable: bool = False) -> list[dict[str, Any]]:
    """Draw a chart, and give its selected points. `alt` says in words what it shows."""
    config = {"displayModeBar": False}
    if not selectable:
        st.plotly_chart(figure, key=key, config=config, alt=alt)
        return []
    event = st.plotly_chart(figure, key=key, config=config, alt=alt, on_select="rerun", selection_mode="points")
    return list(event["selection"]["points"])
