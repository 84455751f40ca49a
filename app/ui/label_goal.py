"""What the Labels page shows and leaves out for the sake of a certificate."""

from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from batteries.analysis.slices import Slice
from batteries.base.arrays import Mask
from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data import provenance
from batteries.store import certificates
from batteries.workflows import certify, label_plan
from batteries.workflows.certify import Goal, Place
from batteries.workflows.label_plan import LabelPlan
from ui import buttons, page, session, tab
from ui.text import plain

# A plan takes too long to make again after every label.
_LABELS_PER_PLAN = 20


@dataclass(frozen=True, eq=False)
class Narrowing:
    """What the random queue leaves out."""

    #: By record. None leaves out nothing.
    skipped: Mask | None = None
    #: The column to one of whose slices the queue keeps, if it does.
    within: str | None = None


@dataclass
class _Chosen:
    #: The slice that this tab labels, and the id of its decision.
    slices: dict[Place, tuple[Slice, str]] = field(default_factory=dict)


def keep_to(part: Slice, decision_id: str) -> None:
    """Have this tab's random queue keep to one slice."""
    tab.own(_Chosen).slices[place()] = part, decision_id


def place() -> Place:
    """Name the tab's battery and records."""
    now = session.current()
    return Place(now.saved.id, now.record_set.id if now.record_set else "")


def draw() -> Narrowing:
    """Show how far the labels are from the goal, and give what the random queue is to leave out."""
    now, here = session.current(), place()
    run = now.run_info and (now.run_info.id, now.run_info.revision)
    if run and here in tab.own(_Chosen).slices:
        return _one_slice((here, now.saved.version, run))
    goal = certify.goal_of(session.workspace(), here.battery)
    if not (run and goal and goal.limits):
        needed = "choose an error limit" if run else "run the battery and choose an error limit"
        if now.battery.policy.decisions:  # without a rule there is no limit to choose
            page.next_step("tune", f"To see how many labels a certificate takes, {needed}")
        return Narrowing()
    assert now.records is not None and now.record_set
    labelled = int(np.count_nonzero(provenance.labelled(now.records)))
    progress = labelled // _LABELS_PER_PLAN, now.record_set.revision // (4 * _LABELS_PER_PLAN)
    key = here, now.saved.version, run, goal.model_dump_json(), certificates.count(session.workspace()), progress
    plan = _plan(key, goal)
    if isinstance(plan, str):
        st.caption(plain(plan))
        return Narrowing()
    return _towards(plan, plan.labels_after(labelled))


@st.cache_resource(max_entries=4, show_spinner=False)
def _plan(key: tuple[object, ...], _goal: Goal) -> LabelPlan | str:
    whole = session.Current().whole_study
    assert whole is not None
    try:
        return label_plan.towards(session.workspace(), whole, _goal, place())
    except BadInput as obstacle:
        return str(obstacle)


def _towards(plan: LabelPlan, labels: int) -> Narrowing:
    if plan.needed is None or labels >= plan.needed:
        st.caption(
            plain(f"Goal: {plan.goal}. {plan.advice if plan.needed in (None, plan.labels) else 'That is enough.'}")
        )
        page.next_step("tune", "See the plan" if plan.needed is None else "Tune and certify")
    else:
        words = f"{labels:,} of about {counted(plan.needed, 'label')} to certify that {plan.goal}"
        st.progress(labels / plan.needed, text=plain(words))
    if plan.needless is None or not plan.needless.any():
        return Narrowing()
    skipping = st.toggle(
        f"Skip the {counted(int(plan.needless.sum()), 'record')} that would go to a person anyway",
        value=True,
        key=f"skip needless:{place().battery}",
        persist_state="session",
        help="No certified setting would automate them, so a certificate does not need their labels. "
        "Without them, a question's accuracy looks better than it is.",
    )
    return Narrowing(plan.needless if skipping else None)


def _one_slice(key: tuple[object, ...]) -> Narrowing:
    slices, here = tab.own(_Chosen).slices, place()
    part, decision_id = slices[here]
    inside = _records_in(key, part, decision_id)
    if inside is None:
        del slices[here]
        return draw()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(f"Only records where {part}. These labels certify only by “{part.column}”."), width="content")
        buttons.button("Label all records", lambda: slices.pop(here, None), key="all-slices", type="tertiary")
    return Narrowing(~inside, part.column)


@st.cache_resource(max_entries=2, show_spinner=False)
def _records_in(key: tuple[object, ...], part: Slice, decision_id: str) -> Mask | None:
    whole = session.Current().whole_study
    return None if whole is None else label_plan.records_in(whole, decision_id, part)
