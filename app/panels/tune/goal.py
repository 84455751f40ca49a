"""What the user asks of a search: limits or prices, and thresholds to leave alone."""

import streamlit as st

from batteries.analysis.certificate import Limits, as_percent
from batteries.analysis.tuning.space import thresholds_of
from batteries.analysis.tuning.tradeoff import Prices
from batteries.errors import BadInput
from batteries.policy import Decision
from ui import session

_CONFIDENCES = (0.9, 0.95, 0.99)


def ask(decision: Decision, last: Limits | None) -> tuple[Limits | Prices, list[str]]:
    """The fields start from the last attempt's limits."""
    key = f"{session.current().saved.id}:{decision.id}"
    kind = st.segmented_control(
        "Tune for",
        ["Limits", "Prices"],
        default="Limits",
        required=True,
        key=f"goal:{key}",
        persist_state="session",
        label_visibility="collapsed",
    )
    goal = _prices(key) if kind == "Prices" else _limits(key, last or Limits(error=0.05))
    names = thresholds_of(session.current().battery, decision)
    locked = st.multiselect(
        "Lock thresholds",
        names,
        placeholder="None: search them all together" if names else "This decision has no thresholds",
        key=f"locked:{key}",
        persist_state="session",
    )
    return goal, [name for name in locked if name in names]


def _limits(key: str, start: Limits) -> Limits:
    first, second = st.columns(2)
    with first:
        error = _share("Wrong, at most (%)", start.error, f"error:{key}", "Among the records that are automated.")
        missed = _share(
            "Missed escalations (%)",
            start.missed,
            f"missed:{key}",
            "At most this share of the records that need a person may be automated.",
        )
    with second:
        confidence = st.selectbox(
            "Confidence",
            _CONFIDENCES,
            index=_CONFIDENCES.index(0.95),
            format_func=as_percent,
            key=f"confidence:{key}",
            persist_state="session",
        )
        review = _share(
            "Review load (%)", start.review, f"review:{key}", "At most this share of the records may go to a person."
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
        persist_state="session",
    )
    return None if typed is None else round(typed / 100, 10)


def _prices(key: str) -> Prices:
    def price(label: str, start: float) -> float:
        return st.number_input(label, 0.0, 1e12, start, 1.0, format="%g", key=f"{label}:{key}", persist_state="session")

    first, second = st.columns(2)
    with first:
        review, missed = price("A review", 1.0), price("A missed escalation", 50.0)
    with second:
        mistake = price("A mistake", 10.0)
    return Prices.parse({"review": review, "mistake": mistake, "missed": missed})
