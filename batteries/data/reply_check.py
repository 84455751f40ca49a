"""Whether an answer can be trusted. Exports carry this very source, so it needs the standard library alone."""

from collections.abc import Mapping
from typing import Any

ROUNDING = 0.005 + 1e-9  # the service rounds to two decimals


class BadReplyError(ValueError):
    """A reply that does not answer the questions that were asked."""


def answer_fault(question: Mapping[str, Any], answer: Mapping[str, Any] | None) -> str | None:
    """Say why an answer cannot be trusted, if it cannot."""
    kind = question["type"]
    if not answer or answer["type"] != kind:
        return f"is a {answer['type']}, not a {kind}" if answer else "is missing"
    if kind == "noul":
        return range_fault("value", answer["noul"])
    given = answer["probabilities"]
    if not given:
        return "has no probabilities"
    faults = [option_fault(question, answer), *(range_fault("probability", each) for each in given.values())]
    if fault := next(filter(None, faults), None) or range_fault("confidence", answer["confidence"] or 0):
        return fault
    if abs(sum(given.values()) - 1) > min(ROUNDING * len(given), 0.5):
        return f"has probabilities that sum to {sum(given.values()):.2f}"
    if kind == "choice":
        if given.get(answer["choice"], -1) < max(given.values()) - 2 * ROUNDING:
            return f"picks “{answer['choice']}”, which is not the most probable option"
        return None
    mean = sum(int(rung) * probability for rung, probability in given.items())
    fault = range_fault("score", answer["score"], len(given) - 1)
    if not fault and abs(answer["score"] - mean) > ROUNDING * len(given) ** 2:
        return f"has the score {answer['score']:g}, but probabilities that give {mean:.2f}"
    return fault


def option_fault(question: Mapping[str, Any], answer: Mapping[str, Any]) -> str | None:
    """Say how an answer is about other options or rungs than were asked, if it is."""
    criteria, given = question["criteria"], answer["probabilities"]
    asked = criteria if question["type"] == "choice" else {str(rung): text for rung, text in enumerate(criteria)}
    if odd := sorted(given.keys() - asked.keys()) or sorted(asked.keys() - given.keys()):
        return f"has the unknown option “{odd[0]}”" if odd[0] in given else f"has no probability for “{odd[0]}”"
    if any(text != asked.get(rung) and text in asked.values() for rung, text in (answer.get("legend") or {}).items()):
        return "has its rungs in another order"
    return None


def range_fault(name: str, number: float | None, maximum: int = 1) -> str | None:
    if number is None:
        return f"has no number as its {name}"
    return None if 0 <= number <= maximum else f"has the {name} {number:g}, outside 0 to {maximum}"
