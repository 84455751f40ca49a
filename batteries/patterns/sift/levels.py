"""A study of the whole battery as up to three ordinary ones: of its records, their items, and their picks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from batteries.base.arrays import Codes, Rows
from batteries.base.jsontext import to_json
from batteries.data.answers import Column, Run, Source
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.provenance import design
from batteries.design.battery import Battery
from batteries.design.subjects import subjects
from batteries.engine.pattern import Level
from batteries.engine.study import Study
from batteries.patterns.sift.answered import Answered, answered
from batteries.patterns.sift.labelled import columns_of, item_labels, pick_labels
from batteries.patterns.sift.parts import battery_like, by_position, level_battery
from batteries.patterns.sift.plan import ITEMS, PICK, PICKS, RECORDS, Plan, place, spec_of
from batteries.patterns.sift.shortlists import Shortlists, item_columns, shortlists

_NOUNS = {RECORDS: "record", ITEMS: "item", PICKS: "pick"}


@dataclass(frozen=True, eq=False)
class _SiftLevel(Level):
    plan: Plan = field(kw_only=True)

    def study(self, whole: Study) -> Study:
        project = {RECORDS: _records, ITEMS: _items, PICKS: _picks}[self.name]
        return project(whole, self.plan, answered(self.plan, whole.run), self.battery)

    def battery_like(self, other: Battery) -> Battery:
        return battery_like(self.plan, self.name, other)


def levels(battery: Battery) -> Sequence[Level]:
    """List the levels that have questions. A level's own battery has just that level."""
    if name := spec_of(battery).level:
        return (Level(battery, name, _NOUNS.get(name, "record"), detached=True),)
    plan = Plan(battery)
    return [
        _SiftLevel(level_battery(plan, name), name, noun, plan=plan)
        for name, noun in _NOUNS.items()
        if plan.questions(name)
    ]


def _records(study: Study, plan: Plan, read: Answered, battery: Battery) -> Study:
    run = replace(study.run, records=replace(read.records, expect=study.run.records.expect), columns=study.columns)
    codes = {subject.id: study.labels.codes[subject.id] for subject in subjects(battery)}
    return Study(battery, _part(study, battery, run, np.arange(len(study))), replace(study.labels, codes=codes))


def _items(study: Study, plan: Plan, read: Answered, battery: Battery) -> Study:
    columns = columns_of(plan, ITEMS, study.labels.bindings)
    records = replace(read.items, expect=list(item_labels(plan, columns, study.run.records, read)))
    sources, codes = _coded([None if found.error else found.source for found in read.sifts])
    failed = (row for row, found in enumerate(read.sifts) if found.error)
    errors = {item: str(read.sifts[row].error) for row in failed for item in range(*read.starts[row : row + 2])}
    given = np.any([column.answered for column in read.columns.values()], axis=0)
    codes = np.where(given, codes[read.parents], np.int16(-1))
    run = Run(battery, records, item_columns(plan, study.run, read), sources, codes, errors)
    run = _part(study, battery, run, read.parents)
    return Study(battery, run, _labels(study, run, columns, read.parents))


def _picks(study: Study, plan: Plan, read: Answered, battery: Battery) -> Study:
    longest, kept, rows = int(read.sizes.max(initial=1)), shortlists(plan, study.run, read), np.arange(len(study))
    battery, matrix = by_position(plan, battery, longest), kept.spread(longest)
    errors = {**study.run.errors, **{row: found.error for row, found in enumerate(kept.picks) if found.error}}
    matrix[list(errors)] = np.nan
    pick = Column(battery.by_id[PICK], matrix, np.array([found.stale for found in kept.picks], bool))

    given = [found.source or study.run.source(row) for row, found in enumerate(kept.picks)]
    sources, codes = _coded([source if ok else None for source, ok in zip(given, pick.answered.tolist(), strict=True)])
    # Sift's answers stand behind every pick, so their source counts too.
    sources = tuple(dict.fromkeys([*sources, *(f.source for f in read.sifts if f.source and not f.error)]))
    if (unasked := pick.answered & (codes < 0)).any():  # no reason to say that answers came from two places
        sources, codes[unasked] = sources or (Source("no request"),), 0

    columns = columns_of(plan, PICKS, study.labels.bindings)
    records = replace(
        read.records,
        states=_with_shortlists(read, kept),
        expect=list(pick_labels(columns, study.run.records, read)),
        meta=_with_items(plan, read, pick.picked),
        fields=tuple(dict.fromkeys((*read.records.fields, "shortlist"))),
    )
    run = _part(study, battery, Run(battery, records, {**study.columns, PICK: pick}, sources, codes, errors), rows)
    labels = _labels(study, run, columns, rows)
    # The right outcome is what the rules make of the right item's fields, not of the picked one's.
    labelled = replace(run, records=replace(records, meta=_with_items(plan, read, labels.codes[PICK])))
    truth = Study(battery, labelled, labels).truth
    right = {decision.id: np.maximum(truth[decision.id].right, -1) for decision in plan.decisions(PICKS)}
    return Study(battery, run, replace(labels, codes={**labels.codes, **right}))


def _with_shortlists(read: Answered, kept: Shortlists) -> list[str]:
    places, starts = kept.places.tolist(), read.starts.tolist()
    listed = (
        "; ".join([f"{place(n)}: {read.described[start + n]}" for n in places[first:last]])
        for start, (first, last) in zip(starts, pairwise(kept.bounds.tolist()), strict=False)
    )
    return [_extended(state, {"shortlist": text}) for state, text in zip(read.records.states, listed, strict=True)]


def _with_items(plan: Plan, read: Answered, places: Codes) -> list[str]:
    """Each record's meta, with the item at its place."""
    items = np.where((places >= 0) & (places < read.sizes), read.starts[:-1] + places, -1).tolist()
    each = zip(items, read.records.meta, strict=True)
    return [read.items.meta[item] if item >= 0 else _extended(meta, plan.no_item) for item, meta in each]


def _extended(text: str, fields: Mapping[str, Any]) -> str:
    return to_json(msgspec.json.decode(text) | fields)


def _coded(sources: Sequence[Source | None]) -> tuple[tuple[Source, ...], Codes]:
    distinct = tuple(filter(None, dict.fromkeys(sources)))
    codes = {None: -1} | {source: code for code, source in enumerate(distinct)}
    return distinct, np.array([codes[source] for source in sources], np.int16)


def _part(whole: Study, battery: Battery, run: Run, parents: Rows) -> Run:
    """Labels that were seen under the whole battery's design were seen under this level's."""
    stamp, ours = (f'"seen":"{design(each)}"' for each in (whole.battery, battery))
    provenance = whole.run.records.provenance
    restamped = {text: text.replace(stamp, ours) for text in set(provenance)}
    records = replace(run.records, provenance=[restamped[provenance[row]] for row in parents.tolist()])
    columns = {question.id: run.columns[question.id] for question in battery.questions}
    return replace(run, battery=battery, records=records, columns=columns, stages={}, whole=(whole.run, parents))


def _labels(whole: Study, run: Run, columns: Bindings, parents: Rows) -> Labels:
    own = match_labels(run.battery, run.records, columns)
    codes = {s: found if s in columns else whole.labels.codes[s][parents] for s, found in own.codes.items()}
    return Labels(codes, {**whole.labels.bindings, **own.bindings}, own.unmatched)
