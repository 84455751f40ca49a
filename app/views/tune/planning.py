"""The plan: how many labels a certificate takes, and where to get them."""

import streamlit as st

from batteries.analysis.tuning.plan import Plan
from batteries.charts.plan import plan_chart
from batteries.workflows.certify import Goal
from ui import buttons, chart, page
from ui.text import plain
from views.tune import goal


def draw(plan: Plan, wanted: Goal) -> None:
    """Draw the curve of labels against what they could certify, and the next step."""
    advice, basis = plan.sentences()
    st.markdown(f"**The plan.** {plain(advice)}")
    chart.draw(plan_chart(plan, plan.trial.study.run.origin), alt=f"Labels against automation. {advice}", key="plan")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(f"{basis} Planning is no attempt, and unseals nothing."))
        next_step(plan, wanted)


def next_step(plan: Plan, wanted: Goal) -> None:
    """Lead to the page that has what the plan lacks, if it lacks anything."""
    if plan.more_labels is None:
        page.next_step("mistakes", "See where it is wrong")
    if plan.more_labels != 0 and plan.unlabelled and not plan.out_of_reach:
        buttons.submit("Label more records", lambda: _go_labelling(wanted), key="label-more", icon=":material/label:")
    if plan.more_records:
        page.next_step("records", "Add more records")


def _go_labelling(wanted: Goal) -> None:
    goal.change(decision=wanted.decision)  # even a goal that was never edited is then the Labels page's
    st.switch_page("views/labels/page.py")
