"""The part of a battery that each level has, as an ordinary battery."""

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.values import Value
from batteries.design.battery import Battery, Origin
from batteries.design.policy import Answer, Compare, Named, Policy, ThresholdRef, find, rewrite
from batteries.design.questions import Choice, Option
from batteries.patterns.sift.plan import ITEM, NONE, PICK, PICKS, Plan, place


def battery_like(plan: Plan, level: str, like: Battery) -> Battery:
    """Give a level's battery, for lists as long as those that `like` was made for."""
    battery, pick = level_battery(plan, level), like.by_id.get(PICK)
    return by_position(plan, battery, len(pick.options) - 1) if level == PICKS and isinstance(pick, Choice) else battery


def level_battery(plan: Plan, level: str) -> Battery:
    """Give one level's questions and decisions, and those of the record that its rules read."""
    if not plan.questions(level):
        raise BadInput(f"{plan.battery.name} has no level “{level}”.")
    whole, decisions = plan.battery, plan.battery.policy.behind(*plan.decisions(level), reasons=True)
    asked = plan.read_by(decisions) | {question.id for question in plan.questions(level)}
    read = {threshold.name for threshold in find(ThresholdRef, decisions)}
    # A certificate for the picks must lapse with anything that changes a shortlist.
    sifting = [q.fingerprint for q in whole.questions], whole.rules_fingerprint, plan.sift_thresholds
    spec = plan.spec.replace(level=level, rests_on=fingerprint(sifting) if level == PICKS else None)
    return whole.replace(
        questions=[question for question in whole.questions if question.id in asked],
        policy=Policy(thresholds=tuple(t for t in whole.policy.thresholds if t.name in read), decisions=decisions),
        pattern=Origin(kind="sift", spec=spec.model_dump(mode="json", exclude={"turned_off"})),
    )


def by_position(plan: Plan, battery: Battery, size: int) -> Battery:
    """Give the pick an option for each place in the list, so that a wrong item is a wrong answer like any other."""
    pick, places = plan.choice(PICK), [place(position) for position in range(size)]
    options = [*(Option(name=name) for name in places), pick.option(NONE).replace(name=NONE)]

    def widened(node: Value) -> Value:
        match node:
            case Compare(left=Answer(question=question), right=Named(ids=ids)) if question == PICK and ITEM in ids:
                return node.replace(op="in", right=Named(ids=(*places, *(each for each in ids if each != ITEM))))
        return node

    questions = [pick.replace(options=options) if q.id == PICK else q for q in battery.questions]
    return battery.replace(questions=questions, policy=rewrite(battery.policy, widened))
