"""A record's labels that name its items, as labels of the levels below it."""

from collections.abc import Iterator
from itertools import pairwise
from sys import intern
from typing import Any

import msgspec
import numpy as np

from batteries.base.jsontext import as_text, to_json
from batteries.data.labels import Binding, Bindings, Labels, match_labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.design.subjects import subject_name
from batteries.patterns.sift.answered import Answered
from batteries.patterns.sift.plan import ITEMS, NONE, PICK, PICKS, Plan, place


def record_labels(battery: Battery, records: Records, known: Bindings | None) -> Labels:
    """Labels that name items are not a record's own. The levels read them."""
    plan = Plan(battery, checked=False)  # so that the pages on which a broken rule is mended still open
    lower = {subject.id for level in (ITEMS, PICKS) for subject in plan.subjects(level)}
    labels = match_labels(battery, records, known)
    codes = {**labels.codes, **dict.fromkeys(lower, np.full(len(records), -1, np.int16))}
    return Labels(codes, labels.bindings, tuple(each for each in labels.unmatched if each.subject.id not in lower))


def columns_of(plan: Plan, level: str, bound: Bindings) -> dict[str, Binding]:
    """Where a record has the labels of a level's own questions and decisions. What they mean is matched afresh."""
    return {
        s.id: Binding(column=bound[s.id].column if s.id in bound else subject_name(s)) for s in plan.subjects(level)
    }


def item_labels(plan: Plan, columns: Bindings, records: Records, read: Answered) -> Iterator[str]:
    """A record lists the items of which a Noul holds, or gives a label for each of some items."""
    nouls = {question.id for question in plan.per_item if isinstance(question, Noul)}
    for expect, names in _with_names(records, read):
        labels: list[dict[str, Any]] = [{} for _ in names]
        for subject, binding in columns.items():
            if (typed := expect.get(binding.column)) is None:
                continue
            if isinstance(typed, list) and subject in nouls:
                listed = set(map(as_text, typed))
                # One misspelt name would make a fitting item count as unfit, so such a list means nothing.
                strangers = sorted(listed.difference(names))
                typed = {name: f"no item {strangers[0]}" if strangers else name in listed for name in names}
            for name, own in zip(names, labels, strict=True):
                if (label := typed.get(name) if isinstance(typed, dict) else f"not a list: {typed}") is not None:
                    own[binding.column] = label
        yield from map(intern, map(to_json, labels))


def pick_labels(columns: Bindings, records: Records, read: Answered) -> Iterator[str]:
    """The right item goes by its place in the list."""
    own, pick = [binding.column for binding in columns.values()], columns[PICK].column
    for expect, names in _with_names(records, read):
        labels = {column: expect[column] for column in own if expect.get(column) is not None}
        if pick in labels:
            typed = as_text(labels[pick])
            none = NONE if typed in (NONE, "none") else f"no item {typed}"
            labels[pick] = place(names.index(typed)) if typed in names else none
        yield intern(to_json(labels))


def _with_names(records: Records, read: Answered) -> Iterator[tuple[dict[str, Any], list[str]]]:
    for expect, (start, end) in zip(records.expect, pairwise(read.starts.tolist()), strict=True):
        yield msgspec.json.decode(expect), read.names[start:end]
