"""Runs that go on in the background and are saved as they go. They belong to the workspace, not to a browser tab."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event, Lock, Thread

import numpy as np

from batteries.backends.base import Backend, RunStopped
from batteries.backends.journal import Journaled
from batteries.backends.progress import Progress
from batteries.backends.runner import fill
from batteries.base.arrays import Rows
from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.data.answers import LIVE, Reply, Run, Source
from batteries.data.counts import Result
from batteries.data.records import Records
from batteries.store import run_status, runs, versions
from batteries.store.journal import StoredJournal
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.pinning import version_to_pin
from batteries.workflows.scope import ALL, Scope

CANCELLED = "It was cancelled."


@dataclass(frozen=True)
class Challenger:
    """Marks a run as a try of another model, which changes nothing of the battery's."""

    #: The name to ask the service for. Other backends choose their model themselves.
    model: str | None = None


@dataclass(frozen=True)
class _StoredRun:
    """Saves a job's replies. A record's failure stays until a retry brings an answer or another failure."""

    workspace: Workspace
    run_id: str
    job_id: str
    #: The rows that had failed, and are asked again.
    retried: frozenset[int]

    def add_replies(self, replies: Sequence[Reply]) -> None:
        if self.retried:
            replies = [reply for reply in replies if self._is_news(reply.request.row, reply.result)]
        if replies:
            with self._replacing(np.array([reply.request.row for reply in replies])):
                runs.add_replies(self.workspace, self.run_id, replies)

    def add_columns(self, part: Run, rows: Rows) -> None:
        if self.retried:
            news = np.flatnonzero(list(map(self._is_news, rows.tolist(), part.results().tolist())))
            part, rows = part.take(news), rows[news]
        with self._replacing(rows):
            runs.add_columns(self.workspace, self.run_id, part, rows)

    def _is_news(self, row: int, result: int) -> bool:
        return result != Result.UNANSWERED or row not in self.retried

    @contextmanager
    def _replacing(self, rows: Rows) -> Iterator[None]:
        with self.workspace.writing():
            if not run_status.is_claimed(self.workspace, self.run_id, self.job_id):
                raise BatteriesError("The run was deleted, or resumed by another program.")
            if self.retried:
                run_status.delete_failures(self.workspace, self.run_id, rows)
            yield


class Job:
    """Answers the records of a stored run that have no reply yet, and with `retry` those that failed.

    Reading its state does not touch the workspace.
    """

    def __init__(
        self, workspace: Workspace, info: RunInfo, records: Records, backend: Backend, *, retry: bool = False
    ) -> None:
        self.info = info
        #: Why it stopped short, and the model that it pinned in the battery.
        self.stopped: str | None = None
        self.pinned: str | None = None
        #: Where the run's answers came from, once it has ended.
        self.sources: list[Source] = []
        self._workspace, self._id, self._stop = workspace, new_id(), Event()
        run_status.claim(workspace, info.id, self._id)
        status = run_status.status(workspace, info.id)
        counts = replace(status.counts, failed=0) if retry else status.counts
        self.progress = Progress(info.scope_size or len(records), counts, status.input_tokens)
        self._thread = Thread(target=self._work, args=(records, backend, retry), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._stop.set()

    def wait(self, seconds: float | None = None) -> "Job":
        self._thread.join(seconds)
        return self

    def _work(self, records: Records, backend: Backend, retry: bool) -> None:
        self.stopped = "It was interrupted."  # stands if the error is one that nobody foresaw
        try:
            journal = StoredJournal(self._workspace, backend.place, self.info.record_set)
            self.stopped = self._ask(records, Journaled(backend, journal) if backend.name == LIVE else backend, retry)
            self._finish(journal)
        except BatteriesError as error:
            self.stopped = str(error)

    def _ask(self, records: Records, backend: Backend, retry: bool) -> str | None:
        """Ask about the records that are left, and give the reason if that stops short."""
        workspace, info = self._workspace, self.info
        battery = info.asking(versions.load(workspace, info.battery, info.version).battery)
        rows = run_status.rows_left(workspace, info.id, len(records), retry=retry)
        retried = frozenset(run_status.failures(workspace, info.id) if retry else ())
        sink = _StoredRun(workspace, info.id, self._id, retried)
        try:
            for _ in fill(sink, battery, records, backend, self.progress, map(int, rows), self._stop):
                pass
        except RunStopped as error:
            return str(error)
        return CANCELLED if self.progress.done < self.progress.total else None

    def _finish(self, journal: StoredJournal) -> None:
        workspace, run_id = self._workspace, self.info.id
        with workspace.writing():
            status = run_status.status(workspace, run_id)
            self.progress.counts = status.counts  # with the failures that a retry left standing
            self.sources = status.sources
            if not status.counts.total:
                runs.delete(workspace, run_id)  # an empty run would only hide the results of the one before
            elif self.stopped:
                run_status.note_stop(workspace, run_id, self.stopped)
            else:
                journal.close(failures=status.counts.failed > 0)
                head = versions.load(workspace, self.info.battery)
                # A name that the user gave, even an alias, is theirs to change.
                pins = head.battery.model is None and not self.info.is_challenger
                if pins and (version := version_to_pin(head.battery, status.sources)):
                    change = f"Pinned the model to {version}, which answered a run"
                    versions.save(workspace, head, head.battery.replace(model=version), change)
                    self.pinned = version


_lock = Lock()
_latest: dict[tuple[Workspace, str], Job] = {}


def latest(workspace: Workspace, battery_id: str) -> Job | None:
    """Give the battery's last job in this process. A battery has one at a time."""
    return _latest.get((workspace, battery_id))


def start(
    workspace: Workspace,
    saved: Saved,
    record_set: str,
    records: Records,
    backend: Backend,
    *,
    scope: Scope = ALL,
    name: str = "",
    challenger: Challenger | None = None,
) -> Job:
    """Store a new run of a battery's version on a set of records, and begin to answer those in its scope."""
    rows = scope.rows(records)
    with _lock:
        _refuse_if_busy(workspace, saved.id)
        with workspace.writing():
            run_id = runs.start(workspace, saved, record_set, backend.name, backend.place)
            runs.rename(workspace, run_id, name)
            if rows is not None:
                runs.narrow(workspace, run_id, str(scope), rows)
            if challenger:
                runs.challenge(workspace, run_id, challenger.model)
        info = runs.listing(workspace, saved.id, challengers=challenger is not None)[run_id]
        job = _latest[workspace, saved.id] = Job(workspace, info, records, backend)
    return job


def resume(
    workspace: Workspace, info: RunInfo, records: Records, backend: Backend, *, retry: bool = False, widen: bool = False
) -> Job:
    """Go on with the battery version that the run began with.

    `retry` also asks about its failed records again, and `widen` about those that its scope left out.
    """
    if (backend.name, backend.place) != (info.backend, info.place):
        where = f"the endpoint {info.place}" if "://" in (info.place or "") else "the same source of answers"
        raise BatteriesError(f"This run began as {info.backend}, with {where}. Choose that again, or start a new run.")
    with _lock:
        _refuse_if_busy(workspace, info.battery)
        if widen:
            runs.widen(workspace, info.id)
        if (present := runs.listing(workspace, info.battery).get(info.id)) is None:
            raise BatteriesError("That run has been deleted.")
        job = _latest[workspace, info.battery] = Job(workspace, present, records, backend, retry=retry)
    return job


def _refuse_if_busy(workspace: Workspace, battery_id: str) -> None:
    if (job := latest(workspace, battery_id)) and job.running:
        raise BatteriesError("This battery is already being run. Wait for that run, or cancel it.")


@atexit.register
def _wind_down() -> None:
    """Save what has been paid for before the program ends."""
    for job in _latest.values():
        job.cancel()
    for job in _latest.values():
        job.wait(10)
