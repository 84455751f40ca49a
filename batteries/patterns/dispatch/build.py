"""A battery from tools, and the edits that add, change or remove a tool."""

from collections.abc import Sequence

from batteries.base.errors import BadInput
from batteries.data.request import NEWEST_MODEL
from batteries.design.battery import Battery, Origin
from batteries.design.edits import changed, reset_references
from batteries.design.policy import Outcome, Policy, Threshold, ThresholdRef, find
from batteries.design.questions import Choice
from batteries.patterns.dispatch.rules import CallThresholds, call_thresholds, first_policy, followed, is_about
from batteries.patterns.dispatch.tools import DECISION, TOOL, Spec, Tool, tools_of
from batteries.patterns.dispatch.wording import merged, questions_for

MAX_TOOLS, MAX_QUESTIONS = Choice.max_options - 1, 2000


def build(name: str, tools: Sequence[Tool]) -> Battery:
    _check_size(tools)
    return Battery.parse(
        {
            "name": name,
            "model": NEWEST_MODEL,
            "fields": ("command",),
            "questions": questions_for(tools),
            "policy": _policy(first_policy(), [], tools),
            "pattern": _origin(tools),
        }
    )


def add_tools(battery: Battery, pasted: Sequence[Tool]) -> Battery:
    """Add tools. One that is there already takes the new signature, and keeps its flag and any rewording."""
    tools = tools_of(battery)
    for tool in pasted:
        tools[tool.name] = tool.replace(destructive=tools[tool.name].destructive) if tool.name in tools else tool
    return _with_tools(battery, list(tools.values()))


def remove_tool(battery: Battery, tool_id: str) -> Battery:
    kept = [tool for tool in tools_of(battery).values() if tool.name != tool_id]
    if not kept:
        raise BadInput("A battery needs at least one tool. Add another first.")
    return _with_tools(battery, kept)


def set_destructive(battery: Battery, tool_id: str, destructive: bool) -> Battery:
    tools = tools_of(battery).values()
    return _with_tools(battery, [t.replace(destructive=destructive) if t.name == tool_id else t for t in tools])


def _check_size(tools: Sequence[Tool]) -> None:
    if len(tools) > MAX_TOOLS:
        raise BadInput(f"There would be {len(tools):,} tools, and one Choice has room for {MAX_TOOLS}.")
    if (questions := sum(len(tool.questions) for tool in tools) + 1) > MAX_QUESTIONS:
        raise BadInput(f"The tools would need {questions:,} questions, and the limit is {MAX_QUESTIONS:,}.")


def _questions(tools: Sequence[Tool]) -> list[str]:
    return [TOOL, *(question for tool in tools for question in tool.questions)]


def _origin(tools: Sequence[Tool]) -> Origin:
    spec = Spec(tools=tuple(tools)).model_dump(mode="json", exclude_defaults=True)
    return Origin(kind="dispatch", spec=spec, needs=(DECISION, *_questions(tools)))


def _with_tools(battery: Battery, after: Sequence[Tool]) -> Battery:
    _check_size(after)
    before = list(tools_of(battery).values())
    edited = battery.replace(
        questions=merged(battery.questions, questions_for(before), questions_for(after)),
        policy=_policy(battery.policy, before, after),
        pattern=_origin(after),
    )
    return edited if edited.policy == battery.policy else reset_references(edited)


def _policy(policy: Policy, before: Sequence[Tool], after: Sequence[Tool]) -> Policy:
    decision, thresholds, old = (
        policy.decision(DECISION),
        call_thresholds(policy, before),
        {tool.name: tool for tool in before},
    )
    gone = old.keys() - {tool.name for tool in after}
    rules = [rule for rule in decision.rules if not any(is_about(rule, tool) for tool in gone)]
    for tool in after:
        if tool.name not in old:  # no rule can be about it yet
            rules += followed([], None, tool, thresholds)
        elif tool != old[tool.name]:
            rules = followed(rules, old[tool.name], tool, thresholds)

    asked, dropped = _questions(after), set(_questions(before))
    outcomes = [
        outcome.replace(acts_on=list(dict.fromkeys([*asked, *(q for q in outcome.acts_on if q not in dropped)])))
        if outcome.automatic and outcome.acts_on is not None
        else outcome
        for outcome in decision.outcomes
    ]
    outcomes += [Outcome(name=name) for name in sorted({rule.outcome for rule in rules} - decision.positions.keys())]
    decisions = changed(policy.decisions, DECISION, lambda d: d.replace(rules=rules, outcomes=outcomes))
    return Policy(
        thresholds=_thresholds(policy, thresholds, {t.name for t in find(ThresholdRef, decisions)}), decisions=decisions
    )


def _thresholds(policy: Policy, thresholds: CallThresholds, read: set[str]) -> tuple[Threshold, ...]:
    """Give the policy's thresholds. The calls' two come and go with the rules that read them."""
    first = {thresholds.every: 0.7, thresholds.destructive: max(0.9, policy.values.get(thresholds.every, 0))}
    kept = (threshold for threshold in policy.thresholds if threshold.name in read or threshold.name not in first)
    return (*kept, *(Threshold(name=n, value=v) for n, v in first.items() if n in read and n not in policy.values))
