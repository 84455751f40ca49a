"""Lining up two runs: which records, questions and options of one are those of the other."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import msgspec
import numpy as np

from batteries.base.arrays import Codes, Rows
from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text, to_json
from batteries.data import provenance
from batteries.data.logged import NO_STATE
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.examples import prose_of
from batteries.design.policy import Decision
from batteries.design.questions import Choice, Score
from batteries.design.subjects import Subject, member_ids, member_names, subject_name, subjects
from batteries.engine.study import Study

#: Keys for the members of an old list and of a new one, as numbers. Those with equal keys may be paired.
Keys = tuple[Rows, Rows]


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
    """Line up two studies. Both get the same labels, or a corrected label would pass for a fixed record."""
    old_rows, new_rows = pair_records(before.run.records, after.run.records)
    if not len(new_rows):
        raise BadInput("The two runs have no record in common, so there is nothing to compare.")
    old, new = _narrowed(before, old_rows), _narrowed(after, new_rows)
    old_codes, new_codes, relabelled = dict(old.labels.codes), dict(new.labels.codes), np.zeros(len(new), bool)
    shown = ~(provenance.sealed(old.run.records) | provenance.sealed(new.run.records))
    shown[old.example_rows] = shown[new.example_rows] = False
    for first, second in pair_subjects(old.battery, new.battery):
        earlier, later = old_codes[first.id], new_codes[second.id]
        carried = translate(later, second, first)
        relabelled |= shown & (carried >= 0) & (earlier >= 0) & (carried != earlier)
        old_codes[first.id] = np.where(carried >= 0, carried, earlier)
        new_codes[second.id] = np.where(later >= 0, later, translate(earlier, first, second))
    old, new = (
        study.with_labels(replace(study.labels, codes=codes).only(shown))
        for study, codes in ((old, old_codes), (new, new_codes))
    )
    return Pairing(old, new, len(before) - len(old), len(after) - len(new), int(relabelled.sum()))


def pair_records(before: Records, after: Records) -> tuple[Rows, Rows]:
    """Find the rows of the records that two sets share, by the fields that both have.

    An id alone is not enough: two files may both number their lines.
    """
    if before.ids == after.ids and before.states == after.states:
        return np.arange(len(after)), np.arange(len(after))
    common = [name for name in after.fields if name in before.fields]

    def content(text: str) -> str:
        state = msgspec.json.decode(text)
        if not isinstance(state, dict):
            return to_json([state])
        return to_json([state.get(name) for name in common] if common else list(state.values()))

    old, new = _keys(*(r.states if before.fields == after.fields else map(content, r.states) for r in (before, after)))
    old_ids, new_ids = _keys(before.ids, after.ids)
    span = len(before) + len(after)
    kinds = [(old_ids * span + old, new_ids * span + new)]
    # Under another id it takes the whole state to tell that a record is the same.
    same_fields = set(before.fields) == set(after.fields) or max(len(before.fields), len(after.fields)) == 1
    if same_fields and NO_STATE not in before.states:
        kinds.append((old, new))
    found = _match(kinds)
    return found[found >= 0], np.flatnonzero(found >= 0)


def pair_subjects(before: Battery, after: Battery) -> list[tuple[Subject, Subject]]:
    """Pair the questions and decisions that both batteries have, even if renamed."""
    old, new = subjects(before), subjects(after)
    keys: list[Callable[[Subject], Hashable]] = [
        lambda subject: (type(subject), subject.id),
        lambda subject: (type(subject), subject_name(subject)),
        lambda subject: None if isinstance(subject, Decision) else subject.fingerprint,
    ]
    found = _match([_keys(map(key, old), map(key, new)) for key in keys])
    return [(old[index], subject) for index, subject in zip(found.tolist(), new, strict=True) if index >= 0]


def translate(codes: Codes, source: Subject, target: Subject) -> Codes:
    """Turn positions among one subject's options or outcomes into another's, or -1. Negative codes stay."""
    found = _match([*map(_keys, _member_keys(target), _member_keys(source))])
    return np.array([*found, -2, -1], np.int16)[codes]


def _member_keys(subject: Subject) -> list[Sequence[Hashable]]:
    keys: list[Sequence[Hashable]] = [member_ids(subject), member_names(subject)]
    if isinstance(subject, Choice | Score):
        prose = (prose_of(subject, option.id) for option in subject.options)
        described = [as_text(text) if text else None for text in prose]
        # Rungs read from a request are named by position, so inserting one renames those above it.
        keys.insert(0 if isinstance(subject, Score) else len(keys), described)
    return keys


def _keys(old: Iterable[Hashable], new: Iterable[Hashable]) -> Keys:
    """Number two lists of keys, so that equal keys get equal numbers. None is equal to nothing."""
    seen: dict[Hashable, int] = {}
    numbers = count()

    def numbered(keys: Iterable[Hashable]) -> Rows:
        pairs = zip(keys, numbers, strict=False)
        return np.fromiter((n if key is None else seen.setdefault(key, n) for key, n in pairs), np.intp)

    return numbered(old), numbered(new)


def _match(kinds: Sequence[Keys]) -> Rows:
    """Find each new position an old one, used once, or -1. Each kind of key pairs what the earlier ones left."""
    found = np.full(len(kinds[0][1]), -1, np.intp)
    for old, new in kinds:
        free, waiting = np.flatnonzero(~np.isin(np.arange(len(old)), found)), np.flatnonzero(found < 0)
        free, waiting = free[np.argsort(old[free], kind="stable")], waiting[np.argsort(new[waiting], kind="stable")]
        offered, wanted = old[free], new[waiting]
        # Among equal keys, the first new position gets the first old one, the second the second, and so on.
        place = np.searchsorted(offered, wanted) + np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
        met = place < np.searchsorted(offered, wanted, side="right")
        found[waiting[met]] = free[place[met]]
    return found


def _narrowed(study: Study, rows: Rows) -> Study:
    return study if np.array_equal(rows, np.arange(len(study))) else study.take(rows)
