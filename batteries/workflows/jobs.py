"""Runs that go on in the background and are saved as they go. They belong to the workspace, not to a browser tab."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from batteries.backends.base import Backend, RunStopped
from batteries.backends.runner import CHUNK_ANSWERS, Progress, replays, replies_for
from batteries.backends.scripted import Scripted
from batteries.base.arrays import Rows
from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.data.answers import LOCAL
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.store import run_status, runs, versions
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

CANCELLED = "It was cancelled."


class Job:
    """Answers the records of a stored run that have no reply yet. Reading its state does not touch the workspace."""

    def __init__(self, workspace: Workspace, info: RunInfo, records: Records, backend: Backend) -> None:
        self.info = info
        #: Why it stopped short, and the model that it pinned in the battery.
        self.stopped: str | None = None
        self.pinned: str | None = None
        self._workspace, self._id, self._stop = workspace, new_id(), Event()
        run_status.claim(workspace, info.id, self._id)
        status = run_status.status(workspace, info.id)
        self.progress = Progress(len(records), status.done, status.failed, status.input_tokens)
        self._thread = Thread(target=self._work, args=(records, backend), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._stop.set()

    def wait(self, seconds: float | None = None) -> "Job":
        self._thread.join(seconds)
        return self

    def _work(self, records: Records, backend: Backend) -> None:
        workspace, info = self._workspace, self.info
        self.stopped = "It was interrupted."  # stands if the error is one that nobody foresaw
        try:
            battery = versions.load(workspace, info.battery, info.version).battery
            rows = run_status.rows_left(workspace, info.id, len(records))
            try:
                if replays(backend, battery):
                    self._replay(battery, records, backend, rows)
                else:
                    self._ask(battery, records, backend, rows)
                self.stopped = CANCELLED if self.progress.done < len(records) else None
            except RunStopped as error:
                self.stopped = str(error)
            self._finish()
        except BatteriesError as error:
            self.stopped = str(error)

    def _ask(self, battery: Battery, records: Records, backend: Backend, rows: Rows) -> None:
        for batch in filter(None, replies_for(battery, records, backend, map(int, rows), self._stop)):
            with self._saving():
                runs.add_replies(self._workspace, self.info.id, batch)
            self.progress.add(batch)

    def _replay(self, battery: Battery, records: Records, backend: Scripted, rows: Rows) -> None:
        size = CHUNK_ANSWERS // len(battery.questions)
        for start in range(0, len(rows), size):
            if self._stop.is_set():
                return
            part = backend.replay(battery, records.take(chosen := rows[start : start + size]))
            with self._saving():
                runs.add_columns(self._workspace, self.info.id, part, chosen)
            self.progress.add_replayed(part)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        with self._workspace.writing():
            if not run_status.is_claimed(self._workspace, self.info.id, self._id):
                raise BatteriesError("The run was deleted, or resumed by another program.")
            yield

    def _finish(self) -> None:
        workspace, run_id = self._workspace, self.info.id
        with workspace.writing():
            if not self.progress.done:
                runs.delete(workspace, run_id)  # an empty run would only hide the results of the one before
            elif self.stopped:
                run_status.note_stop(workspace, run_id, self.stopped)
            elif self.info.backend != LOCAL:
                models, head = run_status.status(workspace, run_id).models, versions.load(workspace, self.info.battery)
                if len(models) == 1 and head.battery.model is None:
                    change = f"Pinned the model to {models[0]}, which answered a run"
                    versions.save(workspace, head, head.battery.replace(model=models[0]), change)
                    self.pinned = models[0]


_lock = Lock()
_latest: dict[tuple[Workspace, str], Job] = {}


def latest(workspace: Workspace, battery_id: str) -> Job | None:
    """The battery's last job in this process. A battery has one at a time."""
    return _latest.get((workspace, battery_id))


def start(workspace: Workspace, saved: Saved, record_set: str, records: Records, backend: Backend) -> Job:
    with _lock:
        _refuse_if_busy(workspace, saved.id)
        run_id = runs.start(workspace, saved, record_set, backend.name, backend.place)
        job = _latest[workspace, saved.id] = Job(workspace, runs.listing(workspace, saved.id)[run_id], records, backend)
    return job


def resume(workspace: Workspace, info: RunInfo, records: Records, backend: Backend, *, retry: bool = False) -> Job:
    """Go on with the battery version that the run began with. `retry` also asks about its failed records again."""
    if (backend.name, backend.place) != (info.backend, info.place):
        where = f"the endpoint {info.place}" if "://" in (info.place or "") else "the same source of answers"
        raise BatteriesError(f"This run began as {info.backend}, with {where}. Choose that again, or start a new run.")
    with _lock:
        _refuse_if_busy(workspace, info.battery)
        if retry:
            run_status.forget_failures(workspace, info.id)
        job = _latest[workspace, info.battery] = Job(workspace, info, records, backend)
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
