"""Fixed code that an exported module carries beside the printed policy."""

from collections.abc import Iterable

from batteries.errors import BadInput
from batteries.formats.python_out.module import Module
from batteries.wire import NOISE, ROUNDING

# It mirrors `wire.AnswerReader`, so the module refuses the replies that the app does.
_CHECK = f'''
class BadReplyError(ValueError):
    """The reply does not answer the questions that were asked."""


def checked(response: ts.SystemOneResponse) -> ts.SystemOneResponse:
    """The SDK lets missing answers, unknown options and impossible numbers through."""
    for key, question in QUESTIONS.items():
        if not is_sound(question, response.answers.get(key)):
            raise BadReplyError(f"The answer to {{key}} is missing or impossible.")
    return response


def is_sound(question: object, answer: object) -> bool:
    if isinstance(question, ts.Noul):
        return isinstance(answer, ts.NoulAnswer) and 0 <= answer.noul <= 1
    rounding, noise = {ROUNDING}, {NOISE:.0e}
    if isinstance(question, ts.Choice) and isinstance(answer, ts.ChoiceAnswer):
        if set(answer.probabilities) != set(question.criteria) or answer.choice not in question.criteria:
            return False
        fits = answer.probabilities[answer.choice] >= max(answer.probabilities.values()) - 2 * rounding - noise
    elif isinstance(question, ts.Score) and isinstance(answer, ts.ScoreAnswer):
        rungs = len(question.criteria)
        fits = set(answer.probabilities) == set(range(rungs)) and 0 <= answer.score <= rungs - 1
    else:
        return False
    shares = list(answer.probabilities.values())
    whole = any(shares) and abs(sum(shares) - 1) <= rounding * len(shares) + noise
    return fits and whole and all(0 <= share <= 1 for share in (*shares, answer.confidence))
'''


def reserve(module: Module, names: Iterable[str]) -> None:
    """Fixed code keeps its names, since users call it by them."""
    for name in names:
        if name in module.names.taken:
            raise BadInput(f"The exported code needs the name “{name}”. Rename the part of the battery that has it.")
        module.names.taken.add(name)


def add_reply_check(module: Module) -> None:
    """Adds `checked(response)`, which raises `BadReplyError`."""
    reserve(module, ("BadReplyError", "checked", "is_sound"))
    module.add([_CHECK])
