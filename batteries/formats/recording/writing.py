"""A run as the lines of a recording."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, repeat
from typing import Any

import msgspec
import numpy as np
from msgspec import UNSET, Raw

from batteries.base.arrays import Floats, Mask
from batteries.data.answers import Numbers, Reply, Run, Source
from batteries.data.request import Request
from batteries.data.wire import write_answer
from batteries.design.questions import Choice, Question
from batteries.engine.requests import main_requests
from batteries.formats.recording.fast_path import Nothing, object_type
from batteries.formats.recording.lines import FORMAT

#: Lines are put together by column, this many at a time. A part that is UNSET is left out of its line.
_BATCH = 512
_NO_SOURCE = Source("")
_encode = msgspec.json.Encoder().encode


def write_recording(run: Run) -> Iterator[str]:
    """Write a run as a recording's lines.

    A line holds the state as sent. Fields that were not sent move to `meta`, where rules still find them.
    """
    records, sources, requests = run.records, [*run.sources, _NO_SOURCE], main_requests(run.battery, run.records)
    not_asked = run.not_asked
    for start in range(0, len(run), _BATCH):
        sent = [request.state for request in islice(requests, _BATCH)]
        part, rows = slice(start, start + _BATCH), range(start, start + len(sent))
        columns = [(question, run.columns[question.id]) for question in run.battery.questions]
        answered = {question.key: column.answered[part] for question, column in columns}
        fingerprints = {q.key: _only(answered[q.key], repeat(q.fingerprint)) for q, _ in columns}
        answers = {q.key: _only(answered[q.key], _answers(q, column.matrix[part])) for q, column in columns}
        any_answer, codes = np.any(list(answered.values()), axis=0), run.source_codes[part].tolist()
        line: dict[str, Iterable[Any]] = {
            "id": records.ids[part],
            "state": map(Raw, sent),
            "expect": _parts(records.expect[part]),
            "meta": _parts(map(meta_with_unsent, records.meta[part], records.states[part], sent)),
            "provenance": _parts(records.provenance[part]),
            "format": repeat(FORMAT),
            "backend": [sources[code].backend or UNSET for code in codes],
            "model": [sources[code].model or UNSET for code in codes],
            "endpoint": [sources[code].endpoint or UNSET for code in codes],
            "fingerprints": _only(any_answer, _objects(fingerprints)),
            "answers": _only(any_answer, _objects(answers)),
            "stages": _parts(map(run.stages.get, rows)),
            "error": [run.errors.get(row) or UNSET for row in rows],
            "asked": [False if skipped else UNSET for skipped in not_asked[part].tolist()],
        }
        yield from [f"{text.decode()}\n" for text in map(_encode, _objects(line))]


def _answers(question: Question, matrix: Floats) -> Iterator[Any]:
    """Give each row's answer. `write_answer` gives the shape when it is handed a column in place of each number."""
    value, *rest = numbers = [iter(column) for column in np.nan_to_num(matrix).T.tolist()]
    if not isinstance(question, Choice):
        return _spread(write_answer(question, tuple(numbers)))
    picks = map(question.names.__getitem__, map(int, value))
    return _spread(write_answer(question, (0, *rest)) | {"choice": picks})


def _spread(shape: object) -> Iterator[Any]:
    """Give a value for each row of the columns in `shape`."""
    if isinstance(shape, dict) and any(isinstance(part, Iterator) for part in shape.values()):
        return _objects({name: _spread(part) for name, part in shape.items()})
    return shape if isinstance(shape, Iterator) else repeat(Raw(_encode(shape)))


def _objects(columns: Mapping[str, Iterable[Any]]) -> Iterator[Any]:
    """Make an object for each row. A struct is made several times faster than a dictionary."""
    if (struct := _struct(*columns)) is not Nothing:
        return map(struct, *columns.values())
    rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=False))
    return ({name: part for name, part in row if part is not UNSET} for row in rows)


@lru_cache(maxsize=1024)
def _struct(*keys: str) -> Any:
    return object_type(dict.fromkeys(keys, Any))


def _only(wanted: Mask, parts: Iterator[Any]) -> Iterator[Any]:
    return parts if wanted.all() else (part if each else UNSET for each, part in zip(wanted, parts, strict=False))


def _parts(texts: Iterable[str | None]) -> list[Any]:
    return [Raw(text) if text and text != "{}" else UNSET for text in texts]


def meta_with_unsent(meta: str, state: str, sent: str) -> str:
    """Add the fields that were not sent to a record's meta."""
    if sent == state or not isinstance(whole := msgspec.json.decode(state), dict) or len(whole) == 1:
        return meta
    fields = msgspec.json.decode(sent)
    unsent = {name: value for name, value in whole.items() if name not in fields}
    return _encode(unsent | msgspec.json.decode(meta)).decode()


def stage_of(request: Request, answers: Mapping[str, Numbers], source: Source | None) -> dict[str, Any]:
    """Put a request and its answers in the shape of a `Stage`."""
    body = request.body()
    return {
        "stage": request.stage,
        "state": body["state"],
        "questions": body["questions"],
        "backend": source and source.backend,
        "model": source and source.model,
        **({"endpoint": source.endpoint} if source and source.endpoint else {}),
        "answers": {q.key: write_answer(q, answers[q.id]) for q in request.questions if q.id in answers},
    }


def reply_of(run: Run, row: int, request: Request) -> Reply:
    """Turn one row of a run's columns back into a reply."""
    answers = {question: numbers for question, column in run.columns.items() if (numbers := column.numbers(row))}
    stale = tuple(question for question, column in run.columns.items() if column.stale[row])
    source = run.source(row) or _NO_SOURCE
    return Reply(request, source, answers, stale, run.errors.get(row), stages=run.stages.get(row))


def replies_of(run: Run, rows: Iterable[int] | None = None) -> Iterator[Reply]:
    return (reply_of(run, request.row, request) for request in main_requests(run.battery, run.records, rows))
