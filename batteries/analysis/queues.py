"""Which records to label next, and how far labelling has come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.data import provenance
from batteries.data.label_rows import LabelRows
from batteries.data.labels import Labels
from batteries.data.records import CONTENT, Records
from batteries.data.split import MIN_TO_SEAL, Hashes, held_out
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.subjects import Subject, member_ids
from batteries.engine.pattern import Level
from batteries.engine.study import ANSWERS, Study

_NUDGES = (0.1, 0.05, 0.02)


@lru_cache(maxsize=2)
def random_order(size: int) -> Rows:
    """Shuffle the records, the same way every time, so that those labelled so far are always a random sample."""
    # Unlike default_rng, RandomState promises the same shuffle in every version of NumPy.
    return np.random.RandomState(0).permutation(size).astype(np.intp)


def sample_order(records: Records) -> Rows:
    """Give the order of the random queue and of samples. It leaves out records that were picked to be added.

    Other added records fall in at random among the first ones, whose order stays. So the queue catches up on them,
    and what has been labelled is again a random sample of the whole set.
    """

    def merged() -> Rows:
        added = provenance.where(records, lambda each: each.added_as)
        if not added.any():
            return random_order(len(records))
        first, places = np.flatnonzero(~added), np.empty(len(records))
        places[first[random_order(len(first))]] = (np.arange(len(first)) + 0.5) / max(len(first), 1)
        places[added] = np.random.RandomState(1).random_sample(len(records) - len(first))
        order = np.argsort(places)
        return order[~provenance.outside_sample(records)[order]]

    return records.memo(CONTENT).latest(sample_order, merged)


def informative_order(study: Study, asked: Sequence[Subject], families: Hashes) -> Rows:
    """Order the answered rows, those nearest to coming out otherwise first. The sealed half is left out.

    `families` has one for each whole record.
    """
    basis = [subject.id for subject in asked], study.battery.policy.values
    order = study.memo(ANSWERS).latest(_closest_first, lambda: _closest_first(study, asked), basis)
    reserved = held_out(families) & (len(families) >= MIN_TO_SEAL)
    return order[~(provenance.sealed(study.run.records)[order] | reserved[study.record_rows(order)])]


def _closest_first(study: Study, asked: Sequence[Subject]) -> Rows:
    decisions = [subject for subject in asked if isinstance(subject, Decision)] or study.battery.policy.decisions
    distance = np.full(len(study), np.nan)
    for column in (study.columns[subject.id] for subject in asked if not isinstance(subject, Decision)):
        second, first = np.partition(column.probabilities, -2, axis=1)[:, -2:].T
        distance = np.fmin(distance, (first - second) / 2)
    if any(isinstance(subject, Decision) for subject in asked):
        decided = np.any([study.routed[decision.id].outcome >= 0 for decision in decisions], axis=0)
        distance = np.fmin(distance, np.where(decided, 0.5, np.nan))
    for nudge in _NUDGES:
        for name, value in study.battery.policy.values.items():
            for moved in (study.route({name: value - nudge}), study.route({name: value + nudge})):
                for decision in decisions:
                    flipped = moved[decision.id].outcome != study.routed[decision.id].outcome
                    distance[flipped] = np.minimum(distance[flipped], nudge / 2)
    rows = np.flatnonzero(~np.isnan(distance))
    return rows[np.argsort(distance[rows], kind="stable")]


@dataclass(frozen=True, eq=False)
class Queue:
    """What is still to be asked of a person, about some subjects at one level."""

    level: Level
    rows: LabelRows
    asked: Sequence[Subject]
    at_random: bool

    @cached_property
    def sealed(self) -> Mask:
        """The rows whose labels are hidden."""
        return provenance.sealed(self.rows.records)[self.rows.record_rows]

    @cached_property
    def lacking(self) -> dict[str, Mask]:
        """The rows that have no label, by subject.

        The random queue asks again where a label was picked. Passing over those rows would leave the doubtful ones out
        of its sample.
        """
        missing = {subject.id: self.rows.labels.codes[subject.id] < 0 for subject in self.asked}
        if self.at_random:
            return {subject.id: missing[subject.id] | self.rows.picked(subject) for subject in self.asked}
        return missing

    @cached_property
    def wanted(self) -> dict[str, Mask]:
        """What is lacking, less what a row's other labels have made pointless, such as another tool's arguments."""
        irrelevant = self.level.irrelevant(self.rows.labels)
        return {s: mask & ~irrelevant[s] if s in irrelevant else mask for s, mask in self.lacking.items()}

    @cached_property
    def rules_out(self) -> dict[str, dict[str, list[str]]]:
        """The subjects that each label makes pointless, by the ids of its subject and member."""
        labels = [(s.id, code, member) for s in self.asked for code, member in enumerate(member_ids(s))]
        # The level is asked about made-up rows, each with just one of these labels.
        codes = {subject: np.full(len(labels), -1, np.int16) for subject in self.rows.labels.codes}
        for row, (subject, code, _) in enumerate(labels):
            codes[subject][row] = code
        found: dict[str, dict[str, list[str]]] = {}
        for pointless, mask in self.level.irrelevant(Labels(codes, {})).items():
            for subject, _, member in map(labels.__getitem__, np.flatnonzero(mask).tolist()):
                found.setdefault(subject, {}).setdefault(member, []).append(pointless)
        return found

    def waiting(self, order: Rows) -> Rows:
        """Keep, of some rows in order, those for which a label is wanted."""
        pending: Mask = np.logical_or.reduce(list(self.wanted.values()))
        return order[pending[order]]


@dataclass(frozen=True)
class Progress:
    """Counts of records. One of several kinds counts as the first of picked, sealed, corrected, random, given."""

    size: int
    given: int
    random: int
    picked: int
    #: Not picked, and not seen before the last change to the wording or rules.
    fair: int
    #: Given or random, and then changed beside the model's answer.
    corrected: int = 0
    #: These are not told apart: whether one counts as corrected would show whether it equalled a guess.
    sealed: int = 0

    @property
    def labelled(self) -> int:
        return self.given + self.random + self.picked + self.corrected + self.sealed

    @classmethod
    def of(cls, battery: Battery, records: Records) -> "Progress":
        """Count a set's labelled records."""
        labelled, now = provenance.labelled(records), provenance.design(battery)
        picked = labelled & provenance.chosen_as(records, "picked")
        sealed = labelled & ~picked & provenance.sealed(records)
        in_view = labelled & ~picked & ~sealed
        corrected = in_view & provenance.chosen_as(records, "corrected")
        drawn = in_view & ~corrected & provenance.chosen_as(records, "random")
        fair = labelled & ~picked & ~provenance.where(records, lambda each: each.spent(now))
        kinds = (in_view & ~corrected & ~drawn, drawn, picked, fair, corrected, sealed)
        return cls(len(records), *(int(np.count_nonzero(kind)) for kind in kinds))
