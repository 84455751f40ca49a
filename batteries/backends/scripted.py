"""Answers from a recording. A record that has none stays unanswered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Event

from batteries.answers import BY_HAND, SCRIPTED, Reply, Source
from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.formats.load import reading
from batteries.formats.recording import Line, LineReader, Stage, parse_line, parse_lines
from batteries.formats.text import json_lines
from batteries.questions import Question
from batteries.records import Records
from batteries.request import MAIN_STAGE, Request
from batteries.values import to_json


class Script:
    """A recording's lines, looked up by exact state."""

    def __init__(self, texts: Iterable[str], stamps: Mapping[str, str] | None = None) -> None:
        #: The wording that each key is taken to answer, on lines that carry no fingerprints.
        self.stamps = dict(stamps or {})
        self.lines: list[str] = []
        self._by_state: dict[str, str] = {}
        self._by_state_and_id: dict[tuple[str, str], str] = {}
        self._by_stage: dict[tuple[str, str], list[Stage]] = {}
        self._examples: dict[str, Line] = {}
        for _, text, line in parse_lines(texts):
            self.lines.append(text)
            state = to_json(line.state)
            if self._by_state.setdefault(state, text) is not text:
                self._by_state_and_id.setdefault((state, str(line.id)), text)
            for stage in line.stages or ():
                self._by_stage.setdefault((stage.stage, to_json(stage.state)), []).append(stage)
            if line.answers and not line.fingerprints and not line.answers.keys() <= self._examples.keys():
                self._examples = dict.fromkeys(line.answers, line) | self._examples
        if not self.lines:
            raise BadInput("The recording is empty.")

    @property
    def states(self) -> int:
        return len(self._by_state)

    def stamp(self, battery: Battery) -> None:
        """Tie each key to the first wording that it fits, so that a later rewording makes its answers stale."""
        for question in battery.questions:
            example = self._examples.get(question.key)
            if example and question.key not in self.stamps and not LineReader([question]).read(example)[1]:
                self.stamps[question.key] = question.fingerprint

    def find(self, state: str, record_id: str) -> Line | None:
        text = self._by_state_and_id.get((state, record_id)) or self._by_state.get(state)
        return parse_line(text) if text else None

    def find_stage(self, request: Request) -> Line | None:
        """Of those with the request's exact state, one that asked the same questions, or else any."""
        found = self._by_stage.get((request.stage, request.state), [])
        asked = request.body()["questions"] if len(found) > 1 else None
        return next((stage.line() for stage in sorted(found, key=lambda stage: stage.questions != asked)), None)

    def records(self) -> Records:
        return Records.of(line.record(number) for number, _, line in parse_lines(self.lines))


def load_script(path: Path | str) -> Script:
    path = Path(path)
    with reading(path), path.open("rb") as stream:
        return Script(json_lines(stream))


class Scripted:
    """Of several scripts, the first that has a record answers it."""

    name = SCRIPTED

    def __init__(self, *scripts: Script, place: str = "") -> None:
        self.place = place
        self.scripts = scripts
        self._questions: tuple[Question, ...] = ()
        self._readers: list[LineReader] = []

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        yield [self._reply(request) for request in requests]

    def _reply(self, request: Request) -> Reply:
        if request.questions is not self._questions:
            self._questions = request.questions
            self._readers = [LineReader(request.questions, script.stamps) for script in self.scripts]
        for script, reader in zip(self.scripts, self._readers, strict=True):
            main = request.stage == MAIN_STAGE
            if line := script.find(request.state, request.record_id) if main else script.find_stage(request):
                answers, stale, error = reader.read(line)
                source = Source(BY_HAND if line.backend == BY_HAND else SCRIPTED, line.model or "")
                return Reply(request, source, answers, stale, error)
        return Reply(request, Source(SCRIPTED))
