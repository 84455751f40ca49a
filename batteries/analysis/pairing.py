"""Lining up two runs: which records, questions and options of one are those of the other."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from batteries.analysis.study import Study
from batteries.arrays import Codes, Rows
from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.labels import Labels
from batteries.policy import Decision
from batteries.provenance import sealed
from batteries.questions import Choice, Score
from batteries.records import Records
from batteries.subjects import Subject, member_ids, member_names, subject_name, subjects
from batteries.values import as_text, to_json


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two studies of the same records in the same order, each under the wording that it was asked with."""

    before: Study
    after: Study
    #: Records that only one of the runs has, and shared ones whose labels disagree.
    only_before: int
    only_after: int
    relabelled: int


def pair(before: Study, after: Study) -> Pairing:
    """Both are judged by the same labels, or a corrected label would pass for a fixed record."""
    old_rows, new_rows = pair_records(before.run.records, after.run.records)
    if not len(new_rows):
        raise BadInput("The two runs have no record in common, so there is nothing to compare.")
    old, new = _narrowed(before, old_rows), _narrowed(after, new_rows)
    old_codes, new_codes, relabelled = dict(old.labels.codes), dict(new.labels.codes), np.zeros(len(new), bool)
    shown = ~(sealed(old.run.records) | sealed(new.run.records))
    for first, second in pair_subjects(old.battery, new.battery):
        earlier, later = old_codes[first.id], new_codes[second.id]
        carried = translate(later, second, first)
        relabelled |= shown & (carried >= 0) & (earlier >= 0) & (carried != earlier)
        old_codes[first.id] = np.where(carried >= 0, carried, earlier)
        new_codes[second.id] = np.where(later >= 0, later, translate(earlier, first, second))
    old, new = (
        Study(study.battery, study.run, Labels(codes, study.labels.bindings, study.labels.unmatched).only(shown))
        for study, codes in ((old, old_codes), (new, new_codes))
    )
    return Pairing(old, new, len(before) - len(old), len(after) - len(new), int(relabelled.sum()))


def pair_records(before: Records, after: Records) -> tuple[Rows, Rows]:
    """An id alone is not enough: two files may both number their lines. Only fields that both have are compared."""
    if before.ids == after.ids and before.states == after.states:
        return np.arange(len(after)), np.arange(len(after))
    common = [name for name in after.fields if name in before.fields]

    def content(text: str) -> str:
        state = msgspec.json.decode(text)
        if not isinstance(state, dict):
            return to_json([state])
        return to_json([state.get(name) for name in common] if common else list(state.values()))

    old, new = (r.states if before.fields == after.fields else [*map(content, r.states)] for r in (before, after))
    # Under another id it takes the whole state to tell that a record is the same.
    whole = set(before.fields) == set(after.fields) or max(len(before.fields), len(after.fields)) == 1
    found = _match(
        [zip(before.ids, old, strict=True), old if whole else ()],
        [zip(after.ids, new, strict=True), new if whole else ()],
    )
    rows = np.array(sorted(found), np.intp)
    return np.array([found[row] for row in rows.tolist()], np.intp), rows


def pair_subjects(before: Battery, after: Battery) -> list[tuple[Subject, Subject]]:
    """The questions and decisions that both batteries have, even if renamed."""
    old, new = subjects(before), subjects(after)
    keys: list[Callable[[Subject], Hashable]] = [
        lambda subject: (type(subject), subject.id),
        lambda subject: (type(subject), subject_name(subject)),
        lambda subject: None if isinstance(subject, Decision) else subject.fingerprint,
    ]
    found = _match([map(key, old) for key in keys], [map(key, new) for key in keys])
    return [(old[found[index]], new[index]) for index in sorted(found)]


def translate(codes: Codes, source: Subject, target: Subject) -> Codes:
    """Positions among one subject's options or outcomes as positions among another's, or -1. Negative codes stay."""
    found = _match(_member_keys(target), _member_keys(source))
    return np.array([*(found.get(p, -1) for p in range(len(member_names(source)))), -2, -1], np.int16)[codes]


def _member_keys(subject: Subject) -> list[Sequence[Hashable]]:
    keys: list[Sequence[Hashable]] = [member_ids(subject), member_names(subject)]
    if isinstance(subject, Choice | Score):
        described = [as_text(option.description) if option.description else None for option in subject.options]
        # Rungs read from a request are named by position, so inserting one renames those above it.
        keys.insert(0 if isinstance(subject, Score) else len(keys), described)
    return keys


def _match(old: Sequence[Iterable[Hashable]], new: Sequence[Iterable[Hashable]]) -> dict[int, int]:
    """New positions to old ones, each used once. Each kind of key in turn pairs what the earlier kinds left."""
    found: dict[int, int] = {}
    for old_keys, new_keys in zip(old, new, strict=True):
        taken, waiting = set(found.values()), defaultdict(list)
        for position, key in reversed(list(enumerate(old_keys))):
            if key is not None and position not in taken:
                waiting[key].append(position)
        for position, key in enumerate(new_keys):
            if position not in found and waiting.get(key):
                found[position] = waiting[key].pop()
    return found


def _narrowed(study: Study, rows: Rows) -> Study:
    return study if np.array_equal(rows, np.arange(len(study))) else study.take(rows)
