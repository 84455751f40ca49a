"""The fast way to read answers that are complete and sound: decoded into their exact types, and checked by column.

It only ever accepts. Whatever does not fit goes to `wire.AnswerReader`, which decides and gives the cause.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, defstruct
from msgspec.structs import astuple

from batteries.arrays import Floats, Mask
from batteries.questions import Choice, Noul, Question
from batteries.wire import NOISE, ROUNDING, legend_of, probability_keys

_Share = Annotated[float, Meta(ge=0, le=1)]
_Nothing = Annotated[int, Meta(gt=0, lt=0)]


def answers_type(questions: Sequence[Question]) -> Any:
    return _object({question.key: _answer_type(question) for question in questions})


def fingerprints_type(questions: Sequence[Question]) -> Any:
    return _object({question.key: Literal[question.fingerprint] for question in questions})


def matrices(questions: Sequence[Question], decoded: Sequence[Any]) -> tuple[list[Floats], Mask]:
    """From values of `answers_type`: each question's rows of numbers, and the rows in which all are sound."""
    checked = [_matrix(q, list(map(attrgetter(f"_{n}"), decoded))) for n, q in enumerate(questions)]
    return [matrix for matrix, _ in checked], np.logical_and.reduce([sound for _, sound in checked])


def _object(types: Mapping[str, Any], *, closed: bool = False) -> Any:
    """Keys are users' names, so the attributes go by number."""
    if any(re.search(r'["\\\x00-\x1f]', key) for key in types):
        return _Nothing  # msgspec cannot look for a key that JSON escapes, so no answer is usual
    fields = [(f"_{number}", kind) for number, kind in enumerate(types.values())]
    keys = {name: key for (name, _), key in zip(fields, types, strict=True)}
    return defstruct("Object", fields, rename=keys, forbid_unknown_fields=closed, gc=False)


def _answer_type(question: Question) -> Any:
    fields: list[Any] = [("type", Literal[question.kind])]
    if isinstance(question, Noul):
        return defstruct("Answer", [*fields, ("noul", _Share)], gc=False)
    keys = probability_keys(question)
    fields += [("confidence", _Share), ("probabilities", _object(dict.fromkeys(keys, _Share), closed=True))]
    if isinstance(question, Choice):
        return defstruct("Answer", [*fields, ("choice", Literal[keys])], gc=False)
    position = Annotated[float, Meta(ge=0, le=len(keys) - 1)]
    return defstruct("Answer", [*fields, ("score", position), ("legend", dict[str, Any] | None, None)], gc=False)


def _matrix(question: Question, answers: list[Any]) -> tuple[Floats, Mask]:
    size = len(answers)
    if isinstance(question, Noul):
        value = np.fromiter(map(attrgetter("noul"), answers), float, size)
        return np.column_stack([value, abs(2 * value - 1)]), np.ones(size, bool)
    options = len(question.options)
    flat = chain.from_iterable(map(astuple, map(attrgetter("probabilities"), answers)))
    probabilities = np.fromiter(flat, float, size * options).reshape(size, options)
    total = probabilities.sum(axis=1)
    sound = (total > 0) & (abs(total - 1) <= ROUNDING * options + NOISE)
    if isinstance(question, Choice):
        positions = {name: position for position, name in enumerate(question.names)}
        value = np.fromiter([positions[answer.choice] for answer in answers], np.intp, size)
        sound &= probabilities[np.arange(size), value] >= probabilities.max(axis=1) - 2 * ROUNDING - NOISE
    else:
        value, legends = np.fromiter(map(attrgetter("score"), answers), float, size), (legend_of(question), None)
        sound &= np.array([answer.legend in legends for answer in answers], bool)
    confidence = np.fromiter(map(attrgetter("confidence"), answers), float, size)
    return np.column_stack([value, confidence, probabilities]), sound
