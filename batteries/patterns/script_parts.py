"""Fixed code that an exported module carries beside the printed policy."""

from batteries.data.wire import NOISE, ROUNDING
from batteries.formats.python.write.module import Module

# It mirrors `wire.AnswerReader`, so the module refuses the replies that the app does.
_CHECK = f'''
class BadReplyError(ValueError):
    """The reply does not answer the questions that were asked."""


def checked(response: ts.SystemOneResponse, questions: Mapping[str, Any]) -> ts.SystemOneResponse:
    """The SDK lets missing answers, unknown options and impossible numbers through."""
    for key, question in questions.items():
        if not is_sound(dict(question), response.answers.get(key)):
            raise BadReplyError(f"The answer to {{key}} is missing or impossible.")
    return response


def is_sound(question: dict[str, Any], answer: object) -> bool:
    if question["type"] == "noul":
        return isinstance(answer, ts.NoulAnswer) and 0 <= answer.noul <= 1
    rounding, noise, criteria = {ROUNDING}, {NOISE:.0e}, question["criteria"]
    if question["type"] == "choice" and isinstance(answer, ts.ChoiceAnswer):
        if set(answer.probabilities) != set(criteria) or answer.choice not in criteria:
            return False
        fits = answer.probabilities[answer.choice] >= max(answer.probabilities.values()) - 2 * rounding - noise
    elif question["type"] == "score" and isinstance(answer, ts.ScoreAnswer):
        fits = set(answer.probabilities) == set(range(len(criteria))) and 0 <= answer.score <= len(criteria) - 1
    else:
        return False
    shares = list(answer.probabilities.values())
    whole = any(shares) and abs(sum(shares) - 1) <= rounding * len(shares) + noise
    return fits and whole and all(0 <= share <= 1 for share in (*shares, answer.confidence))
'''


def add_reply_check(module: Module) -> None:
    """Adds `checked(response, questions)`, which raises `BadReplyError`."""
    module.reserve(("BadReplyError", "checked", "is_sound", "Mapping"))
    module.add([_CHECK], "collections.abc.Mapping", "typing.Any")
