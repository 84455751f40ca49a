"""What the Pattern pages share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.ids import fingerprint
from batteries.base.words import counted, listed
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.policy import Decision, Field, ThresholdRef, find
from batteries.design.questions import Question
from batteries.engine.study import EVIDENCE, Study
from ui import fields, page, session
from ui.text import plain

T = TypeVar("T")


def view_key() -> str:
    return f"pattern:view:{session.current().saved.id}"


def shows_results(results: str, editor: str) -> bool:
    """Draw the switch between the page's two halves. Before any run, it starts on the editor."""
    key = view_key()
    st.session_state.setdefault(key, results if session.current().run_info else editor)
    view = st.segmented_control(
        "View", (results, editor), key=key, required=True, label_visibility="collapsed", persist_state="session"
    )
    return view == results


def remembered(compute: Callable[[Study], T], study: Study) -> T:
    """Compute something once for a setting of the thresholds, so that paging and opening a record cost little.

    The result must not hold the study, which holds it: only a full garbage collection would free the two.
    """
    name = compute.__module__, compute.__qualname__
    return study.memo(EVIDENCE).latest(name, lambda: compute(study), study.battery.policy.values)


def point_out_unasked(study: Study, questions: Sequence[Question]) -> None:
    """Say to run again if the run has no answers to some of these questions, as after one is added."""
    columns = (study.columns[question.id] for question in questions)
    if unasked := [each.question.key for each in columns if not (each.answered.any() or each.stale.any())]:
        questions_named = counted(len(unasked), "question") + listed(unasked)
        st.warning(plain(f"This run has no answers to {questions_named}. Run the battery again."))
        page.next_step("run", "Run it again")


def sliders(battery: Battery, decision: Decision, **options: Any) -> None:
    """Draw the decision's thresholds on a probability or confidence. The Thresholds page has them all."""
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
    """Offer groups of rows, and give those of the one that the user picks. The pick outlasts a change in the counts."""
    names = list(groups)
    labels = {name: plain(f"{name} · {np.count_nonzero(mask):,}") for name, mask in groups.items()}
    choice, widget = f"pattern:show:{key}", f"pattern:pills:{key}:{fingerprint(labels)}"
    st.session_state[widget] = st.session_state[choice] if st.session_state.get(choice) in names else names[0]
    chosen = st.pills(
        "Show",
        names,
        format_func=labels.__getitem__,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        key=widget,
        on_change=lambda: st.session_state.update({choice: st.session_state[widget]}),
    )
    return np.flatnonzero(groups[chosen or names[0]])


def remove(noun: str, name: str, change: session.Change, *, key: str, along: str = "") -> None:
    """`along` says what else goes."""
    if st.button("Remove", type="tertiary", key=f"pattern:remove:{noun}:{fingerprint(key)}"):
        _confirm(noun, name, change, along)


@st.dialog("Remove it?")  # unlike a popover, it takes the keyboard's focus
def _confirm(noun: str, name: str, change: session.Change, along: str) -> None:
    st.markdown(f"**{plain(name)}** leaves the battery. {along}")
    if st.button(f"Remove this {noun}", type="primary"):
        fields.edit(f"Removed the {noun} {name}", change)
        st.rerun()


def adding(name: str, wording: str, add: Callable[[Battery, str, str], Battery], *, key: str) -> None:
    """Fields with these two labels, which are emptied once they are added."""
    keys = f"{key}:name", f"{key}:wording"

    def clicked() -> None:
        typed, text = st.session_state[keys[0]].strip(), st.session_state[keys[1]]
        if fields.edit(f"Added {typed}", lambda battery: add(battery, typed, text), key):
            st.session_state.update(dict.fromkeys(keys, ""))
            st.toast(plain(f"Added {typed}, at the end of the list."))

    with st.form(key, border=False):  # so that Enter adds, and the first click on Add counts
        st.text_input(name, key=keys[0])
        st.text_area(wording, key=keys[1], height=68)
        fields.refusal(key)
        st.form_submit_button("Add", on_click=clicked)


def next_step(records: str) -> None:
    """Lead on from an editor. `records` is what the pattern calls them."""
    page.next_step(*(("run", "Run it") if session.current().record_set else ("records", f"Add {records}")))
