"""Starting a run, watching it, and what became of it."""

from collections.abc import Callable

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.words import counted, dollars
from batteries.data.answers import LIVE
from batteries.data.records import Records
from batteries.data.request import DOLLARS_PER_TOKEN
from batteries.workflows import jobs
from batteries.workflows.jobs import Job
from ui import backend, journey, page, session
from ui.text import plain, problem

_SHORT_RUN_SECONDS = 0.7


def draw(forecast: Callable[[Records | None], bool]) -> None:
    now = session.current()
    job = jobs.latest(session.workspace(), now.saved.id)
    running = job is not None and job.running
    if job and not running and st.session_state.get("_ended_job") is not job:
        st.session_state["_ended_job"] = job
        st.rerun()  # it may have ended after this rerun read the battery and its runs
    with st.container(border=True):
        if job and running:
            _watch(job)
            return
        records, ready = now.records, False
        try:
            ready = forecast(records)
        except BatteriesError as error:
            st.info(plain(error))
        if records is None or now.record_set is None:
            st.caption("This battery has no records yet. You can still try one below.")
            page.next_step("records", "Add records")
            return
        record_set, last = now.record_set.id, now.run_info
        again = last and last.backend == backend.chosen_backend_name() and not journey.reworded_since(last.version)
        if st.button(
            "Run again" if again else f"Run {counted(len(records), 'record')}",
            key="start-run",
            type="secondary" if again else "primary",
            icon=":material/play_arrow:",
            disabled=not ready,
        ):
            begin(lambda: jobs.start(session.workspace(), now.saved, record_set, records, backend.chosen_backend()))
    if job and job.info.record_set == record_set:
        _outcome(job)


def begin(start: Callable[[], Job]) -> None:
    try:
        job = start()
    except BatteriesError as error:
        problem(error)
        return
    backend.forget_script()
    session.choose_run(job.info.id)
    job.wait(_SHORT_RUN_SECONDS)
    st.rerun()


@st.fragment(run_every=0.5)
def _watch(job: Job) -> None:
    """Reads the job alone, so that polling never holds the workspace."""
    if not job.running:
        st.rerun()
    progress = job.progress
    spent = f" · {dollars(progress.input_tokens * DOLLARS_PER_TOKEN)} so far" * (job.info.backend == LIVE)
    st.progress(min(progress.done / progress.total, 1.0), plain(f"{progress}{spent}"))
    st.caption("Answers are saved as they come. The run goes on if you leave this page or close the tab.")
    st.button("Cancel", on_click=job.cancel, icon=":material/stop:")


def _outcome(job: Job) -> None:
    now, progress = session.current(), job.progress
    if job.stopped:
        show = st.info if job.stopped == jobs.CANCELLED else st.error
        show(plain(f"The run stopped after {progress.done:,} of {counted(progress.total, 'record')}. {job.stopped}"))
    elif job.info.id in now.runs and not journey.reworded_since(job.info.version):
        news = [f"Finished: {progress}."]
        if job.pinned and job.pinned == now.battery.model:
            news.append(f"The battery now names {job.pinned}, which answered, so that you ship what you measured.")
        (st.warning if progress.failed else st.success)(plain(" ".join(news)))
        earlier = next((info for info in now.runs.values() if info.started_at < job.info.started_at), None)
        with st.container(horizontal=True):
            if earlier and journey.reworded_since(earlier.version):
                page.next_step("compare", "See whether the rewording helped")
            page.next_step("results", "See the results")
