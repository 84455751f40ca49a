"""Turns records into requests, and hands them to a backend."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from threading import Event
from typing import TypeGuard

import numpy as np

from batteries.backends.base import Backend
from batteries.backends.scripted import Scripted
from batteries.base.jsontext import to_json
from batteries.base.words import duration
from batteries.data.answers import Reply, Run, Source
from batteries.data.records import Records
from batteries.data.request import Request
from batteries.design.battery import Battery
from batteries.engine.pattern import Chain, chain_of
from batteries.engine.requests import main_requests
from batteries.formats.recording import stage_of

#: A backend gets requests for this many answers at a time, which bounds the memory that a run needs.
CHUNK_ANSWERS = 200_000
#: Records that go through a chain's stages together. None of them is done before all are.
_CHAINED_RECORDS = 100
_SAMPLED_ANSWERS = 80_000


def ask(
    battery: Battery, records: Records, backend: Backend, on_progress: Callable[[int, int], object] | None = None
) -> Run:
    """A run in memory. `on_progress` is called in this thread, with the records done and their total."""
    if replays(backend, battery):
        return backend.replay(battery, records)

    def replies() -> Iterator[Reply]:
        done = 0
        for batch in replies_for(battery, records, backend):
            yield from batch
            done += len(batch)
            if on_progress:
                on_progress(done, len(records))

    return Run.of(battery, records, replies())


def replays(backend: Backend, battery: Battery) -> TypeGuard[Scripted]:
    """Whether the answers can be had by column, which is many times faster than a reply for each record."""
    return isinstance(backend, Scripted) and chain_of(battery) is None


def replies_for(
    battery: Battery, records: Records, backend: Backend, rows: Iterable[int] | None = None, stop: Event | None = None
) -> Iterator[list[Reply]]:
    """Replies in batches, as they arrive."""
    stop, requests = stop or Event(), main_requests(battery, records, rows)
    if (chain := chain_of(battery)) is None:
        yield from _send(requests, backend, stop)
        return
    while (mains := list(islice(requests, _CHAINED_RECORDS))) and not stop.is_set():
        yield _chained(chain, battery, records, mains, backend, stop)


def _chained(
    chain: Chain, battery: Battery, records: Records, mains: list[Request], backend: Backend, stop: Event
) -> list[Reply]:
    """One reply for each record that got through all its stages, so that a record is stored and resumed whole."""
    replies = {main.row: [Reply(main, Source(backend.name))] for main in mains}
    for batch in _send((main for main in mains if main.questions or main.problem), backend, stop):
        replies.update({reply.request.row: [reply] for reply in batch})
    for stage in chain.stages:
        if stop.is_set():
            return []
        going = [joined for each in replies.values() if not (joined := _joined(chain, each)).error]
        mains = [replies[reply.request.row][0].request for reply in going]
        renumbered = (replace(reply, request=replace(reply.request, row=row)) for row, reply in enumerate(going))
        so_far = Run.of(battery, records.take([main.row for main in mains]), renumbered)
        for batch in _send(chain.requests(stage, mains, so_far), backend, stop):
            for reply in batch:
                replies[reply.request.row].append(reply)
    return [] if stop.is_set() else [_joined(chain, each) for each in replies.values()]


def _joined(chain: Chain, replies: list[Reply]) -> Reply:
    main, *later = replies
    seconds = [reply.seconds for reply in replies if reply.seconds is not None]
    joined = replace(
        main,
        input_tokens=sum(reply.input_tokens for reply in replies),
        output_tokens=sum(reply.output_tokens for reply in replies),
        seconds=sum(seconds) if seconds else None,
        truncation=next((reply.truncation for reply in replies if reply.truncation), None),
    )
    if failed := next((reply for reply in later if reply.error), None):
        return replace(joined, answers={}, error=f"In the {failed.request.stage} request: {failed.error}")
    for reply in later:
        if len(reply.answers) < len(reply.request.questions):  # a script may lack them
            lacking = chain.stages[reply.request.stage]
            joined.request = replace(joined.request, questions=(*joined.request.questions, *lacking))
            joined.stale += tuple(question.id for question in lacking if reply.stale)
    if answered := [reply for reply in later if reply.answers]:
        joined.stages = to_json([stage_of(reply.request, reply.answers, reply.source) for reply in answered])
        joined.source = main.source if main.answers else answered[0].source
    return joined


def _send(requests: Iterable[Request], backend: Backend, stop: Event) -> Iterator[list[Reply]]:
    for chunk in _chunks(requests):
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
    #: Of those added here, the records with every answer.
    whole: int = 0
    _started: float = field(default_factory=time.monotonic)
    _added: int = 0
    _sent: int = 0

    def add(self, replies: list[Reply]) -> None:
        self.done += len(replies)
        self.failed += sum(reply.error is not None for reply in replies)
        self.input_tokens += sum(reply.input_tokens for reply in replies)
        self.whole += sum(len(r.answers) == len(r.request.questions) and not r.error for r in replies)
        self._added += len(replies)
        self._sent += sum(reply.seconds is not None for reply in replies)

    def add_replayed(self, run: Run) -> None:
        self.done += len(run)
        self.failed += len(run.errors)
        self.whole += int(np.all([column.answered for column in run.columns.values()], axis=0).sum())
        self._added += len(run)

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
