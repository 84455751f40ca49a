"""One line of a recording, and which of its answers are to the present wording."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text
from batteries.base.moments import moment_of
from batteries.data.answers import RECORDED, Numbers, Source
from batteries.data.logged import outcome_columns
from batteries.data.records import Record
from batteries.data.wire import AnswerReader, BadAnswer, OtherWording, decode
from batteries.design.questions import Question
from batteries.formats.battery_json import question_from
from batteries.formats.recording.secrets import error_text
from batteries.formats.recording.ties import Ties

FORMAT = 1
NOT_UNICODE = "The recording is not Unicode text. Save it as UTF-8."

#: For each question: its id, the key to look under, and no reader if that key was worded otherwise.
Plan = tuple[tuple[str, str, AnswerReader | None], ...]
Fingerprints = tuple[tuple[str, str], ...]


class Stage(msgspec.Struct, gc=False):
    """One of a record's further requests, whole, and its answers."""

    stage: str
    state: Any
    questions: dict[str, Any]
    answers: dict[str, msgspec.Raw]
    backend: str | None = None
    model: str | None = None
    endpoint: str | None = None

    def line(self, fingerprints: dict[str, str] | None = None) -> "Line":
        """Give it as a line. A caller that knows its questions' fingerprints saves their hashing."""
        return Line(
            self.state,
            backend=self.backend,
            model=self.model,
            endpoint=self.endpoint,
            fingerprints=fingerprints or {key: fingerprint(body) for key, body in self.questions.items()},
            answers=self.answers,
        )


class Line(msgspec.Struct, gc=False, omit_defaults=True):
    #: None if the record was logged without its text.
    state: Any = None
    id: str | int | None = None
    expect: dict[str, Any] | None = None
    meta: dict[str, Any] | None = None
    provenance: dict[str, Any] | None = None
    format: int = FORMAT
    backend: str | None = None
    model: str | None = None
    endpoint: str | None = None
    #: The wording that was asked, by question key. Only recordings that we wrote have them.
    fingerprints: dict[str, str] | None = None
    answers: dict[str, msgspec.Raw] | None = None
    error: Any = None
    stages: list[Stage] | None = None
    #: False for a record that its run left out. Another program's log may mean something else by the key.
    asked: Any = None
    #: The request's questions as they were sent. Where a line has them, they are its wording.
    questions: msgspec.Raw = msgspec.Raw()
    #: What a program in production adds: when it asked, its own outcome for each decision's name, the experiment and
    #: certificate that it was exported under, and a hash of a state that it leaves out.
    time: Any = None
    outcomes: Any = None
    experiment: Any = None
    certificate: Any = None
    digest: Any = None

    @property
    def wording(self) -> Fingerprints:
        """Each key that was asked, with its fingerprint. It is empty if the line does not say."""
        return (self.questions and _fingerprints(bytes(self.questions))) or tuple((self.fingerprints or {}).items())

    @property
    def is_result(self) -> bool:
        """Whether it says what came of a record, which is all that a line without text is for."""
        answered = self.answers or (self.answers is not None and self.model)  # a pattern may have had nothing to ask
        return bool(answered or self.error or self.backend or self.asked is False)

    @property
    def failure(self) -> str | None:
        """Its error in words. Another program's may quote a key."""
        return (as_text(self.error) if self.backend else error_text(self.error)) if self.error else None

    @property
    def moment(self) -> datetime | None:
        return moment_of(self.time)

    @property
    def source(self) -> Source:
        return Source(self.backend or RECORDED, self.model or "", self.endpoint or "")

    def record(self, number: int) -> Record:
        name = str(default_id(number, self.state) if self.id is None else self.id)
        meta = (self.meta or {}) | outcome_columns(self.outcomes)
        return Record(name, self.state, self.expect or {}, meta, self.provenance or {})


def default_id(number: int, state: Any) -> int | str:
    """Name a line that has no id. One without text is looked up by id, so it must not pass for the record `number`."""
    return f"line {number}" if state is None else number


@lru_cache(maxsize=64)
def _fingerprints(questions: bytes) -> Fingerprints:
    bodies = msgspec.json.decode(questions)
    if not isinstance(bodies, dict):  # another program's log may count or list its questions under the key
        return ()
    return tuple((key, _fingerprint(key, body)) for key, body in bodies.items() if isinstance(body, dict))


def _fingerprint(key: str, body: dict[str, Any]) -> str:
    """Hash a question as a battery would, since clients differ in the order of its parts and in sending nulls."""
    try:
        return question_from(key, body).fingerprint
    except BadInput:
        return fingerprint(body)


_LINE = msgspec.json.Decoder(Line)
_STAGES = msgspec.json.Decoder(list[Stage])


def parse_line(text: str) -> Line:
    return decode(_LINE, text)


def parse_stages(text: str | None) -> list[Stage]:
    return _STAGES.decode(text) if text else []


def parse_lines(texts: Iterable[str | bytes], start: int = 1) -> Iterator[tuple[int, str, Line]]:
    """Parse each line that is not blank, with its number and its text."""
    number = 0
    try:
        for number, given in enumerate(texts, start):
            text = given.decode() if isinstance(given, bytes) else given
            if text and not text.isspace():
                line = parse_line(text)
                if line.format != FORMAT:
                    raise BadInput(f"Line {number} has format {line.format}. Upgrade Battery Designer to read it.")
                if line.state is None and not line.is_result:
                    raise msgspec.ValidationError("it has neither a `state` nor `answers`")
                yield number, text, line
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(
            f"Line {number} is not a line of a recording: {error}. Each line is one JSON object with a “state”, "
            "and “answers” or an “error”."
        ) from None
    except UnicodeDecodeError:
        raise BadInput(NOT_UNICODE) from None


class LineReader:
    """Finds a line's answers to some questions, telling answers to other wording from current ones.

    A key with neither a fingerprint nor a tie is matched by its options and legend alone. If it fits, it is tied to
    that wording, so that a later rewording makes its answers stale.
    """

    def __init__(self, questions: Sequence[Question], ties: Ties | None = None) -> None:
        self._readers = [(question, AnswerReader(question, check_legend=True)) for question in questions]
        self._plan = lru_cache(maxsize=64)(self._make_plan)
        self._ties, self._untried = ties, {question.key: question for question in questions}

    def plan(self, line: Line) -> Plan:
        """Say under which key a line answers each question, and whether in its present wording."""
        if (wording := line.wording) or not line.answers or self._ties is None:
            return self._plan(wording)
        tied = self._ties.by_key()
        for key in [key for key in self._untried if key in line.answers]:
            question = self._untried.pop(key)
            if key not in tied and not LineReader([question]).read(line)[1]:
                tied[key] = question.fingerprint
        return self._plan(tuple(tied.items()))

    def _make_plan(self, wording: Fingerprints) -> Plan:
        by_key, by_fingerprint = dict(wording), {fingerprint: key for key, fingerprint in wording}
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
        return tuple(plan)

    def read(self, line: Line) -> tuple[dict[str, Numbers], tuple[str, ...], str | None]:
        """Give the answers by question id, the ids of stale questions, and the error if the record failed."""
        if not line.answers:
            return {}, (), line.failure
        answers: dict[str, Numbers] = {}
        stale: tuple[str, ...] = ()
        for question, key, reader in self.plan(line):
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
