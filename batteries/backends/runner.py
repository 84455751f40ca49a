"""Turns records into requests, and hands them to a backend."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from threading import Event
from typing import Protocol

import numpy as np

from batteries.backends.base import Backend, ReplyColumns
from batteries.backends.progress import Progress
from batteries.base.arrays import Rows
from batteries.base.jsontext import to_json
from batteries.data.answers import Reply, Run, RunBuilder, Source
from batteries.data.records import Records
from batteries.data.request import Request
from batteries.design.battery import Battery
from batteries.engine.pattern import Chain, chain_of
from batteries.engine.requests import main_requests
from batteries.formats.recording import stage_of

#: A backend gets requests for this many answers, or this much state, at a time, which bounds a run's memory.
CHUNK_ANSWERS = 200_000
CHUNK_CHARACTERS = 20_000_000
#: Records that go through a chain's stages together. None of them is done before all are.
_CHAINED_RECORDS = 100
_SAMPLED_ANSWERS = 80_000
_SAMPLED_CHARACTERS = 20_000_000


class Sink(Protocol):
    """Where a run's replies are kept: a `RunBuilder` in memory, or a run in the workspace."""

    def add_replies(self, replies: Sequence[Reply]) -> None: ...

    def add_columns(self, part: Run, rows: Rows) -> None: ...


def ask(
    battery: Battery, records: Records, backend: Backend, on_progress: Callable[[int, int], object] | None = None
) -> Run:
    """Make a run in memory. `on_progress` is called in this thread, with the records done and their total."""
    builder = RunBuilder(battery)
    for progress in fill(builder, battery, records, backend, Progress(len(records))):
        if on_progress:
            on_progress(progress.done, progress.total)
    return builder.build(records)


def fill(
    sink: Sink,
    battery: Battery,
    records: Records,
    backend: Backend,
    progress: Progress,
    rows: Iterable[int] | None = None,
    stop: Event | None = None,
) -> Iterator[Progress]:
    """Put the replies for some rows, by default all, in `sink`. `progress` is updated and yielded after each batch."""
    for batch in filter(None, replies_for(battery, records, backend, rows, stop)):
        if isinstance(batch, ReplyColumns):
            sink.add_columns(batch.run, batch.rows)
            progress.add(batch.run.counts)
        else:
            sink.add_replies(batch)
            progress.add_replies(batch)
        yield progress


def replies_for(
    battery: Battery, records: Records, backend: Backend, rows: Iterable[int] | None = None, stop: Event | None = None
) -> Iterator[Sequence[Reply]]:
    """Give a reply for each record, in batches as they arrive."""
    stop, requests = stop or Event(), main_requests(battery, records, rows)
    if (chain := chain_of(battery)) is None:
        yield from _send(requests, backend, stop)
        return
    while (mains := list(islice(requests, _CHAINED_RECORDS))) and not stop.is_set():
        yield _chained(chain, battery, records, mains, backend, stop)


def _chained(
    chain: Chain, battery: Battery, records: Records, mains: list[Request], backend: Backend, stop: Event
) -> list[Reply]:
    """Give one reply for each record that got through all its stages, so that a record is stored and resumed whole."""
    replies = {main.row: [Reply(main, Source(backend.name))] for main in mains}
    for batch in _send((main for main in mains if main.questions or main.problem), backend, stop):
        replies.update({reply.request.row: [reply] for reply in batch})
    for stage in chain.stages:
        if stop.is_set():
            return []
        going = [joined for each in replies.values() if not (joined := _joined(chain, each)).error]
        mains = [replies[reply.request.row][0].request for reply in going]
        renumbered = (replace(reply, request=reply.request.replace(row=row)) for row, reply in enumerate(going))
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
            joined.request = joined.request.replace(questions=(*joined.request.questions, *lacking))
            joined.stale += tuple(question.id for question in lacking if reply.stale)
    if answered := [reply for reply in later if reply.answers]:
        joined.stages = to_json([stage_of(reply.request, reply.answers, reply.source) for reply in answered])
        joined.source = main.source if main.answers else answered[0].source
    return joined


def _send(requests: Iterable[Request], backend: Backend, stop: Event) -> Iterator[Sequence[Reply]]:
    for chunk in _chunks(requests):
        if stop.is_set():
            return
        if refused := [
            Reply(request, Source(backend.name), error=request.problem) for request in chunk if request.problem
        ]:
            yield refused
            chunk = [request for request in chunk if not request.problem]
        if chunk:
            yield from backend.answer(chunk, stop)


def _chunks(requests: Iterable[Request]) -> Iterator[list[Request]]:
    chunk, answers, characters = [], 0, 0
    for request in requests:
        chunk.append(request)
        answers += len(request.questions)
        characters += len(request.state)
        if answers >= CHUNK_ANSWERS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, answers, characters = [], 0, 0
    yield chunk


def sample_rows(battery: Battery, records: Records) -> tuple[list[int], float]:
    """Choose rows from which a run can be foretold quickly, and say how many records each stands for."""
    some = records.states[:: len(records) // 100 + 1]
    by_text = _SAMPLED_CHARACTERS * len(some) // max(sum(map(len, some)), 1)
    size = min(len(records), max(min(_SAMPLED_ANSWERS // len(battery.questions), by_text), 1))
    rows = np.sort(np.random.default_rng(0).choice(len(records), size, replace=False))
    return rows.tolist(), len(records) / max(size, 1)
