"""The fast way to read lines that are alike and sound: decoded into their exact types, and checked by column.

It only ever accepts. Whatever does not fit goes to `wire.AnswerReader`, which decides and gives the cause.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import NODEFAULT, Meta, Raw, defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from batteries.base.arrays import Floats, Mask
from batteries.data.answers import width
from batteries.data.wire import consistent_rows, legend_of, probability_keys
from batteries.design.questions import Choice, Noul, Question
from batteries.formats.recording.lines import FORMAT, Line, Plan

#: The parts of a line that `Records` keeps as they are.
OBJECTS = ("expect", "meta", "provenance")

_Share = Annotated[float, Meta(ge=0, le=1)]
#: No value is of this type.
Nothing = Annotated[int, Meta(gt=0, lt=0)]


class FastPath:
    """Reads lines that have answers under the same of a plan's keys."""

    def __init__(self, questions: Sequence[Question], plan: Plan, keys: Collection[str]) -> None:
        self._questions = questions
        steps = list(zip(questions, plan, strict=True))
        #: The ids of the questions that they answer in other wording, and the keys of those that they do answer.
        self.stale = [question.id for question, (_, key, reader) in steps if key in keys and not reader]
        self.current = {question.id: key for question, (_, key, reader) in steps if key in keys and reader}
        types: dict[str, Any] = {key: Raw for _, key, _ in plan if key in keys}
        types |= {self.current[q.id]: _answer_type(q) for q in questions if q.id in self.current}
        types |= {key: Nothing for _, key, _ in plan if key not in keys}
        self._getters = {key: attrgetter(f"_{number}") for number, key in enumerate(types)}
        narrowed: list[Any] = [
            ("state", str | dict[str, Any] | list[Any] | None, None),
            ("format", Literal[FORMAT], FORMAT),
            ("answers", object_type(types) | None, None),
            *((name, Raw, None) for name in ("fingerprints", "outcomes", *OBJECTS)),
        ]
        self._decoder = Decoder(defstruct("FastPath", narrowed, bases=(Line,), gc=False))

    def decode(self, texts: list[str | bytes]) -> list[Any]:
        """Decode lines. Raises msgspec.DecodeError if any has other answers."""
        return list(map(self._decoder.decode, texts))

    def matrices(self, answers: list[Any]) -> tuple[list[Floats], Mask]:
        """Turn some lines' `answers` into each question's rows of numbers, and find the rows where all are sound."""
        checked = [
            _matrix(question, list(map(self._getters[self.current[question.id]], answers)))
            if question.id in self.current
            else (np.full((len(answers), width(question)), np.nan), np.ones(len(answers), bool))
            for question in self._questions
        ]
        return [matrix for matrix, _ in checked], np.logical_and.reduce([sound for _, sound in checked])


def object_type(types: Mapping[str, Any], *, closed: bool = False) -> Any:
    """Make the struct for a JSON object with these keys. Those of type Nothing come last, and must be absent.

    Keys are users' names, so the attributes go by number.
    """
    if any(re.search(r'["\\\x00-\x1f]', key) for key in types):
        return Nothing  # msgspec cannot name a field by a key that JSON escapes
    fields = [(f"_{n}", kind, None if kind is Nothing else NODEFAULT) for n, kind in enumerate(types.values())]
    keys = {name: key for (name, _, _), key in zip(fields, types, strict=True)}
    return defstruct("Object", fields, rename=keys, forbid_unknown_fields=closed, gc=False)


def _answer_type(question: Question) -> Any:
    fields: list[Any] = [("type", Literal[question.kind])]
    if isinstance(question, Noul):
        return defstruct("Answer", [*fields, ("noul", _Share)], gc=False)
    keys = probability_keys(question)
    fields += [("confidence", _Share), ("probabilities", object_type(dict.fromkeys(keys, _Share), closed=True))]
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
    if isinstance(question, Choice):
        positions = {name: position for position, name in enumerate(question.names)}
        value = np.fromiter([positions[answer.choice] for answer in answers], np.intp, size)
        sound = consistent_rows(question, value, probabilities)
    else:
        value, legends = np.fromiter(map(attrgetter("score"), answers), float, size), (legend_of(question), None)
        sound = consistent_rows(question, value, probabilities)
        sound &= np.array([answer.legend in legends for answer in answers], bool)
    confidence = np.fromiter(map(attrgetter("confidence"), answers), float, size)
    return np.column_stack([value, confidence, probabilities]), sound
