"""Labels stay as typed. This maps them onto the options and outcomes of one battery version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from sys import intern
from typing import Any

import msgspec
import numpy as np

from batteries.base.arrays import Codes, Mask, Rows
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.base.values import Value
from batteries.data.field_values import as_number
from batteries.data.provenance import with_columns_renamed
from batteries.data.records import Records
from batteries.data.spellings import Numbering, guess, whole_numbers
from batteries.design.battery import Battery
from batteries.design.questions import Noul, Score
from batteries.design.subjects import Subject, member_ids, subject_name, subjects


class Binding(Value):
    """What a label column means. It is kept by id, so it follows a rename, a move or an inserted rung."""

    column: str
    #: A typed label, as JSON, to the id of its option or outcome, or to "true" or "false". Empty text
    #: marks a label that is not to be guessed: it was ambiguous, or the user said that it means nothing.
    meanings: Mapping[str, str] = {}


#: By the id of a question or decision.
Bindings = Mapping[str, Binding]


@dataclass(frozen=True, eq=False)
class Unmatched:
    """A label that means nothing yet. Its records count as unlabelled, never as the model's mistakes."""

    subject: Subject
    typed: Any
    rows: Rows
    #: It is a number that could stand for either of two rungs.
    ambiguous: bool
    #: What is wrong with it, if that is not something that giving it a meaning would mend.
    fault: str = ""

    def __str__(self) -> str:
        label, name = as_text(self.typed), subject_name(self.subject)
        if self.fault:
            return f"The label “{label}” of “{name}” {self.fault}."
        if self.ambiguous:
            return f"The label “{label}” of “{name}” could be a rung's name or its position, counted from 0 or 1."
        return f"The label “{label}” matches nothing in “{name}”."


@dataclass(frozen=True, eq=False)
class Labels:
    """Some records' labels, matched to one battery version."""

    #: By the id of every question and decision: each record's position in `member_names`, or -1.
    codes: Mapping[str, Codes]
    bindings: Bindings
    unmatched: tuple[Unmatched, ...] = ()

    def only(self, visible: Mask) -> "Labels":
        """Hide the labels of all records but some."""
        codes = {subject: np.where(visible, found, np.int16(-1)) for subject, found in self.codes.items()}
        unmatched = (replace(label, rows=label.rows[visible[label.rows]]) for label in self.unmatched)
        return Labels(codes, self.bindings, tuple(label for label in unmatched if len(label.rows)))

    def take(self, rows: Rows) -> "Labels":
        """Narrow the labels to some rows."""
        return Labels({subject: found[rows] for subject, found in self.codes.items()}, self.bindings)


def plain_label(subject: Subject, code: int) -> Any:
    """Spell a member so that it reads back with no bindings to go by."""
    if isinstance(subject, Noul):
        return bool(code)
    name = subject.names[code]
    return {"name": name} if isinstance(subject, Score) and as_number(name) is not None else name


def with_plain_labels(battery: Battery, records: Records, labels: Labels) -> Records:
    """Put each matched label under its subject's name, spelled so that it needs no bindings."""
    bound = [subject for subject in subjects(battery) if subject.id in labels.bindings]
    unsure = {label.subject.id for label in labels.unmatched if label.ambiguous}
    written: dict[tuple[Any, ...], str] = {}

    def rewritten(row: tuple[Any, ...]) -> str:
        typed = msgspec.json.decode(row[0])
        columns = [labels.bindings[subject.id].column for subject in bound]
        expect = {name: label for name, label in typed.items() if name not in columns}
        for subject, column, code in zip(bound, columns, row[1:], strict=True):
            expect.pop(subject_name(subject), None)
            if code >= 0:
                expect[subject_name(subject)] = plain_label(subject, code)
            elif column in typed:
                # Without the bindings, one that was set aside or whose rung is gone would be guessed again.
                aside = to_json(typed[column]) in labels.bindings[subject.id].meanings and subject.id not in unsure
                expect[subject_name(subject)] = {"unmatched": typed[column]} if aside else typed[column]
        return written.setdefault(row, intern(to_json(expect)))

    rows = zip(records.expect, *(labels.codes[subject.id].tolist() for subject in bound), strict=True)
    expect = [written.get(row) or rewritten(row) for row in rows]
    names = {labels.bindings[subject.id].column: subject_name(subject) for subject in bound}
    return replace(records, expect=expect, provenance=with_columns_renamed(records, names))


def typed_labels(records: Records) -> dict[str, list[Any]]:
    """List each label column's distinct labels."""
    return {name: column.values for name, column in records.labels.items()}


def match_labels(
    battery: Battery, records: Records, known: Bindings | None = None, numbering: Numbering | None = None
) -> Labels:
    """Match each label to an option or outcome, by what is `known` of it or else by its spelling."""
    bindings = bind(battery, typed_labels(records), known, numbering)
    codes: dict[str, Codes] = {}
    unmatched = []
    for subject in subjects(battery):
        binding = bindings.get(subject.id)
        if binding is None or binding.column not in records.labels:
            codes[subject.id] = np.full(len(records), -1, np.int16)
            continue
        column = records.labels[binding.column]
        positions = {member: position for position, member in enumerate(member_ids(subject))}
        table = [positions.get(binding.meanings.get(to_json(typed), ""), -1) for typed in column.values]
        codes[subject.id] = np.array([*table, -1], np.int16)[column.codes]
        if -1 in table:
            numbers = whole_numbers(column.values) if isinstance(subject, Score) else []
            unsure = {binding.meanings.get(to_json(number)) for number in numbers} == {""}
            rows = np.flatnonzero((codes[subject.id] < 0) & (column.codes >= 0))
            rows = rows[np.argsort(column.codes[rows], kind="stable")]
            for group in np.split(rows, np.flatnonzero(np.diff(column.codes[rows])) + 1):
                typed = column.values[column.codes[group[0]]]
                unmatched.append(Unmatched(subject, typed, group, unsure and bool(whole_numbers([typed]))))
    return Labels(codes, bindings, tuple(unmatched))


def counting_notes(battery: Battery, records: Records, bindings: Bindings) -> list[str]:
    """Say which Scores are read as counted from 0 though no label is 0, since they may count from 1."""
    notes = []
    for score in battery.questions:
        if isinstance(score, Score) and score.id in bindings and bindings[score.id].column in records.labels:
            binding = bindings[score.id]
            numbers = {as_number(typed): typed for typed in records.labels[binding.column].values}
            if 0 not in numbers and 1 in numbers and binding.meanings.get(to_json(numbers[1])) == score.options[1].id:
                notes.append(f"The labels of “{score.key}” are counted from 0, so 1 means “{score.names[1]}”.")
    return notes


def bind(
    battery: Battery,
    typed: Mapping[str, Sequence[Any]],
    known: Bindings | None = None,
    numbering: Numbering | None = None,
) -> dict[str, Binding]:
    """Extend what is known by whatever else matches. `typed` has each column's distinct labels."""
    bindings = dict(known or {})
    taken = {bindings[subject.id].column for subject in subjects(battery) if subject.id in bindings}
    names = {subject_name(subject) for subject in subjects(battery)}
    loosely = {loose(column): column for column in typed if column not in names}
    for subject in subjects(battery):
        name = subject_name(subject)
        if subject.id not in bindings:
            column = name if name in typed else loosely.get(loose(name))
            if column is None or column in taken:
                continue
            bindings[subject.id] = Binding(column=column)
        binding = bindings[subject.id]
        meanings = _extended(subject, binding.meanings, typed.get(binding.column, ()), numbering)
        bindings[subject.id] = Binding(column=binding.column, meanings=meanings)
    return bindings


def _extended(
    subject: Subject, known: Mapping[str, str], labels: Sequence[Any], numbering: Numbering | None
) -> dict[str, str]:
    meanings, members = dict(known), set(member_ids(subject))
    guesses = [
        (to_json(label), member, by_position) for label, member, by_position in guess(subject, labels, numbering)
    ]
    # Once rungs have moved, a number's position is no longer the one that the labeller saw.
    moved = not numbering and any(known.get(key, member) != member for key, member, counted in guesses if counted)
    for key, member, by_position in guesses:
        earlier = known.get(key)
        if earlier is None:
            if not (by_position and moved):
                meanings[key] = member
        elif earlier == "":
            if numbering and by_position:
                meanings[key] = member
        # A deleted rung's position now belongs to its neighbour, which must not inherit its labels.
        elif earlier not in members and not by_position:
            meanings[key] = member
    return meanings
