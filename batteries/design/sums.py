"""Arithmetic on answers, as weighted sums that round exactly as Python would round the same expression.

`0.7 * x / 2 + 0.3 * (1 - y)` is `plus(over(times(x, 0.7), 2), times(minus(1, y), 0.3))`. Only steps that cannot change
a result are merged, such as a change of sign; any other becomes a nested sum.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import reduce

from batteries.base.values import Value
from batteries.design.policy import Answer, Sum, Term
from batteries.design.questions import Question, Score

Linear = float | Answer | Sum


def plus(left: Linear, right: Linear) -> Linear:
    if not isinstance(left, Value) and not isinstance(right, Value):
        return left + right
    return Sum(terms=(*(left.terms if isinstance(left, Sum) else [_term(left)]), _term(right)))


def minus(left: Linear, right: Linear) -> Linear:
    return plus(left, times(right, -1))


def times(part: Linear, weight: float) -> Linear:
    if not isinstance(part, Value):
        return part * weight
    term = _term(part)
    if abs(weight) != 1 and (abs(term.weight), term.divisor) != (1, 1):
        term = _nested(term)
    return _alone(term.replace(weight=term.weight * weight + 0.0))  # adding turns -0.0 into 0.0


def over(part: Linear, divisor: float) -> Linear:
    if not isinstance(part, Value):
        return part / divisor
    if divisor == 1:
        return part
    term = _term(part)
    return _alone((term if term.divisor == 1 else _nested(term)).replace(divisor=divisor))


def _term(part: Linear) -> Term:
    if not isinstance(part, Value):
        return Term.parse({"weight": part + 0.0})
    return part.terms[0] if isinstance(part, Sum) and len(part.terms) == 1 else Term(of=part)


def _nested(term: Term) -> Term:
    """Put a term in parentheses, with its sign outside."""
    return Term(weight=math.copysign(1, term.weight), of=_alone(term.replace(weight=abs(term.weight))))


def _alone(term: Term) -> Answer | Sum:
    return term.of if term.of and (term.weight, term.divisor) == (1, 1) else Sum(terms=(term,))


def simplified(total: Sum) -> Answer | Sum:
    """Give the form in which a sum comes back when it is written as Python and read again."""
    parts = (simplified(term.of) if isinstance(term.of, Sum) else term.of or 1.0 for term in total.terms)
    found = reduce(plus, (over(times(p, t.weight), t.divisor) for p, t in zip(parts, total.terms, strict=True)))
    assert isinstance(found, Value), "a sum reads an answer"
    return found


def spelled(total: Sum, answer: Callable[[Answer], str], number: Callable[[float], str], signs: str) -> list[str]:
    """Write a sum's terms, each but the first after its + or -. `signs` has those for multiplying and dividing."""
    terms: list[str] = []
    for term in total.terms:
        factors = [number(abs(term.weight))] if abs(term.weight) != 1 or not term.of else []
        if isinstance(term.of, Sum):
            factors.append(f"({' '.join(spelled(term.of, answer, number, signs))})")
        elif term.of:
            factors.append(answer(term.of))
        sign = ("- " if terms else "-") if term.weight < 0 else ("+ " if terms else "")
        divided = f" {signs[1]} {number(term.divisor)}" if term.divisor != 1 else ""
        terms.append(sign + f" {signs[0]} ".join(factors) + divided)
    return terms


def bounds(part: Answer | Sum, questions: Mapping[str, Question], at_least: float = 1) -> tuple[float, float]:
    """Give the least and the most that an answer or sum can be. `at_least` is the most for that measure."""
    if isinstance(part, Answer):
        question = questions[part.question]
        if isinstance(question, Score) and part.measure == "position":
            return 0.0, len(question.options) - 1.0
        return 0.0, at_least if part.measure == "at_least" else 1.0
    low = high = 0.0
    for term in part.terms:
        ends = [term.weight * end / term.divisor for end in (bounds(term.of, questions, at_least) if term.of else [1])]
        low, high = low + min(ends), high + max(ends)
    return low, high


def measures(tree: object) -> Iterator[Answer | Sum]:
    """Find what a policy, or any part of it, measures of the answers. A sum counts as one, without its terms."""
    if isinstance(tree, Answer | Sum):
        yield tree
    elif isinstance(tree, Value | tuple):
        for child in tree if isinstance(tree, tuple) else (getattr(tree, name) for name in tree.__pydantic_fields__):
            yield from measures(child)
