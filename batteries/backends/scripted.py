"""Answers from a recording. A record that has none stays unanswered."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from threading import Event
from typing import BinaryIO

import numpy as np

from batteries.backends.base import ReplyColumns
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.data.answers import BY_HAND, SCRIPTED, Column, Reply, Run, RunBuilder, Source, width
from batteries.data.counts import Result
from batteries.data.logged import NO_STATE
from batteries.data.records import Records
from batteries.data.request import MAIN_STAGE, Request
from batteries.design.battery import Battery
from batteries.design.questions import Question
from batteries.formats.recording import Line, LineReader, Stage, Ties, log_lines, read_batches
from batteries.formats.text import undecoded_lines


def _hashes(states: Iterable[int], ids: Iterable[str]) -> Rows:
    """Hash each record's state, alone and with its id. The 64 bits stand in for text that is not kept."""
    alone = np.fromiter(states, np.intp)
    return np.array([alone, alone * 3 + np.fromiter(map(hash, ids), np.intp)])


def _asking(questions: Sequence[Question]) -> Battery:
    """Make a battery of some questions. It names no fields, so an answer about any state counts."""
    return Battery(name="Script", questions=tuple(questions))


class _Recorded:
    """A script's answers to some questions, with a row for each line."""

    def __init__(self, battery: Battery, lines: Iterable[str | bytes], ties: Ties) -> None:
        builder = RunBuilder(battery)
        batches = read_batches(battery, lines, builder, ties)
        hashes = np.hstack([_hashes(map(hash, records.states), records.ids) for records in batches])
        self.run = builder.build(Records([""] * hashes.shape[1]))
        #: A line that has further stages has a source even without answers of its own.
        self.answered = np.any([column.answered for column in self.run.columns.values()], axis=0)
        self.failed = np.isin(np.arange(len(self.run)), list(self.run.errors))
        # A capture may hold a state several times: failed, in other wording, and answered.
        order = np.argsort(self.run.results() != Result.ANSWERED, kind="stable")
        indexes = (np.unique(each[order], return_index=True) for each in hashes)
        self._indexes = [(known, order[first]) for known, first in indexes]

    def find(self, hashes: Rows) -> Rows:
        """Find a line with each record's state and id, or else its state, or else its id and no text, or -1.

        Of several it is the first that answers every question, or else the first.
        """
        lines = np.full(hashes.shape[1], -1)
        without_text = hashes[1] + 3 * (hash(NO_STATE) - hashes[0])
        for wanted, (known, first) in zip((without_text, *hashes), (self._indexes[1], *self._indexes), strict=True):
            places = np.searchsorted(known, wanted) % len(known)
            lines = np.where(known[places] == wanted, first[places], lines)
        return lines


class Script:
    """A recording, looked up by exact state. Only its numbers are held: its text is read again when that is needed."""

    def __init__(self, lines: Iterable[str | bytes], ties: Ties | None = None) -> None:
        self.lines = list(lines) if isinstance(lines, Iterator) else lines
        #: It gains a tie for each question that it fits for the first time.
        self.ties = ties or Ties()
        self._last: tuple[object, _Recorded] | None = None

    def read(self, questions: Sequence[Question]) -> _Recorded:
        """Read the answers to some questions. Raises BadInput if this is no recording."""
        wording, last = [(question.id, question.key, question.fingerprint) for question in questions], self._last
        if last is None or last[0] != wording:
            last = self._last = wording, _Recorded(_asking(questions), self.lines, self.ties)
        return last[1]

    def parsed(self) -> Iterator[Line]:
        return (line for _, _, line in log_lines(self.lines))

    @property
    def states(self) -> int:
        """How many different states it has."""
        return len({to_json(line.state) for line in self.parsed()})

    def records(self) -> Records:
        """Give its lines as records, with their labels."""
        lines = enumerate(self.parsed(), 1)
        if not (records := Records.of(line.record(number) for number, line in lines if line.state is not None)):
            raise BadInput("The log has answers by id, and no text. Add its records on the Records page.")
        return records

    def has(self, request: Request) -> bool:
        """Tell whether a line has the state of a main request."""
        hashes = _hashes([hash(request.state)], [request.record_id])
        return bool(request.questions and self.read(request.questions).find(hashes)[0] >= 0)

    def find_stage(self, request: Request) -> Line | None:
        """Find a stage with the request's exact state, preferring one that asked the same questions."""
        found = self._stages.get((request.stage, request.state), [])
        asked = request.body()["questions"] if len(found) > 1 else None
        return next((stage.line() for stage in sorted(found, key=lambda stage: stage.questions != asked)), None)

    @cached_property
    def _stages(self) -> dict[tuple[str, str], list[Stage]]:
        stages: dict[tuple[str, str], list[Stage]] = {}
        for stage in (stage for line in self.parsed() for stage in line.stages or ()):
            stages.setdefault((stage.stage, to_json(stage.state)), []).append(stage)
        return stages


@dataclass(frozen=True)
class FileLines:
    """The lines of a file, from its start each time."""

    open: Callable[[], BinaryIO]

    def __iter__(self) -> Iterator[str | bytes]:
        with self.open() as stream:
            yield from undecoded_lines(stream)


class Scripted:
    """Replays scripts. The first that has a record answers it."""

    name = SCRIPTED

    def __init__(self, *scripts: Script, place: str = "") -> None:
        self.place = place
        self.scripts = scripts

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[Sequence[Reply]]:
        for (stage, questions), group in groupby(requests, attrgetter("stage", "questions")):
            alike = list(group)
            if stage == MAIN_STAGE:
                yield ReplyColumns(alike, self._replay(_asking(questions), alike))
            else:
                reader = LineReader(questions)
                yield [self._stage_reply(request, reader) for request in alike]

    def _replay(self, battery: Battery, requests: Sequence[Request]) -> Run:
        """Look all the requests up at once, and give a row for each."""
        size, errors = len(requests), dict[int, str]()
        ids, states = (list(map(attrgetter(part), requests)) for part in ("record_id", "state"))
        records = Records(ids, states, blank := ["{}"] * size, blank, blank)
        hashes, wanted = _hashes(map(hash, states), ids), np.ones(size, bool)
        columns = {q.id: Column(q, np.full((size, width(q)), np.nan), np.zeros(size, bool)) for q in battery.questions}
        codes, sources = np.full(size, -1, np.int16), dict[Source, int]()
        for recorded in (script.read(battery.questions) for script in self.scripts):
            found, run = recorded.find(hashes), recorded.run
            rows = np.flatnonzero(wanted & (found >= 0))
            wanted[rows], lines = False, found[rows]
            for question, column in run.columns.items():
                columns[question].matrix[rows] = column.matrix[lines]
                columns[question].stale[rows] = column.stale[lines]
            given = np.where(recorded.answered[lines], run.source_codes[lines], -1)
            for code in dict.fromkeys(given[given >= 0].tolist()):
                codes[rows[given == code]] = sources.setdefault(_replayed(run.sources[code]), len(sources))
            failed = recorded.failed[lines]
            errors |= dict(zip(rows[failed].tolist(), map(run.errors.__getitem__, lines[failed].tolist()), strict=True))
        return Run(battery, records, columns, tuple(sources), codes, errors)

    def _stage_reply(self, request: Request, reader: LineReader) -> Reply:
        for script in self.scripts:
            if line := script.find_stage(request):
                return Reply(request, _replayed(line.source), *reader.read(line))
        return Reply(request, Source(SCRIPTED))


def _replayed(recorded: Source) -> Source:
    return recorded._replace(backend=BY_HAND if recorded.backend == BY_HAND else SCRIPTED)
