"""A study of the whole battery as up to three ordinary ones: of its records, their items, and their picks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise, repeat
from typing import Any

import msgspec
import numpy as np

from batteries.base.arrays import Codes, Rows
from batteries.base.jsontext import to_json
from batteries.data.answers import Column, Run, Source
from batteries.data.label_rows import LabelRows
from batteries.data.labels import Labels, match_labels
from batteries.data.provenance import column_of, design, label_key, own_keys
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.subjects import subjects
from batteries.engine.pattern import Level
from batteries.engine.study import Study
from batteries.patterns.sift.answered import Answered, answered
from batteries.patterns.sift.label_rows import label_rows
from batteries.patterns.sift.labelled import LevelLabels, columns_of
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

    def label_rows(self, records: Records, labels: Labels) -> LabelRows:
        if self.name == RECORDS:
            return super().label_rows(records, labels)
        basis = self.plan.battery.design_json, labels.bindings
        return records.memo().latest(
            (LabelRows, self.name), lambda: label_rows(self.plan, self.name, self.battery, records, labels), basis
        )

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
    records = replace(read.records, expect=study.run.records.expect)
    run = replace(study.run, battery=battery, records=records, columns=study.columns)
    codes = {subject.id: study.labels.codes[subject.id] for subject in subjects(battery)}
    labels = Labels(codes, study.labels.bindings, tuple(u for u in study.labels.unmatched if u.subject.id in codes))
    return Study(battery, _part(study, plan, run, np.arange(len(study))), labels)


def _items(study: Study, plan: Plan, read: Answered, battery: Battery) -> Study:
    labels = LevelLabels(plan, ITEMS, study.run.records, study.labels.bindings)
    records = replace(read.items, expect=labels.item_expect(read.starts.tolist()))
    sources, codes = _coded([None if found.error else found.source for found in read.sifts])
    failed = (row for row, found in enumerate(read.sifts) if found.error)
    errors = {item: str(read.sifts[row].error) for row in failed for item in range(*read.starts[row : row + 2])}
    given = np.any([column.answered for column in read.columns.values()], axis=0)
    codes = np.where(given, codes[read.parents], np.int16(-1))
    run = Run(battery, records, item_columns(plan, study.run, read), sources, codes, errors)
    run = _part(study, plan, run, read.parents, read.names)
    return Study(battery, run, _labels(study, run, labels, read.parents))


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

    typed = LevelLabels(plan, PICKS, study.run.records, study.labels.bindings)
    records = replace(
        read.records,
        states=_with_shortlists(read, kept),
        expect=typed.pick_expect(),
        meta=_with_items(plan, read, pick.picked),
        fields=tuple(dict.fromkeys((*read.records.fields, "shortlist"))),
    )
    run = _part(study, plan, Run(battery, records, {**study.columns, PICK: pick}, sources, codes, errors), rows)
    labels = _labels(study, run, typed, rows)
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
    """Give each record's meta, with the item at its place."""
    items = np.where((places >= 0) & (places < read.sizes), read.starts[:-1] + places, -1).tolist()
    each = zip(items, read.records.meta, strict=True)
    return [read.items.meta[item] if item >= 0 else _extended(meta, plan.no_item) for item, meta in each]


def _extended(text: str, fields: Mapping[str, Any]) -> str:
    return to_json(msgspec.json.decode(text) | fields)


def _coded(sources: Sequence[Source | None]) -> tuple[tuple[Source, ...], Codes]:
    distinct = tuple(filter(None, dict.fromkeys(sources)))
    codes = {None: -1} | {source: code for code, source in enumerate(distinct)}
    return distinct, np.array([codes[source] for source in sources], np.int16)


def _part(whole: Study, plan: Plan, run: Run, parents: Rows, items: Sequence[str] | None = None) -> Run:
    """Make a run one level of the whole. `items` has each row's name, if its rows are items."""
    records = replace(run.records, provenance=_provenance(whole, plan, run.battery, parents, items))
    columns = {question.id: run.columns[question.id] for question in run.battery.questions}
    return replace(run, records=records, columns=columns, stages={}, whole=(whole.run, parents))


def _provenance(whole: Study, plan: Plan, battery: Battery, parents: Rows, items: Sequence[str] | None) -> list[str]:
    """Give each row its record's provenance, with how its own labels were chosen and not how other items' were."""
    known, whole_design, level_design = column_of(whole.run.records), design(whole.battery), design(battery)
    columns = [binding.column for binding in columns_of(plan, ITEMS, whole.labels.bindings).values()]
    of_items = tuple(label_key(column, "") for column in columns)

    @cache
    def projected(code: int, item: str | None) -> str:
        found = known.distinct[code]
        chosen = {key: how for key, how in found.chosen.items() if not key.startswith(of_items)}
        chosen |= {column: how for column in columns if (how := found.how_chosen(column, item))}
        # Labels that were seen under the whole battery's design were seen under this level's.
        seen = level_design if found.seen == whole_design else found.seen
        return msgspec.structs.replace(found, seen=seen, chosen=chosen).as_json(own_keys(known.texts[code]))

    rows = zip(known.codes[parents].tolist(), items or repeat(None), strict=False)
    return [projected(code, item if known.distinct[code].chosen else None) for code, item in rows]


def _labels(whole: Study, run: Run, found: LevelLabels, parents: Rows) -> Labels:
    """Match a level's own labels, and give its rows their records' other ones."""
    own = match_labels(run.battery, run.records, found.columns)
    codes = {s: own.codes[s] if s in found.columns else whole.labels.codes[s][parents] for s in own.codes}
    unknown = [replace(each, rows=_rows_of(parents, each.rows)) for each in found.unknown_names()]
    unmatched = (*own.unmatched, *(each for each in unknown if len(each.rows)))
    return Labels(codes, {**whole.labels.bindings, **own.bindings}, unmatched)


def _rows_of(parents: Rows, records: Rows) -> Rows:
    spans = zip(np.searchsorted(parents, records), np.searchsorted(parents, records, "right"), strict=True)
    return np.concatenate([np.arange(start, end) for start, end in spans])
