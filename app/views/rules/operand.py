"""The widgets that choose what a comparison measures."""

from collections.abc import Callable
from functools import partial
from typing import Any

from batteries.base.errors import BadInput
from batteries.data.field_values import as_number
from batteries.design import conditions
from batteries.design.battery import Battery
from batteries.design.policy import (
    MEASURES,
    Answer,
    Constant,
    Decision,
    Earlier,
    Field,
    Measure,
    Minimum,
    Operand,
    Sum,
    Term,
    ThresholdRef,
    gives_name,
)
from batteries.design.questions import Noul, Question
from batteries.engine.describe import operand_words
from ui import fields, session

Put = Callable[[Battery, Operand], Battery]

_MEASURE_NAMES = {
    "at_least": "probability of at least",
    "probability": "probability of",
    "top": "most probable",
    "top_probability": "top probability",
}
_FIELD, _MINIMUM = "A record's field", "The lowest of…"
_WEIGHED: dict[str, Measure] = {"noul": "value", "choice": "probability", "score": "position"}


def sources(battery: Battery, decision: Decision, *, numbers: bool) -> dict[str, tuple[str, Operand]]:
    """List what can be measured: by a key of its own, its name and the operand to start from."""
    found: dict[str, tuple[str, Operand]] = {}
    for question in battery.questions:
        first = conditions.measured(question, "confidence" if numbers and not isinstance(question, Noul) else None)
        found[f"answer:{question.id}"] = question.key, first
    if not numbers:
        for earlier in battery.policy.decisions[: battery.policy.decisions.index(decision)]:
            found[f"earlier:{earlier.id}"] = f"Outcome of {earlier.name}", Earlier(decision=earlier.id)
    found["field"] = _FIELD, Field(path=next(iter(_known_fields()), "field"))
    found["minimum"] = _MINIMUM, Minimum(of=tuple(conditions.measured(q, "confidence") for q in battery.questions[:2]))
    share = 1 / len(battery.questions[:2])
    terms = (Term(weight=share, of=_weighed(question)) for question in battery.questions[:2])
    found["sum"] = "A weighted sum", Sum(terms=tuple(terms))
    return found


def _weighed(question: Question) -> Answer:
    return conditions.measured(question, _WEIGHED[question.kind])


def source_of(operand: Operand) -> str:
    if isinstance(operand, Answer):
        return f"answer:{operand.question}"
    return f"earlier:{operand.decision}" if isinstance(operand, Earlier) else operand.kind


def _known_fields() -> list[str]:
    records = session.current().records
    return [*(records.take(range(min(len(records), 200))).meta_columns), *records.fields] if records else []


def select(label: str, names: dict[Any, str], value: Any, setter: fields.Setter, *, key: str, **options: Any) -> None:
    """Draw a field that picks from `names`. One of a fixed width grows to show the whole of a long name."""
    if "width" in options:
        options["width"] = max(options["width"], min(420, 56 + 7 * len(names.get(value, ""))))
    fields.select(label, names, value, setter, key=f"{label}:{key}", **options)


def members(battery: Battery, operand: Operand) -> dict[str, str]:
    """Give, by id, the names of the options, rungs or outcomes that an operand ranges over."""
    owner = battery.named_by(operand)
    return dict(zip(owner.positions, owner.names, strict=True))


def details(battery: Battery, operand: Operand, put: Put, *, numbers: bool, **options: Any) -> None:
    """Draw the widgets that follow the choice of a source."""
    box: Callable[..., None] = partial(select, width=140, **options)
    if isinstance(operand, Answer):
        question = battery.by_id[operand.question]
        offered = [m for m in MEASURES[question.kind] if not (numbers and gives_name(conditions.measured(question, m)))]
        names = {measure: _MEASURE_NAMES.get(measure, measure) for measure in offered}
        box("Measure", names, operand.measure, lambda b, measure: put(b, conditions.measured(question, measure)))
        if operand.option is not None:
            box("Option", members(battery, operand), operand.option, lambda b, o: put(b, operand.replace(option=o)))
    elif isinstance(operand, Field):
        paths = {path: path for path in (*_known_fields(), operand.path)}
        box("Field", paths, operand.path, lambda b, path: put(b, operand.replace(path=path)), accept_new_options=True)
    elif isinstance(operand, Minimum):
        _minimum(battery, operand, put, options)


def numeric_answers(battery: Battery) -> list[Answer]:
    """List the numbers that can be measured of the answers, with a question's first twenty options."""
    found = []
    for question in battery.questions:
        for measure in MEASURES[question.kind]:
            answer = conditions.measured(question, measure)
            if answer.option is not None:
                found += [answer.replace(option=o) for o in list(members(battery, answer))[:20]]
            elif not gives_name(answer):
                found.append(answer)
    return found


def _minimum(battery: Battery, minimum: Minimum, put: Put, options: dict[str, Any]) -> None:
    candidates: list[Operand] = [*minimum.of, *(Field(path=path) for path in _known_fields())]
    candidates += [*numeric_answers(battery), *(ThresholdRef(name=name) for name in battery.policy.values)]
    by_words = {operand_words(battery, candidate, values=False): candidate for candidate in reversed(candidates)}

    def chosen(battery: Battery, words: list[str]) -> Battery:
        if not words:
            raise BadInput("Choose at least one measure.")
        return put(battery, Minimum(of=tuple(by_words.get(each) or Constant(value=number(each)) for each in words)))

    present = list(dict.fromkeys(operand_words(battery, part, values=False) for part in minimum.of))
    names = {words: words for words in sorted(by_words)}
    select("Measures", names, present, chosen, accept_new_options=True, **options)


def number(typed: object) -> float:
    value = as_number(typed)
    if value is None:
        raise BadInput("This needs a number." if typed is None else f"“{typed}” is not a number.")
    return value


def number_field(label: str, value: float, setter: Callable[[Battery, float], Battery], **options: Any) -> None:
    """Draw a field for a number. A number input would round what it shows, and quietly refill an emptied box."""
    fields.text(
        label,
        f"{value:.15g}",
        lambda battery, typed: setter(battery, number(typed.strip() or None)),
        same=lambda typed, stored: as_number(typed) == float(stored),
        width=70,
        **options,
    )
