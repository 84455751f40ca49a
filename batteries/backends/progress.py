"""How far a run has got, and how long the rest will take."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from batteries.base.words import duration
from batteries.data.answers import Reply
from batteries.data.counts import Counts


@dataclass
class Progress:
    """Counts a run's replies. Only those that are already saved are added."""

    total: int
    counts: Counts = field(default_factory=Counts)
    input_tokens: int = 0
    #: What the model left unread, by row, among the replies that were added here.
    truncations: dict[int, str] = field(default_factory=dict)
    _started: float = field(default_factory=time.monotonic)
    _added: int = 0
    _sent: int = 0

    @property
    def done(self) -> int:
        return self.counts.total

    @property
    def failed(self) -> int:
        return self.counts.failed

    def add(self, counts: Counts) -> None:
        self.counts += counts
        self._added += counts.total

    def add_replies(self, replies: Sequence[Reply]) -> None:
        self.add(Counts.of(np.array([reply.result for reply in replies], np.int16)))
        self.input_tokens += sum(reply.input_tokens for reply in replies)
        self.truncations |= {reply.request.row: reply.truncation for reply in replies if reply.truncation}
        self._sent += sum(reply.seconds is not None for reply in replies)

    def __str__(self) -> str:
        parts = [f"{self.done:,} of {self.total:,} records", *self.counts.shortfalls()]
        # Answers from the cache come all at once, and say nothing about how fast the rest will.
        rate = (self._sent or self._added) / max(time.monotonic() - self._started, 1e-3)
        if rate and self.done < self.total:
            parts += [
                f"{rate:,.{0 if rate >= 10 else 1}f} a second",
                f"{duration((self.total - self.done) / rate)} left",
            ]
        return " · ".join(parts)
