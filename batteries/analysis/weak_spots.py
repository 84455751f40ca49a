"""The labelled records that a question's wording gets wrong or is unsure of: what a rewording has to fix."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from batteries.base.arrays import Codes, Mask, Rows
from batteries.data.answers import Column
from batteries.design.questions import Question
from batteries.design.subjects import member_ids

#: A right answer is doubtful below this probability.
DOUBTFUL_BELOW = 0.8


def recoded(codes: Codes, source: Question, target: Question) -> Codes:
    """Turn positions among one wording's answers into another's, by id. One that has no match becomes -1."""
    positions = {member: position for position, member in enumerate(member_ids(target))}
    return np.array([*(positions.get(member, -1) for member in member_ids(source)), -1], np.int16)[codes]


@dataclass(frozen=True, eq=False)
class WeakSpots:
    """One wording's answers beside their labels. Every list that it gives holds positions in `column`."""

    column: Column
    #: For each answer, its record's row in the set, and its label among the column's answers or -1.
    rows: Rows
    labels: Codes

    @cached_property
    def scored(self) -> Mask:
        return self.column.answered & (self.labels >= 0)

    def mistakes(self) -> Rows:
        """List the wrong answers: the commonest confusion first, and within one the most confident."""
        wrong = np.flatnonzero(self.scored & (self.column.picked != self.labels))
        size = len(member_ids(self.column.question))
        confusion = self.labels[wrong].astype(np.intp) * size + self.column.picked[wrong]
        return wrong[np.lexsort((-self.column.confidence[wrong], confusion, -np.bincount(confusion)[confusion]))]

    def doubtful(self) -> Rows:
        """List the right answers that were given a low probability, the lowest first."""
        sure = self.column.top_probability
        found = np.flatnonzero(self.scored & (self.column.picked == self.labels) & (sure < DOUBTFUL_BELOW))
        return found[np.argsort(sure[found], kind="stable")]

    def involving(self, positions: Rows, members: Collection[str]) -> Rows:
        """Keep those whose label or answer is one of some members. Those with both come first."""
        wanted = np.array([member in members for member in member_ids(self.column.question)])
        hits = wanted[self.labels[positions]].astype(int) + wanted[self.column.picked[positions]]
        return np.concatenate([positions[hits == 2], positions[hits == 1]])
