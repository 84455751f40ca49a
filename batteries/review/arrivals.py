"""Knowing a line of a log when it comes again, in a file that has grown, been rotated, or overlaps another."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from batteries.base.jsontext import to_json
from batteries.data.records import Records
from batteries.data.split import twins_of
from batteries.formats.recording import Line
from batteries.review.periods import Period, Reference

#: Lines are counted at most this many at a time, with about this many characters.
_BATCH, _BATCH_LENGTH = 20_000, 32_000_000
_HASH_BYTES = 8
_SORTED = msgspec.json.Encoder(order="sorted")
#: A line that may truly come twice is known by itself and this many of those before it.
_NEIGHBOURS = 3


class Arrival(NamedTuple):
    """One line of a log."""

    text: str
    line: Line
    period: str
    #: Equal for the same line in any file, and `twin` for copies of one message.
    key: int
    twin: int
    #: Whether its time tells it from any other. If not, the same content twice in a file is two arrivals.
    stamped: bool


def in_batches(parsed: Iterable[tuple[str, Line]]) -> Iterator[list[tuple[str, Line]]]:
    """Give a log's lines some at a time."""
    batch, length = list[tuple[str, Line]](), 0
    for each in parsed:
        if len(batch) == _BATCH or length > _BATCH_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append(each)
        length += len(each[0])
    if batch:
        yield batch


@dataclass
class Identifier:
    """Turns one file's lines into arrivals, in order."""

    #: The period of lines that have no time.
    untimed: str
    #: Whether a message takes in its line's meta, where a list of items may be.
    with_meta: bool
    #: The hashes of the last few lines, back to one that was stamped.
    context: bytes = b""

    @classmethod
    def for_file(cls, reference: Reference, name: str, added: datetime) -> "Identifier":
        return cls(Period.untimed(added, name), reference.has_levels)

    def arrivals(self, parsed: Sequence[tuple[str, Line]]) -> list[Arrival]:
        messages = [line.digest or line.id if line.state is None else line.state for _, line in parsed]
        whole = [[m, line.meta] for m, (_, line) in zip(messages, parsed, strict=True)] if self.with_meta else messages
        twins = twins_of(Records(states=list(map(to_json, whole)))).tolist()
        found = []
        for (text, line), message, twin in zip(parsed, messages, twins, strict=True):
            moment, is_named = line.moment, message is not None
            stamped = _is_stamp(moment, is_named=is_named)
            # On its way a line may gain labels, and its keys and numbers may be written otherwise.
            answers = bool(line.answers) if stamped and is_named else _respelled(line)
            content = _SORTED.encode(
                [moment, line.id, message, line.experiment, line.model, line.fingerprints, answers]
            )
            if stamped:
                self.context = b""
            else:
                # Bare answers are often alike, so such a line is known by all that came before it.
                own = _hash(content if is_named or moment else self.context + content)
                content = self.context + own
                self.context = content[-_NEIGHBOURS * _HASH_BYTES :]
            key, period = int.from_bytes(_hash(content)), moment.date().isoformat() if moment else self.untimed
            found.append(Arrival(text, line, period, key, key if message is None else twin, stamped))
        return found


def _is_stamp(moment: datetime | None, *, is_named: bool) -> bool:
    """Tell whether a time is fine enough. Whole seconds need a message or an id beside them, and a date never is."""
    return moment is not None and (moment.microsecond > 0 or (is_named and moment.time() != time()))


def _respelled(line: Line) -> str:
    """Write a line's answers in one way, whichever way they were written."""
    return json.dumps(json.loads(msgspec.json.encode(line.answers), parse_int=float), sort_keys=True)


def _hash(content: bytes) -> bytes:
    return blake2b(content, digest_size=_HASH_BYTES).digest()


@dataclass
class Ledger:
    """What is known of earlier lines: of all, or of those that bear on a batch."""

    keys: set[int] = field(default_factory=set)
    #: By twin and period.
    copies: Counter[tuple[int, str]] = field(default_factory=Counter)
    first_period: dict[int, str] = field(default_factory=dict)

    def unseen(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Keep the arrivals that have not come before."""
        seen, reach = set[int](), 0
        # A known key vouches for the neighbours in it, which at the start of a file have no such key themselves.
        for place, arrival in reversed(list(enumerate(arrivals))):
            reach = 0 if arrival.stamped else _NEIGHBOURS + 1 if arrival.key in self.keys else reach - 1
            if reach > 0:
                seen.add(place)
        new = []
        for place, arrival in enumerate(arrivals):
            if place not in seen and arrival.key not in self.keys:
                new.append(arrival)
                if arrival.stamped:
                    self.keys.add(arrival.key)
        return new

    def enter(self, arrival: Arrival) -> tuple[int, bool]:
        """Count an arrival. Gives which copy of its message it is in its period, and whether another period has one."""
        self.copies[arrival.twin, arrival.period] += 1
        first = self.first_period.setdefault(arrival.twin, arrival.period)
        return self.copies[arrival.twin, arrival.period], first != arrival.period
