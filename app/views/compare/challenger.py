"""Trying another model beside the battery's own, and promoting it."""

from dataclasses import dataclass

import streamlit as st

from batteries.analysis.certificate import Shortfall
from batteries.analysis.comparison import Comparison, summarise
from batteries.analysis.pairing import Pairing, pair
from batteries.base.errors import BatteriesError
from batteries.base.names import distinct_names
from batteries.data.answers import LOCAL, SCRIPTED
from batteries.design.policy import Decision
from batteries.engine.study import Study
from batteries.store import certificates, runs
from batteries.store.runs import RunInfo
from batteries.workflows import certify, challenge, jobs
from batteries.workflows.certify import Goal
from ui import (
    address,
    backend,
    buttons,
    certificate,
    changes,
    data,
    label_goal,
    memory,
    notices,
    page,
    progress,
    session,
)
from ui.text import plain, when
from views.compare import new_challenger

_PLACE = "challenger"


@dataclass(frozen=True)
class _Prospect:
    """What could be certified with the challenger."""

    goal: Goal
    words: str
    possible: bool


def draw() -> None:
    study, now = page.need_study(), session.current()
    assert now.record_set
    every = runs.listing(session.workspace(), now.saved.id, challengers=True)
    every = {run: info for run, info in every.items() if info.record_set == now.record_set.id}
    job = jobs.latest(session.workspace(), now.saved.id)
    notices.show(_PLACE)
    if job and job.running:
        progress.watch(job)
        return
    with st.expander("Try another model", expanded=not every, key=f"new-challenger:{len(every)}"):
        new_challenger.draw()
    if job and job.stopped and job.info.is_challenger and job.info.id not in every:
        st.error(plain(f"The challenger gave no answers. {job.stopped}"))
    if every:
        _contest(study, _choose(every))


def _choose(every: dict[str, RunInfo]) -> RunInfo:
    names = distinct_names(
        {run: f"{info.name or info.backend}, {when(info.started_at)}" for run, info in every.items()}
    )
    newest = next(iter(every))
    chosen, widget = address.choice("challenger", names, newest, scope=newest)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Challenger", names, format_func=lambda run: names[run], width=420, **widget)
        with st.popover("Delete", key=f"delete-challenger:{chosen}"):
            st.caption("This cannot be undone. Paid answers stay in the cache.")
            buttons.button(
                "Delete the challenger",
                lambda: runs.delete(session.workspace(), chosen),
                key="delete-challenger",
                about=chosen,
            )
    return every[chosen]


def _contest(study: Study, info: RunInfo) -> None:
    now = session.current()
    assert now.record_set
    key = *certificate.state(), now.level, info.id, info.revision
    theirs = data.study(challenge.as_asked(now.saved, info), info, now.record_set, now.level)
    pairing, found = _compared(key, study, theirs)
    decision = page.need_decision(study) if study.battery.policy.decisions else None
    if pairing.after.stale:
        st.warning("This challenger answered other wording than the battery has now. Try the model again.")
        return
    with st.container(border=True):
        page.origin(pairing.after.run)
        if info.stopped:
            st.warning(plain(f"The run stopped. {info.stopped} Try the model again to ask the rest."))
        prospect = None
        if decision:
            st.markdown(f"**{plain(found.decisions[decision.name].of_new_model(study.noun))}**")
            prospect = _prospect((*key, decision.id, certificates.count(session.workspace())), info, decision)
            st.markdown(plain(prospect.words))
        _buttons(info, prospect)
    changes.draw(pairing, found, key="challenger", wording=False)


def _whole(info: RunInfo) -> Study:
    now = session.current()
    assert now.record_set
    return data.whole_study(challenge.as_asked(now.saved, info), info, now.record_set)


@memory.kept(entries=1, doing="Comparing the models…")
def _compared(key: tuple[object, ...], _study: Study, _theirs: Study) -> tuple[Pairing, Comparison]:
    pairing = pair(_study, _theirs)
    return pairing, summarise(pairing)


@st.cache_resource(max_entries=2, show_spinner="Planning…")
def _prospect(key: tuple[object, ...], _info: RunInfo, _decision: Decision) -> _Prospect:
    goal = challenge.goal_for(session.workspace(), _info.battery, _decision)
    assert goal.limits
    try:
        plan = certify.plan_run(session.workspace(), _whole(_info), goal, label_goal.place())
    except BatteriesError as obstacle:
        return _Prospect(goal, f"It cannot be certified. {obstacle}", False)
    words = f"To certify that {goal.limits.words(noun=plan.trial.study.noun)}: {' '.join(plan.sentences())}"
    return _Prospect(goal, words, not plan.is_spent and not plan.trial.hopeless)


def _buttons(info: RunInfo, prospect: _Prospect | None) -> None:
    about = certificate.state(), info.id, info.revision
    with st.container(horizontal=True, vertical_alignment="center"):
        if prospect:
            buttons.submit(
                "Certify and promote",
                lambda: _promote(info, prospect.goal),
                key="certify-challenger",
                about=about,
                place=_PLACE,
                type="primary",
                icon=":material/verified:",
                disabled=not prospect.possible,
                help="If it passes, the battery takes this model and the certified thresholds. If not, they stay.",
            )
        buttons.submit(
            "Promote without a certificate" if prospect else "Promote",
            lambda: _promote(info, None),
            key="promote-challenger",
            about=about,
            place=_PLACE,
            help="The battery takes this model and keeps its thresholds. Any certificate that it has ends.",
        )


def _promote(info: RunInfo, goal: Goal | None) -> None:
    whole = _whole(info)
    with st.spinner("Searching and testing…"):
        made = challenge.promote(session.editor(), info, whole, goal)
    session.refresh()
    if made and isinstance(made.result, Shortfall):
        notices.refuse(f"Not certified, so not promoted. {' '.join(made.result.reasons)}", _PLACE)
        return
    session.choose_run(info.id)
    backend.choose(f"backend:{info.battery}", info.backend)
    if info.backend == SCRIPTED:
        backend.choose(f"script:{info.battery}", info.place)
    elif info.backend == LOCAL:
        backend.choose("local model", info.name)
    promise = made.certificate.statement() if made and made.certificate else "It has no certificate."
    notices.say(f"Promoted {whole.run.origin}. {promise} Export again to ship it.", _PLACE)
