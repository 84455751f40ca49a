"""The trade-off on the open labels, and taking an uncertified setting from it."""

import streamlit as st

from batteries.analysis.certificate import Limits
from batteries.analysis.outlook import Prices
from batteries.analysis.tuning.tradeoff import Point, Tradeoff, tradeoff
from batteries.base.glossary import explained
from batteries.base.ids import fingerprint
from batteries.charts.tradeoff import traces, tradeoff_chart
from batteries.design.policy import Decision
from batteries.engine.describe import number_words
from batteries.engine.study import Study
from ui import certificate, chart
from ui.text import plain


def draw(study: Study, decision: Decision, goal: Limits | Prices, locked: list[str]) -> None:
    """Draw error against automation, and the setting that is best or was clicked."""
    key = fingerprint([certificate.state(), decision.id, goal.model_dump(), locked])
    found = _tradeoff(key, study, decision, goal, locked)
    if found is None:
        st.info("There is no curve to draw: the labels that this decision needs are missing or sealed.")
        return
    if not found.curve:
        st.info("No setting that was tried automates a record with open labels.")
        return
    st.markdown("**The trade-off** on the open labels.", help=explained("Open", "Sealed", "Checked", noun=study.noun))
    figure = tradeoff_chart(found, goal.error if isinstance(goal, Limits) else None, study.run.origin)
    alt = f"Wrong against automated, from strict settings to loose. Today: {' '.join(found.sentences(found.today))}"
    if clicked := chart.draw(figure, alt=alt, key=f"tradeoff:{key}", selectable=True):
        _setting("The setting you clicked", traces(found)[clicked[0]["curve_number"]][clicked[0]["point_index"]], found)
    elif found.best:
        _setting(f"{'Best' if isinstance(goal, Limits) else 'Cheapest'} on the open labels", found.best, found)
    else:
        st.markdown("**No setting keeps the limits**, even on the open labels.")
    st.caption(plain(" ".join(["Click a point on the curve to see its thresholds.", *found.notes])))


@st.cache_resource(max_entries=8, show_spinner="Searching the thresholds…")
def _tradeoff(
    key: str, _study: Study, _decision: Decision, _goal: Limits | Prices, _locked: list[str]
) -> Tradeoff | None:
    return tradeoff(_study, _decision, _goal, _locked)


def _setting(title: str, point: Point, found: Tradeoff) -> None:
    today = found.today.thresholds
    st.markdown("  \n".join([f"**{title}** :orange-badge[Uncertified]", *map(plain, found.sentences(point))]))
    if point.thresholds == today:
        st.caption("These are today's thresholds.")
        return
    with st.container(horizontal=True):
        ended = ", ".join(f"“{each.decision}”" for each in certificate.standing_on(point.thresholds))
        label = plain(f"Use these, and end the certificate for {ended}") if ended else "Use these thresholds"
        certificate.use(label, point.thresholds, "Took uncertified thresholds from the curve")
        moves = (
            f"{name}: {number_words(today[name])} → {number_words(value)}"
            for name, value in point.thresholds.items()
            if value != today[name]
        )
        st.caption("  \n".join(map(plain, moves)))
