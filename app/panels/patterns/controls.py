"""Controls that the Pattern pages of context routing and agent steps share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import streamlit as st

from batteries.arrays import Mask, Rows
from batteries.battery import Battery
from batteries.edits import set_thresholds
from batteries.policy import Decision, Field, ThresholdRef, find
from batteries.values import fingerprint
from ui import fields, session
from ui.text import plain


def shows_results(results: str, editor: str) -> bool:
    """The switch between the page's two halves. Before any run, it starts on the editor."""
    now = session.current()
    key = f"pattern:view:{now.saved.id}"
    st.session_state.setdefault(key, results if now.run_info else editor)
    view = st.segmented_control(
        "View", (results, editor), key=key, required=True, label_visibility="collapsed", persist_state="session"
    )
    return view == results


def sliders(battery: Battery, decision: Decision, **options: Any) -> None:
    """For the decision's thresholds on a probability or confidence. The Thresholds page has them all."""
    others = {t.name for c in decision.comparisons if any(find(Field, c)) for t in find(ThresholdRef, c)}
    for name in dict.fromkeys(threshold.name for threshold in find(ThresholdRef, decision.conditions)):
        if name not in others and 0 <= (value := battery.policy.values[name]) <= 1:
            fields.field(
                st.slider,
                plain(name),
                float(value),
                lambda b, moved, name=name: set_thresholds(b, {name: moved}),  # type: ignore[misc]
                key=f"pattern:threshold:{name}",
                summary=f"Moved {name}",
                min_value=0.0,
                max_value=1.0,
                step=0.005,
                format="%.3g",
                **options,
            )


def filtered(groups: Mapping[str, Mask], key: str) -> Rows:
    """The rows of the group that the user picks. The pick outlasts a change in the counts."""
    names = list(groups)
    labels = {name: plain(f"{name} · {np.count_nonzero(mask):,}") for name, mask in groups.items()}
    kept, widget = f"pattern:show:{key}", f"pattern:pills:{key}:{fingerprint(labels)}"
    st.session_state[widget] = st.session_state[kept] if st.session_state.get(kept) in names else names[0]
    chosen = st.pills(
        "Show",
        names,
        format_func=labels.__getitem__,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        key=widget,
        on_change=lambda: st.session_state.update({kept: st.session_state[widget]}),
    )
    return np.flatnonzero(groups[chosen or names[0]])
