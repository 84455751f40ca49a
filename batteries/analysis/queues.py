"""Which records to label next, and how far labelling has come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.data import provenance
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.data.split import MIN_TO_SEAL, Hashes, held_out
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.subjects import Subject
from batteries.engine.study import Study

_NUDGES = (0.1, 0.05, 0.02)


@lru_cache(maxsize=2)
def random_order(size: int) -> Rows:
    """One fixed shuffle of all the records, so that those labelled so far are always a random sample."""
    # Unlike default_rng, RandomState promises the same shuffle in every version of NumPy.
    return np.random.RandomState(0).permutation(size).astype(np.intp)


def informative_order(study: Study, asked: Sequence[Subject], families: Hashes) -> Rows:
    """Answered records, those nearest to coming out otherwise first. The sealed half is left to the random queue."""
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
    kept_back = provenance.sealed(study.run.records) | (held_out(families) & (len(study) >= MIN_TO_SEAL))
    rows = np.flatnonzero(~np.isnan(distance) & ~kept_back)
    return rows[np.argsort(distance[rows], kind="stable")]


def lacking(records: Records, labels: Labels, subject: Subject, *, at_random: bool) -> Mask:
    """Records that a queue still asks about.

    The random queue asks again where a label was picked. Passing over those records would leave the doubtful ones out
    of its sample.
    """
    missing: Mask = labels.codes[subject.id] < 0
    if at_random and (binding := labels.bindings.get(subject.id)):
        return missing | provenance.chosen_as(records, "picked", binding.column)
    return missing


@dataclass(frozen=True)
class Progress:
    """Counts of records. One with labels of several kinds counts as picked before random, and random before given."""

    size: int
    given: int
    random: int
    picked: int
    #: Not picked, and not seen before the last change to the wording or rules.
    fair: int

    @property
    def labelled(self) -> int:
        return self.given + self.random + self.picked

    @classmethod
    def of(cls, battery: Battery, records: Records) -> "Progress":
        labelled, now = provenance.labelled(records), provenance.design(battery)
        picked = labelled & provenance.chosen_as(records, "picked")
        drawn = labelled & ~picked & provenance.chosen_as(records, "random")
        fair = labelled & ~picked & ~provenance.where(records, lambda each: each.spent(now))
        kinds = (labelled & ~picked & ~drawn, drawn, picked, fair)
        return cls(len(records), *(int(np.count_nonzero(kind)) for kind in kinds))
