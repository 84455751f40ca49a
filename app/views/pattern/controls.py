"""What the Pattern pages share."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.ids import fingerprint
from batteries.base.words import counted, listed
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.policy import Decision, Field, Sum, ThresholdRef, find
from batteries.design.questions import Question
from batteries.engine.study import EVIDENCE, Study
from ui import buttons, certificate, fields, inputs, notices, page, session, tab
from ui.text import plain

T = TypeVar("T")

#: What `session.choose` calls the half of the page that a tab is on.
VIEW = "pattern:view"


def shows_results(results: str, editor: str) -> bool:
    """Draw the switch between the page's two halves. Before any run, it starts on the editor."""
    halves = (results, editor)
    view = selection(VIEW, halves, default=results if session.current().run_info else editor)
    st.segmented_control("View", halves, required=True, label_visibility="collapsed", **view.widget)
    with st.container():  # always there, so that the warning does not shift the editor's fields
        if view.value == editor:
            certificate.warn_before_edit()
    return view.value == results


class Selection(NamedTuple):
    """What a tab looks at."""

    value: str
    #: The options that make a widget show and change it.
    widget: dict[str, Any]


def selection(what: str, among: Sequence[str], default: str | None = None, labels: object = None) -> Selection:
    """Give what this tab has chosen to look at in this battery. `labels` are how a widget spells the choices."""
    value = session.chosen(what)
    if value is None or value not in among:
        session.choose(what, value := default or among[0])
    # The browser reports a choice by its text, so other labels make another widget.
    name = f"{what}:{session.current().saved.id}:{fingerprint([among, labels])}"
    return Selection(value, inputs.bind(name, value, lambda chosen: session.choose(what, chosen)))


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
    on_other_scales = tuple(c for c in decision.comparisons if any(find(Field, c)) or any(find(Sum, c)))
    others = {threshold.name for threshold in find(ThresholdRef, on_other_scales)}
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
    labels = {name: plain(f"{name} · {np.count_nonzero(mask):,}") for name, mask in groups.items()}
    group = selection(f"pattern:show:{key}", list(groups), labels=labels)
    options = {"required": True, "wrap": True, "label_visibility": "collapsed", **group.widget}
    st.pills("Show", list(groups), format_func=labels.__getitem__, **options)
    return np.flatnonzero(groups[group.value])


def remove(noun: str, name: str, change: session.Change, *, key: str) -> None:
    """Draw a button that removes something from the battery, and then offers to undo that."""
    key = f"pattern:remove:{noun}:{fingerprint(key)}"
    fields.action("Remove", f"Removed the {noun} {name}", change, undo=True, key=key, type="tertiary")


@dataclass
class _Cleared:
    """How often each group of widgets has been cleared. Only a new widget is sure to be empty."""

    counts: Counter[str] = field(default_factory=Counter)


def clearable_key(key: str) -> str:
    """Give a key for widgets, which lasts until `clear`."""
    return f"{key}:{session.current().saved.id}:{tab.own(_Cleared).counts[key]}"


def clear(key: str) -> None:
    tab.own(_Cleared).counts[key] += 1


def adding(name_label: str, wording_label: str, add: Callable[[Battery, str, str], Battery], *, key: str) -> None:
    """Draw a form for a name and its wording, which is emptied once they are added."""

    def submit() -> None:
        if fields.edit(f"Added {name}", lambda battery: add(battery, name, wording), key):
            clear(key)
            notices.say(f"Added {name}, at the end of the list.")

    with st.form(key, border=False):  # so that Enter adds
        name = st.text_input(name_label, key=f"{clearable_key(key)}:name").strip()
        wording = st.text_area(wording_label, key=f"{clearable_key(key)}:wording", height=68)
        buttons.submit("Add", submit, key=key, place=key, form=True)
        notices.show(key)


def next_step(records: str) -> None:
    """Lead on from an editor. `records` is what the pattern calls them."""
    page.next_step(*(("run", "Run it") if session.current().record_set else ("records", f"Add {records}")))
