"""Asks another backend only for what the cache lacks."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from threading import Event
from typing import Protocol

from batteries.backends.base import Backend
from batteries.data.answers import Numbers, Reply, Source
from batteries.data.request import Request
from batteries.design.models import is_alias


class AnswerCache(Protocol):
    """One endpoint's stored answers, by model version and key. `store.cache.Cache` keeps them in the workspace."""

    def size(self, model: str | None = None) -> int:
        """Count the answers of one model version, or of all."""

    def version_of(self, name: str) -> str:
        """Give the version that answered when this name was last asked for."""

    def note_version(self, name: str, version: str) -> None:
        """Remember which version answered for a name."""

    def find(self, model: str, keys: Iterable[int]) -> dict[int, Numbers]:
        """Give the stored answers among those with these keys."""

    def add(self, model: str, answers: Mapping[int, Numbers]) -> None:
        """Store answers by their keys."""


def keys_of(request: Request) -> tuple[int, ...]:
    """Give a key for each question of a request. Integers take a tenth of the room of text keys."""
    state = int.from_bytes(hashlib.sha256(request.state.encode()).digest()[:8])
    return tuple([state ^ int(question.fingerprint, 16) for question in request.questions])


@dataclass(slots=True)
class Need:
    """Requests with the same state and questions, which are asked once."""

    keys: tuple[int, ...]
    requests: list[Request] = field(default_factory=list)
    #: What was spent on a reply that could not be used.
    wasted_tokens: int = 0

    def missing(self, known: Container[int]) -> Request | None:
        """Make the request for the questions that have no answer yet."""
        request = self.requests[0]
        lacking = {
            key: question for key, question in zip(self.keys, request.questions, strict=True) if key not in known
        }
        if len(lacking) == len(self.keys):
            return request
        return request.replace(questions=tuple(lacking.values())) if lacking else None

    def replies(self, reply: Reply, known: Mapping[int, Numbers]) -> Iterator[Reply]:
        """Give each request its reply. The first carries the exchange and its cost, and the others cost nothing."""
        for request in self.requests:
            pairs = () if reply.error else zip(request.questions, self.keys, strict=True)
            answers = {question.id: known[key] for question, key in pairs}
            if request is self.requests[0]:
                reply.request, reply.answers = request, answers
                reply.input_tokens += self.wasted_tokens
                yield reply
            else:
                yield Reply(request, reply.source, answers, error=reply.error, truncation=reply.truncation)


def needs_of(requests: Sequence[Request]) -> list[Need]:
    """Group the requests that have the same state and questions."""
    needs: dict[tuple[int, ...], Need] = {}
    for request in requests:
        keys = keys_of(request)
        (needs.get(keys) or needs.setdefault(keys, Need(keys))).requests.append(request)
    return list(needs.values())


_is_alias = lru_cache(maxsize=16)(is_alias)


def is_cacheable(reply: Reply) -> bool:
    """Tell whether a reply's answers can serve other runs.

    A name without a version gives no way to notice when the model behind it changes, and the cache cannot say that an
    answer rests on a part of the text.
    """
    return not reply.truncation and not _is_alias(reply.source.model)


def look_up(cache: AnswerCache, version: str, needs: Sequence[Need]) -> dict[int, Numbers]:
    """Find a version's cached answers. A name without a version may have stood for any model, so it has none."""
    if is_alias(version):
        return {}
    return cache.find(version, chain.from_iterable(need.keys for need in needs))


class Cached:
    """Answers from the cache where it can, and asks another backend for the rest.

    The requests of one call must all name the same model.

    Args:
        source_of: Gives the source of a cached answer from its model's name.
        on_move: Gets a sentence whenever an alias is found to have moved.
    """

    def __init__(
        self,
        backend: Backend,
        cache: AnswerCache,
        source_of: Callable[[str], Source],
        on_move: Callable[[str], None] | None = None,
    ) -> None:
        self._source_of = source_of
        self._on_move = on_move
        self.name, self.place = backend.name, backend.place
        self._backend = backend
        self._cache = cache
        #: The version that each model name has been seen to mean, by this object. An older sighting is not trusted.
        self._versions: dict[str, str] = {}

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        name, needs = requests[0].model, needs_of(requests)
        unseen_version = name not in self._versions and not is_alias(name)
        if unseen_version and self._cache.version_of(name) == name and self._cache.size(name):
            self._versions[name] = name  # a version's own name cannot move
        if name not in self._versions and self._cache.size():
            needs = yield from self._scout(name, needs, stop)
        if needs and not stop.is_set():
            known = look_up(self._cache, self._versions[name], needs) if name in self._versions else {}
            yield from self._complete(name, needs, known, self._versions.get(name, ""), stop)

    def _scout(self, name: str, needs: list[Need], stop: Event) -> Generator[list[Reply], None, list[Need]]:
        """Learn what an alias means today before anything cached is used, and return what is left to ask."""
        expected = self._cache.version_of(name)
        known = look_up(self._cache, expected, needs)
        needs.sort(key=lambda need: all(key in known for key in need.keys))  # first, what must be asked anyway
        size = 1
        while needs and name not in self._versions and not stop.is_set():
            scouts, needs, size = needs[:size], needs[size:], size * 8
            yield from self._complete(name, scouts, known, expected, stop, probe=True)
        return needs

    def _complete(
        self, name: str, needs: list[Need], known: dict[int, Numbers], version: str, stop: Event, *, probe: bool = False
    ) -> Iterator[list[Reply]]:
        """Ask for what `known`, the answers of `version`, lacks. A probe asks something even if nothing is lacking."""
        ready: list[Reply] = []
        asked: dict[int, Need] = {}
        requests = []
        for need in needs:
            request = need.missing(known)
            if probe and not request:
                request = need.requests[0].replace(questions=need.requests[0].questions[:1])
            if request:
                asked[id(request)] = need
                requests.append(request)
            else:
                ready += need.replies(Reply(need.requests[0], self._source_of(version)), known)
        if ready:
            yield ready
        outdated = []
        for batch in self._backend.answer(requests, stop) if requests else ():
            ready, fresh = [], defaultdict[str, dict[int, Numbers]](dict)
            for reply in batch:
                need, model = asked[id(reply.request)], reply.source.model
                self._note(name, model)
                given = zip(keys_of(reply.request), reply.request.questions, strict=True) if reply.answers else ()
                answers = {key: reply.answers[question.id] for key, question in given}
                cached = {key: known[key] for key in need.keys if key in known} if model == version else {}
                if answers and is_cacheable(reply):
                    fresh[model] |= {key: numbers for key, numbers in answers.items() if key not in cached}
                answers |= cached
                if reply.error or all(key in answers for key in need.keys):
                    ready += need.replies(reply, answers)
                else:  # the alias has moved, and one record must not mix two versions' answers
                    need.wasted_tokens += reply.input_tokens
                    outdated.append(need)
            for model, answers in fresh.items():
                self._cache.add(model, answers)
            yield ready
        if outdated and not stop.is_set():
            yield from self._complete(name, outdated, {}, "", stop)

    def _note(self, name: str, version: str) -> None:
        if version and self._versions.get(name) != version:
            if self._on_move and (before := self._cache.version_of(name)) not in (name, version):
                self._on_move(f"{name} has moved from {before} to {version}, whose answers are cached apart.")
            self._versions[name] = version
            self._cache.note_version(name, version)
