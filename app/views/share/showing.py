"""One experiment: its figures, the replies to it, and the ways back to it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import streamlit as st

from batteries.base.words import counted, out_of
from batteries.data.provenance import design
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.engine.describe import number_words, wrong_words
from batteries.review import summary
from batteries.review.experiment import Experiment, figures_of
from batteries.review.reply import STANDING_WORDS, Reply, Verdict, standing
from batteries.store import experiments, versions
from batteries.store.experiments import Kept
from ui import changes, fields, session
from ui.record_list import gist
from ui.text import plain
from views.share import chosen, sending

_COLOURS: Mapping[Verdict | None, Literal["gray", "green", "orange", "blue"]] = {
    None: "gray",
    "approve": "green",
    "changes": "orange",
    "propose": "blue",
}


def draw(kept: Kept, others: Mapping[str, Kept]) -> None:
    experiment = chosen.load(kept)
    frozen = versions.load(session.workspace(), kept.battery, kept.version).battery
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(experiment.name), anchor=False, width="content")
        st.badge(STANDING_WORDS[standing(experiment.replies)], color=_COLOURS[standing(experiment.replies)])
        st.space("stretch")
        _actions(kept, frozen)
    facts = [f"{name}: {value}" for name, value in summary.origin(experiment) if value != kept.fingerprint]
    about = (
        f"Its fingerprint is `{kept.fingerprint}`. The reviewer's page shows it too, and it ties each reply to this."
    )
    st.caption(plain(" · ".join(facts)), help=about)
    if experiment.note:
        st.text(experiment.note)
    decision = experiment.decisions[0]
    figures, certified = experiment.figures[decision.name], experiment.certificate(decision)
    counts = f"{out_of(figures.automated, experiment.size)} automated by “{decision.name}”."
    st.markdown(
        f"**{plain(counts)} {plain(wrong_words(figures.wrong, figures.scored, figures.automated))}**\n\n"
        f"{plain(summary.proposal(experiment))}\n\n"
        f"{':green[:material/verified:] Certified.' if certified else 'Not certified.'} "
        + plain(summary.sureness(experiment, decision))
    )
    for position, reply in reversed(list(enumerate(experiment.replies))):
        with st.container(border=True):
            _reply(experiment, frozen, reply, f"{kept.fingerprint}:{position}")
    send, compare, pull_request = st.tabs(["Send for review", "Compare", "Pull request"])
    with send:
        sending.draw(experiment)
    with compare:
        _compare(experiment, others)
    with pull_request:
        sending.pull_request(experiment)


def _actions(kept: Kept, frozen: Battery) -> None:
    now = session.current()

    def restore() -> None:
        if fields.edit(f"Restored the experiment “{kept.name}”", lambda _: frozen):
            if kept.record_set in session.current().record_sets:
                session.choose_records(kept.record_set)
                session.choose_run(kept.run)
            st.toast("Restored. The version before stays in the battery's history.")

    same = now.battery == frozen and (now.run_info is not None and now.run_info.id == kept.run)
    about = "Go back to its wording, rules, thresholds and run. Labels stay as they are now."
    st.button("Restore", icon=":material/history:", on_click=restore, disabled=same, help=about)
    with st.popover("Delete", icon=":material/delete:", key=f"delete:{kept.fingerprint}"):
        st.markdown("Delete this experiment and its replies? Its battery and run stay.")
        st.button("Delete it", on_click=experiments.delete, args=(session.workspace(), kept.fingerprint))


def _reply(experiment: Experiment, frozen: Battery, reply: Reply, key: str) -> None:
    st.markdown(f"**{plain(reply)}**")
    if reply.comment:
        st.text(reply.comment)
    if reply.thresholds:
        _proposal(experiment, frozen, reply, key)
    if reply.comments:
        details = {detail.row: detail for detail in experiment.details}
        rows = []
        for comment in reply.comments:
            detail = details.get(comment.row)
            name = (detail and detail.id) or f"Record {comment.row + 1:,} of the set"
            text = gist(Records.of([Record("", detail.state)]), 0) if detail and detail.state is not None else ""
            rows.append((name, text, comment.text))
        with st.expander(f"Comments on {counted(len(rows), 'record')}", expanded=len(rows) <= 5, type="compact"):
            _table(("Record", "Text", "Comment"), rows)


def _proposal(experiment: Experiment, frozen: Battery, reply: Reply, key: str) -> None:
    study, decision = experiment.study, experiment.decisions[0]
    setting = experiment.battery.policy.values | dict(reply.thresholds)
    moved = study.at(set_thresholds(study.battery, setting))
    figures = study.remember(("proposal", *setting.items()), lambda: figures_of(moved))[decision.name]
    said = [
        f"Move {', '.join(summary.moves(experiment.battery.policy.values, setting))}.",
        f"That automates {out_of(figures.automated, experiment.size)}.",
        wrong_words(figures.wrong, figures.scored, figures.automated),
    ]
    lapses = any(certificate.thresholds.keys() & reply.thresholds.keys() for certificate in experiment.certificates)
    st.markdown(plain(" ".join(said + ["The certificate does not cover it."] * lapses)))
    # Thresholds mean nothing under other wording or rules, so those come back with them.
    battery = session.current().battery
    same_design = design(battery) == design(frozen)
    applied = same_design and setting.items() <= battery.policy.values.items()  # a level has only some of them
    fields.action(
        "Applied" if applied else "Apply these thresholds" if same_design else "Restore it with these thresholds",
        f"Applied the thresholds that {reply.reviewer} proposed",
        lambda present: set_thresholds(present if same_design else frozen, setting),
        key=f"apply:{key}",
        type="primary",
        disabled=applied,
    )


def _compare(experiment: Experiment, others: Mapping[str, Kept]) -> None:
    if not others:
        st.caption("Freeze a second experiment to see the two side by side.")
        return
    picked = st.selectbox("Beside", others, format_func=lambda key: others[key].name, width=420)
    both = chosen.frozen(others[picked]), experiment
    values = [each.battery.policy.values for each in both]
    rows = [("Review", *map(chosen.standing_of, (picked, experiment.fingerprint)))]
    rows += [("Answers", *(", ".join([counted(each.size, "record"), *map(str, each.sources)]) for each in both))]
    rows += [("Certified", *(", ".join(c.decision for c in each.certificates) or "no" for each in both))]
    moved = [name for name in values[0] | values[1] if values[0].get(name) != values[1].get(name)]
    rows += [(f"Threshold {name}", *(number_words(v[name]) if name in v else "–" for v in values)) for name in moved]
    for decision in {**both[1].figures, **both[0].figures}:
        figures = summary.figure_rows([each.figures.get(decision) for each in both])
        rows += [(f"{decision} · {what}", *counts) for what, *counts in figures]
    if both[0].labels != both[1].labels:
        st.caption("Their records or labels differ, so not every difference is the battery's doing.")
    changes.differences(summary.redesigned(both[0].battery, both[1].battery))
    _table(("", *(each.name for each in both)), rows)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    st.markdown(summary.table(head, rows, plain))
