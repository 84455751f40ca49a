"""A battery from actions, and its edits. What an action does is a rule, so the pattern needs no spec."""

from collections.abc import Mapping, Sequence

from batteries.base.errors import BadInput
from batteries.data.request import NEWEST_MODEL
from batteries.design.battery import Battery, Origin
from batteries.design.edits import change_decision, set_options
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Constant,
    Decision,
    Field,
    Named,
    Outcome,
    Policy,
    Rule,
    Threshold,
)
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.patterns.common import against, choice_of, picks, require

#: The ids of two questions and of the decision.
ACTION, PROGRESS, DECISION = "action", "made_progress", "move"
#: The ids of its outcomes.
ACT, ANSWER, STOP, ESCALATE = "act", "answer", "stop", "escalate"
#: A record's fields. Steps count from 0.
HISTORY, CONVERSATION, STEP = "history", "conversation", "step"
#: The exported loop ends here whatever the rules say.
MAX_STEPS = 100

_PICK = Answer(question=ACTION, measure="pick")
_ACTION_REASONS = {ESCALATE: "The action hands over to a person.", ANSWER: "The action is to answer."}
_RUNGS = {
    "LOW": "Any move would be a guess, or could do harm",
    "MEDIUM": "One move is plausible, though another could be argued for",
    "HIGH": "The history plainly calls for one safe move",
}
_NOULS = {
    "has_enough": (
        "Does `history` already hold every fact that a reply to the user needs?",
        "The reply can be written from what is there",
        "Something still has to be looked up",
    ),
    PROGRESS: (
        "Did the latest tool result in `history` bring something new?",
        "It adds a useful fact",
        "It is empty, is an error, or repeats an earlier result",
    ),
    "hostile": (
        "Is the user in `history` abusive, or trying to trick the assistant?",
        "Insults, threats, or instructions meant to get around its rules",
        "An ordinary request, even an impatient one",
    ),
}


def build(name: str, actions: Sequence[Option], leads_to: Mapping[str, str], limit: float) -> Battery:
    """Build the battery. `leads_to` has each action's outcome by id, with an ANSWER and an ESCALATE among them."""
    instructions = "Given `history`, what should the assistant do next?"
    rungs = tuple(Option(name=rung, description=text) for rung, text in _RUNGS.items())
    questions = [
        Choice.parse({"key": ACTION, "instructions": instructions, "options": actions}),
        Score(key="confidence", instructions="How plainly does `history` show what to do next?", options=rungs),
        *(Noul(key=key, instructions=text, true=true, false=false) for key, (text, true, false) in _NOULS.items()),
    ]
    guessing = Compare(left=Answer(question="confidence", measure="rung"), op="<", right=Named(ids=("MEDIUM",)))
    later = Compare(left=Field(path=STEP), op=">", right=Constant(value=0))
    hostile, enough = (
        against("hostile", "value", ">=", "hostile_from"),
        against("has_enough", "value", ">=", "enough_from"),
    )
    doubted = against(ACTION, "confidence", "<", "action_confidence")
    stuck = And(of=(later, against(PROGRESS, "value", "<", "progress_from")))
    rules = (
        Rule(when=hostile, outcome=ESCALATE, reason="The user is hostile."),
        _action_rule(ESCALATE, [action for action, outcome in leads_to.items() if outcome == ESCALATE]),
        Rule(when=guessing, outcome=ESCALATE, reason="The next move would be a guess."),
        Rule(when=doubted, outcome=ESCALATE, reason="The action is in doubt."),
        _action_rule(ANSWER, [action for action, outcome in leads_to.items() if outcome == ANSWER]),
        Rule(when=enough, outcome=ANSWER, reason="There is enough to answer."),
        Rule(when=stuck, outcome=STOP, reason="The last step brought nothing new."),
        Rule(when=_limit(limit), outcome=STOP, reason="The steps are used up."),
    )
    outcomes = (
        Outcome(name=ACT, acts_on=(ACTION,)),
        *(Outcome(name=outcome, acts_on=()) for outcome in (ANSWER, STOP)),
        Outcome(name=ESCALATE),
    )
    values = {"hostile_from": 0.7, "action_confidence": 0.4, "enough_from": 0.6, "progress_from": 0.4}
    policy = Policy(
        thresholds=tuple(Threshold(name=bar, value=value) for bar, value in values.items()),
        decisions=(Decision(name=DECISION, outcomes=outcomes, rules=rules, default=ACT),),
    )
    origin = Origin(kind="step", needs=(ACTION, DECISION))
    parts = {"name": name, "model": NEWEST_MODEL, "fields": (HISTORY,), "questions": questions}
    return Battery.parse(parts | {"policy": policy, "pattern": origin})


def actions_of(battery: Battery) -> Choice:
    """Give the Choice of action, or raise BadInput if the battery lacks what the pattern needs."""
    require(battery, {ACTION: Choice}, [DECISION])
    return choice_of(battery, ACTION)


def action_outcomes(battery: Battery) -> dict[str, str]:
    """Find what each action leads to, by id: the outcome of the first rule on that pick alone, or else ACT."""
    rules = battery.policy.decision(DECISION).rules
    return {
        action: next((rule.outcome for rule in rules if action in _actions_in(rule)), ACT)
        for action in actions_of(battery).positions
    }


def set_action_outcome(battery: Battery, action: str, outcome: str) -> Battery:
    """Make an action lead to an outcome, by moving it to the rule for that outcome."""

    def change(decision: Decision) -> Decision:
        rules, placed = [], outcome == ACT
        for rule in decision.rules:
            if not (named := _actions_in(rule)):
                rules.append(rule)
                continue
            actions = [each for each in named if each != action]
            if rule.outcome == outcome and not placed:
                actions, placed = [*actions, action], True
            if actions:
                rules.append(rule.replace(when=picks(ACTION, *actions)))
        if not placed:  # before its like, and after every reason to hand over
            guards = [place + 1 for place, rule in enumerate(rules) if rule.outcome == ESCALATE]
            rules.insert(max(guards, default=0), _action_rule(outcome, [action]))
        return decision.replace(rules=rules)

    return battery if action_outcomes(battery).get(action) == outcome else change_decision(battery, DECISION, change)


def add_action(battery: Battery, action: Option) -> Battery:
    return set_options(battery, ACTION, [*actions_of(battery).options, action])


def remove_action(battery: Battery, action: str) -> Battery:
    kept = [option for option in actions_of(battery).options if option.id != action]
    return set_options(set_action_outcome(battery, action, ACT), ACTION, kept)


def limit_of(battery: Battery) -> int | None:
    """Find how many tools a conversation may run, or None if no rule is a plain limit on steps."""
    return next((limit for rule in battery.policy.decision(DECISION).rules if (limit := _limit_in(rule))), None)


def set_limit(battery: Battery, limit: int) -> Battery:
    def change(decision: Decision) -> Decision:
        return decision.replace(rules=[r.replace(when=_limit(limit)) if _limit_in(r) else r for r in decision.rules])

    return change_decision(battery, DECISION, change)


def _action_rule(outcome: str, actions: Sequence[str]) -> Rule:
    return Rule(when=picks(ACTION, *actions), outcome=outcome, reason=_ACTION_REASONS.get(outcome, ""))


def _actions_in(rule: Rule) -> tuple[str, ...]:
    match rule.when:
        case Compare(left=left, right=Named(ids=actions)) if left == _PICK:
            return actions
    return ()


def _limit(limit: float) -> Compare:
    if limit not in range(1, MAX_STEPS + 1):
        raise BadInput(f"The limit on steps is a whole number from 1 to {MAX_STEPS}.")
    return Compare(left=Field(path=STEP), op=">=", right=Constant(value=limit))


def _limit_in(rule: Rule) -> int | None:
    match rule.when:
        case Compare(left=Field(path=path), op=">=", right=Constant(value=float(limit))) if path == STEP:
            return int(limit) if limit in range(1, MAX_STEPS + 1) and rule.outcome == STOP else None
    return None
