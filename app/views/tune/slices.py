"""Where the mistakes fall, with the way to label or certify a slice."""

from functools import partial

import streamlit as st

from batteries.analysis.slices import Findings, Slice
from batteries.base.glossary import explained
from batteries.design.policy import Decision
from batteries.workflows.certify import Goal
from ui import buttons, label_goal
from ui.text import plain
from views.tune import goal


def draw(findings: Findings | None, decision: Decision, wanted: Goal) -> None:
    """Name the slices that are worse or too thin at today's thresholds. It draws nothing if there are no slices."""
    if not (findings and (sentences := findings.sentences())):
        return
    with st.container(border=True):
        badge = " :orange-badge[Uneven]" if findings.worse else ""
        st.markdown(f"**Where the mistakes fall**{badge}")
        st.markdown("\n".join(f"- {plain(sentence)}" for sentence in sentences))
        st.caption(
            "At today's thresholds, on the open labels. Differences that could be chance are not named.",
            help=explained("Open"),
        )
        flagged = (*findings.worse, *findings.thin)
        if not flagged:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if wanted.limits and wanted.by != (column := flagged[0].column):
                certify_by = partial(goal.change, by=column)
                buttons.button(plain(f"Certify each “{column}”"), certify_by, key="by-slice", about=column)
            if part := next((each for each in flagged if each.unlabelled), None):
                label = partial(_go_labelling, part, decision)
                buttons.submit(plain(f"Label more where {part}"), label, key="label-slice", about=str(part))


def _go_labelling(part: Slice, decision: Decision) -> None:
    label_goal.keep_to(part, decision.id)
    st.switch_page("views/labels/page.py")
