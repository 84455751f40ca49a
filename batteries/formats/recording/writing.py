"""A run as the lines of a recording."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import compress, islice
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from batteries.answers import Column, Numbers, Reply, Run, Source
from batteries.formats.recording.lines import FORMAT
from batteries.request import Request, main_requests
from batteries.wire import write_answer

_BATCH = 512
#: How many numbers' worth of written answers are kept for reuse, among all the questions.
_KEPT_NUMBERS = 1_000_000
_NO_SOURCE = Source("")
_encode = msgspec.json.Encoder().encode


class _Written(msgspec.Struct, omit_defaults=True, gc=False):
    """A `Line` whose parts are JSON already."""

    id: str
    state: Raw
    expect: Raw | None = None
    meta: Raw | None = None
    provenance: Raw | None = None
    format: int | None = None
    backend: str | None = None
    model: str | None = None
    fingerprints: Raw | None = None
    answers: dict[str, Raw] | None = None
    stages: Raw | None = None
    error: str | None = None


def write_recording(run: Run) -> Iterator[str]:
    """A line holds the state as sent. Fields that were not sent move to `meta`, where rules still find them."""
    records, questions = run.records, run.battery.questions
    keys, columns = [question.key for question in questions], [run.columns[question.id] for question in questions]
    kept = _KEPT_NUMBERS // sum(column.matrix.shape[1] for column in columns)
    writers, sources = [_writer(column, kept) for column in columns], [*run.sources, _NO_SOURCE]

    @lru_cache(maxsize=64)
    def fingerprints(answered: bytes) -> Raw | None:
        return _part(_encode({q.key: q.fingerprint for q in compress(questions, answered)}).decode())

    requests = main_requests(run.battery, records)
    for start in range(0, len(run), _BATCH):
        rows = slice(start, start + _BATCH)
        answers = zip(*(write(rows) for write in writers), strict=True)
        masks = _row_bytes(np.column_stack([column.answered[rows] for column in columns]))
        codes = run.source_codes[rows].tolist()
        for request, texts, answered, code in zip(islice(requests, _BATCH), answers, masks, codes, strict=True):
            row, (backend, model) = request.row, sources[code]
            line = _Written(
                request.record_id,
                Raw(request.state),
                _part(records.expect[row]),
                _part(_meta(records.meta[row], records.states[row], request.state)),
                _part(records.provenance[row]),
                FORMAT,
                backend or None,
                model or None,
                fingerprints(answered),
                dict(compress(zip(keys, texts, strict=True), answered)) or None,
                _part(run.stages.get(row)),
                run.errors.get(row) or None,
            )
            yield _encode(line).decode() + "\n"


def _writer(column: Column, kept: int) -> Callable[[slice], Iterable[Raw]]:
    """Answers lie on a grid of 0.01 and clear cases are identical, so most have been written before."""

    @lru_cache(maxsize=kept)
    def written(numbers: bytes) -> Raw:
        return Raw(_encode(write_answer(column.question, tuple(array("d", numbers)))))

    # What is written for a row without an answer is never used.
    return lambda rows: map(written, _row_bytes(np.nan_to_num(column.matrix[rows].astype(float))))


def _row_bytes(matrix: np.ndarray[Any, Any]) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(matrix).view(f"V{matrix[0].nbytes}").ravel().tolist()
    return rows


def _part(text: str | None) -> Raw | None:
    return Raw(text) if text and text != "{}" else None


def _meta(meta: str, state: str, sent: str) -> str:
    if sent == state or not isinstance(whole := msgspec.json.decode(state), dict) or len(whole) == 1:
        return meta
    fields = msgspec.json.decode(sent)
    unsent = {name: value for name, value in whole.items() if name not in fields}
    return _encode(unsent | msgspec.json.decode(meta)).decode()


def stage_of(request: Request, answers: Mapping[str, Numbers], source: Source | None) -> dict[str, Any]:
    """A request and its answers as a `Stage` is written."""
    body = request.body()
    return {
        "stage": request.stage,
        "state": body["state"],
        "questions": body["questions"],
        "backend": source and source.backend,
        "model": source and source.model,
        "answers": {q.key: write_answer(q, answers[q.id]) for q in request.questions if q.id in answers},
    }


def reply_of(run: Run, row: int, request: Request) -> Reply:
    """One row of a run's columns as a reply again."""
    answers = {question: numbers for question, column in run.columns.items() if (numbers := column.numbers(row))}
    stale = tuple(question for question, column in run.columns.items() if column.stale[row])
    source = run.source(row) or _NO_SOURCE
    return Reply(request, source, answers, stale, run.errors.get(row), stages=run.stages.get(row))


def replies_of(run: Run, rows: Iterable[int] | None = None) -> Iterator[Reply]:
    return (reply_of(run, request.row, request) for request in main_requests(run.battery, run.records, rows))
