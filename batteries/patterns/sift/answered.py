"""A run's stages, read back: each item's answers, the shortlists at some thresholds, and the pick of each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from batteries.answers import RECORDED, Column, Numbers, Run, RunBuilder, Source
from batteries.errors import BadInput
from batteries.evaluate import UNDECIDED, Inputs
from batteries.formats.recording import LineReader, parse_stages
from batteries.patterns.sift.asking import Asking
from batteries.patterns.sift.plan import ITEM, KEEP, PICK, SIFT, Plan, fields_of
from batteries.records import Record, Records
from batteries.request import Request, main_requests
from batteries.values import to_json

#: Positions in a record's list. None while sift has no verdict on some item.
Shortlist = tuple[int, ...] | None


class Found(NamedTuple):
    """What a run holds for one request."""

    answers: dict[str, Numbers]
    stale: bool = False
    source: Source | None = None
    error: str | None = None


class Answered:
    """No threshold's value affects what it holds, so it serves every plan that differs from its own in those alone."""

    def __init__(self, plan: Plan, run: Run) -> None:
        self.plan, self.run, self._asking = plan, run, Asking(plan)
        self.records = list(run.records)
        self.mains = list(main_requests(plan.battery, run.records))
        #: Each record's original items, or None if it cannot be asked about.
        self.lists = [self._list(record, main) for record, main in zip(self.records, self.mains, strict=True)]
        self.described = [[plan.describe(item) for item in items or ()] for items in self.lists]
        sizes = [len(described) for described in self.described]
        #: For each item, its record's row; and for each record, its first item's row.
        self.parents, self.starts = np.repeat(np.arange(len(run)), sizes), np.cumsum([0, *sizes]).tolist()
        self._picks: dict[tuple[int, tuple[int, ...]], Found] = {}

    def _list(self, record: Record, main: Request) -> list[Any] | None:
        with suppress(BadInput):
            return None if main.problem else self.plan.items(record)
        return None

    def child(self, row: int, state: dict[str, Any], meta: dict[str, Any]) -> Record:
        """A record without its list, for one of the levels."""
        record, main = self.records[row], self.mains[row]
        sent = {} if main.problem else msgspec.json.decode(main.state)
        sent.pop(self.plan.spec.items, None)
        rest = {k: v for k, v in fields_of(record).items() if k != self.plan.spec.items and k not in sent}
        return Record(record.id, sent | state, {}, rest | meta, record.provenance)

    @cached_property
    def items(self) -> Run:
        """A row for each item, with its own answers and those of its record."""
        plan, builder, children = self.plan, RunBuilder(self.plan.battery), list[Record]()
        reader = cache(lambda size: LineReader(self._asking.sift_questions(size)))
        for row, (items, described) in enumerate(zip(self.lists, self.described, strict=True)):
            if not items:
                continue
            request = self._asking.sift(self.mains[row], described)
            found, parent = self._find(row, request, reader(len(items)), any_state=True), self.child(row, {}, {})
            for position, (item, text) in enumerate(zip(items, described, strict=True)):
                own = {q.id: numbers for q in plan.per_item if (numbers := found.answers.get(f"{position}.{q.id}"))}
                stale = [q.id for q in plan.per_item if found.stale and q.id not in own]
                builder.add(len(children), found.source or Source(""), own, stale, found.error)
                name = f"{parent.id} / {plan.name(item, position)}"
                state, meta = parent.state | {ITEM: text}, parent.meta | {ITEM: item}
                children.append(Record(name, state, {}, meta, parent.provenance))
        built, of_records = builder.build(Records.of(children)), self.run.current(plan.battery)
        columns: dict[str, Column] = {
            **built.columns,
            **{q.id: of_records[q.id].take(self.parents) for q in plan.judged},
        }
        return replace(built, columns=columns)

    @cached_property
    def item_inputs(self) -> Inputs:
        return Inputs(self.plan.battery, self.items.records, self.items.columns)

    def shortlists(self, plan: Plan) -> list[Shortlist]:
        if SIFT not in plan.levels:
            return [None if items is None else tuple(range(len(items))) for items in self.lists]
        routed = self.item_inputs.route(plan.battery.policy.values, until=SIFT)[SIFT]
        outcomes, keep = routed.outcome.tolist(), routed.decision.positions.get(KEEP)

        def kept(codes: Sequence[int]) -> Shortlist:
            return None if UNDECIDED in codes else tuple(n for n, code in enumerate(codes) if code == keep)

        spans = zip(self.lists, self.starts, self.starts[1:], strict=False)
        return [None if items is None else kept(outcomes[start:end]) for items, start, end in spans]

    def pick_request(self, row: int, shortlist: tuple[int, ...]) -> Request:
        return self._asking.pick(self.mains[row], [self.described[row][position] for position in shortlist])

    def pick(self, row: int, shortlist: tuple[int, ...]) -> Found:
        """The answer that was given for exactly this shortlist, if it was ever asked."""
        if (row, shortlist) not in self._picks:
            request = self.pick_request(row, shortlist)
            self._picks[row, shortlist] = self._find(row, request, LineReader(request.questions))
        return self._picks[row, shortlist]

    def exchanges(self, row: int, shortlist: Shortlist) -> list[tuple[Request, Found]]:
        """The requests that a record takes with this shortlist, and what the run holds for each."""
        plan, main, found = self.plan, self.mains[row], []
        if plan.judged:
            columns = self.run.current(plan.battery)
            answers = {q.id: numbers for q in plan.judged if (numbers := columns[q.id].numbers(row))}
            found.append((replace(main, questions=plan.judged), Found(answers, source=self.run.source(row))))
        if plan.per_item and self.described[row]:
            request = self._asking.sift(main, self.described[row])
            found.append((request, self._find(row, request, LineReader(request.questions))))
        if PICK in plan.battery.by_id and shortlist:
            found.append((self.pick_request(row, shortlist), self.pick(row, shortlist)))
        return found

    def _find(self, row: int, request: Request, reader: LineReader, *, any_state: bool = False) -> Found:
        """With `any_state`, an answer about another state counts as stale. A pick's is just another shortlist's."""
        stale = False
        for stage in parse_stages(self.run.stages.get(row)):
            if stage.stage != request.stage or to_json(stage.state) != request.state:
                stale |= any_state and stage.stage == request.stage
                continue
            answers, reworded, error = reader.read(stage.line())
            if answers or error:
                source = Source(stage.backend or RECORDED, stage.model or "")
                return Found(answers, bool(reworded), source, error)
            stale |= bool(reworded)
        return Found({}, stale, error=self.run.errors.get(row))
