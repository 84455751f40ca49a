"""Turns records into requests, and hands them to a backend."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from batteries.answers import Reply, Run, Source
from batteries.backends.base import Backend
from batteries.battery import Battery
from batteries.records import Records
from batteries.request import Request, requests_for

#: A backend gets requests for this many answers at a time, which bounds the memory that a run needs.
CHUNK_ANSWERS = 200_000
_SAMPLED_ANSWERS = 80_000


def ask(
    battery: Battery, records: Records, backend: Backend, on_progress: Callable[[int, int], object] | None = None
) -> Run:
    """A run in memory. `on_progress` is called in this thread, with the records done and their total."""

    def replies() -> Iterator[Reply]:
        done = 0
        for batch in replies_for(battery, records, backend):
            yield from batch
            done += len(batch)
            if on_progress:
                on_progress(done, len(records))

    return Run.of(battery, records, replies())


def replies_for(
    battery: Battery, records: Records, backend: Backend, rows: Iterable[int] | None = None, stop: Event | None = None
) -> Iterator[list[Reply]]:
    """Replies in batches, as they arrive. Every run, stored or not, gets its requests here."""
    stop = stop or Event()
    for chunk in _chunks(requests_for(battery, records, rows)):
        if stop.is_set():
            return
        if refused := [
            Reply(request, Source(backend.name), error=request.problem) for request in chunk if request.problem
        ]:
            yield refused
        if sendable := [request for request in chunk if not request.problem]:
            yield from backend.answer(sendable, stop)


def _chunks(requests: Iterable[Request]) -> Iterator[list[Request]]:
    chunk, answers = [], 0
    for request in requests:
        chunk.append(request)
        answers += len(request.questions)
        if answers >= CHUNK_ANSWERS:
            yield chunk
            chunk, answers = [], 0
    yield chunk


def sample_rows(battery: Battery, records: Records) -> tuple[list[int], float]:
    """Rows from which a run can be foretold quickly, and how many records each stands for."""
    size = min(len(records), max(_SAMPLED_ANSWERS // len(battery.questions), 1))
    rows = np.sort(np.random.default_rng(0).choice(len(records), size, replace=False))
    return rows.tolist(), len(records) / max(size, 1)


@dataclass
class Progress:
    """How far a run has got. Only replies that are already saved are added."""

    total: int
    done: int = 0
    failed: int = 0
    input_tokens: int = 0
    _started: float = field(default_factory=time.monotonic)
    _added: int = 0
    _sent: int = 0

    def add(self, replies: list[Reply]) -> None:
        self.done += len(replies)
        self.failed += sum(reply.error is not None for reply in replies)
        self.input_tokens += sum(reply.input_tokens for reply in replies)
        self._added += len(replies)
        self._sent += sum(reply.seconds is not None for reply in replies)

    def __str__(self) -> str:
        parts = [f"{self.done:,} of {self.total:,} records", *[f"{self.failed:,} failed"] * bool(self.failed)]
        # Answers from the cache come all at once, and say nothing about how fast the rest will.
        rate = (self._sent or self._added) / max(time.monotonic() - self._started, 1e-3)
        if rate and self.done < self.total:
            parts += [
                f"{rate:,.{0 if rate >= 10 else 1}f} a second",
                f"{duration((self.total - self.done) / rate)} left",
            ]
        return " · ".join(parts)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
