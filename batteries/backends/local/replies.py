"""What a local model made of a request, as a reply."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from batteries.base.words import counted
from batteries.data.answers import Reply, Source
from batteries.data.request import Request
from batteries.data.wire import numbers_from


@dataclass
class Reading:
    """How much of one request the model could read."""

    #: Characters of the state's text: those that were read, and all.
    read: int
    characters: int
    #: The keys of the questions whose wording was cut.
    cut_wording: list[str] = field(default_factory=list)

    @property
    def truncation(self) -> str | None:
        parts = []
        if self.read < self.characters:
            parts.append(f"the first {self.read:,} of {counted(self.characters, 'character')}")
        if self.cut_wording:
            parts.append(f"the start of the wording of {', '.join(self.cut_wording)}")
        return f"The model read only {', and '.join(parts)}." if parts else None


def reply_from(
    request: Request, source: Source, weights: Sequence[Sequence[float]], reading: Reading, seconds: float
) -> Reply:
    """Make a reply from a weight for each answer of each question."""
    if not all(math.isfinite(sum(each)) for each in weights):
        return Reply(request, source, error="The local model gave no number for this record.")
    answers = {
        question.id: numbers_from(question, each) for question, each in zip(request.questions, weights, strict=True)
    }
    return Reply(request, source, answers, seconds=seconds, truncation=reading.truncation)
