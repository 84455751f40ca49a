"""How Siftline reads answers, which differs from the Flyte plugin in ties, rungs and rounding."""

import math
import re
from collections.abc import Sequence

import numpy as np

from batteries.base.arrays import Codes, Floats
from batteries.base.ids import unused_name
from batteries.data.answers import Column
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Question

#: The outcomes of a record that the gate stops, and of one whose action is null.
REVIEW, NO_ACTION = "review", "no action"


def label_order(labels: Sequence[str]) -> list[int]:
    """Order labels as JavaScript lists an object's keys: whole numbers first, ascending, and then the rest."""

    def rank(position: int) -> float:
        label = labels[position]
        return int(label) if re.fullmatch("0|[1-9][0-9]{0,9}", label) and int(label) < 2**32 - 1 else math.inf

    return sorted(range(len(labels)), key=rank)


def names_for(battery: Battery) -> dict[str, str]:
    """Name each question for a recipe, by its id. Keys that Siftline accepts are kept."""
    names = {q.id: q.key for q in battery.questions if re.fullmatch("[a-z][a-z0-9_]*", q.key)}
    for question in battery.questions:
        if question.id not in names:
            name = re.sub("[^a-z0-9]+", "_", question.key.lower()).strip("_")
            names[question.id] = unused_name(name if name[:1].isalpha() else f"q_{name}".rstrip("_"), names.values())
    return names


def plain_answer(question: Question, code: int) -> bool | str | int:
    """Write an answer as Siftline does: a truth value, a label or a level."""
    if isinstance(question, Noul):
        return bool(code)
    return question.names[code] if isinstance(question, Choice) else code


def answers(column: Column) -> Codes:
    """Find each most probable option or rung, whatever the reply's choice or position; -1 without an answer."""
    if not isinstance(column.question, Choice):
        return column.top
    order = np.array(label_order(column.question.names))
    return np.where(column.answered, order[column.probabilities[:, order].argmax(axis=1)], -1).astype(np.int16)


def confidences(column: Column) -> Floats:
    return _hundredths(column.confidence) if isinstance(column.question, Noul) else column.confidence


def _hundredths(values: Floats | float) -> Floats:
    """Round as `Math.round(value * 100) / 100` does, which sends a half upwards."""
    whole, rest = np.divmod(np.multiply(values, 100), 1)
    rounded: Floats = (whole + (rest >= 0.5)) / 100
    return rounded


def least_passing(threshold: float) -> float:
    """Find the lowest confidence with two decimals that is not below a threshold."""
    return next((step / 100 for step in range(100) if step / 100 >= threshold), 1.0)


def unrounded_gate(threshold: float) -> float:
    """Find the number that a confidence is below exactly when, rounded to two decimals, it is below `threshold`."""
    if threshold <= 0:
        return 0.0
    gate = round(least_passing(threshold) - 0.005, 3)
    while _hundredths(math.nextafter(gate, 0)) >= threshold:
        gate = math.nextafter(gate, 0)
    while _hundredths(gate) < threshold:
        gate = math.nextafter(gate, 1)
    return gate
