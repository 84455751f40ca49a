"""Recordings: a record and its answers on each line. Scripts, run output and production logs all take this form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, compress, islice
from sys import intern
from typing import Any

import msgspec

from batteries.answers import RECORDED, Numbers, Reply, Run, RunBuilder, Source
from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.questions import Question
from batteries.records import Record, Records
from batteries.request import requests_for
from batteries.values import as_text, to_json
from batteries.wire import AnswerReader, BadAnswer, OtherWording, decode, write_answer

FORMAT = 1
#: Lines that are read at a time: few enough to stay in the processor's cache.
_BATCH = 256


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

    def record(self, number: int) -> Record:
        name = str(number if self.id is None else self.id)
        return Record(name, self.state, self.expect or {}, self.meta or {}, self.provenance or {})


_LINE = msgspec.json.Decoder(Line)
_ENCODER = msgspec.json.Encoder()


def parse_line(text: str) -> Line:
    return decode(_LINE, text)


def parse_lines(texts: Iterable[str]) -> Iterator[tuple[int, str, Line]]:
    """Each line that is not blank, with its number and its text."""
    number = 0
    try:
        for number, text in enumerate(texts, 1):
            if text and not text.isspace():
                line = decode(_LINE, text)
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
        raise BadInput("The recording is not Unicode text. Save it as UTF-8.") from None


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

    def _plan_for(self, line: Line) -> list[tuple[str, str, AnswerReader | None]]:
        return self._plan(tuple(line.fingerprints.items())) if line.fingerprints else self._unstamped

    def packed(self, like: Line, lines: Sequence[Line]) -> list[list[bytes]]:
        """Each question's answers, if the lines have the fingerprints of `like`. Empty where `read` has more to say."""
        answers = [line.answers or {} for line in lines]
        return [
            list(map(reader.packed, [bytes(each.get(key, b"")) for each in answers])) if reader else [b""] * len(lines)
            for _, key, reader in self._plan_for(like)
        ]

    def read(self, line: Line) -> tuple[dict[str, Numbers], tuple[str, ...], str | None]:
        """The answers by question id, the ids of stale questions, and the error if the record failed."""
        if not line.answers:
            return {}, (), as_text(line.error) if line.error else None
        answers: dict[str, Numbers] = {}
        stale: tuple[str, ...] = ()
        for question, key, reader in self._plan_for(line):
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
    """Lines are taken in batches and by column, which leaves Python little to do for each."""
    reader, builder, records = LineReader(battery.questions), RunBuilder(battery), Records()
    parsed, fields = parse_lines(texts), dict[str, None]()
    while batch := list(islice(parsed, _BATCH)):
        lines = [line for _, _, line in batch]
        states = [line.state for line in lines]
        _add_answers(builder, reader, set(battery.fields), lines, len(records))
        fields |= dict.fromkeys(chain.from_iterable([state for state in states if isinstance(state, dict)]))
        records.ids.extend([str(number if line.id is None else line.id) for number, _, line in batch])
        records.states.extend(_ENCODER.encode_lines(states).decode().split("\n")[:-1])
        records.expect.extend(_held_once([line.expect for line in lines]))
        records.meta.extend(_held_once([line.meta for line in lines]))
        records.provenance.extend(_held_once([line.provenance for line in lines]))
    if not len(records):
        raise BadInput("The recording is empty.")
    return builder.build(replace(records, fields=tuple(fields)))


def _held_once(objects: list[dict[str, Any] | None]) -> Iterable[str]:
    """As JSON. These repeat from record to record."""
    if not any(objects):
        return ["{}"] * len(objects)
    return map(intern, _ENCODER.encode_lines([each or {} for each in objects]).decode().split("\n")[:-1])


def _add_answers(builder: RunBuilder, reader: LineReader, fields: set[str], lines: list[Line], start: int) -> None:
    """Lines that are like the first answered one, and have no fault, go in together. The rest go one by one."""
    usual = next((line for line in lines if line.answers), lines[0])
    backend, model, fingerprints = usual.backend, usual.model, usual.fingerprints
    # A model that saw other fields than this battery sends has answered another question.
    fits = [not fields or (isinstance(line.state, dict) and line.state.keys() == fields) for line in lines]
    alike = [line.model == model and line.backend == backend and line.fingerprints == fingerprints for line in lines]
    columns = reader.packed(usual, lines)
    plain = list(map(all, zip(fits, alike, *columns, strict=True)))
    if rows := list(compress(range(start, start + len(lines)), plain)):
        builder.add_packed(rows, _source(usual), [b"".join(compress(column, plain)) for column in columns])
    if len(rows) == len(lines):
        return
    for offset, line in enumerate(lines):
        if not plain[offset]:
            answers, stale, error = reader.read(line)
            if not fits[offset]:
                answers, stale = {}, (*answers, *stale)
            builder.add(start + offset, _source(line), answers, stale, error)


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
        "error": reply.error,
    }
    return to_json({"id": record.id, "state": state} | {name: part for name, part in line.items() if part}) + "\n"


def replies_of(run: Run, rows: Iterable[int] | None = None) -> Iterator[Reply]:
    """A run's columns as replies again."""
    for request in requests_for(run.battery, run.records, rows):
        row = request.row
        answers = {q: numbers for q, column in run.columns.items() if (numbers := column.numbers(row))}
        yield Reply(request, run.source(row) or Source(""), answers, error=run.errors.get(row))


def write_recording(run: Run) -> Iterator[str]:
    return map(write_line, run.records, replies_of(run))
