"""Giving a battery that was read from a file the ids of its earlier self, to which labels, runs and edits refer."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from batteries.base.ids import unused_name
from batteries.base.jsontext import to_json
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.examples import prose_in
from batteries.design.policy import Answer, Compare, Decision, Earlier, Named, Outcome, rewrite
from batteries.design.questions import Choice, Noul, Question, Score

#: A part's id, and what it can be recognised by, the surest first. None is like nothing.
_Marks = tuple[str, Sequence[Hashable]]


def with_ids_of(battery: Battery, *known: Battery) -> Battery:
    """Give each part of a battery the id that it has in the known ones, following renames where they are plain."""
    if battery.pattern:  # its spec refers to ids, and its file has them
        return battery
    old_questions = [question for each in known for question in each.questions]
    old_decisions = [decision for each in known for decision in each.policy.decisions]
    old_subjects: list[Any] = [*old_questions, *old_decisions]
    subjects: list[Any] = [*battery.questions, *battery.policy.decisions]
    ids = _ids(map(_subject_marks, subjects), map(_subject_marks, old_subjects))
    members = {
        subject.id: _ids(
            _member_marks(subject),
            (marks for old in old_subjects if old.id == ids[subject.id] for marks in _member_marks(old)),
        )
        for subject in subjects
    }

    def of_members(node: Value) -> Value:
        match node:
            case Compare(right=Named(ids=named)):
                own = members[battery.named_by(node.left).id]
                return node.replace(right=Named(ids=tuple(own[member] for member in named)))
            case Answer(option=str(option)):
                return node.replace(option=members[node.question][option])
            case Decision():
                own = members[node.id]
                return node.replace(
                    outcomes=[outcome.replace(id=own[outcome.id]) for outcome in node.outcomes],
                    rules=[rule.replace(outcome=own[rule.outcome]) for rule in node.rules],
                    default=own[node.default],
                )
        return node

    def of_subjects(node: Value) -> Value:
        match node:
            case Answer():
                return node.replace(question=ids[node.question])
            case Earlier():
                return Earlier(decision=ids[node.decision])
            case Outcome(acts_on=tuple(questions)):
                return node.replace(acts_on=[ids[question] for question in questions])
            case Decision():
                old = [decision for decision in old_decisions if decision.id == ids[node.id]]
                own = _ids(_rule_marks(node), (marks for decision in old for marks in _rule_marks(decision)))
                return node.replace(id=ids[node.id], rules=[rule.replace(id=own[rule.id]) for rule in node.rules])
        return node

    def identified(question: Question) -> Question:
        if isinstance(question, Noul):
            return question.replace(id=ids[question.id])
        options = [option.replace(id=members[question.id][option.id]) for option in question.options]
        return question.replace(id=ids[question.id], options=options)

    policy = rewrite(rewrite(battery.policy, of_members), of_subjects)
    threshold_ids = _ids(_threshold_marks(battery), (marks for each in known for marks in _threshold_marks(each)))
    thresholds = [threshold.replace(id=threshold_ids[threshold.id]) for threshold in policy.thresholds]
    return battery.replace(
        questions=[*map(identified, battery.questions)], policy=policy.replace(thresholds=thresholds)
    )


def likeness(one: Battery, other: Battery) -> float:
    """Give the share of two batteries' questions that the other has too, under that key or in that wording."""

    def known(battery: Battery, to: Battery) -> int:
        fingerprints = {question.fingerprint for question in to.questions}
        return sum(question.key in to.by_key or question.fingerprint in fingerprints for question in battery.questions)

    return (known(one, other) + known(other, one)) / (len(one.questions) + len(other.questions))


def _ids(new: Iterable[_Marks], old: Iterable[_Marks]) -> dict[str, str]:
    """Map each new part's id to that of the old part that it is, or else to one that no old part has."""
    new, old = list(new), list(old)
    found: dict[str, str] = {}
    for rank in range(len(new[0][1]) if new else 0):
        taken = set(found.values())
        by_mark: dict[Hashable, list[str]] = {}
        for old_id, marks in old:
            by_mark.setdefault(marks[rank], []).append(old_id)
        for new_id, marks in new:
            free = (old_id for old_id in by_mark.get(marks[rank], ()) if old_id not in taken)
            if new_id not in found and marks[rank] is not None and (old_id := next(free, "")):
                found[new_id] = old_id
                taken.add(old_id)
    taken = {old_id for old_id, _ in old}
    for new_id, _ in new:
        if new_id not in found:
            found[new_id] = unused_name(new_id, taken)
            taken.add(found[new_id])
    return found


def _subject_marks(subject: Question | Decision) -> _Marks:
    if isinstance(subject, Decision):
        marks = [subject.name, subject.names, None, subject.id]
    else:
        marks = [subject.key, subject.fingerprint, _text(subject.instructions), subject.id]
    return subject.id, [mark and (type(subject), mark) for mark in marks]


def _member_marks(subject: Question | Decision) -> list[_Marks]:
    if isinstance(subject, Decision):
        return [(outcome.id, [outcome.name, outcome.id]) for outcome in subject.outcomes]
    if isinstance(subject, Choice):
        # An option that has another name and another description is another option, wherever it stands.
        return [(o.id, [o.name, _text(prose_in(o.description)), o.id]) for o in subject.options]
    if isinstance(subject, Score):
        # Rungs read from a request are named by position, so inserting one renames those above it.
        sent, size = subject.body["criteria"], len(subject.options)
        return [(o.id, [_text(prose_in(sent[n])), o.name, (n, size), o.id]) for n, o in enumerate(subject.options)]
    return []


def _rule_marks(decision: Decision) -> list[_Marks]:
    rules = enumerate(decision.rules)
    return [(rule.id, [rule.when, (position, len(decision.rules), rule.outcome)]) for position, rule in rules]


def _threshold_marks(battery: Battery) -> list[_Marks]:
    thresholds = enumerate(battery.policy.thresholds)
    return [(each.id, [each.name.upper(), (position, each.value)]) for position, each in thresholds]


def _text(content: object) -> str | None:
    return to_json(content) if content else None
