"""Keeps the paid answers that the cache cannot, until their run is finished, so that any run can be resumed.

The cache takes only answers that name a model's version and rest on the whole text, and `--no-cache` has none.
"""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from threading import Event
from typing import NamedTuple, Protocol

import msgspec

from batteries.backends.base import Backend
from batteries.data.answers import Numbers, Reply, Source
from batteries.data.request import Request

#: How long an unfinished run can be resumed. The model behind a name is ever less likely to be the same.
RESUMABLE_FOR = timedelta(days=30)


class Entry(NamedTuple):
    """The answers to one whole request, in the order of its questions."""

    source: Source
    answers: list[Numbers]
    truncation: str | None


class Journal(Protocol):
    """The answers of unfinished runs, by their requests' keys. `store.journal` keeps them in the workspace."""

    #: The endpoint that gave them.
    place: str

    def size(self) -> int:
        """Count the entries."""

    def takes(self, reply: Reply) -> bool:
        """Tell whether a reply's answers need keeping here."""

    def find(self, keys: Sequence[int]) -> dict[int, Entry]:
        """Give the entries among those with these keys."""

    def add(self, entries: Mapping[int, Entry]) -> None:
        """Store entries, so that they outlast the process."""

    def close(self, *, failures: bool) -> None:
        """End the use of a finished run's entries, once its answers are safe elsewhere."""


def key_of(place: str, request: Request) -> int:
    """Hash all that an answer depends on. The model is the one asked for, since the reply's name may say nothing."""
    parts = place, request.model, request.state, *(question.fingerprint for question in request.questions)
    return int.from_bytes(hashlib.sha256("\n".join(parts).encode()).digest()[:8])


def split(journal: Journal, requests: Sequence[Request]) -> tuple[list[Reply], Sequence[Request]]:
    """Give the replies that the journal has, and the requests that are left."""
    if not journal.size():
        return [], requests
    keys = [key_of(journal.place, request) for request in requests]
    entries, replies, left = journal.find(keys), [], []
    for key, request in zip(keys, requests, strict=True):
        if entry := entries.get(key):
            ids = (question.id for question in request.questions)
            answers = dict(zip(ids, entry.answers, strict=True))
            replies.append(Reply(request, entry.source, answers, truncation=entry.truncation))
        else:
            left.append(request)
    return replies, left


class Journaled:
    """Answers from a journal where it can, and writes another backend's answers there before handing them on."""

    def __init__(self, backend: Backend, journal: Journal) -> None:
        self.name, self.place = backend.name, backend.place
        self._backend, self._journal = backend, journal

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[Sequence[Reply]]:
        replies, left = split(self._journal, requests)
        yield replies
        for batch in self._backend.answer(left, stop) if left else ():
            if kept := [reply for reply in batch if reply.answers and self._journal.takes(reply)]:
                self._journal.add({key_of(self.place, reply.request): _entry(reply) for reply in kept})
            yield batch


def _entry(reply: Reply) -> Entry:
    return Entry(reply.source, [reply.answers[question.id] for question in reply.request.questions], reply.truncation)


class FileJournal:
    """A journal of every answer, in a file with a line for each batch. It holds hashes and numbers, and no text."""

    def __init__(self, path: Path, place: str) -> None:
        self._path, self.place = path, place
        self._earlier: dict[int, Entry] = {}
        if not path.exists():
            return
        if time.time() - path.stat().st_mtime > RESUMABLE_FOR.total_seconds():
            path.unlink()
            return
        with path.open("rb") as lines:
            for line in lines:
                try:
                    self._earlier |= msgspec.json.decode(line, type=dict[int, Entry])
                except msgspec.DecodeError:  # a kill can cut a line short
                    continue

    def size(self) -> int:
        return len(self._earlier)

    def takes(self, reply: Reply) -> bool:
        return True

    def find(self, keys: Sequence[int]) -> dict[int, Entry]:
        return {key: self._earlier[key] for key in keys if key in self._earlier}

    def add(self, entries: Mapping[int, Entry]) -> None:
        with self._path.open("ab") as stream:
            stream.write(b"\n" + msgspec.json.encode(entries))

    def close(self, *, failures: bool) -> None:
        self._path.unlink(missing_ok=True)
