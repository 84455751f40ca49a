"""Whether a policy fits its questions. The messages also explain a refused deletion."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from batteries.base.ids import repeated
from batteries.design.policy import (
    MEASURES,
    OPTION_MEASURES,
    Answer,
    Compare,
    Constant,
    Decision,
    Earlier,
    Field,
    Minimum,
    Named,
    Operand,
    Policy,
    Shown,
    Sum,
    ThresholdRef,
    find,
    gives_name,
    reading,
)
from batteries.design.questions import Noul, Question, Score
from batteries.design.sums import bounds

#: Counts are reported under these names beside the outcomes' own.
RESERVED_OUTCOMES = ("undecided", "not applicable")
_MAX_SUM = 1e12


def parts(decision: Decision) -> Iterator[tuple[str, object]]:
    """List each part of a decision that can read something, with its name in a message."""
    yield f"the condition of “{decision.name}”", decision.only_when
    for number, rule in enumerate(decision.rules, 1):
        yield f"rule {number} of “{decision.name}”", rule
    yield f"the default of “{decision.name}”", decision.default_reason


def check_policy(policy: Policy, questions: Mapping[str, Question]) -> None:
    if name := repeated(threshold.name.upper() for threshold in policy.thresholds):
        raise ValueError(f"Two thresholds are named “{name}”.")
    scope = _Scope(questions, policy.values, {})
    for decision in policy.decisions:
        _check_outcomes(decision, questions)
        for place, part in parts(decision):
            if problem := next(scope.problems(part), None):
                raise ValueError(f"In {place}: {problem}.")
        scope.earlier[decision.id] = decision


def _check_outcomes(decision: Decision, questions: Mapping[str, Question]) -> None:
    if not decision.name.strip() or not all(name.strip() for name in decision.names):
        raise ValueError("Every decision and outcome needs a name.")
    if name := repeated(decision.names) or repeated(outcome.id for outcome in decision.outcomes):
        raise ValueError(f"“{decision.name}” has two outcomes named “{name}”.")
    for used in (*(rule.outcome for rule in decision.rules), decision.default):
        if used not in decision.positions:
            raise ValueError(f"“{decision.name}” has no outcome “{used}”.")
    for outcome in decision.outcomes:
        if outcome.name in RESERVED_OUTCOMES:
            raise ValueError(f"“{outcome.name}” is what a record without an outcome is called. Choose another name.")
        for question in outcome.acts_on or ():
            if question not in questions:
                raise ValueError(f"The outcome “{outcome.name}” acts on “{question}”, which is not a question.")


@dataclass
class _Scope:
    questions: Mapping[str, Question]
    thresholds: Mapping[str, float]
    earlier: dict[str, Decision]

    def problems(self, part: object) -> Iterator[str]:
        for answer in find(Answer, part):
            yield from self._answer(answer)
        for threshold in find(ThresholdRef, part):
            if threshold.name not in self.thresholds:
                yield f"there is no threshold “{threshold.name}”"
        for earlier in find(Earlier, part):
            if earlier.decision not in self.earlier:
                yield f"“{earlier.decision}” is not an earlier decision"
        for minimum in find(Minimum, part):
            if not all(map(_numeric, minimum.of)):
                yield "a minimum is taken of numbers only"
        for total in find(Sum, part):
            if any(map(gives_name, find(Answer, total))):
                yield "a weighted sum is taken of numbers only"
            elif not all(abs(end) <= _MAX_SUM for end in bounds(total, self.questions)):
                yield f"a weighted sum must stay within ±{_MAX_SUM:g}"
        for shown in find(Shown, part):
            if isinstance(shown.operand, Named | Constant) or (shown.spec and not _numeric(shown.operand)):
                yield "a reason can show an answer, field, threshold or outcome, and can format only a number"
        for comparison in find(Compare, part):
            yield from self._names(comparison) if gives_name(comparison.left) else _values(comparison)

    def _answer(self, answer: Answer) -> Iterator[str]:
        question = self.questions.get(answer.question)
        if question is None:
            yield f"there is no question “{answer.question}”"
        elif answer.measure not in MEASURES[question.kind]:
            yield f"“{question.key}” has no {answer.measure}; it has {', '.join(MEASURES[question.kind])}"
        elif answer.measure not in OPTION_MEASURES:
            if answer.option is not None:
                yield f"the {answer.measure} of “{question.key}” takes no option"
        elif isinstance(question, Noul) or answer.option not in question.positions:
            yield f"“{question.key}” has no option “{answer.option}”"

    def _names(self, comparison: Compare) -> Iterator[str]:
        left, right = comparison.left, comparison.right
        assert isinstance(left, Answer | Earlier)
        owner = self.earlier[left.decision] if isinstance(left, Earlier) else self.questions[left.question]
        assert not isinstance(owner, Noul)
        if not isinstance(right, Named) or not right.ids or (len(right.ids) > 1 and comparison.op != "in"):
            yield "an option, rung or outcome is compared with one name, or with several after “in”"
        elif unknown := [member for member in right.ids if member not in owner.positions]:
            yield f"“{unknown[0]}” is not one of {', '.join(owner.names)}"
        elif comparison.op not in ("==", "in") and not isinstance(owner, Score):
            yield "only a Score's rungs have an order"


def _numeric(operand: Operand) -> bool:
    if isinstance(operand, Constant):
        return isinstance(operand.value, float)
    return not (isinstance(operand, Named) or gives_name(operand))


def _values(comparison: Compare) -> Iterator[str]:
    left, right, op = comparison.left, comparison.right, comparison.op
    several = isinstance(right, Constant) and isinstance(right.value, tuple)
    if isinstance(left, Constant | Named):
        yield "what is measured goes on the left of a comparison"
    elif isinstance(right, Named) or gives_name(right):
        yield "a number cannot be compared with an option or outcome"
    elif any(find(Sum, comparison)) and any(find(Field, comparison)):
        yield "a weighted sum cannot be compared with a record's field"
    elif several != (op == "in") or right == Constant(value=()):
        yield "“in” takes a list of values, and other comparisons take one"
    elif reading(comparison) != "number" and not (isinstance(left, Field) and op in ("==", "in")):
        yield "only a record's field can be compared with text or a truth value, and only for equality"
