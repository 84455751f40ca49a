"""Starting a run, watching it, and what became of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.errors import BatteriesError
from batteries.base.words import counted
from batteries.data.answers import SCRIPTED
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.leaks import find_leaks
from batteries.store import runs
from batteries.store.runs import RunInfo
from batteries.workflows import growing, jobs
from batteries.workflows.jobs import Job
from batteries.workflows.scope import ALL, Scope
from ui import backend, buttons, journey, notices, page, progress, session, tab
from ui.text import plain
from views.run import scope

_PLACE = "start-run"


@dataclass
class _Ended:
    """The last job whose end this tab has drawn."""

    job: Job | None = None


def draw(forecast: Callable[[Records | None], bool]) -> None:
    """Draw the running job, or else what `forecast` says of a new one and the button that starts it."""
    now, ended = session.current(), tab.own(_Ended)
    job = jobs.latest(session.workspace(), now.saved.id)
    running = job is not None and job.running
    if job and not running and ended.job is not job:
        ended.job = job
        st.rerun()  # it may have ended after this rerun read the battery and its runs
    with st.container(border=True):
        notices.show(_PLACE)
        if job and running:
            its_set = now.record_sets.get(job.info.record_set)
            progress.watch(job, [f"On “{its_set.name}”"] if its_set and its_set is not now.record_set else [])
            return
        records, ready = now.records, False
        asked, chosen = records, ALL if records is None else scope.draw()
        added = _only_added() if chosen == ALL else None
        try:
            if records is not None:
                asked = scope.records_at(records, chosen.rows(records) if added is None else added)
            ready = forecast(asked)
        except BatteriesError as error:
            st.info(plain(error))
        if records is None or asked is None or now.record_set is None:
            st.caption("This battery has no records yet. You can still try one below.")
            page.next_step("records", "Add records")
            return
        record_set, last, name = now.record_set.id, now.run_info, backend.chosen_backend_name()
        again = last and last.backend == name and not journey.reworded_since(last.version)
        again = again and last and (last.scope_size or len(records)) == len(asked)
        script = backend.chosen_script() if name == SCRIPTED else None
        label = "Run again" if again else f"Run {counted(len(asked), 'record')}"
        if added is not None:
            label = f"Ask the {counted(len(added), 'new record')}"
        continued = None if added is None else last
        subject = now.saved.id, now.saved.version, record_set, now.record_set.revision
        if name != SCRIPTED and (leaks := _leaks(subject, now.battery, records)):
            st.warning(plain(" ".join([*leaks, "The model would see this, so every figure would be too good."])))
            label += " anyway"
        buttons.button(
            label,
            lambda: _start(record_set, records, name, script, chosen, continued),
            about=continued and continued.id,
            key="start-run",
            place=_PLACE,
            type="secondary" if again else "primary",
            icon=":material/play_arrow:",
            disabled=not ready,
        )
    if job and job.info.record_set == record_set and not job.info.is_challenger:
        _outcome(job)


def _only_added() -> Rows | None:
    """Offer to ask only about the records that were added since the chosen run, and give their rows if so."""
    now, workspace = session.current(), session.workspace()
    if not (now.run_info and now.record_set):
        return None
    size, info = now.record_set.size, now.run_info
    added = growing.added_since(workspace, info, size)
    if not (added and growing.can_continue(workspace, info, now.saved, backend.chosen_backend_name())):
        return None
    label = f"Keep the chosen run's {counted(size - added, 'answered record')}, and ask only those added since"
    return np.arange(size - added, size) if st.checkbox(label, True, key=f"only added:{info.id}") else None


@st.cache_resource(max_entries=4, show_spinner=False)
def _leaks(subject: tuple[object, ...], _battery: Battery, _records: Records) -> list[str]:
    return list(map(str, find_leaks(_battery, _records)))


def _start(
    record_set: str, records: Records, name: str, script: str | None, foretold: Scope, continued: RunInfo | None
) -> None:
    """Start or continue the run that was foretold, with the backend `name` and its `script`, or else none."""
    saved, seen = session.current().saved, session.editor().battery
    if (saved.battery.wording_fingerprint, saved.battery.model) != (seen.wording_fingerprint, seen.model):
        raise BatteriesError("Nothing was run: another tab has changed the wording or the model. Look again first.")
    if backend.chosen_backend_name() != name or (name == SCRIPTED and backend.chosen_script() != script):
        raise BatteriesError("Nothing was run: the source of the answers has just changed. Look again first.")
    next_run = tab.own(scope.NextRun)
    if next_run.scope != foretold:
        raise BatteriesError("Nothing was run: the records to ask have just changed. Look again first.")
    source = backend.chosen_backend()
    if continued:
        job = growing.ask_added(session.workspace(), saved, continued, records, source)
        if next_run.name:
            runs.rename(session.workspace(), job.info.id, next_run.name)
    else:
        job = jobs.start(session.workspace(), saved, record_set, records, source, scope=foretold, name=next_run.name)
    next_run.name = ""
    follow(job)


def follow(job: Job) -> None:
    """Choose a job's run, and give a short one the time to end."""
    backend.forget_script()
    session.choose_run(job.info.id)
    job.wait(progress.SHORT_RUN_SECONDS)


def _outcome(job: Job) -> None:
    now, counts, total = session.current(), job.progress.counts, counted(job.progress.total, "record")
    if job.stopped:
        left = job.progress.total - counts.total
        so_far = f"{counts}, {left:,} not asked" if left else counts
        show = st.info if job.stopped == jobs.CANCELLED else st.error
        show(plain(f"The run stopped. {job.stopped} Of {total}: {so_far}."))
        return
    if job.info.id not in now.runs or journey.reworded_since(job.info.version):
        return
    if counts.shortfalls():
        show, news = st.warning if counts.answered else st.error, [f"Of {total}: {counts}."]
    else:
        show, news = st.success, [f"Finished: {counts.answered:,} of {total}."]
    if job.info.scope_size and now.record_set:
        news.append(f"The other {now.record_set.size - job.info.scope_size:,} were not asked.")
    if job.pinned and job.pinned == now.battery.model:
        news.append(f"The battery now names {job.pinned}, which answered, so that you ship what you measured.")
    show(plain(" ".join(news)))
    earlier = next((info for info in now.runs.values() if info.started_at < job.info.started_at), None)
    with st.container(horizontal=True):
        if counts.answered and earlier and journey.reworded_since(earlier.version):
            page.next_step("compare", "See whether the rewording helped")
        if job.sources:
            page.next_step("results", "See the results")
