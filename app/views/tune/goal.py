"""What the user asks of a search: limits or prices, and thresholds to leave alone."""

import streamlit as st

from batteries.analysis.certificate import Limits, as_percent
from batteries.analysis.tuning.space import in_policy_order
from batteries.analysis.tuning.tradeoff import Prices
from batteries.base.errors import BadInput
from batteries.design.policy import Decision
from ui import session

_CONFIDENCES = (0.9, 0.95, 0.99)
_WIDTH = 144


def ask(decision: Decision, last: Limits | None) -> tuple[Limits | Prices, list[str]]:
    """The fields start from the last attempt's limits."""
    key = f"{session.current().saved.id}:{decision.id}"
    names = in_policy_order(session.current().battery, decision)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.segmented_control(
            "Tune for",
            ["Limits", "Prices"],
            default="Limits",
            required=True,
            key=f"goal:{key}",
            persist_state="session",
        )
        fields = st.container(horizontal=True, width="content")
        locked = st.multiselect(
            "Lock thresholds",
            names,
            placeholder="None locked" if names else "It has none",
            key=f"locked:{key}",
            persist_state="session",
        )
    with fields:
        goal = _prices(key) if kind == "Prices" else _limits(key, last or Limits(error=0.05))
    return goal, [name for name in locked if name in names]


def _limits(key: str, start: Limits) -> Limits:
    error = _share("Wrong, at most %", start.error, f"error:{key}", "Among the records that are automated.")
    missed = _share(
        "Missed, at most %",
        start.missed,
        f"missed:{key}",
        "Missed escalations: among the records that need a person, those that are automated.",
    )
    review = _share(
        "Review, at most %", start.review, f"review:{key}", "Review load: among all records, those that go to a person."
    )
    st.session_state.setdefault(f"confidence:{key}", start.confidence)
    confidence = st.selectbox(
        "Confidence", _CONFIDENCES, format_func=as_percent, key=f"confidence:{key}", persist_state="session", width=96
    )
    if error is None:
        raise BadInput("Say what share of the automated records may be wrong.")
    return Limits(error=error, missed=missed, review=review, confidence=confidence)


def _share(label: str, start: float | None, key: str, meaning: str) -> float | None:
    st.session_state.setdefault(key, start and round(start * 100, 8))
    typed = st.number_input(
        label,
        0.01,
        99.0,
        None,
        1.0,
        format="%g",
        key=key,
        help=meaning,
        placeholder="No limit",
        width=_WIDTH,
        persist_state="session",
    )
    return None if typed is None else round(typed / 100, 10)


def _prices(key: str) -> Prices:
    def price(label: str, start: float) -> float:
        return st.number_input(
            label, 0.0, 1e12, start, 1.0, format="%g", key=f"{label}:{key}", persist_state="session", width=_WIDTH
        )

    review, mistake = price("A review costs", 1.0), price("A mistake costs", 10.0)
    missed = price("A missed escalation", 50.0)
    return Prices.parse({"review": review, "mistake": mistake, "missed": missed})
