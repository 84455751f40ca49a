"""A reviewer's reply: the verdict, what any proposed thresholds would do, and comments on records."""

from collections.abc import Sequence

import streamlit as st

from batteries.analysis.differences import DESIGN, Move, differences
from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.ranges import check_thresholds
from batteries.review import summary
from batteries.review.effects import Effect
from batteries.review.experiment import Experiment
from batteries.review.markdown import table
from batteries.review.reply import Reply
from ui import fields, session
from ui.record_list import gist
from ui.text import plain, problem

_MAX_OPEN_COMMENTS = 5


def draw(experiment: Experiment, frozen: Battery, reply: Reply) -> None:
    """Draw a reply to an experiment that was frozen from the version `frozen`."""
    st.markdown(f"**{plain(reply)}**")
    if reply.comment:
        st.text(reply.comment)
    if reply.thresholds:
        _proposal(experiment, frozen, reply)
    if reply.comments:
        _comments(experiment, reply)


def list_effects(experiment: Experiment, effects: Sequence[Effect]) -> None:
    """Draw a line for each decision that a change moves."""
    st.markdown("\n".join(f"- {plain(summary.effect_words(effect, experiment.level.noun))}" for effect in effects))


def _proposal(experiment: Experiment, frozen: Battery, reply: Reply) -> None:
    values = experiment.battery.policy.values
    said = [f"Move {', '.join(str(Move(name, values[name], value)) for name, value in reply.thresholds.items())}."]
    effects = experiment.effects_of(reply.thresholds)
    if not effects:
        said.append(f"No {experiment.level.noun} changes its outcome.")
    if any(certificate.thresholds.keys() & reply.thresholds.keys() for certificate in experiment.certificates):
        said.append("The certificate does not cover it.")
    st.markdown(plain(" ".join(said)))
    list_effects(experiment, effects)
    try:
        check_thresholds(experiment.battery, reply.thresholds)
    except BadInput as error:
        problem(f"This cannot be applied. {error}")
    else:
        _apply_button(frozen, values | dict(reply.thresholds), reply)


def _apply_button(frozen: Battery, setting: dict[str, float], reply: Reply) -> None:
    battery = session.current().battery
    # Thresholds mean nothing under other wording or rules, so those come back with them.
    redesigned = any(each.kind in (*DESIGN, "pattern") for each in differences(frozen, battery))
    same_design = not redesigned and setting.keys() <= battery.policy.values.keys()
    applied = same_design and setting.items() <= battery.policy.values.items()  # a level has only some of them
    fields.action(
        "Applied" if applied else "Apply these thresholds" if same_design else "Restore it with these thresholds",
        f"Applied the thresholds that {reply.reviewer} proposed",
        lambda present: set_thresholds(present if same_design else frozen.replace(name=present.name), setting),
        key=f"apply:{reply.reviewer}:{reply.made_at}",
        about=(reply.experiment, setting, same_design),
        undo=True,
        type="primary",
        disabled=applied,
    )


def _comments(experiment: Experiment, reply: Reply) -> None:
    details, noun, rows = {detail.row: detail for detail in experiment.details}, experiment.level.noun, []
    for comment in reply.comments:
        detail = details.get(comment.row)
        name = (detail and detail.id) or experiment.opaque_id(comment.row)
        text = gist(Records.of([Record("", detail.state)]), 0) if detail and detail.state is not None else ""
        rows.append((name, text, comment.text))
    heading = f"Comments on {counted(len(rows), noun)}"
    with st.expander(heading, expanded=len(rows) <= _MAX_OPEN_COMMENTS, type="compact"):
        st.markdown(table((noun.capitalize(), "Text", "Comment"), rows, plain))
