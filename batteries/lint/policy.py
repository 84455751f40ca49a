"""Faults in a policy that leave it valid."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from batteries.design.battery import Battery
from batteries.design.policy import Answer, Compare, Decision, Operand, Policy, Sum, ThresholdRef, find
from batteries.design.questions import Noul
from batteries.lint.finding import Finding
from batteries.lint.logic import Formulas, possible, variables


@dataclass(frozen=True)
class _PolicyKey:
    """A battery as a cache key, under which rewording a question changes nothing."""

    policy: Policy
    options: tuple[tuple[str, tuple[str, ...]], ...]
    battery: Battery = field(compare=False)


def policy_findings(battery: Battery) -> tuple[Finding, ...]:
    """Find rules that never fire, tests for one exact number, and thresholds that no rule reads."""
    options = tuple((q.id, tuple(q.positions)) for q in battery.questions if not isinstance(q, Noul))
    return _findings(_PolicyKey(battery.policy, options, battery))


@lru_cache(maxsize=8)
def _findings(key: _PolicyKey) -> tuple[Finding, ...]:
    decisions = key.policy.decisions
    found = [
        each for decision in decisions for each in (*_dead_rules(key.battery, decision), *_exact_comparisons(decision))
    ]
    used = {ref.name for decision in decisions for ref in find(ThresholdRef, decision.conditions)}
    for name in key.policy.values:
        if name not in used:
            message = f"No rule reads the threshold “{name}”, so moving it changes nothing."
            found.append(Finding("unused-threshold", message, "Use it in a rule, or delete it.", threshold=name))
    return tuple(found)


def _dead_rules(battery: Battery, decision: Decision) -> Iterator[Finding]:
    formulas = Formulas(battery, decision)
    applies = [formulas.of(decision.only_when)] if decision.only_when else []
    if not possible(applies):
        message = f"The decision can never apply{_threshold_caveat(decision.only_when)}: nothing meets its condition."
        yield Finding("never-fires", message, "Correct the condition, or remove it.", decision=decision.id)
        return
    missed = [formulas.of(rule.when, holds=False) for rule in decision.rules]
    reads = [variables(formula) for formula in missed]
    for position, rule in enumerate(decision.rules):
        fires = [*applies, formulas.of(rule.when)]
        overlapping = [earlier for earlier in range(position) if reads[earlier] & reads[position]]
        if possible([*fires, *(missed[earlier] for earlier in overlapping)]):
            continue
        if not possible(fires):
            overlapping, cause = [], "nothing meets its condition"
            if possible(fires[-1:]):
                cause += " where the decision applies"
            fix = "Check each comparison's direction and number, and whether “and” should be “or”."
        else:
            sole = next((earlier for earlier in overlapping if not possible([*fires, missed[earlier]])), None)
            overlapping = overlapping if sole is None else [sole]
            cause = f"{'earlier rules take' if sole is None else f'rule {sole + 1} takes'} all that it would match"
            fix = "Move it up, narrow what comes before it, or delete it."
        involved = (decision.only_when, rule.when, *(decision.rules[earlier].when for earlier in overlapping))
        message = f"This rule can never fire{_threshold_caveat(involved)}: {cause}."
        yield Finding("never-fires", message, fix, decision=decision.id, rule=position)


def _threshold_caveat(conditions: object) -> str:
    return " at the present thresholds" if any(find(ThresholdRef, conditions)) else ""


def _varies(operand: Operand) -> bool:
    return isinstance(operand, Sum) or (isinstance(operand, Answer) and operand.measure in ("value", "position"))


def _exact_comparisons(decision: Decision) -> Iterator[Finding]:
    for position, rule in enumerate(decision.rules):
        if any(each.op in ("==", "in") and _varies(each.left) for each in find(Compare, rule.when)):
            message = "It tests a probability, position or sum for one exact number, and answers vary a little."
            fix = "Compare with ≥ or <, or test the Score's rung."
            yield Finding("exact-number", message, fix, decision=decision.id, rule=position)
