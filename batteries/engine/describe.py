"""A policy in plain words, and why a record got its outcome."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from batteries.base.jsontext import as_text
from batteries.base.words import counted, percent
from batteries.data.field_values import read_number
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Condition,
    Constant,
    Decision,
    Earlier,
    Field,
    Minimum,
    Named,
    Not,
    Operand,
    Reason,
    Shown,
    Sum,
    ThresholdRef,
    find,
    gives_name,
    reading,
)
from batteries.design.sums import measures, spelled
from batteries.engine.evaluate import NOT_APPLICABLE, UNDECIDED, Inputs, Routed, outcome_names

COMPARATOR_WORDS = {">=": "≥", ">": ">", "<=": "≤", "<": "<", "==": "is", "in": "is one of"}
OPPOSITE_WORDS = {">=": "<", ">": "≤", "<=": ">", "<": "≥", "==": "is not", "in": "is none of"}
_MEASURE_WORDS = {
    "confidence": "{key} confidence",
    "position": "{key} position",
    "probability": "probability that {key} is {option}",
    "at_least": "probability that {key} is {option} or higher",
    "top": "most probable {key}",
    "top_probability": "top probability of {key}",
}


def number_words(value: float) -> str:
    """Write a number without trailing zeros."""
    return f"{value:.10g}"


def operand_words(battery: Battery, operand: Operand, *, values: bool = True) -> str:
    """Word an operand. With `values`, a threshold shows its value beside its name."""
    match operand:
        case Answer():
            owner = battery.named_by(operand) if operand.option is not None else None
            option = owner.names[owner.positions[str(operand.option)]] if owner else ""
            key = battery.by_id[operand.question].key
            return _MEASURE_WORDS.get(operand.measure, "{key}").format(key=key, option=option)
        case Field():
            return f"field {operand.path}"
        case Earlier():
            return battery.policy.decision(operand.decision).name
        case ThresholdRef():
            return f"{operand.name} ({number_words(battery.policy.values[operand.name])})" if values else operand.name
        case Minimum():
            return f"the lowest of ({', '.join(operand_words(battery, part, values=values) for part in operand.of)})"
        case Sum():
            return " ".join(spelled(operand, lambda answer: operand_words(battery, answer), number_words, "×÷"))
        case Constant():
            items = operand.value if isinstance(operand.value, tuple) else (operand.value,)
            return ", ".join(number_words(item) if isinstance(item, float) else f"“{as_text(item)}”" for item in items)
    raise AssertionError("names are worded by their comparison")


def condition_words(battery: Battery, condition: Condition, *, values: bool = True) -> str:
    """Word a condition. With `values`, each threshold shows its value beside its name."""

    def compared(comparison: Compare, words: Mapping[str, str]) -> str:
        if isinstance(comparison.right, Named):
            owner = battery.named_by(comparison.left)
            right = ", ".join(owner.names[owner.positions[member]] for member in comparison.right.ids)
        else:
            right = operand_words(battery, comparison.right, values=values)
        return f"{operand_words(battery, comparison.left, values=values)} {words[comparison.op]} {right}"

    def worded(part: Condition, nested: bool) -> str:
        if isinstance(part, Compare):
            return compared(part, COMPARATOR_WORDS)
        if isinstance(part, Not):
            return compared(part.of, OPPOSITE_WORDS) if isinstance(part.of, Compare) else f"not {worded(part.of, True)}"
        joined = (" and " if isinstance(part, And) else " or ").join(worded(inner, True) for inner in part.of)
        return f"({joined})" if nested else joined

    return worded(condition, False)


def reason_words(battery: Battery, reason: Reason, show: Callable[[Operand], object] | None = None) -> str:
    """Word a reason. With `show`, one record's values are filled in; without it, their names stand in braces."""
    if isinstance(reason, str):
        return reason
    words = []
    for part in reason:
        if isinstance(part, str):
            words.append(part)
        elif show:
            value = show(part.operand)
            words.append(format(value, part.spec if isinstance(value, int | float) else ""))
        else:
            words.append(f"{{{operand_words(battery, part.operand, values=False)}}}")
    return "".join(words)


def reason_from(battery: Battery, text: str, before: Reason) -> Reason:
    """Read an edited reason. Values that it showed before still stand in braces; any other braces are text."""
    shown = {reason_words(battery, (part,)): part for part in find(Shown, before)}
    pieces = re.split(f"({'|'.join(map(re.escape, shown))})", text) if shown else [text]
    return text if len(pieces) == 1 else tuple(shown.get(piece, piece) for piece in pieces if piece)


def rule_names(decision: Decision) -> tuple[str, ...]:
    """List a name for each rule code, the negative ones included."""
    numbered = (f"rule {number}" for number in range(1, len(decision.rules) + 1))
    return (*numbered, "default", *outcome_names(decision)[-2:])


def numeric_fields(decision: Decision) -> set[Field]:
    """Collect the fields that a decision reads as numbers."""
    return {field for each in decision.comparisons if reading(each) == "number" for field in find(Field, each)}


@dataclass(frozen=True)
class Check:
    """One condition, as it came out for a record."""

    name: str
    condition: str
    holds: bool
    #: Each value that it read, such as "queue confidence = 0.62".
    seen: list[str]


@dataclass(frozen=True)
class Explanation:
    """Why one decision gave a record its outcome."""

    outcome: str
    rule: str
    reason: str
    #: The conditions that were tried, in order, up to the one that decided.
    checks: list[Check]


def explain(inputs: Inputs, decision_id: str, row: int, thresholds: Mapping[str, float]) -> Explanation:
    """Explain one record's outcome in one decision, at the given thresholds."""
    one = np.array([row])
    record = Inputs(inputs.battery, inputs.records.take(one), {q: c.take(one) for q, c in inputs.columns.items()})
    battery, routed = record.battery, record.route(thresholds)
    decision = battery.policy.decision(decision_id)
    if inputs.lacking(decision)[row]:
        return Explanation(outcome_names(decision)[UNDECIDED], "", _lacking_words(record, decision), [])

    numeric = numeric_fields(decision)

    def show(operand: Operand) -> object:
        value = _value(record, operand, thresholds, routed)
        return read_number(value) if operand in numeric else value  # as exported code receives it

    def check(name: str, condition: Condition) -> Check:
        read: dict[Operand, None] = {}
        for kind in (Answer, Field, Earlier):
            read |= dict.fromkeys(find(kind, condition))
        read |= dict.fromkeys(each for each in measures(condition) if isinstance(each, Sum))
        seen = [f"{operand_words(battery, o)} = {_value_words(show(o))}" for o in read]
        holds = bool(np.all(record.holds(condition, thresholds, routed)))
        return Check(name, condition_words(battery, condition, values=False), holds, seen)

    fired, names = int(routed[decision_id].rule[0]), rule_names(decision)
    outcome = outcome_names(decision)[routed[decision_id].outcome[0]]
    checks = [check("applies when", decision.only_when)] if decision.only_when else []
    if fired == NOT_APPLICABLE:
        return Explanation(outcome, "", "", checks)
    checks += [check(name, rule.when) for name, rule in zip(names, decision.rules[: fired + 1], strict=False)]
    reason = decision.rules[fired].reason if fired < len(decision.rules) else decision.default_reason
    return Explanation(outcome, names[fired], reason_words(battery, reason, show), checks)


def _value(record: Inputs, operand: Operand, thresholds: Mapping[str, float], routed: Mapping[str, Routed]) -> object:
    if isinstance(operand, Field):
        column = record.records.column(operand.path)
        return column.values[0] if column.values else None
    value = np.asarray(record.operand(operand, "number", thresholds, routed)).item()
    if not gives_name(operand):
        return value
    owner = record.battery.named_by(operand)
    return (outcome_names(owner) if isinstance(owner, Decision) else (*owner.names, "unanswered"))[value]


def _value_words(value: object) -> str:
    return number_words(value) if isinstance(value, float) else as_text(value)


def _lacking_words(record: Inputs, decision: Decision) -> str:
    battery = record.battery
    needed = [answer.question for answer in find(Answer, decision.conditions)]
    needed += [question for outcome in decision.outcomes for question in battery.acts_on(decision, outcome)]
    lacking = [
        f"{'only a stale' if record.columns[question].stale[0] else 'no'} answer to {battery.by_id[question].key}"
        for question in needed
        if not record.columns[question].answered[0]
    ]
    for comparison in decision.comparisons:
        how = reading(comparison)
        for field in find(Field, comparison):
            if np.isnan(record.measure(field, how)[0]):
                [value] = record.records.column(field.path).at([0])
                holding = "" if value is None else f", which holds {_value_quoted(value)}"
                lacking.append(f"no {how} in field {field.path}{holding}")
    return "; ".join(dict.fromkeys(lacking)) or "an earlier decision is undecided"


def undecided_field_words(battery: Battery, records: Records) -> list[str]:
    """Name each field that leaves records undecided, with a value that cannot be read and the record that has it."""
    inputs, sentences = Inputs(battery, records, {}), []
    comparisons = [comparison for decision in battery.policy.decisions for comparison in decision.comparisons]
    for field, how in dict.fromkeys((field, reading(each)) for each in comparisons for field in find(Field, each)):
        column = records.column(field.path)
        missing = np.flatnonzero(column.codes < 0)
        unreadable = np.flatnonzero(np.isnan(inputs.measure(field, how)) & (column.codes >= 0))
        if len(missing):
            sentences.append(
                f"The field “{field.path}” is missing from {counted(len(missing), 'record')}, such as "
                f"“{records.ids[missing[0]]}”. Rules that read it leave those undecided."
            )
        if len(unreadable):
            [value] = column.at(unreadable[:1])
            wanted = "one clear number" if how == "number" else "true or false"
            advice = " Write numbers like 1250 or 1.25." if how == "number" else ""
            sentences.append(
                f"The field “{field.path}” is not {wanted} in {counted(len(unreadable), 'record')}, such as "
                f"{_value_quoted(value)} in “{records.ids[unreadable[0]]}”. Rules that read it leave those undecided."
                + advice
            )
    return sentences


def _value_quoted(value: object) -> str:
    text = as_text(value)
    return f"“{text}”" if len(text) <= 40 else f"“{text[:40]}…”"


def wrong_words(wrong: int, scored: int, automated: int, noun: str = "record") -> str:
    """Word the headline of a decision: counts first, and no rate where nothing could be checked."""
    if not automated:
        return f"No {noun} is automated."
    if not scored:
        return f"No automated {noun} can be checked: the labels are missing or sealed."
    among = f"automated {noun}s" if scored == automated else f"checked {noun}s"
    said = f"{wrong:,} of {scored:,} {among} {'is' if wrong == 1 else 'are'} wrong ({percent(wrong / scored)})."
    if rest := automated - scored:
        said += f" {rest:,} automated {'is' if rest == 1 else 'are'} not checked."
    return said
