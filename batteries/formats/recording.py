"""Recordings: a record and its answers on each line. Scripts, run output and production logs all take this form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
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


def parse_line(text: str) -> Line:
    return decode(_LINE, text)


def parse_lines(texts: Iterable[str]) -> Iterator[tuple[int, str, Line]]:
    """Each line that is not blank, with its number and its text."""
    number = 0
    try:
        for number, text in enumerate(texts, 1):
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
    reader, builder = LineReader(battery.questions), RunBuilder(battery)
    fields, source = set(battery.fields), lru_cache(Source)

    def records() -> Iterator[Record]:
        for row, (number, _, line) in enumerate(parse_lines(texts)):
            answers, stale, error = reader.read(line)
            if fields and not (isinstance(line.state, dict) and line.state.keys() == fields):
                answers, stale = {}, (*answers, *stale)  # the model saw other fields than this battery sends
            builder.add(row, source(line.backend or RECORDED, line.model or ""), answers, stale, error)
            yield line.record(number)

    run = builder.build(Records.of(records()))
    if not len(run):
        raise BadInput("The recording is empty.")
    return run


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
