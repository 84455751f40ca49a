"""A new battery, and the edits that set up its list and turn its stages on and off."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.data.request import NEWEST_MODEL
from batteries.design import conditions, edits
from batteries.design.battery import Battery, Origin
from batteries.design.policy import Decision, Outcome, Policy, Rule, Threshold, ThresholdRef, find
from batteries.design.questions import Choice, Noul, Option, Question
from batteries.patterns.common import against, picks
from batteries.patterns.sift import plan
from batteries.patterns.sift.flow import split_template
from batteries.patterns.sift.plan import (
    BRANCH,
    FITS,
    ITEM,
    NONE,
    PICK,
    RESULT,
    ROUTE,
    SIFT,
    Plan,
    Spec,
    StageParts,
    spec_of,
)

T = TypeVar("T")

#: The ids of each stage's own question and decision, in the stages' order.
_QUESTIONS = {ROUTE: BRANCH, SIFT: FITS, PICK: PICK}
_DECISIONS = {ROUTE: ROUTE, SIFT: SIFT, PICK: RESULT}
_FIRST_THRESHOLD = 0.7


def build(name: str, fields: Sequence[str], spec: Spec) -> Battery:
    """Build a battery with sift and pick on."""
    parts = {"name": name, "model": NEWEST_MODEL, "fields": fields, "questions": [_first_question(SIFT)]}
    return set_stage(set_stage(_with_spec(Battery.parse(parts), spec), SIFT, True), PICK, True)


def change_spec(battery: Battery, **changes: Any) -> Battery:
    spec = spec_of(battery).replace(**changes)
    if not spec.items.strip():
        raise BadInput("The list needs a name.")
    return _with_spec(battery, spec)


def set_description(battery: Battery, template: str) -> Battery:
    """Change what the model sees of an item. With an empty template it sees the whole item."""
    if template.strip() and len(split_template(template)) == 1:
        raise BadInput("Every item would read the same. Name a field in braces, such as {name}.")
    return change_spec(battery, describe=template.strip())


def set_per_item(battery: Battery, questions: Sequence[str]) -> Battery:
    """Choose, by id, the questions that are asked of each item beside whether it fits."""
    changed = change_spec(battery, per_item=tuple(dict.fromkeys([FITS, *questions])))
    Plan(changed)  # refuses a rule that would then read both items and the pick
    return changed


def is_on(battery: Battery, stage: str) -> bool:
    return any(decision.id == _DECISIONS[stage] for decision in battery.policy.decisions)


def set_stage(battery: Battery, stage: str, on: bool) -> Battery:
    """Turn a stage on or off. One that was on before comes back with its wording, rules and thresholds."""
    if on == is_on(battery, stage):
        return battery
    return _turned_on(battery, stage) if on else _turned_off(battery, stage)


def _turned_off(battery: Battery, stage: str) -> Battery:
    spec = spec_of(battery)
    asked = {_QUESTIONS[stage], *(spec.per_item if stage == SIFT else ())}
    questions = {place: question for place, question in enumerate(battery.questions) if question.id in asked}
    if len(questions) == len(battery.questions):
        raise BadInput("This is the only stage that asks anything. Turn another on first.")
    changed = edits.delete_decision(battery.replace(pattern=None), _DECISIONS[stage])
    for question in questions.values():
        changed = edits.delete_question(changed, question.id)
    decision = battery.policy.decision(_DECISIONS[stage])
    read = {threshold.name for threshold in find(ThresholdRef, decision)}
    thresholds = {place: each for place, each in enumerate(battery.policy.thresholds) if each.name in read}
    parts = StageParts(questions=questions, decision=decision, thresholds=thresholds)
    spec = spec.replace(turned_off={**(spec.turned_off or {}), stage: parts})
    return _with_spec(conditions.drop_orphans(battery, changed), spec.replace(per_item=()) if stage == SIFT else spec)


def _turned_on(battery: Battery, stage: str) -> Battery:
    spec = spec_of(battery)
    turned_off = dict(spec.turned_off or {})
    parts = turned_off.pop(stage, None) or _first_parts(battery, stage)
    spec = spec.replace(turned_off=turned_off or None)
    if stage == SIFT:
        spec = spec.replace(per_item=tuple(dict.fromkeys([FITS, *(each.id for each in parts.questions.values())])))

    lacking = {place: each for place, each in parts.questions.items() if each.id not in battery.by_id}
    lacking = {place: each.replace(key=edits.free_name(battery, each.key)) for place, each in lacking.items()}
    battery = battery.replace(questions=_inserted(battery.questions, lacking))
    with suppress(BadInput):
        return _with_spec(_with_decision(battery, stage, parts), spec)
    # Its rules read something that has been deleted since. The others are kept.
    decision = parts.decision.replace(only_when=None, rules=(), default_reason="")
    decision = decision.replace(outcomes=[_without_deleted_questions(battery, each) for each in decision.outcomes])
    for rule in parts.decision.rules:
        with suppress(BadInput):
            longer = decision.replace(rules=(*decision.rules, rule))
            _with_decision(battery, stage, parts.replace(decision=longer))
            decision = longer
    return _with_spec(_with_decision(battery, stage, parts.replace(decision=decision)), spec)


def _without_deleted_questions(battery: Battery, outcome: Outcome) -> Outcome:
    return outcome.replace(acts_on=outcome.acts_on and [each for each in outcome.acts_on if each in battery.by_id])


def _with_decision(battery: Battery, stage: str, parts: StageParts) -> Battery:
    """Add a stage's decision ahead of the later stages', with the thresholds that the battery lacks."""
    policy, later = battery.policy, list(_DECISIONS.values())[list(_DECISIONS).index(stage) + 1 :]
    place = next((n for n, decision in enumerate(policy.decisions) if decision.id in later), len(policy.decisions))
    decision = parts.decision.replace(name=edits.free_name(battery, parts.decision.name))
    lacking = {place: each for place, each in parts.thresholds.items() if each.name not in policy.values}
    thresholds, decisions = _inserted(policy.thresholds, lacking), _inserted(policy.decisions, {place: decision})
    return battery.replace(policy=Policy.parse({"thresholds": thresholds, "decisions": decisions}))


def _inserted(items: Sequence[T], by_place: Mapping[int, T]) -> list[T]:
    result = list(items)
    for place in sorted(by_place):
        result.insert(place, by_place[place])
    return result


def _with_spec(battery: Battery, spec: Spec) -> Battery:
    needs = [each for stage in _QUESTIONS if is_on(battery, stage) for each in (_QUESTIONS[stage], _DECISIONS[stage])]
    origin = Origin(kind="sift", spec=spec.model_dump(mode="json", exclude_none=True), needs=tuple(needs))
    return battery.replace(pattern=origin)


def _first_question(stage: str) -> Question:
    if stage == SIFT:
        return Noul(key=FITS, instructions="Does it suit what is asked for?")
    if stage == PICK:
        options = (
            Option(name=ITEM, description="Not sent. Each item of the shortlist takes this option's place."),
            Option(name=NONE, description="None of them suits what is asked for."),
        )
        return Choice(key=PICK, instructions="Which one suits what is asked for best?", options=options)
    options = (
        Option(name="simple", description="One item settles it."),
        Option(name="involved", description="It takes more than one item, or some advice."),
    )
    return Choice(key=BRANCH, instructions="What kind of request is this?", options=options)


def _first_parts(battery: Battery, stage: str) -> StageParts:
    """Give what a stage starts with, placed after all that the battery has."""
    taken = [name.lower() for name in battery.policy.values]
    threshold = unused_name("keep_at" if stage == SIFT else "route_confidence", taken)
    if stage == ROUTE:
        outcomes = [Outcome(name=plan.FOLLOW, acts_on=(BRANCH,)), Outcome(name=plan.UNSURE)]
        rule, default = Rule(when=against(BRANCH, "confidence", "<", threshold), outcome=plan.UNSURE), plan.FOLLOW
    elif stage == SIFT:
        # Only keeping is automatic, so that the tuner keeps as much as a limit on unfit items allows.
        outcomes = [Outcome(name=plan.KEEP), Outcome(name=plan.DROP, automatic=False)]
        rule, default = Rule(when=against(FITS, "value", ">=", threshold), outcome=plan.KEEP), plan.DROP
    else:
        handed_back = (Outcome(name=name, automatic=False) for name in (plan.NOTHING, plan.OVERRULED))
        outcomes = [Outcome(name=plan.PICKED, acts_on=(PICK,)), *handed_back]
        rule, default = Rule(when=picks(PICK, NONE), outcome=plan.NOTHING), plan.PICKED
    return StageParts(
        questions={len(battery.questions): _first_question(stage)},
        decision=Decision(name=_DECISIONS[stage], outcomes=tuple(outcomes), rules=(rule,), default=default),
        thresholds={} if stage == PICK else {len(taken): Threshold(name=threshold, value=_FIRST_THRESHOLD)},
    )
