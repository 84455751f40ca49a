"""A decision as the nearest Siftline rules: one review gate, then tests of one answer each."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from batteries.base.ids import unused_name
from batteries.data.answers import Column
from batteries.data.records import Record, Records
from batteries.data.wire import numbers_from
from batteries.design.battery import Battery
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Condition,
    Constant,
    Decision,
    Earlier,
    Field,
    Minimum,
    Not,
    Or,
    Reason,
    Sum,
    ThresholdRef,
    find,
)
from batteries.design.questions import Choice, Noul, Question, Score, answer_names
from batteries.engine.describe import condition_words, number_words
from batteries.engine.evaluate import Inputs
from batteries.formats.siftline.judge import NO_ACTION, REVIEW, least_passing, names_for, plain_answer
from batteries.formats.siftline.recipe import SiftlineRule, Test

#: Each has a comparator, its value, and the answers that meet it.
_Tests = list[tuple[str, object, tuple[int, ...]]]


@dataclass(frozen=True)
class Match:
    """One Siftline rule, and the answers that meet it."""

    rule: SiftlineRule
    question: str
    codes: tuple[int, ...]


@dataclass
class Translation:
    review_threshold: float = 0.0
    #: What the decision calls a record that the gate stops.
    review: str = REVIEW
    matches: list[Match] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def translate(battery: Battery, decision: Decision) -> Translation:
    result = Translation()
    gates: dict[str, float] = {}
    late = False
    for number, rule in enumerate(decision.rules, 1):
        outcome = decision.outcome(rule.outcome)
        for part in _alternatives(rule.when):
            words = f"Rule {number} ({condition_words(battery, part)})"
            if not outcome.automatic and (gated := _gate(battery, part)):
                result.review = result.review if gates else outcome.name
                gates |= {question: max(least, gates.get(question, 0)) for question, least in gated.items()}
                late |= bool(result.matches)
            elif any(find(Sum, part)):
                result.notes.append(f"{words} is left out: Siftline has no weighted sums.")
            elif not (question := _sole_question(battery, part)) or not (codes := _codes(battery, question, part)):
                result.notes.append(f"{words} is left out: a Siftline rule tests one question's answer and no more.")
            else:
                ranged = len(codes) > 1 or (isinstance(part, Compare) and part.op != "==")
                _add(result, battery, question, _tests(question, codes, ranged), rule.reason, outcome.name)
                if not all(map(_exact, (_resolved(battery, each) for each in find(Compare, part)))):
                    seen = "cuts a Noul at 0.5" if isinstance(question, Noul) else "reads only the most probable answer"
                    result.notes.append(f"{words} is approximate: Siftline {seen}.")
    if (default := decision.outcome(decision.default).name) != NO_ACTION:
        # There is no catch-all rule, but one question's answers cover every record between them.
        question = min(battery.questions, key=lambda each: (not isinstance(each, Score), isinstance(each, Noul)))
        everything = _tests(question, tuple(range(len(answer_names(question)))), ranged=True)
        _add(result, battery, question, everything, "default", default)
    result.review_threshold = max(gates.values(), default=0.0)
    if late or (gates and gates != dict.fromkeys(battery.by_id, result.review_threshold)):
        result.notes.append(
            "Siftline has one confidence gate, which comes before all rules and covers every question: a record goes "
            f"to review if any confidence is below {number_words(result.review_threshold)}, even if a rule would match."
        )
    if decision.only_when:
        words = condition_words(battery, decision.only_when)
        result.notes.append(f"“{decision.name}” applies only when {words}; Siftline applies its rules to every record.")
    return result


def _alternatives(condition: Condition, negated: bool = False) -> Iterator[Condition]:
    """List the parts of an “or”, each of which can be a rule of its own."""
    if isinstance(condition, Not):
        yield from _alternatives(condition.of, not negated)
    elif not isinstance(condition, Compare) and (isinstance(condition, And if negated else Or) or not condition.of[1:]):
        for part in condition.of:
            yield from _alternatives(part, negated)
    else:
        yield Not(of=condition) if negated else condition


def _resolved(battery: Battery, comparison: Compare) -> Compare:
    if isinstance(comparison.right, ThresholdRef):
        return comparison.replace(right=Constant(value=battery.policy.values[comparison.right.name]))
    return comparison


def _gate(battery: Battery, condition: Condition) -> dict[str, float]:
    """Find the least confidence that passes, by question id, if the condition asks whether one is low."""
    comparison = condition.of if isinstance(condition, Not) else condition
    if not isinstance(comparison, Compare):
        return {}
    left, op, right = comparison.left, comparison.op, _resolved(battery, comparison).right
    parts = left.of if isinstance(left, Minimum) else (left,)
    questions = [part.question for part in parts if isinstance(part, Answer) and part.measure == "confidence"]
    low = op in ((">=", ">") if isinstance(condition, Not) else ("<", "<="))
    if not (low and len(questions) == len(parts) and isinstance(right, Constant) and isinstance(right.value, float)):
        return {}
    limit = right.value if op in ("<", ">=") else float(np.nextafter(right.value, 2))
    return dict.fromkeys(questions, least_passing(limit))


def _sole_question(battery: Battery, condition: Condition) -> Question | None:
    """Find the one question that a condition reads, if it reads what was answered and not how surely."""
    answers = list(find(Answer, condition))
    if len({answer.question for answer in answers}) != 1 or any([*find(Field, condition), *find(Earlier, condition)]):
        return None
    if any(answer.measure in ("confidence", "top_probability") for answer in answers):
        return None
    return battery.by_id[answers[0].question]


def _codes(battery: Battery, question: Question, condition: Condition) -> tuple[int, ...]:
    """List the answers for which a condition holds when they are given with full certainty."""
    size = len(answer_names(question))
    records = Records.of(Record(str(code), "") for code in range(size))
    matrix = np.array([numbers_from(question, weights) for weights in np.eye(size).tolist()])
    inputs = Inputs(battery, records, {question.id: Column(question, matrix, np.zeros(size, bool))})
    return tuple(np.flatnonzero(inputs.holds(condition, battery.policy.values, {})).tolist())


def _exact(comparison: Compare) -> bool:
    left = comparison.left
    if isinstance(left, Answer) and left.measure == "value":
        return comparison.op in (">=", "<") and comparison.right == Constant(value=0.5)
    # A pick differs from the most probable option only at a near tie, which the count of differences shows.
    return isinstance(left, Answer) and left.measure in ("top", "pick")


def _add(
    result: Translation, battery: Battery, question: Question, tests: _Tests, reason: Reason, outcome: str
) -> None:
    name, action = names_for(battery)[question.id], None if outcome == NO_ACTION else outcome
    wanted = reason if isinstance(reason, str) and reason.strip() else outcome
    for comparator, value, covered in tests:
        rule_id = unused_name(wanted, {match.rule.id for match in result.matches})
        result.matches.append(Match(SiftlineRule(rule_id, Test(name, comparator, value), action), question.id, covered))


def _tests(question: Question, codes: tuple[int, ...], ranged: bool) -> _Tests:
    if ranged and isinstance(question, Choice):
        return [("isOneOf", [question.names[code] for code in codes], codes)]
    if ranged and isinstance(question, Score):
        if codes == tuple(range(codes[0], len(question.options))):
            return [("atLeast", codes[0], codes)]
        if codes == tuple(range(len(codes))):
            return [("atMost", codes[-1], codes)]
    return [("is", plain_answer(question, code), (code,)) for code in codes]
