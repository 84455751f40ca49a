"""An answer in the service's own shape: checked against its question on the way in, and written back out."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from batteries.data.answers import Numbers
from batteries.design.questions import Choice, Noul, Question, Score

# The service rounds to two decimals, so each probability may be off by half of 0.01.
ROUNDING = 0.005
NOISE = 1e-9

T = TypeVar("T")


class BadAnswer(Exception):
    """An answer that cannot be trusted. Its record fails with this message."""


class OtherWording(BadAnswer):
    """An answer to other options or rungs: a fault in a live reply, and a stale answer in a recording."""


class _Answer(msgspec.Struct):
    type: str
    noul: float | None = None
    choice: str | None = None
    score: float | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = {}
    legend: dict[str, Any] | None = None


_ANSWER = msgspec.json.Decoder(_Answer)


def decode(decoder: msgspec.json.Decoder[T], data: bytes | str) -> T:
    """Python writes NaN, which is not JSON. Read as null, it fails the one answer that holds it."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        try:
            repaired = msgspec.json.encode(json.loads(data))
        except ValueError:
            raise error from None
        return decoder.decode(repaired)


class AnswerReader:
    """Reads the answers to one question."""

    def __init__(self, question: Question, *, check_legend: bool = False) -> None:
        self._question = question
        self._keys = probability_keys(question)
        self._legend = legend_of(question) if check_legend and isinstance(question, Score) else None
        # Answers lie on a grid of 0.01 and clear cases are identical, so the same bytes come again and again.
        self.read = lru_cache(maxsize=4096)(self._read)

    def _read(self, raw: bytes) -> Numbers:
        try:
            return self._numbers(_ANSWER.decode(raw))
        except msgspec.DecodeError as error:
            raise BadAnswer(f"The answer to “{self._question.key}” is malformed: {error}.") from None
        except BadAnswer as error:
            raise type(error)(f"The answer to “{self._question.key}” {error}.") from None

    def _numbers(self, answer: _Answer) -> Numbers:
        question = self._question
        if answer.type != question.kind:
            raise BadAnswer(
                "is a refusal" if answer.type == "refusal" else f"is a {answer.type}, not a {question.kind}"
            )
        if isinstance(question, Noul):
            return noul_numbers(_within(answer.noul, 1, "value"))
        probabilities = self._distribution(answer)
        if isinstance(question, Choice):
            if answer.choice not in answer.probabilities:
                raise BadAnswer(f"picks “{answer.choice}”, which is not an option")
            if answer.probabilities[answer.choice] < max(probabilities) - 2 * ROUNDING - NOISE:
                raise BadAnswer(f"picks “{answer.choice}” although another option is more probable")
            value = float(self._keys.index(answer.choice))
        else:
            if self._legend and answer.legend and answer.legend != self._legend:
                raise OtherWording("describes its rungs in other words")
            value = _within(answer.score, len(probabilities) - 1, "score")
        if answer.confidence is None:
            return value, confidence_of(question, probabilities), *probabilities
        return value, _within(answer.confidence, 1, "confidence"), *probabilities

    def _distribution(self, answer: _Answer) -> list[float]:
        given = answer.probabilities
        if not given:
            raise BadAnswer("has no probabilities")
        try:
            probabilities = [given[key] for key in self._keys]
        except KeyError as missing:
            raise OtherWording(self._unknown(given) or f"has no probability for “{missing.args[0]}”") from None
        if len(given) != len(probabilities):
            raise OtherWording(self._unknown(given))
        if min(probabilities) < 0 or max(probabilities) > 1:
            raise BadAnswer("has a probability outside 0 to 1")
        total = sum(probabilities)
        if total == 0 or abs(total - 1) > ROUNDING * len(probabilities) + NOISE:
            raise BadAnswer(f"has probabilities that sum to {total:.2f}")
        return probabilities

    def _unknown(self, given: dict[str, float]) -> str:
        return next((f"has the unknown option “{key}”" for key in given if key not in self._keys), "")


def _within(number: float | None, most: int, what: str) -> float:
    if number is None:
        raise BadAnswer(f"has no number as its {what}")
    if not 0 <= number <= most:
        raise BadAnswer(f"has the {what} {number:g}, outside 0 to {most}")
    return number


def probability_keys(question: Question) -> tuple[str, ...]:
    if isinstance(question, Score):
        return tuple(map(str, range(len(question.options))))
    return question.names if isinstance(question, Choice) else ()


def legend_of(question: Score) -> dict[str, Any]:
    return dict(zip(probability_keys(question), question.body["criteria"], strict=True))


def confidence_of(question: Choice | Score, probabilities: Sequence[float]) -> float:
    """TypeSafe's published formulas, for an answer that comes without a confidence."""
    size, top = len(probabilities), max(probabilities)
    if size == 1:
        return 1.0
    if isinstance(question, Choice):
        return max(0.0, (top - 1 / size) / (1 - 1 / size))
    mode = probabilities.index(top)
    spread = sum(probability * abs(rung - mode) for rung, probability in enumerate(probabilities))
    return max(0.0, 1 - spread / (size * size // 4 / size))


def noul_numbers(value: float) -> Numbers:
    return value, abs(2 * value - 1)


def numbers_from(question: Question, weights: Sequence[float]) -> Numbers:
    """The answer that the service would give for a weight per name in `answer_names`, rounded as it rounds."""
    total = sum(weights)
    exact = [weight / total for weight in weights]
    if isinstance(question, Noul):
        return noul_numbers(round(exact[1], 2))
    if isinstance(question, Choice):
        value = float(exact.index(max(exact)))
    else:
        value = round(sum(rung * probability for rung, probability in enumerate(exact)), 2)
    return value, round(confidence_of(question, exact), 2), *(round(probability, 2) for probability in exact)


def write_answer(question: Question, numbers: Numbers) -> dict[str, Any]:
    value, confidence, *rest = numbers
    if isinstance(question, Noul):
        return {"type": "noul", "noul": value}
    probabilities = dict(zip(probability_keys(question), rest, strict=True))
    if isinstance(question, Choice):
        pick = question.names[int(value)]
        return {"type": "choice", "choice": pick, "confidence": confidence, "probabilities": probabilities}
    legend = legend_of(question)
    return {"type": "score", "score": value, "confidence": confidence, "legend": legend, "probabilities": probabilities}
