"""The SDK module's answer types. They mirror the plugin's, so the policy reads the same in both modules."""

import enum
from dataclasses import dataclass
from typing import Generic, TypeVar

import typesafe_sdk as ts

C = TypeVar("C", bound=enum.Enum)


@dataclass
class Choice(Generic[C]):
    """The option that was picked, and each option's probability by its name."""

    value: C
    confidence: float
    probabilities: dict[str, float]

    @classmethod
    def read(cls, options: type[C], answer: ts.ChoiceAnswer) -> "Choice[C]":
        return cls(options[answer.choice], answer.confidence, dict(answer.probabilities))

    def certain(self, threshold: float) -> bool:
        return self.confidence >= threshold


S = TypeVar("S", bound=enum.IntEnum)


@dataclass
class Score(Generic[S]):
    """A position on a scale, the rung nearest to it, and each rung's probability by its name."""

    value: S
    position: float
    confidence: float
    probabilities: dict[str, float]

    @classmethod
    def read(cls, rungs: type[S], answer: ts.ScoreAnswer) -> "Score[S]":
        named = {rungs(rung).name: probability for rung, probability in answer.probabilities.items()}
        return cls(rungs(round(answer.score)), answer.score, answer.confidence, named)

    def at_least(self, rung: S) -> bool:
        return self.value >= rung


@dataclass
class Noul:
    """The probability that the answer is yes."""

    value: float

    def at(self, threshold: float) -> bool:
        return self.value >= threshold
