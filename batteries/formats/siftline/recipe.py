"""A Siftline recipe and its rules, read as a battery that routes as Siftline does."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from batteries.base.errors import BadInput
from batteries.base.ids import repeated, unused_name
from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.design.policy import (
    Answer,
    Comparator,
    Compare,
    Constant,
    Decision,
    Minimum,
    Named,
    Or,
    Outcome,
    Policy,
    Rule,
    Threshold,
    ThresholdRef,
)
from batteries.design.policy_checks import RESERVED_OUTCOMES
from batteries.design.questions import Choice, Noul, Question, answer_names
from batteries.engine.describe import number_words
from batteries.formats.battery_json import questions_from
from batteries.formats.siftline.judge import NO_ACTION, REVIEW, label_order, plain_answer, unrounded_gate

GATE, NOUL_GATE = "review_threshold", "review_threshold_for_nouls"

_Name = Annotated[str, msgspec.Meta(pattern=r"\S")]
_COMPARATORS: dict[str, dict[str, Comparator]] = {
    "noul": {"is": "=="},
    "choice": {"is": "==", "isOneOf": "in"},
    "score": {"is": "==", "atLeast": ">=", "atMost": "<="},
}

T = TypeVar("T")


class Recipe(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    format: Literal[1]
    name: _Name
    version: Annotated[int, msgspec.Meta(ge=1)]
    model: _Name
    review_threshold: Annotated[float, msgspec.Meta(ge=0, le=1)]
    questions: dict[str, Any]


class Test(msgspec.Struct, forbid_unknown_fields=True):
    question: str
    comparator: str
    value: Any


class SiftlineRule(msgspec.Struct, forbid_unknown_fields=True):
    id: _Name
    condition: Test
    action: _Name | None


def is_recipe(document: Any) -> bool:
    """Tell whether a document is a recipe, even a faulty one. Our own format keeps its questions in a list."""
    if not isinstance(document, dict) or not isinstance(document.get("questions"), dict):
        return False
    return any(not isinstance(document.get(key, {}), dict) for key in ("format", "reviewThreshold"))


def read_recipe(document: Any, rules_document: Any = None) -> tuple[Battery, list[str]]:
    """Read a recipe as a battery, with notes on what was guessed or changed."""
    recipe = _convert(document, Recipe, "a Siftline recipe")
    rules = [] if rules_document is None else _convert(rules_document, list[SiftlineRule], "a list of Siftline rules")
    written = questions_from(recipe.questions)
    battery = Battery.parse({"name": recipe.name, "model": recipe.model, "questions": tuple(map(_as_sent, written))})
    notes = [
        f"The options of “{question.key}” are in the order that Siftline sends them: whole numbers first."
        for question in written
        if question != battery.by_id[question.id]
    ]
    gates = _gates(battery, recipe.review_threshold)
    notes += [
        f"For Nouls, the review threshold of {number_words(recipe.review_threshold)} is {number_words(gate.value)}. "
        "Siftline rounds their confidence to two decimals first, and this stops the same records without rounding."
        for gate in gates
        if gate.value != recipe.review_threshold
    ]
    decision = _decision(battery, gates, rules)
    notes += [
        f"The action “{action}” is named “{_outcome(action)}” here, where its name has a meaning of its own."
        for action in dict.fromkeys(rule.action for rule in rules)
        if action and action != _outcome(action)
    ]
    if rules_document is None:
        notes.append(f"No rules came with the recipe, so each record that passes the review gate gets “{NO_ACTION}”.")
    policy = Policy(thresholds=tuple(gates), decisions=(decision,))
    return battery.replace(policy=policy), notes


def _convert(document: Any, kind: type[T], what: str) -> T:
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        cause = re.sub(r"`str` matching regex '.*?'", "text that is not blank", str(error))
        raise BadInput(f"This is not {what}: {cause}.") from None


def _as_sent(question: Question) -> Question:
    if not isinstance(question, Choice):
        return question
    return question.replace(options=[question.options[position] for position in label_order(question.names)])


def _outcome(action: str | None) -> str:
    return NO_ACTION if action is None else unused_name(action, (NO_ACTION, *RESERVED_OUTCOMES))


def _gates(battery: Battery, threshold: float) -> dict[Threshold, Compare]:
    """Turn the review gate into thresholds. Siftline rounds only a Noul's confidence, so one cannot serve all."""
    nouls = [question for question in battery.questions if isinstance(question, Noul)]
    others = [question for question in battery.questions if not isinstance(question, Noul)]
    gates = {}
    for name, value, questions in (
        (GATE, threshold, others),
        (NOUL_GATE if others else GATE, unrounded_gate(threshold), nouls),
    ):
        if confidences := tuple(Answer(question=question.id, measure="confidence") for question in questions):
            lowest = Minimum(of=confidences) if len(confidences) > 1 else confidences[0]
            gates[Threshold(name=name, value=value)] = Compare(left=lowest, op="<", right=ThresholdRef(name=name))
    return gates


def _decision(battery: Battery, gates: dict[Threshold, Compare], given: list[SiftlineRule]) -> Decision:
    if name := repeated(rule.id for rule in given):
        raise BadInput(f"Two rules have the id “{name}”.")
    unsure = tuple(gates.values())
    rules = [Rule(when=Or(of=unsure) if len(unsure) > 1 else unsure[0], outcome=REVIEW, reason="unsure")]
    for rule in given:
        try:
            rules.append(Rule(when=_comparison(battery, rule.condition), outcome=_outcome(rule.action), reason=rule.id))
        except BadInput as error:
            raise BadInput(f"In the rule “{rule.id}”: {error}.") from None
    outcomes = dict.fromkeys([*(rule.outcome for rule in rules), NO_ACTION])
    return Decision(
        name=unused_name("route", battery.by_key),
        outcomes=tuple(Outcome(name=outcome) for outcome in outcomes),
        rules=tuple(rules),
        default=NO_ACTION,
        default_reason="no rule matched",
    )


def _comparison(battery: Battery, test: Test) -> Compare:
    question = battery.by_key.get(test.question)
    if question is None:
        raise BadInput(f"the recipe has no question “{test.question}”")
    comparators = _COMPARATORS[question.kind]
    if test.comparator not in comparators:
        raise BadInput(f"“{question.key}” is compared by {' or '.join(comparators)}, not by “{test.comparator}”")
    op = comparators[test.comparator]
    if op == "in" and not (isinstance(test.value, list) and test.value):
        raise BadInput("isOneOf takes a list of one or more labels")
    codes = [_code(question, value) for value in (test.value if op == "in" else [test.value])]
    if isinstance(question, Noul):
        value = Answer(question=question.id, measure="value")
        return Compare(left=value, op=">=" if codes[0] else "<", right=Constant(value=0.5))
    named = Named(ids=tuple(dict.fromkeys(question.options[code].id for code in codes)))
    return Compare(left=Answer(question=question.id, measure="top"), op=op, right=named)


def _code(question: Question, value: Any) -> int:
    allowed = [plain_answer(question, code) for code in range(len(answer_names(question)))]
    if value not in allowed or isinstance(value, bool) != isinstance(question, Noul):
        raise BadInput(f"{to_json(value)} is not an answer to “{question.key}”, which has {to_json(allowed)}")
    return allowed.index(value)
