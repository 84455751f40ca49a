"""Groups of records that share a value in one column, and how wrong the battery is in each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import Struct

from batteries.analysis.metrics import share, wilson
from batteries.analysis.mistakes import Marked, scored
from batteries.base.arrays import Floats, Mask, Rows
from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text, to_json
from batteries.base.words import counted, out_of, percent
from batteries.data.field_values import as_number
from batteries.data.records import Coded, Records, encode
from batteries.design.policy import Decision
from batteries.design.questions import Question
from batteries.design.subjects import member_names, subject_name, subjects
from batteries.engine.describe import number_words
from batteries.engine.study import Study

#: A column with more values is cut into ranges if it holds numbers, and otherwise keeps its commonest values.
MAX_SLICES = 30
_RANGES, _MAX_NAMED, _MIN_JUDGED = 5, 4, 20
# Which columns there are is judged by this many records.
_HEAD = 1000
# The chance of calling any slice worse when none is.
_RISK = 0.05
_EVERY_ROW = slice(None)


@dataclass(frozen=True, eq=False)
class Slicing:
    names: list[str]
    #: Each record's index into `names`.
    codes: Rows


class SliceReport(Struct, frozen=True):
    records: int
    scored: int
    wrong: int
    error: float | None
    error_interval: tuple[float, float] | None


@dataclass(frozen=True)
class Slice:
    """The automated records that share a value, those of them that can be judged, and those that are wrong."""

    column: str
    value: str
    #: Whether `column` is a question's key, and `value` the option that the model picked.
    is_pick: bool
    automated: int
    judged: int
    wrong: int
    #: Those of the automated records that lack a label.
    unlabelled: int

    def __str__(self) -> str:
        return f"“{self.column}” is {'answered as ' if self.is_pick else ''}{self.value}"


@dataclass(frozen=True)
class Findings:
    """Who bears a decision's errors."""

    #: The clearest first.
    worse: tuple[Slice, ...]
    #: The largest first.
    thin: tuple[Slice, ...]
    looked_at: int
    judged: int
    wrong: int

    def sentences(self) -> list[str]:
        """Say which slices are worse, and which are too thin to know. With hardly any labels it says nothing."""
        if not self.looked_at or self.judged < _MIN_JUDGED:
            return []
        sentences = [
            f"Where {each}, {out_of(each.wrong, each.judged)} checked are wrong, "
            f"against {percent(share(self.wrong - each.wrong, self.judged - each.judged))} of the rest."
            for each in self.worse[:_MAX_NAMED]
        ]
        if not self.worse:
            sentences += [f"None of the {counted(self.looked_at, 'group')} looked at is clearly worse than the rest."]
        if self.thin:
            named = [f"{each} ({each.wrong:,} of {each.judged:,} wrong)" for each in self.thin[:_MAX_NAMED]]
            if len(self.thin) > _MAX_NAMED:
                named += [f"and {len(self.thin) - _MAX_NAMED:,} more"]
            sentences += [f"Too few labels to know where {'; '.join(named)}."]
        return sentences


def slice_columns(study: Study) -> list[str]:
    records = study.run.records
    labelled = [subject_name(s) for s in subjects(study.battery) if (study.labels.codes[s.id] >= 0).any()]
    return list(dict.fromkeys([*records.meta_columns, *records.fields, *labelled]))


def slice_by(study: Study, name: str) -> Slicing:
    """Slice by a field of the records' meta or state, or by a label."""
    return _sliced(_column(study, name))


def groups_by(study: Study, name: str) -> Slicing:
    """Slice by what is known of a record in production: a field, or else the option picked for a question's key."""
    records = study.run.records
    column = records.column(name)
    if column.values or name in records.meta_columns or name in records.fields:
        return _sliced(column)
    if question := study.battery.by_key.get(name):
        return _sliced(_picked(study, question))
    raise BadInput(
        f"There is no column or question “{name}” to group by. There are: {', '.join(group_columns(study))}."
    )


def group_columns(study: Study) -> list[str]:
    """List the names that `groups_by` takes."""
    records = study.run.records
    head = records.take(range(min(len(records), _HEAD)))
    return list(dict.fromkeys([*head.meta_columns, *records.fields, *study.battery.by_key]))


def _picked(study: Study, question: Question, rows: Rows | slice = _EVERY_ROW) -> Coded:
    """Give the model's answer to a question as a column."""
    return Coded(list(member_names(question)), study.columns[question.id].picked[rows].astype(np.intp))


def _sliced(column: Coded) -> Slicing:
    """Make a slice of each of a column's values or, if they are many, of ranges or the commonest."""
    if len(column.values) > MAX_SLICES:
        numeric = all(as_number(value) is not None for value in column.values)
        column = _ranges(column) if numeric else _commonest(column)
    # 1 and "1" read the same, and so are one slice.
    names, merged = encode([*map(as_text, column.values), "(none)"])
    codes = merged[column.codes]
    used = np.bincount(codes, minlength=len(names)) > 0
    return Slicing([names[code] for code in np.flatnonzero(used)], (np.cumsum(used) - 1)[codes])


def slice_reports(marked: Marked, slicing: Slicing) -> dict[str, SliceReport]:
    groups = slicing.codes, slicing.codes[scored(marked)], slicing.codes[marked.wrong]
    counts = (np.bincount(codes, minlength=len(slicing.names)).tolist() for codes in groups)
    return {
        name: SliceReport(records, judged, wrong, share(wrong, judged), wilson(wrong, judged))
        for name, records, judged, wrong in zip(slicing.names, *counts, strict=True)
    }


def meta_columns(metas: Sequence[Mapping[str, Any] | None]) -> Mapping[str, Coded]:
    """Make columns of each record's meta."""
    return Records(meta=[to_json(meta or {}) for meta in metas]).meta_columns


def record_columns(records: Records) -> dict[str, Coded]:
    """Give the columns of meta and state that are worth slicing by, to judge by the first records."""
    head = records.take(range(min(len(records), _HEAD)))
    names = dict.fromkeys([*head.meta_columns, *records.fields])
    return {name: records.column(name) for name in names if _has_slices(head.column(name))}


def findings(
    study: Study,
    decision: Decision,
    columns: Mapping[str, Coded],
    error: float = 0.05,
    rows: Rows | slice = _EVERY_ROW,
    counted_rows: Mask | bool = True,
) -> Findings:
    """Find the slices that are worse than the rest, or too thin to show an `error` limit.

    It looks at `columns`, and at the options picked for what the decision acts on. The columns are those of `rows`,
    among which only the labels of `counted_rows` count.
    """
    routed, truth, battery = study.routed[decision.id], study.truth[decision.id], study.battery
    automated, scorable = routed.automated[rows], truth.scorable[rows]
    judged = automated & scorable & counted_rows
    wrong = truth.wrong(routed)[rows] & judged
    acted_on = dict.fromkeys(q for outcome in decision.outcomes for q in battery.acts_on(decision, outcome))
    picks = {battery.by_id[q].key: _picked(study, battery.by_id[q], rows) for q in acted_on}
    every = []
    for name, column in {**picks, **columns}.items():
        if not _has_slices(column):
            continue
        slicing = _sliced(column)
        masks = automated, judged, wrong, automated & ~scorable
        counts = np.array([np.bincount(slicing.codes[mask], minlength=len(slicing.names)) for mask in masks]).T
        if np.count_nonzero(counts[:, 0]) > 1:
            named = zip(slicing.names, counts.tolist(), strict=True)
            every += [Slice(name, value, name not in columns, *row) for value, row in named if row[0]]

    total, mistakes, enough = int(judged.sum()), int(wrong.sum()), math.log(_RISK) / math.log(1 - error)
    log_factorials = np.append(0, np.log(np.arange(1, total + 1)).cumsum())
    p = {each: _so_many_wrong(each, total, mistakes, log_factorials) for each in every if each.wrong}
    # Bonferroni's correction: looking at many slices must not make one of them seem worse.
    worse = sorted((each for each in p if p[each] * len(every) <= _RISK), key=p.__getitem__)
    thin = sorted((each for each in every if each.judged < enough and each not in worse), key=lambda s: -s.automated)
    return Findings(tuple(worse), tuple(thin), len(every), total, mistakes)


def _has_slices(column: Coded) -> bool:
    """Tell a column of categories or amounts from one of ids or free text."""
    if any(isinstance(value, list | dict) for value in column.values):
        return False
    if len(column.values) > MAX_SLICES and all(as_number(value) is not None for value in column.values):
        return True
    sizes = np.sort(np.bincount(column.codes[column.codes >= 0]))
    return bool(2 * sizes[-MAX_SLICES:].sum() >= sizes.sum() >= 3 * np.count_nonzero(sizes))


def _so_many_wrong(part: Slice, total: int, mistakes: int, log_factorials: Floats) -> float:
    """Give the chance that so many of the mistakes fall in a slice by luck (Fisher's exact test, one-sided)."""

    def ways(n: Any, k: Any) -> Any:
        return log_factorials[n] - log_factorials[k] - log_factorials[n - k]

    inside = np.arange(part.wrong, min(part.judged, mistakes) + 1)
    logs = ways(mistakes, inside) + ways(total - mistakes, part.judged - inside) - ways(total, part.judged)
    return float(np.exp(logs).sum())


def _column(study: Study, name: str) -> Coded:
    column = study.run.records.column(name)
    if column.values or name in study.run.records.meta_columns or name in study.run.records.fields:
        return column
    for subject in subjects(study.battery):
        if subject_name(subject) == name:  # through the study's labels, in which sealed ones are hidden
            return Coded(list(member_names(subject)), study.labels.codes[subject.id].astype(np.intp))
    raise BadInput(f"The records have no column “{name}”. They have: {', '.join(slice_columns(study)) or 'none'}.")


def _ranges(column: Coded) -> Coded:
    numbers = column.numbers(as_number)
    ordered = np.sort(numbers[column.codes >= 0])
    starts = np.unique(np.searchsorted(ordered, ordered[np.arange(_RANGES) * len(ordered) // _RANGES]))
    names = [
        f"{number_words(ordered[start])} to {number_words(ordered[end - 1])}"
        for start, end in pairwise([*starts, len(ordered)])
    ]
    return Coded(names, np.where(column.codes >= 0, np.searchsorted(ordered[starts], numbers, side="right") - 1, -1))


def _commonest(column: Coded) -> Coded:
    sizes = np.bincount(column.codes[column.codes >= 0], minlength=len(column.values))
    kept = np.argsort(-sizes, kind="stable")[:MAX_SLICES]
    table = np.append(np.full(len(column.values), MAX_SLICES), -1)
    table[kept] = np.arange(MAX_SLICES)
    return Coded([*(column.values[code] for code in kept), "(all others)"], table[column.codes])
