"""Recordings: a record and its answers on each line. Scripts, run output and production logs all take this form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from sys import intern
from typing import Any, Literal

import msgspec
import numpy as np

from batteries.answers import RECORDED, Numbers, Reply, Run, RunBuilder, Source
from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.formats import usual_answers
from batteries.questions import Question
from batteries.records import Record, Records
from batteries.request import Request, main_requests
from batteries.values import as_text, fingerprint, to_json
from batteries.wire import AnswerReader, BadAnswer, OtherWording, decode, write_answer

FORMAT = 1
_NOT_UNICODE = "The recording is not Unicode text. Save it as UTF-8."
#: Lines that are read at a time: few enough to stay in the processor's cache.
_BATCH = 512
_OBJECTS = ("expect", "meta", "provenance")


class Stage(msgspec.Struct, gc=False):
    """One of a record's further requests, whole, and its answers."""

    stage: str
    state: Any
    questions: dict[str, Any]
    answers: dict[str, msgspec.Raw]
    backend: str | None = None
    model: str | None = None

    def line(self) -> "Line":
        stamps = {key: fingerprint(body) for key, body in self.questions.items()}
        return Line(self.state, backend=self.backend, model=self.model, fingerprints=stamps, answers=self.answers)


class Line(msgspec.Struct, gc=False):
    state: Any
    id: str | int | None = None
    expect: dict[str, Any] | None = None
    meta: dict[str, Any] | None = None
    provenance: dict[str, Any] | None = None
    format: int = FORMAT
    backend: str | None = None
    model: str | None = None
    #: By question key. Only recordings that we wrote have them.
    fingerprints: dict[str, str] | None = None
    answers: dict[str, msgspec.Raw] | None = None
    error: Any = None
    stages: list[Stage] | None = None

    def record(self, number: int) -> Record:
        name = str(number if self.id is None else self.id)
        return Record(name, self.state, self.expect or {}, self.meta or {}, self.provenance or {})


_LINE = msgspec.json.Decoder(Line)
_OBJECT = msgspec.json.Decoder(dict[str, Any] | None)
_STAGES = msgspec.json.Decoder(list[Stage])
_ENCODER = msgspec.json.Encoder()


def parse_line(text: str) -> Line:
    return decode(_LINE, text)


def parse_stages(text: str | None) -> list[Stage]:
    return _STAGES.decode(text) if text else []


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


def parse_lines(texts: Iterable[str], start: int = 1) -> Iterator[tuple[int, str, Line]]:
    """Each line that is not blank, with its number and its text."""
    number = 0
    try:
        for number, text in enumerate(texts, start):
            if text and not text.isspace():
                line = parse_line(text)
                if line.format != FORMAT:
                    raise BadInput(f"Line {number} has format {line.format}. Upgrade Battery Designer to read it.")
                if line.state is None:
                    raise BadInput(f"Line {number} has a null state, which the service does not accept.")
                yield number, text, line
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(
            f"Line {number} is not a line of a recording: {error}. Each line is one JSON object with a “state”, "
            "and “answers” or an “error”."
        ) from None
    except UnicodeDecodeError:
        raise BadInput(_NOT_UNICODE) from None


class LineReader:
    """Finds a line's answers to some questions, telling answers to other wording from current ones.

    `stamps` stands in for the fingerprints of lines that have none. A key with neither is matched by its options
    and legend alone.
    """

    def __init__(self, questions: Sequence[Question], stamps: Mapping[str, str] | None = None) -> None:
        self._readers = [(question, AnswerReader(question, check_legend=True)) for question in questions]
        self._plan = lru_cache(maxsize=64)(self._make_plan)
        self._unstamped = self._make_plan(tuple((stamps or {}).items()))

    def _make_plan(self, stamped: tuple[tuple[str, str], ...]) -> list[tuple[str, str, AnswerReader | None]]:
        """For each question: its id, the key to look under, and no reader if that key was worded otherwise."""
        by_key, by_fingerprint = dict(stamped), {fingerprint: key for key, fingerprint in stamped}
        plan: list[tuple[str, str, AnswerReader | None]] = []
        for question, reader in self._readers:
            if by_key.get(question.key) == question.fingerprint:
                plan.append((question.id, question.key, reader))
            elif question.fingerprint in by_fingerprint:
                plan.append((question.id, by_fingerprint[question.fingerprint], reader))
            elif old_key := next((key for key in (question.key, question.id) if key in by_key), None):
                plan.append((question.id, old_key, None))
            else:
                plan.append((question.id, question.key, reader))
        return plan

    def read(self, line: Line) -> tuple[dict[str, Numbers], tuple[str, ...], str | None]:
        """The answers by question id, the ids of stale questions, and the error if the record failed."""
        if not line.answers:
            return {}, (), as_text(line.error) if line.error else None
        answers: dict[str, Numbers] = {}
        stale: tuple[str, ...] = ()
        plan = self._plan(tuple(line.fingerprints.items())) if line.fingerprints else self._unstamped
        for question, key, reader in plan:
            if (raw := line.answers.get(key)) is None:
                continue
            try:
                if reader:
                    answers[question] = reader.read(bytes(raw))
                else:
                    stale += (question,)
            except OtherWording:
                stale += (question,)
            except BadAnswer as error:
                return {}, (), str(error)
        return answers, stale, None


def read_recording(battery: Battery, texts: Iterable[str]) -> Run:
    reader, texts, start = _BatchReader(battery), iter(texts), 1
    try:
        while batch := list(islice(texts, _BATCH)):
            reader.add(batch, start)
            start += len(batch)
    except UnicodeDecodeError:
        raise BadInput(_NOT_UNICODE) from None
    return reader.run()


class _BatchReader:
    """Takes the usual lines by column, which leaves Python little to do for each, and the others one by one."""

    def __init__(self, battery: Battery) -> None:
        self._questions, self._sent = battery.questions, set(battery.fields)
        self._reader, self._builder = LineReader(battery.questions), RunBuilder(battery)
        self._records, self._fields = Records(), dict[str, Any]()
        self._compact = _Compact()
        narrowed: list[Any] = [
            ("state", str | dict[str, Any] | list[Any]),
            ("format", Literal[FORMAT], FORMAT),
            ("fingerprints", usual_answers.fingerprints_type(battery.questions) | None, None),
            ("answers", usual_answers.answers_type(battery.questions) | None, None),
            *((name, msgspec.Raw, None) for name in _OBJECTS),
        ]
        self._usual = msgspec.json.Decoder(msgspec.defstruct("Usual", narrowed, bases=(Line,), gc=False))

    def add(self, texts: list[str], start: int) -> None:
        """`start` is the number of the first line."""
        numbers: Sequence[int] = range(start, start + len(texts))
        try:
            lines: list[Any] = list(map(self._usual.decode, texts))
            objects = self._objects(lines)
        except (msgspec.DecodeError, RecursionError):
            parsed = list(parse_lines(texts, start))
            numbers, texts = [number for number, _, _ in parsed], [text for _, text, _ in parsed]
            lines = [line for _, _, line in parsed]
            objects, usual = self._objects(lines), []
        else:
            usual = self._add_usual(lines)
        if len(usual) < len(lines):
            for offset in sorted(set(range(len(lines))).difference(usual)):
                line = lines[offset]
                self._add_one(len(self._records) + offset, line if type(line) is Line else parse_line(texts[offset]))
        self._add_records(lines, numbers, objects)

    def run(self) -> Run:
        if not len(self._records):
            raise BadInput("The recording is empty.")
        return self._builder.build(replace(self._records, fields=tuple(self._fields)))

    def _add_usual(self, lines: list[Any]) -> list[int]:
        """The offsets of the lines that it could take: answered, sound, and from one source."""
        first, sent = next((line for line in lines if line.answers), lines[0]), self._sent
        backend, model = first.backend, first.model
        offsets = [
            offset
            for offset, line in enumerate(lines)
            if line.answers
            and not line.stages
            and line.model == model
            and line.backend == backend
            and (not sent or (type(line.state) is dict and line.state.keys() == sent))
        ]
        matrices, sound = usual_answers.matrices(self._questions, [lines[offset].answers for offset in offsets])
        taken = np.array(offsets, np.intp)[sound]
        if len(taken):
            self._builder.add_many(taken + len(self._records), _source(first), [each[sound] for each in matrices])
        return list(taken.tolist())

    def _add_one(self, row: int, line: Line) -> None:
        answers, stale, error = self._reader.read(line)
        if self._sent and not (isinstance(line.state, dict) and line.state.keys() == self._sent):
            answers, stale = {}, (*answers, *stale)  # the model saw other fields than this battery sends
        self._builder.add(row, _source(line), answers, stale, error, to_json(line.stages) if line.stages else None)

    def _add_records(self, lines: list[Any], numbers: Sequence[int], objects: list[list[str]]) -> None:
        records, states = self._records, [line.state for line in lines]
        ids = [line.id for line in lines]
        if None in ids:
            ids = [number if name is None else name for number, name in zip(numbers, ids, strict=True)]
        records.ids.extend(map(str, ids))
        records.states.extend(_ENCODER.encode_lines(states).decode().split("\n")[:-1])
        for state in states:
            if type(state) is dict:
                self._fields |= state  # only its keys, in their order, are used
        for column, texts in zip((records.expect, records.meta, records.provenance), objects, strict=True):
            column.extend(texts)

    def _objects(self, lines: list[Any]) -> list[list[str]]:
        columns = (list(map(attrgetter(name), lines)) for name in _OBJECTS)
        return [self._compact.all(column) if any(column) else ["{}"] * len(column) for column in columns]


class _Compact(dict[bytes, str]):
    """Objects as compact JSON. Labels and the like repeat from line to line, so each spelling is decoded once."""

    def all(self, objects: list[Any]) -> list[str]:
        if len(self) > 2**14:
            self.clear()
        return list(map(self.__getitem__, map(_ENCODER.encode, objects)))

    def __missing__(self, raw: bytes) -> str:
        text = self[raw] = intern(to_json(_OBJECT.decode(raw) or {}))
        return text


def _source(line: Line) -> Source:
    return Source(line.backend or RECORDED, line.model or "")


def write_line(record: Record, reply: Reply) -> str:
    """The line holds the state as sent. Fields that were not sent move to `meta`, where rules still find them."""
    state = msgspec.json.decode(reply.request.state)
    unsent = {}
    if isinstance(record.state, dict) and isinstance(state, dict) and len(record.state) > 1:
        unsent = {name: value for name, value in record.state.items() if name not in state}
    answered = [question for question in reply.request.questions if question.id in reply.answers]
    line = {
        "expect": record.expect,
        "meta": unsent | record.meta,
        "provenance": record.provenance,
        "format": FORMAT,
        "backend": reply.source.backend,
        "model": reply.source.model,
        "fingerprints": {question.key: question.fingerprint for question in answered},
        "answers": {question.key: write_answer(question, reply.answers[question.id]) for question in answered},
        "stages": reply.stages and msgspec.Raw(reply.stages),
        "error": reply.error,
    }
    return to_json({"id": record.id, "state": state} | {name: part for name, part in line.items() if part}) + "\n"


def replies_of(run: Run, rows: Iterable[int] | None = None) -> Iterator[Reply]:
    """A run's columns as replies again."""
    for request in main_requests(run.battery, run.records, rows):
        row = request.row
        answers = {q: numbers for q, column in run.columns.items() if (numbers := column.numbers(row))}
        yield Reply(
            request, run.source(row) or Source(""), answers, error=run.errors.get(row), stages=run.stages.get(row)
        )


def write_recording(run: Run) -> Iterator[str]:
    return map(write_line, run.records, replies_of(run))
