"""The boundary between the runner and whatever answers."""

from collections.abc import Iterator, Sequence
from threading import Event
from typing import Protocol

from batteries.base.errors import BatteriesError
from batteries.base.words import counted
from batteries.data.answers import Reply
from batteries.data.request import Request


class RunStopped(BatteriesError):
    """No further request can succeed until the user does something, which the message says."""


class Backend(Protocol):
    name: str
    #: Which one of its kind this is, such as an endpoint's URL. A run is resumed only where it began.
    place: str

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        """One reply for each request, in any order, handed over about once a second until `stop` is set.

        A fault of one request comes back as a reply with an error. One that dooms them all raises RunStopped, after
        the replies that had already arrived.
        """


def truncation_notice(records: int) -> str:
    """Say for how many records the model left some text unread."""
    return f"Text was cut to fit the model for {counted(records, 'record')}."
