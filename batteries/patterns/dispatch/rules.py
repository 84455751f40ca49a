"""The rules that tools start with. They are ordinary rules, which the user may edit."""

from collections.abc import Sequence
from typing import NamedTuple

from batteries.design.policy import (
    And,
    Answer,
    Comparator,
    Compare,
    Condition,
    Constant,
    Decision,
    Minimum,
    Or,
    Outcome,
    Policy,
    Rule,
    Threshold,
    ThresholdRef,
    find,
)
from batteries.patterns.common import picks
from batteries.patterns.dispatch.tools import DECISION, NO_TOOL, TOOL, Slot, Tool

CALL, CONFIRM, REPHRASE = "call", "confirm", "rephrase"
#: Where a Noul turns from no to yes. It is no threshold: moving it would change the calls, not just their outcomes.
YES = 0.5


class CallThresholds(NamedTuple):
    """The thresholds that every call must clear, and that a destructive one must clear as well."""

    every: str = "call_confidence"
    destructive: str = "destructive_confidence"


def first_policy() -> Policy:
    """Build the part of the policy that is the same for any tools."""
    unsure = Rule(when=_below([TOOL], "tool_confidence"), outcome=REPHRASE, reason="It is unclear which tool is meant.")
    decision = Decision(
        name=DECISION,
        outcomes=(Outcome(name=CALL, acts_on=()), Outcome(name=CONFIRM), Outcome(name=REPHRASE)),
        rules=(Rule(when=picked(NO_TOOL), outcome=REPHRASE, reason="No tool fits."), unsure),
        default=CALL,
    )
    return Policy(thresholds=(Threshold(name="tool_confidence", value=0.6),), decisions=(decision,))


def rules_for(tool: Tool, thresholds: CallThresholds) -> dict[str, Rule]:
    """Build a tool's rules, by the part that each plays, so that it can be found again when the tool changes."""
    rules = {
        f"empty {slot.name}": Rule(
            when=And(of=(picked(tool.name), *_stated(slot), *(said(member, "<") for member in slot.members))),
            outcome=REPHRASE,
            reason=f"The command names no {slot.name} for {tool.name}.",
        )
        for slot in tool.slots
        if slot.members
    }
    rules["every"] = Rule(
        when=_doubted(tool, thresholds.every), outcome=CONFIRM, reason=f"The call of {tool.name} is in doubt."
    )
    if tool.destructive:
        reason = f"{tool.name} is destructive, and its call is not certain enough."
        rules["destructive"] = Rule(when=_doubted(tool, thresholds.destructive), outcome=CONFIRM, reason=reason)
    return rules


def call_thresholds(policy: Policy, tools: Sequence[Tool]) -> CallThresholds:
    """Find the two thresholds' names, which the user may have changed, from the tools' own rules."""
    every, destructive = (name if name in policy.values else "" for name in CallThresholds())
    for tool in tools:
        if every and (destructive or not tool.destructive):
            continue
        own = [rule.when for rule in policy.decision(DECISION).rules if is_about(rule, tool.name)]
        names = [t.name for when in own for t in list(find(ThresholdRef, when))[:1] if when == _doubted(tool, t.name)]
        every = every or next((name for name in names if name != destructive), "")
        if tool.destructive:
            destructive = destructive or next((name for name in names if name != every), "")
    return CallThresholds(every or CallThresholds().every, destructive or CallThresholds().destructive)


def is_about(rule: Rule, tool: str) -> bool:
    """Tell whether a rule can hold only for this tool."""
    return picked(tool) in (rule.when.of if isinstance(rule.when, And) else (rule.when,))


def followed(rules: Sequence[Rule], before: Tool | None, after: Tool, thresholds: CallThresholds) -> list[Rule]:
    """Update the rules for a changed tool. One that the user has edited stays, beside any successor."""
    old, new = rules_for(before, thresholds) if before else {}, rules_for(after, thresholds)
    parts = {rule.when: part for part, rule in old.items()}
    result = []
    for rule in rules:
        if rule.when not in parts:
            result.append(rule)
        elif successor := new.get(parts[rule.when]):
            result.append(rule.replace(when=successor.when))
    for part, rule in new.items():
        if (part not in old or old[part] != rule) and all(rule.when != other.when for other in result):
            own = [place for place, other in enumerate(result) if is_about(other, after.name)]
            result.insert(len(result) if not own else own[0] if rule.outcome == REPHRASE else own[-1] + 1, rule)
    return result


def picked(tool: str) -> Compare:
    return picks(TOOL, tool)


def said(question: str, op: Comparator = ">=") -> Compare:
    return Compare(left=Answer(question=question, measure="value"), op=op, right=Constant(value=YES))


def _stated(slot: Slot) -> list[Compare]:
    return [said(slot.stated)] if slot.stated else []


def _below(questions: Sequence[str], threshold: str) -> Compare:
    confidences = tuple(Answer(question=question, measure="confidence") for question in questions)
    weakest = Minimum(of=confidences) if len(confidences) > 1 else confidences[0]
    return Compare(left=weakest, op="<", right=ThresholdRef(name=threshold))


def _doubted(tool: Tool, threshold: str) -> Condition:
    """Test whether a judgment behind the call is below a threshold. An unstated argument's value does not count."""
    always = [question for slot in tool.slots for question in ([slot.stated] if slot.stated else slot.valued)]
    doubts: list[Condition] = [_below([TOOL, *always], threshold)]
    doubts += [
        And(of=(*_stated(slot), _below(slot.valued, threshold))) for slot in tool.slots if slot.stated and slot.valued
    ]
    return And(of=(picked(tool.name), Or(of=tuple(doubts)) if len(doubts) > 1 else doubts[0]))
