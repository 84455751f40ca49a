"""Answers from an embedding model: a record gets the answer whose name, description and examples it is most like."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event

import msgspec
import numpy as np

from batteries.backends.local.embedding import Embedding, Vectors, unit
from batteries.backends.local.prose import text_of, wording_of
from batteries.backends.local.replies import Reading, reply_from
from batteries.base.arrays import Floats
from batteries.base.typed import loose
from batteries.data.answers import LOCAL, Reply, Source
from batteries.data.request import Request
from batteries.design.battery import Battery
from batteries.design.questions import Noul, Question

_GROUP_RECORDS = 256

# These turn similarities into probabilities. docs/local-model.md says what they were fitted on.
_NEAREST_SHARE = 0.3
_OPTION_SCALE, _NOUL_SCALE = 20.0, 15.0
#: A Noul is even where a record is this much like its true side, plus a share of its likeness to the false side.
_NOUL_FLOOR, _FALSE_SHARE = 0.32, 0.3
#: Examples are more like any record than a question is. This stands in for the false side where only the true has them.
_BACKGROUND = 0.35


@dataclass(frozen=True)
class Side:
    """The texts that stand for one possible answer."""

    wording: tuple[str, ...]
    examples: tuple[str, ...]

    @property
    def texts(self) -> tuple[str, ...]:
        return self.wording + self.examples


def sides(question: Question) -> list[Side]:
    """Give the texts of each answer as they are sent, in the order of `answer_names`."""
    criteria = question.body.get("criteria") or {}
    if isinstance(question, Noul):
        asked = wording_of(question.instructions) if question.instructions else ""
        return [_side("", criteria.get("false")), _side(asked, criteria.get("true"))]
    if isinstance(criteria, dict):
        return [_side(_words(name), criterion) for name, criterion in criteria.items()]
    return [_side("", criterion) for criterion in criteria]  # like Jev, it does not see a described rung's name


def _side(name: str, criterion: object) -> Side:
    examples: list[object] = []
    if isinstance(criterion, dict) and isinstance(criterion.get("examples"), list):
        examples, criterion = criterion["examples"], {k: part for k, part in criterion.items() if k != "examples"}
    wording = dict.fromkeys(filter(None, [name, wording_of(criterion) if criterion else ""]))
    return Side(tuple(wording), tuple(map(text_of, examples)))


def _words(name: str) -> str:
    """Spell a name such as `CARD_ARRIVAL` or `cardArrival` as words."""
    return loose(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) or name


def bare_nouls(battery: Battery) -> list[str]:
    """List the keys of the Nouls that have no example."""
    nouls = (question for question in battery.questions if isinstance(question, Noul))
    return [noul.key for noul in nouls if not any(side.examples for side in sides(noul))]


def likeness(records: Vectors, side: Vectors) -> Floats:
    """Measure how much each record is like an answer's texts: like their mean, and in part like the nearest."""
    if not len(side):
        return np.zeros(len(records))
    typical, nearest = records @ unit(side.mean(axis=0)), (records @ side.T).max(axis=1)
    return np.asarray((1 - _NEAREST_SHARE) * typical + _NEAREST_SHARE * nearest, np.float64)


class _Answers:
    """One question's possible answers as vectors."""

    def __init__(self, model: Embedding, question: Question) -> None:
        self._question, self._sides = question, sides(question)
        texts = list(dict.fromkeys(text for side in self._sides for text in side.texts))
        found = dict(zip(texts, model.embed(texts), strict=True))
        self._vectors = [np.array([found[text].vector for text in side.texts]) for side in self._sides]
        self.is_cut = any(each.read < len(text) for text, each in found.items())

    def weights(self, records: Vectors) -> Floats:
        """Give a row for each record, with a weight for each answer."""
        if isinstance(self._question, Noul):
            odds = np.column_stack([np.zeros(len(records)), _NOUL_SCALE * self._lead_of_true(records)])
        else:
            odds = _OPTION_SCALE * np.column_stack([likeness(records, side) for side in self._vectors])
        weights: Floats = np.exp(odds - odds.max(axis=1, keepdims=True))
        return weights

    def _lead_of_true(self, records: Vectors) -> Floats:
        false, true = (likeness(records, side) if len(side) else None for side in self._vectors)
        if true is None:
            return np.zeros(len(records)) if false is None else _NOUL_FLOOR - false
        if false is None:
            return true - _NOUL_FLOOR - (_FALSE_SHARE * _BACKGROUND if self._sides[1].examples else 0)
        return true - np.maximum(_NOUL_FLOOR + _FALSE_SHARE * false, false)


class Similarity:
    """The backend that reads each record once, however many questions and options there are."""

    name = LOCAL

    def __init__(self, model: Embedding) -> None:
        self.place = model.label
        self._model = model
        self._answers: dict[str, _Answers] = {}

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        for start in range(0, len(requests), _GROUP_RECORDS):
            if stop.is_set():
                return
            yield self._replies(requests[start : start + _GROUP_RECORDS])

    def _replies(self, requests: Sequence[Request]) -> list[Reply]:
        started = time.monotonic()
        texts = [text_of(msgspec.json.decode(request.state)) for request in requests]
        embedded = self._model.embed(texts)
        vectors = np.stack([each.vector for each in embedded])
        asking: defaultdict[_Answers, list[int]] = defaultdict(list)
        asked = [[self._answers_of(question) for question in request.questions] for request in requests]
        for row, questions in enumerate(asked):
            for answers in questions:
                asking[answers].append(row)
        weights = {
            answers: dict(zip(rows, answers.weights(vectors[rows]).tolist(), strict=True))
            for answers, rows in asking.items()
        }
        source, seconds, replies = Source(LOCAL, self.place), (time.monotonic() - started) / len(requests), []
        for row, (request, questions) in enumerate(zip(requests, asked, strict=True)):
            cut = [question.key for question, each in zip(request.questions, questions, strict=True) if each.is_cut]
            reading = Reading(embedded[row].read, len(texts[row]), cut)
            replies.append(reply_from(request, source, [weights[each][row] for each in questions], reading, seconds))
        return replies

    def _answers_of(self, question: Question) -> _Answers:
        if len(self._answers) > 10_000:  # questions whose options come from the record never repeat
            self._answers.clear()
        if question.fingerprint not in self._answers:
            self._answers[question.fingerprint] = _Answers(self._model, question)
        return self._answers[question.fingerprint]
