"""After Keep: asking the kept wording about all the records, without leaving the page."""

from dataclasses import dataclass

import streamlit as st

from batteries.backends.local import hub
from batteries.base.errors import BatteriesError
from batteries.base.words import counted, dollars
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.leaks import find_leaks
from batteries.workflows import jobs
from batteries.workflows.estimate import estimate
from batteries.workflows.jobs import Job
from ui import backend, buttons, journey, page, progress, session, tab
from ui.text import plain
from views.questions import asking, watching
from views.questions.asking import Answerer


@dataclass
class _Kept:
    #: The battery, with the wording that this tab's last Keep gave it.
    wording: tuple[str, str] | None = None
    job: Job | None = None


def note_keep() -> None:
    """Note that this tab has just kept a draft."""
    session.refresh()
    kept = tab.own(_Kept)
    kept.wording, kept.job = _wording(), None


def follows_keep() -> bool:
    """Tell whether the battery's wording is still what this tab's last Keep made it."""
    return tab.own(_Kept).wording == _wording()


def _wording() -> tuple[str, str]:
    saved = session.current().saved
    return saved.id, saved.battery.wording_fingerprint


def draw() -> None:
    """Offer the run that a Keep calls for, or show how it goes."""
    now, job = session.current(), tab.own(_Kept).job
    if not follows_keep() or now.record_set is None or now.records is None:
        return
    if job and job.info.record_set == now.record_set.id:
        _outcome(job)
    elif (now.run_info is None or journey.reworded_since(now.run_info.version)) and (who := asking.answerer()):
        _offer(now.record_set.id, now.records, who)


def _offer(record_set: str, records: Records, who: Answerer) -> None:
    saved, affordable = session.current().saved, True
    key = saved.id, saved.version, record_set
    if _leaks(key, saved.battery, records):  # the Run page explains them
        return
    if who.cache:
        found = asking.remembered_estimate(key, who.cache, lambda: estimate(saved.battery, records, who.cache))
        words, affordable = f"{counted(found.requests, 'request')}, about {dollars(found.cost)}.", who.can_afford(found)
    elif asking.stands_in_for_script():
        words = "The script has no answers to it, so the local model would answer every question, free."
    else:
        words = "The local model answers, free."

    def start() -> None:
        if not follows_keep():
            raise BatteriesError("Nothing was run: the wording has just changed. Look again first.")
        answering = who.connect(hub.no_progress)
        job = tab.own(_Kept).job = jobs.start(
            session.workspace(), session.current().saved, record_set, records, answering
        )
        backend.choose(f"backend:{saved.id}", who.name)
        session.choose_run(job.info.id)
        job.wait(progress.SHORT_RUN_SECONDS)

    label = f"Ask the kept wording on {counted(len(records), 'record')}"
    buttons.button(
        label, start, key="ask-the-rest", about=who.name, place=watching.PLACE, type="primary", disabled=not affordable
    )
    st.caption(plain(words))


def _outcome(job: Job) -> None:
    if job.running:
        progress.watch(job)
    elif job.stopped or job.progress.counts.shortfalls():
        st.warning(
            plain(f"{job.stopped or ''} Of {counted(job.progress.total, 'record')}: {job.progress.counts}.".strip())
        )
        page.next_step("run", "See the run")
    else:
        st.success(f"Finished: {counted(job.progress.total, 'record')} answered.")
        if len(session.current().runs) > 1:
            page.next_step("compare", "Compare it with the run before")


@st.cache_resource(max_entries=4, show_spinner=False)
def _leaks(key: tuple[object, ...], _battery: Battery, _records: Records) -> bool:
    return bool(find_leaks(_battery, _records))
