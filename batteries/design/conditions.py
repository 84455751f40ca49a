"""Edits inside a rule's condition, as the rule editor makes them."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from batteries.base.errors import BadInput
from batteries.base.ids import new_id, unused_name
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.policy import (
    MEASURES,
    OPTION_MEASURES,
    And,
    Answer,
    Compare,
    Condition,
    Constant,
    Decision,
    Earlier,
    Field,
    Measure,
    Minimum,
    Named,
    Not,
    Operand,
    Or,
    Outcome,
    Rule,
    Sum,
    Threshold,
    ThresholdRef,
    find,
    gives_name,
)
from batteries.design.questions import Choice, Noul, Question, Score
from batteries.design.sums import bounds

_THRESHOLD_NAMES = {"minimum": "lowest", "sum": "sum_cutoff"}


@dataclass(frozen=True)
class Place:
    """A part of a condition: of a rule, or with `rule` None of when the decision applies."""

    decision: str
    #: The rule's id.
    rule: str | None
    #: Positions within nested groups. A `Not` belongs to what it wraps, and takes no step.
    path: tuple[int, ...] = ()
    #: The `shape_of` the whole condition when the path was taken. In another shape, the path leads elsewhere.
    shape: str | None = None

    def child(self, position: int) -> "Place":
        return replace(self, path=(*self.path, position))


def shape_of(condition: Condition) -> str:
    """Outline how a condition's groups nest, with a `c` for each comparison: `(c(cc))`."""
    inner = unwrapped(condition)[1]
    return "c" if isinstance(inner, Compare) else f"({''.join(map(shape_of, inner.of))})"


def unwrapped(condition: Condition) -> tuple[bool, Compare | And | Or]:
    """Take the `Not`s off a condition. Returns whether it is negated, and what is left."""
    if not isinstance(condition, Not):
        return False, condition
    negated, inner = unwrapped(condition.of)
    return not negated, inner


def wrapped(negated: bool, condition: Condition) -> Condition:
    return Not(of=condition) if negated else condition


def part_at(battery: Battery, place: Place) -> Condition:
    """Return the part of a condition at a place. Raises BadInput if it is not there."""
    decision = edits.by_id(battery.policy.decisions, place.decision)
    part = decision.only_when if place.rule is None else edits.by_id(decision.rules, place.rule).when
    if part is None or place.shape not in (None, shape_of(part)):
        raise BadInput("This part of the rule has changed in the meantime.")
    for position in place.path:
        group = unwrapped(part)[1]
        assert not isinstance(group, Compare)
        part = group.of[position]
    return part


def change_at(
    battery: Battery, place: Place, change: Callable[[Condition], Condition | None], new: Sequence[Threshold] = ()
) -> Battery:
    """Replace a part of a condition by what `change` makes of it, or remove it if that is None."""
    whole = _changed(part_at(battery, replace(place, path=())), place.path, change)
    if place.rule is None:
        return change_rules(battery, place.decision, lambda decision: decision.replace(only_when=whole), new)
    if whole is None:
        raise BadInput("A rule needs a condition. Delete the rule instead.")
    return change_rules(battery, place.decision, partial(with_rule, rule_id=place.rule, when=whole), new)


def measure_instead(battery: Battery, place: Place, left: Operand, history: Iterable[Battery] = ()) -> Battery:
    """Make the comparison at a place measure something else.

    If it measured that in one of the earlier versions in `history`, newest first, it gets back what it was compared
    with then, threshold and value included.
    """
    negated, present = unwrapped(part_at(battery, place))
    assert isinstance(present, Compare)
    if _alike(left, present.left):
        return change_at(battery, place, lambda _: wrapped(negated, present.replace(left=left)))
    for earlier in history:
        with suppress(BadInput):  # the place, or something that its comparison named, is not in both versions
            then = part_at(earlier, place)
            if any(_alike(left, comparison.left) for comparison in find(Compare, then)):
                thresholds = [earlier.policy.threshold_named(each.name) for each in find(ThresholdRef, then)]
                return change_at(battery, place, lambda _: then, thresholds)  # noqa: B023
    return change_at(battery, place, lambda _: comparison_on(battery, left))


def _alike(new: Operand, old: Operand) -> bool:
    """Tell whether the rest of a comparison still makes sense: only the option, field, parts or terms differ."""
    if isinstance(new, Answer) and isinstance(old, Answer):
        return (new.question, new.measure) == (old.question, old.measure)
    return new == old or (new.kind == old.kind and not gives_name(new))


def _changed(
    condition: Condition, path: tuple[int, ...], change: Callable[[Condition], Condition | None]
) -> Condition | None:
    if not path:
        return change(condition)
    negated, group = unwrapped(condition)
    assert not isinstance(group, Compare)
    parts = [_changed(part, path[1:], change) if n == path[0] else part for n, part in enumerate(group.of)]
    kept = [part for part in parts if part]
    if len(kept) < len(parts) and len(kept) <= 1:
        return wrapped(negated, kept[0]) if kept else None
    return wrapped(negated, group.replace(of=kept))


def with_rule(decision: Decision, rule_id: str, **changes: object) -> Decision:
    return decision.replace(rules=edits.changed(decision.rules, rule_id, lambda rule: rule.replace(**changes)))


def change_rules(
    battery: Battery, decision_id: str, change: Callable[[Decision], Decision], new: Sequence[Threshold] = ()
) -> Battery:
    """Edit a decision's rules. Thresholds come and go with the comparisons that use them.

    One that the battery lacks is taken from `new`, or else starts at a value that suits its comparison.
    """
    after = change(edits.by_id(battery.policy.decisions, decision_id))
    needed = {
        threshold.name: Threshold(name=threshold.name, value=_first_value(battery, comparison.left))
        for comparison in after.comparisons
        for threshold in find(ThresholdRef, comparison)
    } | {threshold.name: threshold for threshold in new}
    added = [threshold for name, threshold in needed.items() if name not in battery.policy.values]
    return drop_orphans(battery, edits.change_decision(battery, decision_id, lambda _: after, added))


def move_rule(battery: Battery, decision_id: str, rule_id: str, by: int) -> Battery:
    return change_rules(battery, decision_id, lambda each: each.replace(rules=edits.moved(each.rules, rule_id, by)))


def delete_rule(battery: Battery, decision_id: str, rule_id: str) -> Battery:
    return change_rules(battery, decision_id, lambda each: each.replace(rules=edits.without(each.rules, rule_id)))


def drop_orphans(before: Battery, after: Battery) -> Battery:
    """Delete the thresholds that an edit left without a use."""
    for orphan in set(find(ThresholdRef, before.policy)) - set(find(ThresholdRef, after.policy)):
        after = edits.delete_threshold(after, after.policy.threshold_named(orphan.name).id)
    return after


def _first_value(battery: Battery, left: Operand) -> float:
    if isinstance(left, Sum) or (isinstance(left, Answer) and left.measure == "position"):
        return round(sum(bounds(left, battery.by_id)) / 2, 12)
    return 0.0 if isinstance(left, Field) else 0.5 if isinstance(left, Answer) and left.measure == "value" else 0.8


def new_threshold(battery: Battery, left: Operand) -> ThresholdRef:
    """Make up an unused name, after what the threshold will gate."""
    if isinstance(left, Answer):
        wanted = battery.by_id[left.question].key + ("_cutoff" if left.measure == "value" else f"_{left.measure}")
    else:
        wanted = f"{left.path}_limit" if isinstance(left, Field) else _THRESHOLD_NAMES.get(left.kind, "")
    wanted = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "_", wanted.lower())).rstrip("_") or "threshold"
    return ThresholdRef(name=unused_name(wanted, [name.lower() for name in battery.policy.values]))


def measured(question: Question, measure: Measure | None = None) -> Answer:
    """Make the operand for one of a question's measures, by default its first."""
    measure = measure or MEASURES[question.kind][0]
    option = question.options[-1].id if measure in OPTION_MEASURES and not isinstance(question, Noul) else None
    return Answer(question=question.id, measure=measure, option=option)


def comparison_on(battery: Battery, left: Operand) -> Compare:
    """Make the comparison that a user most likely wants of an operand."""
    if gives_name(left):
        owner = battery.named_by(left)
        members = list(owner.positions)
        if isinstance(owner, Score):
            return Compare(left=left, op=">=", right=Named(ids=(members[-1],)))
        return Compare(left=left, op="==", right=Named(ids=(members[0],)))
    if isinstance(left, ThresholdRef):
        return Compare(left=left, op=">=", right=Constant(value=0.5))
    doubt = isinstance(left, Minimum) or (
        isinstance(left, Answer) and left.measure in ("confidence", "top_probability")
    )
    return Compare(left=left, op="<" if doubt else ">=", right=new_threshold(battery, left))


def starter(battery: Battery) -> Compare:
    return comparison_on(battery, measured(battery.questions[0]))


def extend(battery: Battery, place: Place, kind: type[And] | type[Or]) -> Battery:
    """Join another comparison to a part: in the group that it is, or is in, if that is of the same kind."""
    new, whole = starter(battery), replace(place, path=())

    def joined(part: Condition, path: tuple[int, ...]) -> Condition:
        negated, inner = unwrapped(part)
        if isinstance(inner, kind) and (len(path) == 1 or not (path or negated)):
            return wrapped(negated, kind(of=(*inner.of, new)))
        if not path or isinstance(inner, Compare):
            return kind(of=(part, new))
        parts = [joined(each, path[1:]) if n == path[0] else each for n, each in enumerate(inner.of)]
        return wrapped(negated, inner.replace(of=parts))

    return change_at(battery, whole, lambda condition: joined(condition, place.path))


def add_decision(battery: Battery, decision_id: str) -> Battery:
    outcomes = tuple(Outcome(id=new_id(), name=name) for name in ("auto", "review"))
    name = edits.free_name(battery, "decision" if battery.policy.decisions else "route")
    decision = Decision(id=decision_id, name=name, outcomes=outcomes, default=outcomes[0].id)
    return battery.replace(policy=battery.policy.replace(decisions=(*battery.policy.decisions, decision)))


def add_rule(battery: Battery, decision_id: str, rule_id: str = "") -> Battery:
    """Add a rule at the end. A first one gates a Choice on its confidence, so a wrong pick counts as a mistake."""

    def added(decision: Decision) -> Decision:
        outcome = next((o.id for o in decision.outcomes if o.id != decision.default), decision.default)
        choice = next((question for question in battery.questions if isinstance(question, Choice)), None)
        when = comparison_on(battery, measured(choice, "confidence")) if choice and not decision.rules else None
        rule = Rule(id=rule_id, when=when or starter(battery), outcome=outcome)
        return decision.replace(rules=(*decision.rules, rule))

    return change_rules(battery, decision_id, added)


def restrict(battery: Battery, decision_id: str) -> Battery:
    """Make a decision apply only under a condition: at first, an outcome of the decision before it."""
    position = edits.position(battery.policy.decisions, decision_id)
    when = starter(battery)
    if position:
        earlier = battery.policy.decisions[position - 1]
        when = Compare(left=Earlier(decision=earlier.id), op="==", right=Named(ids=(earlier.default,)))
    return change_rules(battery, decision_id, lambda decision: decision.replace(only_when=when))


def with_outcome(decision: Decision, name: str) -> tuple[Decision, str]:
    """Find the outcome with this name, adding it if it is new. Returns the decision and the outcome's id."""
    if name in decision.names:
        return decision, decision.outcomes[decision.names.index(name)].id
    outcome = Outcome(id=new_id(), name=name)
    return decision.replace(outcomes=(*decision.outcomes, outcome)), outcome.id
