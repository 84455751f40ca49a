"""What differs between two batteries. History, Compare, the reviewer's page and `batteries check` all read this.

found = differences(before, after)
[each.sentence for each in found if each.kind in BEHAVIOUR]
diff_lines(found)  # {"team": ["- Choice: Which team?", "+ Choice: Which team should answer?"]}
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from batteries.analysis.pairing import pair_subjects
from batteries.base.jsontext import as_text, pretty_json, to_json
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.examples import examples_of, prose_of
from batteries.design.policy import Condition, Decision, Named, ThresholdRef, find, rewrite
from batteries.design.questions import Noul, Question
from batteries.design.subjects import Subject, member_ids, member_names, subject_name, subjects
from batteries.engine.describe import condition_words, number_words, reason_words

#: `scoring` changes only what counts as right, and `notes` only what people read, such as names and reasons.
Kind = Literal["model", "fields", "wording", "rules", "threshold", "scoring", "pattern", "notes"]
#: The kinds that change a request or an outcome.
BEHAVIOUR: tuple[Kind, ...] = ("model", "fields", "wording", "rules", "threshold")
#: The kinds that a reader means by "the wording and the rules".
DESIGN: tuple[Kind, ...] = ("fields", "wording", "rules", "scoring")

_MAX_NAMED = 8


@dataclass(frozen=True)
class Difference:
    kind: Kind
    #: The question or decision that it is in, or a name in brackets, such as "(state)".
    part: str
    sentence: str
    #: The lines that went ("- …") and came ("+ …").
    lines: list[str]


class Move(NamedTuple):
    """A threshold whose value differs. It goes by its later name."""

    name: str
    before: float
    after: float

    def __str__(self) -> str:
        return f"{self.name} from {number_words(self.before)} to {number_words(self.after)}"


def differences(before: Battery, after: Battery) -> list[Difference]:
    """List all that differs, apart from ids. Questions, decisions and thresholds are followed through a rename."""
    pairs = pair_subjects(before, after)
    earlier, paired = {new.id: old for old, new in pairs}, {old.id for old, _ in pairs}
    found = list(_settings(before, after))
    found += [_unpaired(before, old, added=False) for old in subjects(before) if old.id not in paired]
    # A moved threshold is a difference of its own, and should not mark every rule that reads it.
    aligned = _with_values_of(before, after)
    for new in subjects(after):
        old = earlier.get(new.id)
        if old is None:
            found.append(_unpaired(after, new, added=True))
        elif isinstance(old, Decision) and isinstance(new, Decision):
            found += _decision(aligned, old, after, new)
        elif not isinstance(old, Decision) and not isinstance(new, Decision):
            found += _question(old, new)
    found += _thresholds(before, after)
    orders = ([subject_name(new) for _, new in each] for each in (_in_order_of(before, pairs), pairs))
    found += _if_changed("notes", "(order)", "The questions or decisions are in another order.", *orders)
    return found


def diff_lines(found: Iterable[Difference], kinds: Collection[Kind] | None = None) -> dict[str, list[str]]:
    """Gather the lines that went and came under the name of each part, for all kinds or only some."""
    lines: dict[str, list[str]] = {}
    for difference in found:
        if difference.lines and (kinds is None or difference.kind in kinds):
            lines.setdefault(difference.part, []).extend(difference.lines)
    return lines


def wording_diff(before: Question, after: Question) -> list[str]:
    """Give the lines of a question's wording that went and came. Each example has a line of its own."""
    return _diff(_wording_lines(before), _wording_lines(after))


def moved_thresholds(before: Battery, after: Battery) -> list[Move]:
    """List the thresholds that both batteries have, at other values."""
    return [move for _, move in _threshold_pairs(before, after) if move.before != move.after]


def _settings(before: Battery, after: Battery) -> Iterator[Difference]:
    """Compare what belongs to no question or decision."""
    yield from _if_changed("notes", "(name)", f"The battery is named “{after.name}”.", [before.name], [after.name])
    old, new = (battery.model or "not pinned" for battery in (before, after))
    yield from _if_changed("model", "(model)", f"The model is {new}, and was {old}.", [old], [new])
    old, new = (", ".join(battery.fields) or "all of the record" for battery in (before, after))
    sentence = f"The state's fields are {new}, not {old}."
    yield from _if_changed("fields", "(state)", sentence, [f"fields: {old}"], [f"fields: {new}"])
    specs = (pretty_json(each.pattern.spec).splitlines() if each.pattern else [] for each in (before, after))
    yield from _if_changed("pattern", "(pattern)", "The pattern's settings have changed.", *specs)


def _unpaired(battery: Battery, subject: Subject, *, added: bool) -> Difference:
    name, sign, state = subject_name(subject), "+" if added else "-", "new" if added else "missing"
    if isinstance(subject, Decision):
        lines = _rule_lines(battery, subject) + _outcome_lines(battery, subject)
        return Difference("rules", name, f"The rules of “{name}” are {state}.", [f"{sign} {line}" for line in lines])
    lines = _wording_lines(subject)
    return Difference("wording", name, f"The question “{name}” is {state}.", [f"{sign} {line}" for line in lines])


def _question(old: Question, new: Question) -> Iterator[Difference]:
    key = new.key
    renamed = f"The question “{old.key}” is named “{key}”."
    yield from _if_changed("wording", key, renamed, [f"key: {old.key}"], [f"key: {key}"])
    if old.fingerprint != new.fingerprint:
        yield Difference("wording", key, _rewording(old, new), wording_diff(old, new))
    else:  # a Score's rungs may be renamed, since only their descriptions are sent
        yield from _if_changed("notes", key, f"“{key}” has other names.", _wording_lines(old), _wording_lines(new))
    yield from _if_changed("notes", key, f"“{key}” is written otherwise in Python.", *map(_python_lines, (old, new)))


def _rewording(old: Question, new: Question) -> str:
    if isinstance(old, Noul) or isinstance(new, Noul) or old.names == new.names:
        return f"The wording of “{new.key}” has changed."
    if set(old.names) == set(new.names):
        return f"The {new.noun}s of “{new.key}” are in another order."
    changes = [f"{name} is gone" for name in old.names if name not in new.names]
    changes += [f"{name} is new" for name in new.names if name not in old.names]
    return f"The {new.noun}s of “{new.key}” have changed: {', '.join(changes[:_MAX_NAMED])}."


def _decision(before: Battery, old: Decision, after: Battery, new: Decision) -> Iterator[Difference]:
    name, sides = new.name, ((before, old), (after, new))
    renamed = f"The decision “{old.name}” is named “{name}”."
    yield from _if_changed("rules", name, renamed, [f"name: {old.name}"], [f"name: {name}"])
    rules = [_rule_lines(*side) for side in sides]
    if place := _first_changed_step(before, old, after, new):
        was, now = (_step_words(battery, _steps(decision).get(place)) for battery, decision in sides)
        sentence = f"The rules of “{name}” have changed: {place} is {now}, and was {was}."
        yield Difference("rules", name, sentence, _diff(*rules))
    else:
        yield from _if_changed("notes", name, f"The rules of “{name}” use other names.", *rules)
    outcomes = (_outcome_lines(*side) for side in sides)
    yield from _if_changed("scoring", name, f"The outcomes of “{name}” have changed.", *outcomes)
    reasons = (_reason_lines(*side) for side in sides)
    yield from _if_changed("notes", name, f"The reasons of “{name}” have changed.", *reasons)


class _Step(NamedTuple):
    """A condition, and the name of the outcome that it leads to."""

    when: Condition | None
    outcome: str


def _steps(decision: Decision) -> dict[str, _Step]:
    steps = {"its condition": _Step(decision.only_when, "decide")}
    for number, rule in enumerate(decision.rules, 1):
        steps[f"rule {number}"] = _Step(rule.when, decision.outcome(rule.outcome).name)
    return steps | {"the default": _Step(None, decision.outcome(decision.default).name)}


def _first_changed_step(before: Battery, old: Decision, after: Battery, new: Decision) -> str | None:
    """Name the first step that differs in more than ids and thresholds."""

    def anonymous(node: Value) -> Value:
        if isinstance(node, Named):
            return Named(ids=tuple(sorted(node.ids)))
        return ThresholdRef(name="") if isinstance(node, ThresholdRef) else node

    if before.design_json == after.design_json:  # the usual case needs no canonical form
        return None
    was, now = (_steps(b.canonical.policy.decision(d.name)) for b, d in ((before, old), (after, new)))
    for place in was | now:
        if rewrite(was.get(place), anonymous) != rewrite(now.get(place), anonymous):
            return place
    return None


def _step_words(battery: Battery, step: _Step | None) -> str:
    if step is None:
        return "absent"
    return f"“{step.outcome} if {condition_words(battery, step.when)}”" if step.when else f"“{step.outcome}”"


def _threshold_pairs(before: Battery, after: Battery) -> list[tuple[str, Move]]:
    """Pair thresholds, each with its earlier name: by their place in rules that are the same, or else by name."""
    placed: dict[tuple[str, str], None] = {}
    for old, new in pair_subjects(before, after):
        if isinstance(old, Decision) and isinstance(new, Decision) and not _first_changed_step(before, old, after, new):
            names = ([each.name for each in find(ThresholdRef, decision.conditions)] for decision in (old, new))
            placed |= dict.fromkeys(zip(*names, strict=True))
    was, now, taken = before.policy.values, after.policy.values, {new for _, new in placed}
    pairs = [*placed, *((name, name) for name in now if name in was and name not in taken)]
    order = list(now)
    return [(old, Move(new, was[old], now[new])) for old, new in sorted(pairs, key=lambda pair: order.index(pair[1]))]


def _thresholds(before: Battery, after: Battery) -> Iterator[Difference]:
    for earlier_name, (name, was, now) in _threshold_pairs(before, after):
        if was != now:
            sentence = f"The threshold {name} is {now!r}, not {was!r}."
            reader = next((d for d in after.policy.decisions if ThresholdRef(name=name) in _read_by(d)), None)
            lines = [f"- {_threshold_line(before, earlier_name)}", f"+ {_threshold_line(after, name)}"]
            yield Difference("threshold" if reader else "notes", reader.name if reader else name, sentence, lines)
        sides = ((before, earlier_name), (after, name))
        references = ([f"{name} has the reference value {number_words(b.policy.references[n])}"] for b, n in sides)
        yield from _if_changed("notes", "(thresholds)", f"The reference value of {name} has changed.", *references)
    names = (sorted(battery.policy.values) for battery in (before, after))
    yield from _if_changed("notes", "(thresholds)", "The thresholds have other names.", *names)


def _read_by(decision: Decision) -> Iterator[ThresholdRef]:
    return find(ThresholdRef, decision.conditions)


def _threshold_line(battery: Battery, name: str) -> str:
    comparisons = battery.policy.comparisons_with(name)
    if comparisons:
        return condition_words(battery, comparisons[0])
    return f"{name} ({number_words(battery.policy.values[name])})"


def _with_values_of(battery: Battery, other: Battery) -> Battery:
    values = other.policy.values
    thresholds = tuple(each.replace(value=values.get(each.name, each.value)) for each in battery.policy.thresholds)
    if thresholds == battery.policy.thresholds:
        return battery
    return battery.replace(policy=battery.policy.replace(thresholds=thresholds))


def _in_order_of(battery: Battery, pairs: Sequence[tuple[Subject, Subject]]) -> list[tuple[Subject, Subject]]:
    order = {subject.id: position for position, subject in enumerate(subjects(battery))}
    return sorted(pairs, key=lambda pair: order[pair[0].id])


def _wording_lines(question: Question) -> list[str]:
    lines = [f"{question.kind.capitalize()}: {as_text(question.instructions or '')}"]
    is_noul = isinstance(question, Noul)
    members = list(zip(member_ids(question), member_names(question), strict=True))
    for member, name in reversed(members) if is_noul else members:  # true comes first
        if prose := prose_of(question, member):
            lines.append(f"{name}: {as_text(prose)}")
        elif not is_noul:
            lines.append(name)
        lines += [f"{name}, example: {to_json(example)}" for example in examples_of(question, member)]
    return lines


def _python_lines(question: Question) -> list[str]:
    if isinstance(question, Noul):
        return []
    lines = [f"enum: {question.enum}"] if question.enum else []
    return lines + [f"{o.name} = {o.value!r}" for o in question.options if o.python_value != o.name]


def _rule_lines(battery: Battery, decision: Decision) -> list[str]:
    lines = [f"only when {condition_words(battery, decision.only_when)}"] if decision.only_when else []
    lines += [f"{decision.outcome(r.outcome).name} if {condition_words(battery, r.when)}" for r in decision.rules]
    return [*lines, f"otherwise {decision.outcome(decision.default).name}"]


def _outcome_lines(battery: Battery, decision: Decision) -> list[str]:
    lines = []
    for outcome in decision.outcomes:
        acts_on = ", ".join(sorted(battery.by_id[question].key for question in battery.acts_on(decision, outcome)))
        handling = f"is automatic, and acts on {acts_on or 'no answer'}" if outcome.automatic else "goes to a person"
        lines.append(f"{outcome.name} {handling}")
    return lines


def _reason_lines(battery: Battery, decision: Decision) -> list[str]:
    reasons = [*(rule.reason for rule in decision.rules), decision.default_reason]
    return [f"reason: {reason_words(battery, reason)}" for reason in reasons if reason]


def _if_changed(kind: Kind, part: str, sentence: str, *sides: list[str]) -> list[Difference]:
    """Give one difference if the earlier and the later lines differ, or else none."""
    lines = _diff(*sides)
    return [Difference(kind, part, sentence, lines)] if lines else []


def _diff(old: list[str], new: list[str]) -> list[str]:
    if old == new:
        return []
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change != "equal":
            lines += [f"- {line}" for line in old[start:end]] + [f"+ {line}" for line in new[new_start:new_end]]
    return lines
