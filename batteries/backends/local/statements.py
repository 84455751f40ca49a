"""A question in an entailment model's terms: each possible answer as a statement about the text."""

import math
import re
from collections.abc import Sequence

from batteries.backends.local.prose import wording_of
from batteries.base.typed import loose
from batteries.design.questions import Choice, Noul, Option, Question, Score

# Such models seldom find a question entailed. Without its first word it is a statement, if an ungrammatical one.
_YES_OR_NO = re.compile(r"^(?:is|are|was|were|does|do|did|has|have) (\w)([^?]*)\?", re.IGNORECASE)


def statements(question: Question) -> list[str]:
    """Make one for each option or rung; for a Noul, of its question and criteria for true, then those for false."""
    if isinstance(question, Noul):
        parts = filter(None, (question.instructions, question.true, question.false))
        return [_YES_OR_NO.sub(lambda found: f"{found[1].upper()}{found[2]}.", wording_of(part)) for part in parts]
    return [_statement(question, option) for option in question.options]


def _statement(question: Choice | Score, option: Option) -> str:
    # The question is left out where it can be: put before every option, it drowns the difference between them.
    if option.description:
        return wording_of(option.description)
    if isinstance(question, Score) and question.instructions:
        return f"{wording_of(question.instructions)} {loose(option.name)}."
    return f"This text is about {loose(option.name)}."


def weights(question: Question, odds: Sequence[float]) -> list[float]:
    """Weigh each of the question's answers, from the log odds of its statements."""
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
