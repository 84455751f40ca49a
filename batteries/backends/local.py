"""Answers from an open zero-shot model on this machine. It is a real model, but not Jev."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from threading import Event

import msgspec

from batteries.backends.base import RunStopped
from batteries.backends.entailment import Entailment, Pair
from batteries.backends.statements import statements, text_of, weights
from batteries.base.words import counted
from batteries.data.answers import LOCAL, Reply, Source
from batteries.data.request import Request
from batteries.data.wire import numbers_from

# Enough pairs to sort into batches of like length, and few enough to hand answers over every second or two.
_GROUP_PAIRS = 96
_GROUP_CHARACTERS = 24_000


class Cut(msgspec.Struct):
    """What the model could not read of one request."""

    read: int
    characters: int
    #: The keys of the questions whose wording was cut.
    wording: list[str]

    def __str__(self) -> str:
        parts = [f"the first {self.read:,} of {counted(self.characters, 'character')}"] * (self.read < self.characters)
        parts += [f"the start of the wording of {', '.join(self.wording)}"] * bool(self.wording)
        return f"The model read only {', and '.join(parts)}."


class Local:
    """It costs nothing, so it has no cache, and none of its answers can be taken for Jev's."""

    name = LOCAL

    def __init__(self, model: Entailment, on_cut: Callable[[Request, Cut], object] = lambda request, cut: None) -> None:
        self.place = model.label
        self._model, self._on_cut = model, on_cut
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
            yield [
                self._reply(request, [[odds[pair] for pair in pairs] for pairs in asked], cut, seconds)
                for request, asked, cut in group
            ]

    def _groups(self, requests: Sequence[Request]) -> Iterator[list[tuple[Request, list[list[Pair]], Cut | None]]]:
        """In the records' order, so that a cancelled run is not a sample of the short ones."""
        group, pairs, characters = [], 0, 0
        for request in requests:
            asked, cut = self._pairs(request)
            group.append((request, asked, cut))
            pairs += sum(map(len, asked))
            characters += sum(len(text) for each in asked for text, _ in each)
            if pairs >= _GROUP_PAIRS or characters >= _GROUP_CHARACTERS:
                yield group
                group, pairs, characters = [], 0, 0
        if group:
            yield group

    def _pairs(self, request: Request) -> tuple[list[list[Pair]], Cut | None]:
        """Each question's pairs. All of its options meet the same part of the text."""
        text = text_of(msgspec.json.decode(request.state))
        ends, cut, asked = self._model.token_ends(text), Cut(len(text), len(text), []), []
        for question in request.questions:
            whole = statements(question)
            fitted, sizes = zip(*map(self._fitted, whole), strict=True)
            read = ends[: self._model.room - max(sizes)][-1]
            asked.append([(text[:read], statement) for statement in fitted])
            cut.read = min(cut.read, read)
            cut.wording += [question.key] * (list(fitted) != whole)
        return asked, cut if cut.wording or cut.read < cut.characters else None

    def _fit(self, statement: str) -> tuple[str, int]:
        """A statement may take half of the room. Gives it with its size in tokens."""
        ends = self._model.token_ends(statement)[: self._model.room // 2]
        return statement[: ends[-1]], len(ends)

    def _reply(self, request: Request, odds: list[list[float]], cut: Cut | None, seconds: float) -> Reply:
        source = Source(LOCAL, self.place)
        if not all(math.isfinite(number) for each in odds for number in each):
            return Reply(request, source, error="The local model gave no number for this record.")
        asked = zip(request.questions, odds, strict=True)
        answers = {question.id: numbers_from(question, weights(question, each)) for question, each in asked}
        reply = Reply(request, source, answers, seconds=seconds)
        if cut:
            reply.truncation = str(cut)
            self._on_cut(request, cut)
        return reply
