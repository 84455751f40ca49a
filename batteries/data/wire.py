"""An answer in the service's own shape: checked against its question on the way in, and written back out."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import numpy as np

from batteries.base.arrays import Floats, Mask, Rows
from batteries.data.answers import Numbers
from batteries.data.reply_check import ROUNDING, answer_fault, option_fault
from batteries.design.questions import Choice, Noul, Question, Score

#: NumPy adds in another order than Python, so an answer this close to a limit is left to `answer_fault`.
_FLOAT_ERROR = 1e-12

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
    """Decode JSON. The NaN that Python writes is read as null, which fails the one answer that holds it."""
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
    """Reads the answers to one question as numbers, or raises BadAnswer.

    `check_legend` is for recordings, in which rungs that are described in other words mean that the answer is stale.
    """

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
        question, given = self._question, msgspec.structs.asdict(answer)
        if answer.type == "refusal":
            raise BadAnswer("is a refusal")
        if answer.type == question.kind != "noul" and answer.probabilities:
            if fault := option_fault(question.body, given):
                raise OtherWording(fault)
            if self._legend and answer.legend and answer.legend != self._legend:
                raise OtherWording("describes its rungs in other words")
        if fault := answer_fault(question.body, given):
            raise BadAnswer(fault)
        if isinstance(question, Noul):
            return noul_numbers(given["noul"])
        probabilities = [answer.probabilities[key] for key in self._keys]
        value = float(self._keys.index(given["choice"])) if isinstance(question, Choice) else given["score"]
        confidence = confidence_of(question, probabilities) if answer.confidence is None else answer.confidence
        return value, confidence, *probabilities


def consistent_rows(question: Choice | Score, values: Floats | Rows, probabilities: Floats) -> Mask:
    """Find the answers whose numbers agree with each other, as `answer_fault` judges one, but by column.

    `values` holds each pick's position, or each score. Every number must be known to lie in its range.
    """
    size = probabilities.shape[1]
    consistent: Mask = abs(probabilities.sum(axis=1) - 1) <= min(ROUNDING * size, 0.5) - _FLOAT_ERROR
    if isinstance(question, Choice):
        picked = probabilities[np.arange(len(values)), values.astype(np.intp)]
        consistent &= picked >= probabilities.max(axis=1) - 2 * ROUNDING
    else:
        consistent &= abs(values - probabilities @ np.arange(size)) <= ROUNDING * size**2 - _FLOAT_ERROR
    return consistent


def probability_keys(question: Question) -> tuple[str, ...]:
    if isinstance(question, Score):
        return tuple(map(str, range(len(question.options))))
    return question.names if isinstance(question, Choice) else ()


def legend_of(question: Score) -> dict[str, Any]:
    return dict(zip(probability_keys(question), question.body["criteria"], strict=True))


def confidence_of(question: Choice | Score, probabilities: Sequence[float]) -> float:
    """Work out a confidence by TypeSafe's published formulas, for an answer that comes without one."""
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
    """Make the answer that the service would give for a weight per name in `answer_names`, rounded as it rounds."""
    total = sum(weights)
    exact = [weight / total for weight in weights]
    if isinstance(question, Noul):
        return noul_numbers(round(exact[1], 2))
    if isinstance(question, Choice):
        value = float(exact.index(max(exact)))
    else:
        value = round(sum(rung * probability for rung, probability in enumerate(exact)), 2)
    rounded = [round(probability, 2) for probability in exact]
    if abs(sum(rounded) - 1) >= 0.49:  # spread over hundreds of options, two decimals would leave no distribution
        rounded = [round(probability, 4) for probability in exact]
    return value, round(confidence_of(question, exact), 2), *rounded


def write_answer(question: Question, numbers: Numbers) -> dict[str, Any]:
    """Put an answer's numbers back in the service's shape."""
    value, confidence, *rest = numbers
    if isinstance(question, Noul):
        return {"type": "noul", "noul": value}
    probabilities = dict(zip(probability_keys(question), rest, strict=True))
    if isinstance(question, Choice):
        pick = question.names[int(value)]
        return {"type": "choice", "choice": pick, "confidence": confidence, "probabilities": probabilities}
    legend = legend_of(question)
    return {"type": "score", "score": value, "confidence": confidence, "legend": legend, "probabilities": probabilities}
