"""What routing code can read of an answer, under the plugin's names and the SDK's."""

import ast
from dataclasses import replace
from typing import Any

from batteries.design.policy import NAMING_MEASURES, Answer, Measure
from batteries.design.questions import Score
from batteries.formats.python.read.questions import Asked
from batteries.formats.python.read.source import unreadable
from batteries.formats.python.read.symbols import Measured, Picked, Reply

_ATTRIBUTES: dict[tuple[str, str], dict[str, Measure]] = {
    ("typed", "noul"): {"value": "value"},
    ("typed", "choice"): {"value": "pick", "confidence": "confidence"},
    ("typed", "score"): {"value": "rung", "position": "position", "confidence": "confidence"},
    ("sdk", "noul"): {"noul": "value"},
    ("sdk", "choice"): {"choice": "pick", "confidence": "confidence"},
    ("sdk", "score"): {"score": "position", "confidence": "confidence"},
}
NAMES = {name for names in _ATTRIBUTES.values() for name in names} | {"probabilities"}
#: Each of the plugin's methods is `>=` on one attribute.
METHODS = {("noul", "at"): "value", ("choice", "certain"): "confidence", ("score", "at_least"): "value"}


def measure(asked: Asked, which: Measure, option: str | None = None) -> Measured | Picked:
    operand = Answer(question=asked.question.id, measure=which, option=option)
    if which in NAMING_MEASURES:
        return Picked(operand, asked.values, isinstance(asked.question, Score))
    return Measured(operand)


def attribute(reply: Reply, name: str, node: ast.expr) -> Any:
    asked, kind = reply.asked, reply.asked.question.kind
    if name == "probabilities" and kind != "noul" and not reply.distribution:
        return replace(reply, distribution=True)
    if name == "type" and asked.style == "sdk" and not reply.distribution:
        return kind
    if reply.distribution or name not in _ATTRIBUTES[asked.style, kind]:
        raise unreadable(node, f"is not something that a rule can read of a {kind.title()}")
    return measure(asked, _ATTRIBUTES[asked.style, kind][name])


def distribution(reply: Reply) -> dict[Any, Any]:
    """Give each option's probability. The SDK keys a Score's by position; everything else goes by name."""
    asked = reply.asked
    by_position = asked.style == "sdk" and isinstance(asked.question, Score)
    keys = [str(n) if reply.raw else n for n in range(len(asked.values))] if by_position else list(asked.values)
    return {key: measure(asked, "probability", name) for key, name in zip(keys, asked.values, strict=True)}


def probability(reply: Reply, key: Any, node: ast.expr) -> Any:
    if not isinstance(key, str | int) or key not in (options := distribution(reply)):
        raise unreadable(node, f"does not name an option of “{reply.asked.question.key}”")
    return options[key]


def rounded(asked: Asked) -> Picked:
    """Read `round` of a Score's position as its rung."""
    rungs = {name: position for position, name in enumerate(asked.values)}
    return Picked(Answer(question=asked.question.id, measure="rung"), rungs, ordered=True)
