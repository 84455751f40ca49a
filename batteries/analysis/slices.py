"""Groups of records that share a value in one column, and how wrong the battery is in each."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec import Struct

from batteries.analysis.metrics import share, wilson
from batteries.analysis.mistakes import Marked, scored
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.data.field_values import as_number
from batteries.data.records import Coded, encode
from batteries.design.subjects import member_names, subject_name, subjects
from batteries.engine.describe import number_words
from batteries.engine.study import Study

#: A column with more values is cut into ranges if it holds numbers, and otherwise keeps its commonest values.
MAX_SLICES = 30
_RANGES = 5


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


def slice_columns(study: Study) -> list[str]:
    records = study.run.records
    labelled = [subject_name(s) for s in subjects(study.battery) if (study.labels.codes[s.id] >= 0).any()]
    return list(dict.fromkeys([*records.meta_columns, *records.fields, *labelled]))


def slice_by(study: Study, name: str) -> Slicing:
    """By a field of the records' meta or state, or by a label."""
    column = _column(study, name)
    if len(column.values) > MAX_SLICES:
        numeric = all(as_number(value) is not None for value in column.values)
        column = _ranges(column) if numeric else _commonest(column)
    # 1 and "1" read the same, and so are one slice.
    names, merged = encode([*map(as_text, column.values), "(none)"])
    used, codes = np.unique(merged[column.codes], return_inverse=True)
    return Slicing([names[code] for code in used], codes)


def slice_reports(marked: Marked, slicing: Slicing) -> dict[str, SliceReport]:
    groups = slicing.codes, slicing.codes[scored(marked)], slicing.codes[marked.wrong]
    counts = (np.bincount(codes, minlength=len(slicing.names)).tolist() for codes in groups)
    return {
        name: SliceReport(records, judged, wrong, share(wrong, judged), wilson(wrong, judged))
        for name, records, judged, wrong in zip(slicing.names, *counts, strict=True)
    }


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
