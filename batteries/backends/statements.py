"""A request in an entailment model's terms: the state as a text, and each possible answer as a statement about it."""

import math
import re
from collections.abc import Sequence

from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.design.questions import Choice, Noul, Option, Question, Score

# Such models seldom find a question entailed. Without its first word it is a statement, if an ungrammatical one.
_YES_OR_NO = re.compile(r"^(?:is|are|was|were|does|do|did|has|have) (\w)([^?]*)\?", re.IGNORECASE)


def text_of(content: object) -> str:
    """Prose, which such models were trained on, rather than JSON. A lone field needs no name."""
    if isinstance(content, dict) and len(content) == 1 and isinstance(only := next(iter(content.values())), str):
        return only
    return _flat(content, "\n")


def _flat(content: object, between: str = "; ") -> str:
    if isinstance(content, dict):
        return between.join(f"{name.replace('_', ' ')}: {_flat(value)}" for name, value in content.items())
    return between.join(map(_flat, content)) if isinstance(content, list) else as_text(content)


def _wording(content: object) -> str:
    """A field's name in backticks becomes words: `ticket` is “the ticket”."""
    return re.sub(r"(?:\b[Tt]he )?`([\w.]+)`", lambda found: f"the {loose(found[1])}", text_of(content))


def statements(question: Question) -> list[str]:
    """One for each option or rung. For a Noul: its question and its criteria for true, then those for false."""
    if isinstance(question, Noul):
        parts = filter(None, (question.instructions, question.true, question.false))
        return [_YES_OR_NO.sub(lambda found: f"{found[1].upper()}{found[2]}.", _wording(part)) for part in parts]
    return [_statement(question, option) for option in question.options]


def _statement(question: Choice | Score, option: Option) -> str:
    # The question is left out where it can be: put before every option, it drowns the difference between them.
    if option.description:
        return _wording(option.description)
    if isinstance(question, Score) and question.instructions:
        return f"{_wording(question.instructions)} {loose(option.name)}."
    return f"This text is about {loose(option.name)}."


def weights(question: Question, odds: Sequence[float]) -> list[float]:
    """A weight for each of the question's answers, from the log odds of its statements."""
    if isinstance(question, Noul):
        odds = [0.0, _noul(question, odds)]
    top = max(odds)
    return [math.exp(each - top) for each in odds]


def _noul(question: Noul, odds: Sequence[float]) -> float:
    """Either wording may say yes. Criteria for false count against that only if the text supports them."""
    if not question.false:
        return max(odds)
    *yes, no = odds
    return max(yes) - max(no, 0.0) if yes else -no
