"""Edits of a battery. Each returns a new one, or raises BadInput with what is in the way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from batteries.base.errors import BadInput
from batteries.base.ids import new_id, unused_name
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.examples import examples_in, set_prose
from batteries.design.policy import (
    Answer,
    Compare,
    Decision,
    Earlier,
    Named,
    Policy,
    Threshold,
    ThresholdRef,
    find,
    rewrite,
)
from batteries.design.policy_checks import parts
from batteries.design.questions import Choice, Noul, Option, Question, Score
from batteries.design.ranges import check_thresholds


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Item = TypeVar("Item", bound=_Identified)


def position(items: Sequence[_Identified], item_id: str) -> int:
    for index, item in enumerate(items):
        if item.id == item_id:
            return index
    raise BadInput("That has been deleted in the meantime.")


def by_id(items: Sequence[Item], item_id: str) -> Item:
    return items[position(items, item_id)]


def changed(items: Sequence[Item], item_id: str, change: Callable[[Item], Item]) -> tuple[Item, ...]:
    index = position(items, item_id)
    return (*items[:index], change(items[index]), *items[index + 1 :])


def moved(items: Sequence[Item], item_id: str, by: int) -> tuple[Item, ...]:
    index, rest = position(items, item_id), list(without(items, item_id))
    rest.insert(max(index + by, 0), items[index])
    return tuple(rest)


def without(items: Sequence[Item], item_id: str) -> tuple[Item, ...]:
    return tuple(item for item in items if item.id != item_id)


def free_name(battery: Battery, wanted: str) -> str:
    return unused_name(wanted, [*battery.by_key, *(decision.name for decision in battery.policy.decisions)])


def blank_question(kind: str, key: str) -> Question:
    if kind == "noul":
        return Noul(id=new_id(), key=key, instructions="Is this true of the record?")
    if kind == "choice":
        options = tuple(Option(id=new_id(), name=name) for name in ("FIRST", "SECOND"))
        return Choice(id=new_id(), key=key, instructions="Which of these fits the record best?", options=options)
    rungs = tuple(Option(id=new_id(), name=name) for name in ("LOW", "MEDIUM", "HIGH"))
    return Score(id=new_id(), key=key, instructions="Where does the record stand on this scale?", options=rungs)


def is_placeholder(question: Question) -> bool:
    """Tell whether this is the question that a blank battery starts with, still untouched."""
    return question == blank_question("noul", "question").replace(id=question.id)


def add_question(battery: Battery, question: Question, after: str | None = None) -> Battery:
    """Add a question, after another or else at the end. If its key is taken, it gets another.

    One at the end replaces a lone placeholder that no rule reads, which would otherwise be asked, paid for and shipped.
    """
    index = position(battery.questions, after) + 1 if after else len(battery.questions)
    added = question.replace(key=free_name(battery, question.key))
    grown = battery.replace(questions=(*battery.questions[:index], added, *battery.questions[index:]))
    first, *others = battery.questions
    if after or others or not is_placeholder(first) or any(find(Answer, battery.policy)):
        return grown
    alone = delete_question(grown, first.id)
    return change_question(alone, added.id, key=first.key) if question.key == first.key else alone


def change_question(battery: Battery, question_id: str, /, **changes: Any) -> Battery:
    return battery.replace(questions=changed(battery.questions, question_id, lambda q: q.replace(**changes)))


def with_question(battery: Battery, question: Question) -> Battery:
    """Put a question in the place of the one that has its id."""
    return battery.replace(questions=changed(battery.questions, question.id, lambda _: question))


def move_question(battery: Battery, question_id: str, by: int) -> Battery:
    return battery.replace(questions=moved(battery.questions, question_id, by))


def delete_question(battery: Battery, question_id: str) -> Battery:
    key = by_id(battery.questions, question_id).key
    _refuse_if_read(battery, key, lambda part: any(answer.question == question_id for answer in find(Answer, part)))

    def forget(node: Value) -> Value:
        acts_on = getattr(node, "acts_on", None)
        return node.replace(acts_on=tuple(q for q in acts_on if q != question_id)) if acts_on else node

    return battery.replace(questions=without(battery.questions, question_id), policy=rewrite(battery.policy, forget))


def options_of(battery: Battery, question_id: str) -> tuple[Option, ...]:
    question = by_id(battery.questions, question_id)
    assert not isinstance(question, Noul)
    return question.options


def change_option(battery: Battery, question_id: str, option_id: str, /, **changes: Any) -> Battery:
    options = changed(options_of(battery, question_id), option_id, lambda option: option.replace(**changes))
    return change_question(battery, question_id, options=options)


def move_option(battery: Battery, question_id: str, option_id: str, by: int) -> Battery:
    return change_question(battery, question_id, options=moved(options_of(battery, question_id), option_id, by))


def add_option(battery: Battery, question_id: str, option_id: str, after: str | None = None) -> Battery:
    """Add an option with a placeholder name, after another or else at the end."""
    options = options_of(battery, question_id)
    index = position(options, after) + 1 if after else len(options)
    added = Option(id=option_id, name=unused_name("NEW", [option.name for option in options]))
    return set_options(battery, question_id, (*options[:index], added, *options[index:]))


def delete_option(battery: Battery, question_id: str, option_id: str) -> Battery:
    return set_options(battery, question_id, without(options_of(battery, question_id), option_id))


def set_options(battery: Battery, question_id: str, options: Sequence[Option]) -> Battery:
    kept = {option.id for option in options}
    for option in options_of(battery, question_id):
        if option.id not in kept:
            _refuse_if_named(battery, question_id, option.id, option.name)
    return change_question(battery, question_id, options=tuple(options))


def merge_options(battery: Battery, question_id: str, pasted: Iterable[Option], *, keep_others: bool) -> Battery:
    """Take in pasted options. Those of a known name keep their rules, labels, examples and whatever is left unsaid."""
    present = {option.name: option for option in options_of(battery, question_id)}
    ids = {option.id for option in present.values()}
    merged = dict(present) if keep_others else {}
    question = by_id(battery.questions, question_id)
    for option in pasted:
        said = option.model_dump(exclude={"id"}, exclude_none=True)
        if known := present.get(option.name):
            if option.description and examples_in(known.description):
                reworded = set_prose(question.replace(options=[known]), known.id, option.description)
                assert not isinstance(reworded, Noul)
                said["description"] = reworded.options[0].description
            merged[option.name] = known.replace(**said)
        else:
            # Its default id is its name, which a renamed option may still have as its own.
            merged[option.name] = option.replace(id=new_id()) if option.id in ids else option
    return set_options(battery, question_id, list(merged.values()))


def set_thresholds(battery: Battery, values: Mapping[str, float]) -> Battery:
    """Set thresholds by name, as a slider or the tuner does. The reference thresholds stay."""
    thresholds = [t.replace(value=values.get(t.name, t.value)) for t in battery.policy.thresholds]
    return battery.replace(policy=battery.policy.replace(thresholds=thresholds))


def reset_references(battery: Battery) -> Battery:
    return set_policy(battery, battery.policy)


def set_policy(battery: Battery, policy: Policy) -> Battery:
    """Replace the policy, as a rule edit does. Its present thresholds become the reference."""
    return battery.replace(policy=policy.replace(thresholds=[t.replace(reference=t.value) for t in policy.thresholds]))


def change_decision(
    battery: Battery, decision_id: str, change: Callable[[Decision], Decision], new: Sequence[Threshold] = ()
) -> Battery:
    """Edit a decision, adding the `new` thresholds that it needs. A change of logic resets the references."""
    before = battery.policy.decisions
    policy = Policy(thresholds=(*battery.policy.thresholds, *new), decisions=changed(before, decision_id, change))

    def logic(decisions: Sequence[Decision]) -> object:
        return [(d.conditions, [rule.outcome for rule in d.rules], d.default) for d in decisions]

    return battery.replace(policy=policy) if logic(policy.decisions) == logic(before) else set_policy(battery, policy)


def delete_decision(battery: Battery, decision_id: str) -> Battery:
    decisions = battery.policy.decisions
    name = by_id(decisions, decision_id).name
    _refuse_if_read(battery, name, lambda part: Earlier(decision=decision_id) in find(Earlier, part))
    return battery.replace(policy=battery.policy.replace(decisions=without(decisions, decision_id)))


def delete_outcome(battery: Battery, decision_id: str, outcome_id: str) -> Battery:
    decision = by_id(battery.policy.decisions, decision_id)
    name = by_id(decision.outcomes, outcome_id).name
    places = [f"rule {number}" for number, rule in enumerate(decision.rules, 1) if rule.outcome == outcome_id]
    if decision.default == outcome_id:
        places.append("the default")
    if places:
        raise BadInput(f"“{name}” is the outcome of {' and '.join(places)}. Change that first.")
    _refuse_if_named(battery, decision_id, outcome_id, name)
    return change_decision(battery, decision_id, lambda d: d.replace(outcomes=without(d.outcomes, outcome_id)))


def threshold_of(battery: Battery, threshold_id: str) -> Threshold:
    return by_id(battery.policy.thresholds, threshold_id)


def enter_thresholds(battery: Battery, values: Mapping[str, float]) -> Battery:
    """Set thresholds, by id, to values that a person chose. One outside its range is refused."""
    by_name = {threshold_of(battery, threshold_id).name: value for threshold_id, value in values.items()}
    check_thresholds(battery, by_name)
    return set_thresholds(battery, by_name)


def rename_threshold(battery: Battery, threshold_id: str, name: str) -> Battery:
    old = threshold_of(battery, threshold_id).name

    def rename(node: Value) -> Value:
        return node.replace(name=name) if isinstance(node, Threshold | ThresholdRef) and node.name == old else node

    return battery.replace(policy=rewrite(battery.policy, rename))


def delete_threshold(battery: Battery, threshold_id: str) -> Battery:
    name = threshold_of(battery, threshold_id).name
    _refuse_if_read(battery, name, lambda part: ThresholdRef(name=name) in find(ThresholdRef, part))
    return battery.replace(policy=battery.policy.replace(thresholds=without(battery.policy.thresholds, threshold_id)))


def _refuse_if_named(battery: Battery, owner: str, member: str, name: str) -> None:
    def names_it(part: object) -> bool:
        return any((answer.question, answer.option) == (owner, member) for answer in find(Answer, part)) or any(
            isinstance(c.right, Named) and member in c.right.ids and battery.named_by(c.left).id == owner
            for c in find(Compare, part)
        )

    _refuse_if_read(battery, name, names_it)


def _refuse_if_read(battery: Battery, name: str, reads: Callable[[object], bool]) -> None:
    places = [place for decision in battery.policy.decisions for place, part in parts(decision) if reads(part)]
    if places:
        raise BadInput(f"“{name}” is read by {' and '.join(places)}. Change that first.")
