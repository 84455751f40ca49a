"""Past runs: each one's accuracy and cost, and the chosen one's failures and recording."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

import streamlit as st

from batteries.base.words import counted, dollars, listed
from batteries.data.answers import LIVE, rows_by_cause
from batteries.data.records import Records
from batteries.data.request import DOLLARS_PER_TOKEN
from batteries.store import run_status, runs, versions
from batteries.store.run_status import Status
from batteries.store.runs import RunInfo
from batteries.workflows import growing, jobs
from batteries.workflows.accuracy import Accuracy
from batteries.workflows.pinning import model_warning
from batteries.workflows.stored_study import recording_of
from ui import backend, buttons, notices, run_names, session, textbox
from ui.record_list import gist, page_of
from ui.table import choose
from ui.text import plain, when
from views.run.launch import follow

_RUNS_SHOWN = 8
_CAUSES_SHOWN = 10
_PLACE = "past-run"


def draw() -> None:
    now = session.current()
    if now.run_info is None or now.records is None:
        st.caption("The battery has not been run on these records yet.")
        return
    job = jobs.latest(session.workspace(), now.saved.id)
    active = job.info.id if job and job.running else None
    _table(list(now.runs.values()), now.run_info, len(now.records), active)
    if now.run_info.id != active:
        _model(now.run_info, list(now.runs.values()))
        _actions(now.run_info, now.records)
        _failures(now.run_info, now.records)


def _status(info: RunInfo) -> Status:
    return _cached_status(info.id, info.revision)


@st.cache_resource(max_entries=200, show_spinner=False)
def _cached_status(run_id: str, revision: int) -> Status:
    return run_status.status(session.workspace(), run_id)


def _table(every: list[RunInfo], chosen: RunInfo, size: int, active: str | None) -> None:
    table = st.container()
    shown = every[page_of(len(every), _RUNS_SHOWN, "runs")]
    is_scored = run_names.is_quick_to_score() or st.toggle("Show accuracy", help="It reads each run’s answers.")
    scores = run_names.accuracies(shown) if is_scored else {}
    rows = [_row(info, size, scores.get(info.id), info.id == chosen.id, info.id == active) for info in shown]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    with table:
        cells = ([row[heading] for heading in headings] for row in rows)
        key = chosen.id, [info.id for info in shown]
        cell = choose(headings, cells, key=key, alt="Past runs", max_rows=_RUNS_SHOWN + 1, whole_rows=True)
    if "Accuracy" in headings:
        st.caption("Accuracy is over all labelled answers, less sealed ones. To tell which run is better, use Compare.")
    if cell and shown[cell[0]].id != chosen.id:
        session.choose_run(shown[cell[0]].id)
        st.rerun()


def _row(info: RunInfo, size: int, accuracy: Accuracy | None, chosen: bool, active: bool) -> dict[str, str]:
    status = _status(info)
    left = size - status.counts.total
    counts = f"{status.counts}, {left:,} not asked" if left else str(status.counts)
    paid = info.backend == LIVE and info.place is not None and not active  # a running one's figures are above
    return {
        "Started": f"{'●' if chosen else '○'} {when(info.started_at)}",
        "Name": info.name or "",
        "Accuracy": str(accuracy or ""),
        "Answers from": " · ".join([info.backend, *status.models]),
        "Records": "running" if active else ": ".join(filter(None, [info.scope, counts])),
        "From cache": f"{status.from_cache:,}" if paid else "",
        "Tokens in, out": f"{status.input_tokens:,} / {status.output_tokens:,}" if paid else "",
        "Cost": dollars(status.input_tokens * DOLLARS_PER_TOKEN) if paid else "",
        "Latency, median / 95%": " / ".join(f"{seconds * 1000:,.0f} ms" for seconds in status.latency or ()),
    }


def _model(info: RunInfo, every: list[RunInfo]) -> None:
    """Warn where the model that answered is not pinned, or is not the one before."""
    status = _status(info)
    if warning := model_warning(session.current().battery, status.sources):
        st.warning(plain(warning))
    earlier = (_status(each).models for each in every if each.started_at < info.started_at)
    before = next(filter(None, earlier), None)
    if len(status.models) == 1 and before and before != status.models:
        change = f"{status.models[0]} answered this run, and {' and '.join(before)} the one before"
        st.warning(plain(f"The model has changed: {change}."))


def _actions(info: RunInfo, records: Records) -> None:
    counts = _status(info).counts
    in_scope, resumable, about = info.scope_size or len(records), info.place is not None, (info.id, info.revision)
    left, others = in_scope - counts.total, len(records) - in_scope
    if added := growing.added_since(session.workspace(), info, len(records)):
        st.caption(f"Added since the chosen run, and not asked: {counted(added, 'record')}.")
    elif left:
        st.caption(plain(f"The chosen run is unfinished. {info.stopped or 'The app was closed while it ran.'}"))
    with st.container(horizontal=True, vertical_alignment="center"):
        textbox.draw(
            "Name of the chosen run",
            info.name or "",
            partial(_rename, info),
            key=f"run name:{info.id}",
            placeholder="Name the chosen run",
            label_visibility="collapsed",
            width=220,
        )
        if left and resumable:
            label = "Add them to this run" if added else f"Resume for {counted(left, 'record')}"
            resume, kind = partial(_resume, info, records), "secondary" if added else "primary"
            buttons.button(label, resume, key="resume", about=about, place=_PLACE, type=kind)
        if counts.failed and resumable:
            label = f"Retry {counted(counts.failed, 'failed record')}{', and resume' if left else ''}"
            buttons.button(label, partial(_resume, info, records, retry=True), key="retry", about=about, place=_PLACE)
        if others and resumable and not left:
            label, widen = f"Ask the other {counted(others, 'record')}", partial(_resume, info, records, widen=True)
            hint = "They join this run, in its wording. Those that it has are not asked again."
            buttons.button(label, widen, key="widen", about=about, place=_PLACE, help=hint)
        buttons.download("Download as a recording", partial(_recording, info, records), key="recording", about=info.id)
        with st.popover("Delete", key=f"delete-run:{info.id}"):
            buttons.button("Delete the chosen run", partial(_delete, info), key="delete-run", about=info.id)
            st.caption("This cannot be undone. Live answers that name a model’s version stay in the cache.")
    notices.show(_PLACE)


def _rename(info: RunInfo, typed: Mapping[str, str]) -> None:
    runs.rename(session.workspace(), info.id, typed["value"])
    session.refresh()


def _resume(info: RunInfo, records: Records, *, retry: bool = False, widen: bool = False) -> None:
    source = backend.chosen_backend(spent_tokens=_status(info).input_tokens)
    follow(jobs.resume(session.workspace(), info, records, source, retry=retry, widen=widen))


def _delete(info: RunInfo) -> None:
    runs.delete(session.workspace(), info.id)
    notices.say(f"Deleted the run of {when(info.started_at)}.")


def _failures(info: RunInfo, records: Records) -> None:
    if not (failed := _status(info).counts.failed):
        return
    errors, causes = _cached_failures(info.id, info.revision)
    st.subheader(f"{counted(failed, 'failed record')}, for {counted(len(causes), 'cause')}", anchor=False)
    table = st.container()
    # Unlike a data frame, a table wraps a long cause. It reads its cells as Markdown.
    cells = [
        (f"{len(rows):,}{listed([records.ids[row] for row in rows[:6]])}", errors[rows[0]], gist(records, rows[0], 60))
        for rows in causes[page_of(len(causes), _CAUSES_SHOWN, "failures")]
    ]
    rows = [dict(zip(("Records", "Cause", "The first of them"), map(plain, row), strict=True)) for row in cells]
    table.table(rows, hide_index=True, border="horizontal", alt="Failed records and their causes")


@st.cache_resource(max_entries=1, show_spinner=False)
def _cached_failures(run_id: str, revision: int) -> tuple[dict[int, str], list[list[int]]]:
    """Give a run's errors by row, and its failed rows in a group for each cause."""
    errors = run_status.failures(session.workspace(), run_id)
    return errors, list(rows_by_cause(errors).values())


def _recording(info: RunInfo, records: Records) -> tuple[str, Iterable[bytes]]:
    workspace = session.workspace()
    battery = versions.load(workspace, info.battery, info.version).battery
    name = re.sub(r"\W+", "-", battery.name).strip("-").lower()
    return f"{name}-recording.jsonl", map(str.encode, recording_of(workspace, info, records))
