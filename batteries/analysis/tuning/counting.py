"""Counting what many settings of the thresholds would do. Records that no setting tells apart are routed once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from batteries.base.arrays import Floats, Mask, Rows
from batteries.design.policy import Answer, Compare, Decision, Earlier, Field, Policy, Sum, ThresholdRef, find
from batteries.design.sums import measures
from batteries.engine.evaluate import NOT_APPLICABLE, Routed
from batteries.engine.packed import Bits, Packed
from batteries.engine.study import Study, Truth

#: By threshold: its value in each candidate. Thresholds left out keep the battery's values.
Settings = Mapping[str, Floats]

# Candidates times records routed at once, a bit each, and summed at once: both stay in the processor's cache.
_ROUTED_CELLS, _SUMMED_CELLS = 1 << 22, 1 << 16
_RECORDS_AT_ONCE = 1 << 14
_BLAS = ThreadpoolController().select(user_api="blas")


def comparisons(policy: Policy, decision: Decision) -> list[Compare]:
    return list(dict.fromkeys(found for each in policy.behind(decision) for found in each.comparisons))


def thresholds_in(tree: object) -> set[str]:
    return {threshold.name for threshold in find(ThresholdRef, tree)}


def measured(study: Study, comparison: Compare) -> tuple[list[Floats], str | None]:
    """Give the numbers that a comparison reads and, if it simply holds one against a threshold, that threshold."""
    for threshold, other in ((comparison.right, comparison.left), (comparison.left, comparison.right)):
        if isinstance(threshold, ThresholdRef) and not thresholds_in(other):
            return [np.broadcast_to(study.inputs.operand(other, "number", {}, {}), len(study))], threshold.name
    operands: list[Answer | Sum | Field] = [*measures(comparison), *find(Field, comparison)]
    return [study.inputs.measure(operand) for operand in operands], None


@dataclass(frozen=True, eq=False)
class Counts:
    """What each candidate does to some records. Entries are fractions where the labels are imagined."""

    decided: Floats
    automated: Floats
    handed_over: Floats
    #: Automated records that can be judged, and those of them that are wrong.
    scored: Floats
    wrong: Floats
    #: Records whose right outcome is handed to a person, and those of them that are automated.
    due: Floats
    missed: Floats

    @property
    def table(self) -> Floats:
        return np.array([getattr(self, part.name) for part in fields(self)])

    def __len__(self) -> int:
        return len(self.automated)

    def __getitem__(self, candidates: Rows | Mask) -> "Counts":
        return Counts(*self.table[:, candidates])

    def times(self, factor: float) -> "Counts":
        return Counts(*self.table * factor)

    def with_faults(self, wrong: Floats, missed: Floats, handed_over: Floats) -> "Counts":
        """Add cases that count against each limit, and none that count for it."""
        return Counts(
            decided=self.decided + handed_over,
            automated=self.automated,
            handed_over=self.handed_over + handed_over,
            scored=self.scored + wrong,
            wrong=self.wrong + wrong,
            due=self.due + missed,
            missed=self.missed + missed,
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """Some records that a decision decides, and judgments of them. A record may be judged several times."""

    study: Study
    decision: Decision
    rows: Rows
    #: For each judgment: an index into `rows`, what is right, and how much it counts.
    judged: Rows
    truth: Truth
    weights: Floats

    @classmethod
    def labelled(cls, study: Study, decision: Decision, rows: Rows, usable: Mask) -> "Sample":
        """Judge records by their own labels, where those are `usable`."""
        truth = study.truth[decision.id]
        judged = np.flatnonzero((truth.scorable & usable)[rows])
        at = rows[judged]
        found = Truth(truth.right[at], truth.scorable[at], truth.misread[at])
        return cls(study, decision, rows, judged, found, np.ones(len(judged)))

    def count(self, settings: Settings) -> Counts:
        """Count what each candidate does to these records."""
        if not len(self.rows):
            return Counts(*np.zeros((len(fields(Counts)), max(map(len, settings.values()), default=1))))
        return Merged(self, settings).count(settings)

    def within(self, records: Mask) -> "Sample":
        """Keep only some of the study's records, with their judgments."""
        kept = records[self.rows]
        chosen, truth = kept[self.judged], self.truth
        return Sample(
            self.study,
            self.decision,
            self.rows[kept],
            judged=(np.cumsum(kept) - 1)[self.judged[chosen]],
            truth=Truth(truth.right[chosen], truth.scorable[chosen], truth.misread[chosen]),
            weights=self.weights[chosen],
        )


class Merged:
    """A sample with one record for each group that the given values of the thresholds all treat alike."""

    def __init__(self, sample: Sample, values: Settings) -> None:
        decision, truth = sample.decision, sample.truth
        first, group = _groups(sample, values)
        owner, size = group[sample.judged], len(first)

        def total(judgments: Mask) -> Floats:
            return np.bincount(owner, sample.weights * judgments, size).astype(np.float64)

        handed_over = np.array([*(not outcome.automatic for outcome in decision.outcomes), False, False])
        self._decision, self._values = decision, sample.study.battery.policy.values
        self._records = np.bincount(group, minlength=size).astype(np.float64)
        self._scorable, self._due = total(truth.scorable), total(truth.scorable & handed_over[truth.right])
        # For each rule that automates: the records of each group that are wrong if it fires.
        every_rule = (Routed(decision, np.array([rule], np.int16)) for rule in range(len(decision.rules) + 1))
        self._wrong = {int(r.rule[0]): total(truth.wrong(r)) for r in every_rule if r.automated[0]}
        inputs, rows = sample.study.inputs, sample.rows[first]
        # A search counts its one part again and again. Of many parts, each is counted once.
        self._part = lru_cache(maxsize=1)(lambda start, stop: Packed(inputs, rows[start:stop], decision, values))

    def count(self, settings: Settings) -> Counts:
        """Count each candidate, whose values are among those given. With none, count the battery's own setting."""
        with _BLAS.limit(limits=1):  # the products are small, and waiting for other threads takes four times as long
            return self._count(settings)

    def _count(self, settings: Settings) -> Counts:
        size = max(map(len, settings.values()), default=1)
        sums, skipped = np.zeros((size, 4)), np.zeros(size)
        for part in _slices(len(self._records), _RECORDS_AT_ONCE):
            inputs = self._part(part.start, part.stop)
            shared = self._records[part], self._scorable[part], self._due[part]
            tables = {rule: np.column_stack([*shared, wrong[part]]) for rule, wrong in self._wrong.items()}
            for block in _slices(size, _ROUTED_CELLS // inputs.size):
                column = {name: values[block, None] for name, values in settings.items()}
                for rule, records in inputs.fired(self._values | column):
                    if rule in tables:
                        sums[block] += _total(records, tables[rule])
                    elif rule == NOT_APPLICABLE and self._decision.only_when:
                        skipped[block] += _total(records, self._records[part])
        automated, scored, missed, wrong = sums.T
        decided, due = np.full(size, self._records.sum()), np.full(size, self._due.sum())
        return Counts(decided, automated, decided - automated - skipped, scored, wrong, due, missed)


def _slices(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, size, step))


def _total(records: Bits, table: Floats) -> Floats:
    """Add up, for each candidate, the table's rows for its records."""
    records = np.atleast_2d(records)
    blocks = (records[block] for block in _slices(len(records), _SUMMED_CELLS // len(table)))
    return np.concatenate([np.unpackbits(bits, axis=1, count=len(table)).astype(np.float64) @ table for bits in blocks])


def _groups(sample: Sample, values: Settings) -> tuple[Rows, Rows]:
    """Give one member of each group, and each record's group."""
    key, span = np.zeros(len(sample.rows), np.intp), 1
    for codes, size in _distinctions(sample, values):
        if span * size > 1 << 62:
            key, span = np.unique(key, return_inverse=True)[1], len(key)
        key, span = key * size + codes, span * size
    distinct, group = np.unique(key, return_inverse=True)
    member = np.empty(len(distinct), np.intp)
    member[group] = np.arange(len(group))
    return member, group


def _distinctions(sample: Sample, values: Settings) -> Iterator[tuple[Any, int]]:
    """Give a code per record, and the number of codes, for each thing that the rules can tell about a record."""
    study, rows = sample.study, sample.rows
    policy = study.battery.policy
    for comparison in comparisons(policy, sample.decision):
        if isinstance(comparison.left, Earlier):
            continue  # it follows from the earlier decision's own comparisons
        if not thresholds_in(comparison) & values.keys():
            yield np.broadcast_to(study.inputs.holds(comparison, policy.values, {}), len(study))[rows], 2
            continue
        columns, threshold = measured(study, comparison)
        for column in columns:
            bounds = np.unique(values[threshold] if threshold else column[rows])
            # Equal to a bound is a bin of its own, whichever way the comparison points.
            edges = np.column_stack([bounds, np.nextafter(bounds, np.inf)]).ravel()
            yield np.searchsorted(edges, column[rows], side="right"), len(edges) + 1
