"""A run's lists and stages, read back once: a row for each item, and each pick under its shortlist."""

import math
from array import array
from collections.abc import Iterable, Mapping
from functools import cache, partial
from itertools import count, cycle
from sys import intern
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.json import decode, encode

from batteries.base.errors import BadInput
from batteries.base.jsontext import each_to_json
from batteries.base.memo import Memoized
from batteries.data.answers import Column, Numbers, Run, Source, width
from batteries.data.records import Record, Records
from batteries.data.request import state_for
from batteries.design.questions import Choice
from batteries.formats.recording import LineReader, Stage
from batteries.patterns.sift.flow import MAX_ITEMS, candidates
from batteries.patterns.sift.labelled import ItemLists
from batteries.patterns.sift.plan import ITEM, PICK, PICKS, SIFT, Plan, fields_of
from batteries.patterns.sift.stage_requests import StageRequests


class Found(NamedTuple):
    """What a run holds for one request: for each of its questions the answer, or None."""

    answers: tuple[Numbers | None, ...] = ()
    stale: bool = False
    source: Source | None = None
    error: str | None = None


NOT_FOUND = Found()


class _Stage(Stage):
    """A stage whose request is left as text. A run holds compact JSON, so equal requests have equal text."""

    state: msgspec.Raw
    questions: dict[str, msgspec.Raw]

    def read(self, reader: LineReader, wording: Mapping[bytes, str], questions: Iterable[str]) -> Found:
        """Read it, given each present wording's fingerprint. The result has a source if it has answers or an error."""
        line = self.line({key: wording.get(bytes(body), "") for key, body in self.questions.items()})
        answers, stale, error = reader.read(line)
        if not (answers or error):
            return Found(stale=bool(stale))
        return Found(tuple(map(answers.get, questions)), bool(stale), line.source, error)


_STAGES = msgspec.json.Decoder(list[_Stage])


class _Rows(NamedTuple):
    """The columns of unlabelled records, while they are gathered."""

    ids: list[str]
    states: list[str]
    meta: list[str]

    def add(self, names: list[str], states: list[dict[str, Any]], meta: list[dict[str, Any]]) -> None:
        self.ids.extend(names)
        self.states.extend(each_to_json(states))
        self.meta.extend(each_to_json(meta))

    def records(self, fields: tuple[str, ...]) -> Records:
        nothing = ["{}"] * len(self.ids)
        return Records(self.ids, self.states, nothing, self.meta, nothing, fields)


class Answered(Memoized):
    """A run's items and picks, as columns. No label, rule or threshold affects it."""

    def __init__(self, plan: Plan, run: Run) -> None:
        self._plan, self._list, self._lists = plan, plan.spec.items, ItemLists.of(plan, run.records)
        # The caches must not refer to `self`, or only a full garbage collection would free its columns.
        self._requests = requests = StageRequests(plan)
        self._sifting, self._picking = cache(partial(_sifting, requests)), cache(partial(_picking, requests))
        self._buffers = [(array("d"), (math.nan,) * width(question)) for question in plan.per_item]
        self._fields = tuple(name for name in plan.battery.fields if name != plan.spec.items)

        self._record_rows, self._item_rows = _Rows([], [], []), _Rows([], [], [])
        #: For each item: what labels call it, what the model sees of it, and the first place that reads the same.
        self.names: list[str] = []
        self.described: list[str] = []
        self.alike = array("B")
        #: What became of each record's sift request. Its answers are in `columns`.
        self.sifts = [NOT_FOUND] * len(run)
        #: By row, and the `alike` of the shortlist's items.
        self.picks: dict[tuple[int, bytes], Found] = {}
        self._shared: dict[Found, Found] = {}

        sizes = np.array([self._add(run, row) for row in range(len(run))], np.intp)
        #: Whether a record has a list that can be asked about, its length, and its first item's row.
        self.listed, self.sizes = sizes >= 0, np.maximum(sizes, 0)
        self.starts = np.append(0, np.cumsum(self.sizes))
        #: For each item, its record's row.
        self.parents = np.repeat(np.arange(len(run)), self.sizes)
        stale = np.array([found.stale for found in self.sifts], bool)[self.parents]
        self.columns: dict[str, Column] = {}
        for question, (buffer, missing) in zip(plan.per_item, self._buffers, strict=True):
            matrix = np.asarray(buffer, np.float64).reshape(-1, len(missing))
            self.columns[question.id] = Column(question, matrix, stale & np.isnan(matrix[:, 0]))
        #: Each record without its list, and each item with its record. Neither has labels or provenance.
        self.records = self._record_rows.records(self._fields)
        self.items = self._item_rows.records(tuple(dict.fromkeys((*self._fields, ITEM))))

    def span(self, row: int) -> slice:
        """Give the rows of a record's items."""
        return slice(int(self.starts[row]), int(self.starts[row + 1]))

    def _add(self, run: Run, row: int) -> int:
        """Read one record. Give the length of its list, or -1 if it has none to ask about."""
        plan, records = self._plan, run.records
        record = Record(records.ids[row], decode(records.states[row]), meta=decode(records.meta[row]))
        sent, items = {}, None
        try:
            sent = decode(state_for(plan.battery, records, row))
            items = plan.items(record)
        except BadInput:
            pass
        state = {name: sent[name] for name in self._fields if name in sent}
        meta = {k: v for k, v in fields_of(record).items() if k != self._list and k not in state}
        self._record_rows.add([record.id], [state], [meta])
        if not items:
            return -1 if items is None else 0

        described, places = list(map(intern, map(plan.describe, items))), dict[str, int]()
        names = self._lists.names(row, items)
        self.described += described
        self.names += names
        self.alike.extend(map(places.setdefault, described, count()))
        self._item_rows.add(
            [f"{record.id} / {name}" for name in names],
            [state | {ITEM: text} for text in described],
            [meta | {ITEM: item} for item in items],
        )
        stages = _STAGES.decode(run.stages.get(row) or "[]")
        if plan.per_item:
            found = self._sift([stage for stage in stages if stage.stage == SIFT], sent, described)
            answers = found.answers or (None,) * (len(items) * len(plan.per_item))
            for numbers, (buffer, missing) in zip(answers, cycle(self._buffers)):
                buffer.extend(numbers or missing)
            self.sifts[row] = self._share(Found((), found.stale, found.source, found.error or run.errors.get(row)))
        for stage in stages if plan.picks else ():
            if stage.stage == PICK:
                self._add_pick(row, stage, sent, places)
        return len(items)

    def _sift(self, stages: list[_Stage], sent: dict[str, Any], described: list[str]) -> Found:
        """Find the answers about these items. One about another state counts as stale."""
        state, stale = encode(sent | {self._list: described}), False
        for stage in stages:
            found = stage.read(*self._sifting(len(described))) if bytes(stage.state) == state else Found(stale=True)
            if found.source:
                return found
            stale |= found.stale
        return Found(stale=stale)

    def _add_pick(self, row: int, stage: _Stage, sent: dict[str, Any], places: dict[str, int]) -> None:
        """File a pick under its shortlist. One about another state is not stale, just another shortlist's."""
        try:
            shortlist = list(decode(stage.state)[self._list].values())
            key = row, bytes(map(places.__getitem__, shortlist))
        except (LookupError, TypeError, AttributeError):  # it offers something else than items of this list
            return
        if not 0 < len(shortlist) <= MAX_ITEMS or self.picks.get(key, NOT_FOUND).source:
            return
        if bytes(stage.state) == encode(sent | {self._list: candidates(shortlist)}):
            reader, blank = self._picking(len(shortlist))
            asked = encode(blank.body | {"criteria": self._requests.pick_criteria(shortlist)})
            self.picks[key] = self._share(stage.read(reader, {asked: blank.fingerprint}, [PICK]))

    def _share(self, found: Found) -> Found:
        return self._shared.setdefault(found, found)


def _sifting(requests: StageRequests, size: int) -> tuple[LineReader, dict[bytes, str], list[str]]:
    """Give what `_Stage.read` needs for a list of this length."""
    questions = requests.sift_questions(size)
    return LineReader(questions), {encode(q.body): q.fingerprint for q in questions}, [q.id for q in questions]


def _picking(requests: StageRequests, size: int) -> tuple[LineReader, Choice]:
    """Give a reader for a pick among blank items. Their words bear on whether it is stale, not on how it is read."""
    blank = requests.pick_question([""] * size)
    return LineReader([blank]), blank


def answered(plan: Plan, run: Run) -> Answered:
    """Read a run, or give the last reading if only labels, rules or thresholds have changed since."""
    column, records = next(iter(run.columns.values())), run.records
    asked = plan.battery.fields, plan.spec, plan.per_item, plan.questions(PICKS)
    basis = asked, records.ids, records.states, records.meta, run.stages, run.errors
    # Kept under one of the run's columns, since a change of labels makes another `Run` of the same columns.
    return column.memo().latest(Answered, lambda: Answered(plan, run), basis)
