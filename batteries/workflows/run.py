"""A run that the caller waits for, as on the command line and in the API. `jobs` has those of the app."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from batteries.backends.base import Backend, RunStopped
from batteries.backends.journal import FileJournal, Journal, Journaled
from batteries.backends.pacing import CONCURRENCY
from batteries.backends.progress import Progress
from batteries.backends.runner import fill
from batteries.backends.scripted import Scripted
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.data.answers import Run, RunBuilder
from batteries.data.counts import Result
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.formats.recording import parse_lines, write_recording
from batteries.formats.saving import save
from batteries.formats.text import undecoded_lines
from batteries.workflows.live import live_backend
from batteries.workflows.recordings import load_script
from batteries.workflows.scope import ALL, Scope


@dataclass(frozen=True)
class Ended:
    """A run that is over, whether or not it got through its records."""

    run: Run
    progress: Progress
    #: What stopped it: a fault that dooms every request, or Ctrl-C.
    stopped: RunStopped | KeyboardInterrupt | None
    journal: Journal | None

    @property
    def finished(self) -> bool:
        return self.progress.done == self.progress.total

    @property
    def whole(self) -> bool:
        return self.progress.counts.answered == self.progress.total

    @property
    def covers_all(self) -> bool:
        """Whether every record is answered, and not just every one in the run's scope."""
        return self.progress.counts.answered == len(self.run)

    def close_journal(self) -> None:
        """Have the next run of a finished command ask afresh. Call it once the answers are safe.

        The answers of a run that left records out stay as long as those of one with failures, for asking the rest.
        """
        if self.journal and self.finished:
            self.journal.close(failures=not self.covers_all)


def run(
    battery: Battery,
    records: Records,
    *,
    script: Path | str | None = None,
    concurrency: int = CONCURRENCY,
    max_cost: float | None = None,
    cache: bool = True,
    scope: Scope = ALL,
) -> Run:
    """Replay `script`, or else ask the environment's endpoint. A stop raises RunStopped, with the answers so far."""
    rows = scope.rows(records)
    if script is not None:
        ended = run_through(battery, records, Scripted(load_script(battery, script)), rows=rows)
    else:
        backend = live_backend(concurrency=concurrency, max_cost=max_cost, cache=cache)
        ended = run_through(battery, records, backend, journal_for(backend.place, cache=cache), rows=rows)
    if isinstance(ended.stopped, RunStopped):
        ended.stopped.answers = ended.run
    if ended.stopped:
        raise ended.stopped
    ended.close_journal()
    return ended.run


def journal_for(place: str, *, cache: bool, out: Path | None = None) -> Journal | None:
    """Open a live run's journal: in the workspace, or without a cache, beside the recording that is to be written."""
    if cache:
        from batteries.store.journal import StoredJournal  # only a live run loads DuckDB
        from batteries.store.workspace import Workspace

        return StoredJournal(Workspace.at(), place)
    if out is None or (out.exists() and not out.is_file()):
        return None
    return FileJournal(out.with_name(f".{out.name}.journal"), place)


def run_through(
    battery: Battery,
    records: Records,
    backend: Backend,
    journal: Journal | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    *,
    rows: Rows | None = None,
) -> Ended:
    """Ask about some rows, by default all, until they are done or something stops the run."""
    builder, progress = RunBuilder(battery), Progress(len(records if rows is None else rows))
    if rows is not None:
        builder.skip(np.delete(np.arange(len(records)), rows).tolist())
    stopped: RunStopped | KeyboardInterrupt | None = None
    if journal:
        backend = Journaled(backend, journal)
    with _stopping_on_interrupt() as stop:
        try:
            for _ in fill(builder, battery, records, backend, progress, None if rows is None else rows.tolist(), stop):
                if on_progress:
                    on_progress(progress)
        except RunStopped as error:
            stopped = error
    return Ended(builder.build(records), progress, KeyboardInterrupt() if stop.is_set() else stopped, journal)


@contextmanager
def _stopping_on_interrupt() -> Iterator[threading.Event]:
    """Have the first Ctrl-C set an event, so that the answers on their way are kept. The second interrupts."""
    stop, before = threading.Event(), signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(before):
        yield stop  # the signal does not come here, or is ignored
        return

    def interrupted(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, before)

    signal.signal(signal.SIGINT, interrupted)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, before)


def save_recording(ended: Ended, out: Path) -> Path | None:
    """Write a run's recording, but never over a better one, and give the file that was written.

    Answers that may not replace `out` go to a new file beside it, unless repeating the command would bring them back.
    """
    if ended.finished and (ended.covers_all or not _has_more(out, ended.run)):
        target = out
    elif not ended.run.sources:
        return None
    elif not (out.is_file() and out.stat().st_size):
        target = out
    elif ended.journal and not ended.finished:
        return None
    else:
        names = (out.with_stem(f"{out.stem}.partial-{number}") for number in count(1))
        target = next(name for name in names if not name.exists())
    save(target, write_recording(ended.run))
    ended.close_journal()
    return target


def _has_more(recording: Path, run: Run) -> bool:
    """Tell whether a file answers more records than a run does, or more of a record that the run falls short on."""
    if not recording.is_file():
        return False
    short = np.flatnonzero(run.results() != Result.ANSWERED)
    sizes = np.sum([column.answered[short] for column in run.columns.values()], axis=0)
    given = {run.records.ids[row]: size for row, size in zip(short.tolist(), sizes.tolist(), strict=True)}
    answered = 0
    with suppress(BadInput), recording.open("rb") as stream:  # of a file that is no recording, or only in part
        for number, _, line in parse_lines(undecoded_lines(stream)):
            size = len(line.answers or ()) + len(line.stages or ())
            if size > given.get(line.record(number).id, size):
                return True
            answered += size > 0
    return answered > int((run.source_codes >= 0).sum())
