"""Choosing typical examples: the few records of each answer that the rest of its records are most like."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from batteries.base.arrays import Codes, Rows

#: A record that adds less likeness than this is a copy of an example, or as good as one.
_MIN_ADDED = 0.01


def typical_examples(
    vectors: NDArray[np.float32],
    labels: Codes,
    costs: Rows,
    given: Sequence[NDArray[np.float32]],
    *,
    max_examples: int,
    budget: int,
) -> list[list[int]]:
    """Choose rows as examples of each answer, by greedy facility location.

    Each choice most raises the sum, over the answer's records, of the likeness to their nearest example. So the first
    is the most central, and the next covers what that leaves out. Answers take turns, the commonest first, and none
    spends more on one example than its share of the budget.

    Args:
        vectors: A row of length 1 for each record.
        labels: Each record's answer.
        costs: What each record would take of the budget.
        given: For each answer, the vectors of the examples that it already has.
        max_examples: The most that an answer may have, with those given.
        budget: The most that the chosen records may cost together.
    """
    chosen: list[list[int]] = [[] for _ in given]
    sizes = np.bincount(labels, minlength=len(given))
    answers = [answer for answer in np.argsort(-sizes, kind="stable").tolist() if sizes[answer]]
    rows = {answer: np.flatnonzero(labels == answer) for answer in answers}
    likeness = {answer: vectors[own] @ vectors[own].T for answer, own in rows.items()}
    nearest = {answer: (vectors[own] @ given[answer].T).max(axis=1, initial=0) for answer, own in rows.items()}
    share = budget // max(len(answers), 1)
    for turn in range(max_examples):
        for answer in answers:
            if len(given[answer]) > turn:
                continue
            added = np.maximum(likeness[answer] - nearest[answer], 0).sum(axis=1)
            added[costs[rows[answer]] > min(share, budget)] = 0
            if added[best := int(added.argmax())] >= _MIN_ADDED:
                chosen[answer].append(int(rows[answer][best]))
                nearest[answer] = np.maximum(nearest[answer], likeness[answer][best])
                budget -= int(costs[chosen[answer][-1]])
    return chosen
