"""What became of a run's records, counted apart."""

from dataclasses import astuple, dataclass
from enum import IntEnum

import numpy as np

from batteries.base.arrays import Codes


class Result(IntEnum):
    """What became of one record. The numbers are stored."""

    ANSWERED = 0
    #: Some questions have an answer, and the others have none at all.
    PARTLY_ANSWERED = 1
    #: At least one answer is to other wording.
    STALE = 2
    UNANSWERED = 3
    FAILED = 4


@dataclass(frozen=True)
class Counts:
    """How many records have each `Result`."""

    answered: int = 0
    partly_answered: int = 0
    stale: int = 0
    unanswered: int = 0
    failed: int = 0

    @classmethod
    def of(cls, results: Codes) -> "Counts":
        return cls(*np.bincount(results, minlength=len(Result)).tolist())

    @property
    def total(self) -> int:
        return sum(astuple(self))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def shortfalls(self) -> list[str]:
        """Name each count but that of the answered records, as in "3 stale", unless it is zero."""
        counts = zip(Result, astuple(self), strict=True)
        return [
            f"{count:,} {result.name.lower().replace('_', ' ')}"
            for result, count in counts
            if count and result is not Result.ANSWERED
        ]

    def __str__(self) -> str:
        return ", ".join([f"{self.answered:,} answered", *self.shortfalls()])
