"""The boundary between the runner and whatever answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Protocol, overload

import numpy as np

from batteries.base.arrays import Rows
from batteries.base.errors import BatteriesError
from batteries.base.words import counted
from batteries.data.answers import Reply, Run
from batteries.data.request import Request
from batteries.formats.recording import reply_of


class RunStopped(BatteriesError):
    """No further request can succeed until the user does something, which the message says."""

    #: From `batteries.run`, the answers that had arrived.
    answers: Run | None = None


class Backend(Protocol):
    name: str
    #: Which one of its kind this is, such as an endpoint's URL. A run is resumed only where it began.
    place: str

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[Sequence[Reply]]:
        """Give one reply for each request, in any order, in batches about once a second until `stop` is set.

        A fault of one request comes back as a reply with an error. One that dooms them all raises RunStopped, after
        the replies that had already arrived.
        """


def truncation_notice(records: int) -> str:
    """Say for how many records the model left some text unread."""
    return f"Text was cut to fit the model for {counted(records, 'record')}."


@dataclass(frozen=True, eq=False)
class ReplyColumns(Sequence[Reply]):
    """A batch of replies that is held by column, and so can be kept many times faster than one reply at a time."""

    requests: Sequence[Request]
    #: It has a row for each request.
    run: Run

    @property
    def rows(self) -> Rows:
        """Where each request's record is in its set."""
        return np.array([request.row for request in self.requests], np.intp)

    def __len__(self) -> int:
        return len(self.requests)

    @overload
    def __getitem__(self, index: int) -> Reply: ...

    @overload
    def __getitem__(self, index: slice) -> list[Reply]: ...

    def __getitem__(self, index: int | slice) -> Reply | list[Reply]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[row] for row in chosen]
        return reply_of(self.run, chosen, self.requests[chosen])
