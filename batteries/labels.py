"""Labels stay as typed. This maps them onto the options and outcomes of one battery version."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from sys import intern
from typing import Any, Literal

import msgspec
import numpy as np

from batteries.arrays import Codes, Mask, Rows
from batteries.battery import Battery
from batteries.policy import Decision
from batteries.questions import Choice, Noul, Question, Score, answer_names
from batteries.records import Records, as_number
from batteries.values import Value, as_text, as_truth, loose, to_json

#: What a label is about.
Subject = Question | Decision
#: How to read a Score's numeric labels: as the rungs' names, or as positions counted from 0 or from 1.
Numbering = Literal["names", "from-0", "from-1"]

_UNKNOWN = {"", "?", "na", "n/a", "nan", "null", "unknown", "unsure", "maybe", "skip"}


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

    def __str__(self) -> str:
        label, name = as_text(self.typed), subject_name(self.subject)
        if self.ambiguous:
            return f"The label “{label}” of “{name}” could be a rung's name or its position, counted from 0 or 1."
        return f"The label “{label}” matches nothing in “{name}”."


@dataclass(frozen=True, eq=False)
class Labels:
    #: By the id of every question and decision: each record's position in `member_names`, or -1.
    codes: Mapping[str, Codes]
    bindings: Bindings
    unmatched: tuple[Unmatched, ...] = ()

    def only(self, visible: Mask) -> "Labels":
        """The same labels, with those of all other records hidden."""
        codes = {subject: np.where(visible, found, np.int16(-1)) for subject, found in self.codes.items()}
        unmatched = (replace(label, rows=label.rows[visible[label.rows]]) for label in self.unmatched)
        return Labels(codes, self.bindings, tuple(label for label in unmatched if len(label.rows)))

    def take(self, rows: Rows) -> "Labels":
        return Labels({subject: found[rows] for subject, found in self.codes.items()}, self.bindings)


def subjects(battery: Battery) -> tuple[Subject, ...]:
    return (*battery.questions, *battery.policy.decisions)


def subject_name(subject: Subject) -> str:
    return subject.name if isinstance(subject, Decision) else subject.key


def member_names(subject: Subject) -> tuple[str, ...]:
    return subject.names if isinstance(subject, Decision) else answer_names(subject)


def member_ids(subject: Subject) -> tuple[str, ...]:
    return answer_names(subject) if isinstance(subject, Noul) else tuple(subject.positions)


def plain_label(subject: Subject, code: int) -> Any:
    """A spelling that reads back as this member with no bindings to go by."""
    if isinstance(subject, Noul):
        return bool(code)
    name = subject.names[code]
    return {"name": name} if isinstance(subject, Score) and as_number(name) is not None else name


def with_plain_labels(battery: Battery, records: Records, labels: Labels) -> Records:
    """The records with each matched label under its subject's name, spelled so that it needs no bindings."""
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
    return replace(records, expect=[written.get(row) or rewritten(row) for row in rows])


def squashed(text: str) -> str:
    """Looser than `loose`: `refundRequest`, `Refund request?` and full-width letters all come out the same."""
    if as_number(text) is not None:  # 1.5 is not 15
        return text
    return re.sub(r"[\s_.?!:-]+", "", unicodedata.normalize("NFKC", text)).casefold()


def listed(label: Any) -> frozenset[str]:
    """The names in a list, or in a cell such as `pin; new` or `['pin', 'new']`, spelled loosely."""
    items = map(as_text, label) if isinstance(label, list) else re.split(r"[,;|\n]", as_text(label))
    return frozenset(loose(item.strip("[]{}'\" ")) for item in items) - {""}


def match_labels(
    battery: Battery, records: Records, known: Bindings | None = None, numbering: Numbering | None = None
) -> Labels:
    bindings = bind(battery, {name: column.values for name, column in records.labels.items()}, known, numbering)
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
            numbers = _numbers(column.values) if isinstance(subject, Score) else []
            unsure = {binding.meanings.get(to_json(number)) for number in numbers} == {""}
            rows = np.flatnonzero((codes[subject.id] < 0) & (column.codes >= 0))
            rows = rows[np.argsort(column.codes[rows], kind="stable")]
            for group in np.split(rows, np.flatnonzero(np.diff(column.codes[rows])) + 1):
                typed = column.values[column.codes[group[0]]]
                unmatched.append(Unmatched(subject, typed, group, unsure and bool(_numbers([typed]))))
    return Labels(codes, bindings, tuple(unmatched))


def counting_notes(battery: Battery, records: Records, bindings: Bindings) -> list[str]:
    """Where no label is 0, positions may have been meant to count from 1."""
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
        (to_json(label), member, by_position) for label, member, by_position in _guess(subject, labels, numbering)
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


def _guess(subject: Subject, labels: Sequence[Any], numbering: Numbering | None) -> Iterator[tuple[Any, str, bool]]:
    """Each label that has a clear meaning or is ambiguous, that meaning or none, and whether it is a rung's number."""
    if isinstance(subject, Noul):
        yield from ((label, to_json(truth), False) for label, truth in _truths(subject, labels) if truth is not None)
        return
    members, spellings = member_ids(subject), _spellings(subject)

    def by_name(label: Any) -> int | None:
        label = label.get("name", label) if isinstance(label, dict) else label
        text = as_text(label[0] if isinstance(label, list) and len(label) == 1 else label)
        return next((found[key] for spell, found in spellings if (key := spell(text)) in found), None)

    numbers = _numbers(labels) if isinstance(subject, Score) else []
    if numbers and numbering is None:
        numbering = _numbering([(int(float(label)), by_name(label)) for label in numbers], len(members))
    for label in labels:
        is_number = bool(numbers and _numbers([label]))
        if numbering == "names" or not is_number:
            if (position := by_name(label)) is not None:
                yield label, members[position], is_number
        elif numbering is None:
            yield label, "", True
        elif 0 <= (rung := int(float(label)) - (numbering == "from-1")) < len(members):
            yield label, members[rung], True


def _truths(noul: Noul, labels: Sequence[Any]) -> Iterator[tuple[Any, bool | None]]:
    """Besides yes and no: lists of the Nouls that hold, and the key against one other word, as in spam and ham."""
    key = loose(noul.key)

    def spelled(label: Any) -> str:
        return loose(unicodedata.normalize("NFKC", as_text(label)).rstrip(". "))

    words = {spelled(label) for label in labels if isinstance(label, str)}
    in_lists = any(isinstance(label, list) and key in listed(label) for label in labels)
    opposites = {f"not {key}", f"non {key}", f"no {key}"}
    if key in words and len(words) == 2:
        opposites |= {word for word in words - _UNKNOWN if key not in listed(word)}
    for label in labels:
        if isinstance(label, list):
            yield label, key in listed(label) if in_lists else None
        elif (truth := as_truth(as_text(label).rstrip(". "))) is not None:
            yield label, truth
        elif (word := spelled(label)) == key or word in opposites:
            yield label, word == key


def _numbers(labels: Sequence[Any]) -> list[Any]:
    return [label for label in labels if (number := as_number(label)) is not None and number.is_integer()]


def _numbering(readings: list[tuple[int, int | None]], rungs: int) -> Numbering | None:
    """Given each number and the rung that it names, if any: the one plausible way to read them, or None."""
    numbers = {number for number, _ in readings}
    as_positions = all(0 <= number < rungs for number in numbers)
    if any(named is not None for _, named in readings):
        if as_positions and (0, None) in readings:
            return "from-0"
        return None if as_positions and any(number != named for number, named in readings) else "names"
    return None if rungs in numbers and 0 not in numbers else "from-0"


def _spellings(subject: Choice | Score | Decision) -> list[tuple[Callable[[str], str], dict[str, int | None]]]:
    """Ways to spell a label, strictest first, each with the members' positions under it: None where two are alike."""
    tiers: list[Sequence[str]] = [subject.names]
    if isinstance(subject, Choice):
        tiers.append([str(option.python_value) for option in subject.options])
    ways: list[tuple[Callable[[str], str], Sequence[str]]]
    ways = [(spell, tier) for spell in (str, loose, _whole, squashed) for tier in tiers]
    if not isinstance(subject, Decision):
        ways.append((loose, [as_text(option.description or "") for option in subject.options]))
    if isinstance(subject, Score):  # a rung named LEVEL_3 or "3 stars" answers to 3
        digits = [re.findall(r"\d+", name) for name in subject.names]
        ways += [(_whole, [found[0] for found in digits])] if all(len(found) == 1 for found in digits) else []
    spellings = []
    for spell, tier in ways:
        found: dict[str, int | None] = {}
        for position, text in enumerate(map(spell, tier)):
            found[text] = None if text in found else position
        found.pop("", None)
        spellings.append((spell, found))
    return spellings


def _whole(text: str) -> str:
    """Spreadsheets save 3 as 3.0."""
    return re.sub(r"(?<=\d)\.0+$", "", unicodedata.normalize("NFKC", text).strip())
