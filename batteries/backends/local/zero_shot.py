"""Answers from an entailment model, which reads each record once for each possible answer."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from threading import Event

import msgspec

from batteries.backends.base import RunStopped
from batteries.backends.local.entailment import Entailment, Pair
from batteries.backends.local.prose import text_of
from batteries.backends.local.replies import Reading, reply_from
from batteries.backends.local.statements import statements, weights
from batteries.data.answers import LOCAL, Reply, Source
from batteries.data.request import Request

# Enough pairs to sort into batches of like length, and few enough to hand answers over every second or two.
_GROUP_PAIRS = 96
_GROUP_CHARACTERS = 24_000


class ZeroShot:
    """The backend that answers by how strongly a record supports each statement."""

    name = LOCAL

    def __init__(self, model: Entailment) -> None:
        self.place = model.label
        self._model = model
        self._fitted = lru_cache(maxsize=4096)(self._fit)

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        for group in self._groups(requests):
            started = time.monotonic()
            try:
                odds = self._model.log_odds([pair for _, asked, _ in group for pairs in asked for pair in pairs], stop)
            except (RuntimeError, IndexError, ValueError, MemoryError) as error:
                raise RunStopped(f"The local model failed with {type(error).__name__}. Try another one.") from None
            if odds is None:
                return
            seconds = (time.monotonic() - started) / len(group)
            replies = []
            for request, asked, reading in group:
                each = zip(request.questions, asked, strict=True)
                weighed = [weights(question, [odds[pair] for pair in pairs]) for question, pairs in each]
                replies.append(reply_from(request, Source(LOCAL, self.place), weighed, reading, seconds))
            yield replies

    def _groups(self, requests: Sequence[Request]) -> Iterator[list[tuple[Request, list[list[Pair]], Reading]]]:
        """Group requests in the records' order, so that a cancelled run is not a sample of the short ones."""
        group, pairs, characters = [], 0, 0
        for request in requests:
            asked, reading = self._pairs(request)
            group.append((request, asked, reading))
            pairs += sum(map(len, asked))
            characters += sum(len(text) for each in asked for text, _ in each)
            if pairs >= _GROUP_PAIRS or characters >= _GROUP_CHARACTERS:
                yield group
                group, pairs, characters = [], 0, 0
        if group:
            yield group

    def _pairs(self, request: Request) -> tuple[list[list[Pair]], Reading]:
        """Make each question's pairs. All of its options meet the same part of the text."""
        text = text_of(msgspec.json.decode(request.state))
        ends, reading, asked = self._model.token_ends(text), Reading(len(text), len(text)), []
        for question in request.questions:
            whole = statements(question)
            fitted, sizes = zip(*map(self._fitted, whole), strict=True)
            read = ends[: self._model.room - max(sizes)][-1]
            asked.append([(text[:read], statement) for statement in fitted])
            reading.read = min(reading.read, read)
            if list(fitted) != whole:
                reading.cut_wording.append(question.key)
        return asked, reading

    def _fit(self, statement: str) -> tuple[str, int]:
        """Cut a statement to half of the room, and give it with its size in tokens."""
        ends = self._model.token_ends(statement)[: self._model.room // 2]
        return statement[: ends[-1]], len(ends)
