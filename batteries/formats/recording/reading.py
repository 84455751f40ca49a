"""A recording of any size as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter
from sys import intern
from typing import Any

import msgspec
import numpy as np

from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.jsontext import each_to_json, to_json
from batteries.data.answers import Run, RunBuilder
from batteries.data.logged import outcome_columns
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.formats.recording.appended import BLANK
from batteries.formats.recording.fast_path import OBJECTS, FastPath
from batteries.formats.recording.lines import NOT_UNICODE, Line, LineReader, default_id, parse_lines
from batteries.formats.recording.logs import recording_lines
from batteries.formats.recording.shapes import Hints
from batteries.formats.recording.ties import Ties

#: Lines that are read at a time: few enough to stay in the processor's cache.
_BATCH = 512
NO_LINES = (
    "The file is empty, or has no line of a recording or a log. Such a line is JSON with a “state” and its “answers”, "
    "a request and its response, or an id and its “answers”."
)
_OBJECT = msgspec.json.Decoder(dict[str, Any] | None)
_ENCODER = msgspec.json.Encoder()


def read_recording(battery: Battery, texts: Iterable[str | bytes], ties: Ties | None = None) -> Run:
    """Read a recording or a log as a run. Without `ties`, lines that give no wording answer whatever they fit."""
    builder, records, fields = RunBuilder(battery), Records(), dict[str, None]()
    for batch in read_batches(battery, texts, builder, ties):
        for column in ("ids", "states", *OBJECTS):
            getattr(records, column).extend(getattr(batch, column))
        fields |= dict.fromkeys(batch.fields)
    return builder.build(replace(records, fields=tuple(fields)))


def read_batches(
    battery: Battery, texts: Iterable[str | bytes], builder: RunBuilder, ties: Ties | None
) -> Iterator[Records]:
    """Give the records, some at a time. Their answers go to `builder`."""
    reader, texts, start = (
        _BatchReader(battery, builder, ties),
        recording_lines(texts, Hints.of(battery), times=False),
        1,
    )
    try:
        while batch := list(islice(texts, _BATCH)):
            yield reader.read(batch, start)
            start += len(batch)
    except UnicodeDecodeError:
        raise BadInput(NOT_UNICODE) from None
    if not reader.rows:
        raise BadInput(NO_LINES if start > 1 else "The recording is empty.")


class _BatchReader:
    """Takes lines that are alike by column, which leaves Python little to do for each, and the others one by one."""

    def __init__(self, battery: Battery, builder: RunBuilder, ties: Ties | None) -> None:
        self.rows = 0
        self._sent, self._text_state, self._builder = set(battery.fields), battery.text_state, builder
        self._reader, self._compact = LineReader(battery.questions, ties), _Compact()
        self._fast_path = lru_cache(maxsize=16)(lambda plan, keys: FastPath(battery.questions, plan, keys))

    def read(self, texts: list[str | bytes], start: int) -> Records:
        """Read a batch whose first line has the number `start`. The first with answers shows what to expect."""
        example = next((line for _, _, line in parse_lines(texts, start) if line.answers), Line(""))
        fast_path = self._fast_path(self._reader.plan(example), frozenset(example.answers or ()))
        numbers: Sequence[int] = range(start, start + len(texts))
        kept = texts
        if BLANK in texts:
            numbers = [number for number in numbers if texts[number - start] != BLANK]
            kept = [texts[number - start] for number in numbers]
        try:
            lines = fast_path.decode(kept)
            records = self._records(lines, numbers)
        except (msgspec.DecodeError, RecursionError):
            parsed = list(parse_lines(texts, start))
            records = self._records([line for _, _, line in parsed], [number for number, _, _ in parsed])
            others = [(offset, line) for offset, (_, _, line) in enumerate(parsed)]
        else:
            taken = self._add_alike(fast_path, lines)
            left = np.delete(np.arange(len(lines)), taken).tolist()
            others = [(offset, line) for offset in left for _, _, line in parse_lines([kept[offset]], numbers[offset])]
        for offset, line in others:
            self._add_one(self.rows + offset, line)
        self.rows += len(records)
        return records

    def _add_alike(self, fast_path: FastPath, lines: list[Any]) -> Rows:
        """Add the lines that the fast path can take, and give their offsets: those that are sound and alike."""
        if not fast_path.current:
            return np.zeros(0, np.intp)
        first, sent, text_state = next(line for line in lines if line.answers), self._sent, self._text_state
        backend, model, endpoint, fingerprints = first.backend, first.model, first.endpoint, first.fingerprints
        questions = first.questions
        offsets = [
            offset
            for offset, line in enumerate(lines)
            if line.answers
            and line.model == model
            and line.backend == backend
            and line.endpoint == endpoint
            and line.fingerprints == fingerprints
            and line.questions == questions
            and (not sent or (type(line.state) is dict and line.state.keys() == sent) or line.state is None)
            and (not text_state or type(line.state) is str or line.state is None)
        ]
        matrices, sound = fast_path.matrices([lines[offset].answers for offset in offsets])
        taken, source = np.array(offsets, np.intp)[sound], first.source
        if len(taken):
            self._builder.add_many(taken + self.rows, source, [each[sound] for each in matrices])
        if any(stages := [line.stages for line in lines]):
            self._builder.add_stages({self.rows + at: to_json(stages[at]) for at in taken.tolist() if stages[at]})
        for row in (taken + self.rows).tolist() if fast_path.stale else ():
            self._builder.add(row, source, {}, fast_path.stale, None)
        return taken

    def _add_one(self, row: int, line: Line) -> None:
        answers, stale, error = self._reader.read(line)
        if line.asked is False and not (line.answers or line.stages or error):
            self._builder.skip([row])
        other_fields = self._sent and not (isinstance(line.state, dict) and line.state.keys() == self._sent)
        if line.state is not None and (other_fields or (self._text_state and not isinstance(line.state, str))):
            answers, stale = {}, (*answers, *stale)  # the model saw another state than this battery sends
        self._builder.add(row, line.source, answers, stale, error, to_json(line.stages) if line.stages else None)

    def _records(self, lines: list[Any], numbers: Sequence[int]) -> Records:
        ids, states = [line.id for line in lines], [line.state for line in lines]
        if None in ids:
            named = zip(ids, numbers, states, strict=True)
            ids = [default_id(number, state) if name is None else name for name, number, state in named]
        expect, meta, provenance = (self._compact.all(list(map(attrgetter(name), lines))) for name in OBJECTS)
        if any(outcomes := [line.outcomes for line in lines]):
            meta = list(map(_with_outcomes, meta, map(_ENCODER.encode, outcomes)))
        fields = dict.fromkeys(chain.from_iterable([state for state in states if type(state) is dict]))
        return Records(list(map(str, ids)), each_to_json(states), expect, meta, provenance, tuple(fields))


@lru_cache(maxsize=4096)
def _with_outcomes(meta: str, outcomes: bytes) -> str:
    return to_json(msgspec.json.decode(meta) | outcome_columns(msgspec.json.decode(outcomes)))


class _Compact(dict[bytes, str]):
    """Objects as compact JSON. Labels and the like repeat from line to line, so each spelling is decoded once."""

    def all(self, objects: list[Any]) -> list[str]:
        if not any(objects):
            return ["{}"] * len(objects)
        if len(self) > 2**14:
            self.clear()
        return list(map(self.__getitem__, map(_ENCODER.encode, objects)))

    def __missing__(self, raw: bytes) -> str:
        text = self[raw] = intern(to_json(_OBJECT.decode(raw) or {}))
        return text
