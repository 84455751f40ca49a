"""A policy as a tree of values: thresholds, decisions, rules, conditions and operands."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

import pydantic
from pydantic import field_validator, model_validator

from batteries.base.ids import fingerprint, unused_name
from batteries.base.values import Value, with_id

#: `value` is a Noul's. `pick` is the reply's choice, and `top` the most probable option or rung (the first, on a
#: tie). `probability` and `at_least` (that rung or higher) need an option.
Measure = Literal[
    "value", "confidence", "pick", "probability", "rung", "position", "at_least", "top", "top_probability"
]
Comparator = Literal["<", "<=", ">", ">=", "==", "in"]

MEASURES: Mapping[str, tuple[Measure, ...]] = {
    "noul": ("value", "confidence"),
    "choice": ("pick", "confidence", "probability", "top", "top_probability"),
    "score": ("rung", "position", "confidence", "at_least", "probability", "top", "top_probability"),
}
#: Measures that give an option rather than a number, and measures that are of one option.
NAMING_MEASURES = ("pick", "rung", "top")
OPTION_MEASURES = ("probability", "at_least")


class Answer(Value):
    """One measure of a question's answer."""

    kind: Literal["answer"] = "answer"
    question: str
    measure: Measure
    option: str | None = None


class Field(Value):
    """A record's field, from its meta or else its state. Dots lead into nested objects."""

    kind: Literal["field"] = "field"
    path: str = pydantic.Field(min_length=1)


class Earlier(Value):
    """The outcome of an earlier decision."""

    kind: Literal["earlier"] = "earlier"
    decision: str


class ThresholdRef(Value):
    kind: Literal["threshold"] = "threshold"
    name: str


class Constant(Value):
    """A number, text or truth value; after `in`, several numbers or texts."""

    kind: Literal["constant"] = "constant"
    value: bool | float | str | tuple[pydantic.StrictFloat, ...] | tuple[str, ...]


class Named(Value):
    """Options, rungs or outcomes, by id, of whatever stands on the left. Only `in` takes more than one."""

    kind: Literal["named"] = "named"
    ids: tuple[str, ...]


class Minimum(Value):
    kind: Literal["minimum"] = "minimum"
    of: tuple["Operand", ...] = pydantic.Field(min_length=1)


class Term(Value):
    """`weight * of / divisor`, worked out in that order. Without `of`, it is a fixed number."""

    weight: float = 1.0
    of: Annotated["Answer | Sum", pydantic.Field(discriminator="kind")] | None = None
    divisor: float = 1.0

    @field_validator("divisor")
    @classmethod
    def _not_zero(cls, divisor: float) -> float:
        if not divisor:
            raise ValueError("A term of a sum cannot be divided by zero.")
        return divisor


class Sum(Value):
    """A weighted sum of answers. Its terms are added from left to right, so every form of it rounds alike."""

    kind: Literal["sum"] = "sum"
    terms: tuple[Term, ...]

    @model_validator(mode="after")
    def _reads_an_answer(self) -> Self:
        if not any(term.of for term in self.terms):
            raise ValueError("A weighted sum needs at least one answer.")
        return self


Operand = Annotated[
    Answer | Field | Earlier | ThresholdRef | Constant | Named | Minimum | Sum, pydantic.Field(discriminator="kind")
]


class Compare(Value):
    kind: Literal["compare"] = "compare"
    left: Operand
    op: Comparator
    right: Operand


class And(Value):
    kind: Literal["and"] = "and"
    of: tuple["Condition", ...] = pydantic.Field(min_length=1)


class Or(Value):
    kind: Literal["or"] = "or"
    of: tuple["Condition", ...] = pydantic.Field(min_length=1)


class Not(Value):
    kind: Literal["not"] = "not"
    of: "Condition"


Condition = Annotated[Compare | And | Or | Not, pydantic.Field(discriminator="kind")]


class Shown(Value):
    """A value inside a reason, like `{t.intent.confidence:.2f}` in an f-string. An option shows its name."""

    operand: Operand
    spec: str = pydantic.Field(default="", pattern=r"^(\.\d[f%g])?$")


Reason = str | tuple[str | Shown, ...]


class _Addressed(Value):
    """A part that edits name by an id, which only the workspace keeps.

    The id is no part of the value: files, fingerprints and `==` leave it out. Its owner fills in a missing one.
    """

    id: str = pydantic.Field(default="", exclude=True)

    def _content(self) -> tuple[object, ...]:
        return type(self), *(getattr(self, name) for name in type(self).model_fields if name != "id")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Addressed) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())


Part = TypeVar("Part", bound=_Addressed)


def _with_ids(parts: tuple[Part, ...], default_id: Callable[[Part], str]) -> tuple[Part, ...]:
    """Give an id of its own to each part that has none, or has an earlier one's."""
    taken, seen, identified = {part.id for part in parts}, {""}, []
    for part in parts:
        if part.id in seen:
            part = part.model_copy(update={"id": unused_name(default_id(part), taken)})
            taken.add(part.id)
        seen.add(part.id)
        identified.append(part)
    return tuple(identified)


class Rule(_Addressed):
    when: Condition
    outcome: str
    reason: Reason = ""


class Outcome(Value):
    id: str = ""
    name: str
    #: Whether code acts on it. If not, the record is handed to a person. Guessed from the name when left out.
    automatic: bool = True
    #: The ids of the questions that must also be right. None means the Choices that the decision gates on.
    acts_on: tuple[str, ...] | None = None

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, data: Any) -> Any:
        if isinstance(data, dict) and "automatic" not in data:
            data = data | {"automatic": sounds_automatic(str(data.get("name", "")))}
        return with_id(data, "name")


def sounds_automatic(name: str) -> bool:
    return not re.search("review|escalat|confirm|uncertain|unsure|human|manual|rephrase", name, re.IGNORECASE)


class Decision(Value):
    """Ordered rules, of which the first that matches wins, and a default."""

    id: str = ""
    name: str
    only_when: Condition | None = None
    outcomes: tuple[Outcome, ...]
    rules: tuple[Rule, ...] = ()
    default: str
    default_reason: Reason = ""

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, data: Any) -> Any:
        return with_id(data, "name")

    @field_validator("rules")
    @classmethod
    def _rule_ids(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        # Made from the condition, so that a rule has one id in all the versions that were stored without any.
        return _with_ids(rules, lambda rule: fingerprint(rule.when.model_dump()))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(outcome.name for outcome in self.outcomes)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """Each outcome's position, by its id."""
        return {outcome.id: position for position, outcome in enumerate(self.outcomes)}

    def outcome(self, outcome_id: str) -> Outcome:
        return self.outcomes[self.positions[outcome_id]]

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return (*([self.only_when] if self.only_when else []), *(rule.when for rule in self.rules))

    @cached_property
    def comparisons(self) -> tuple[Compare, ...]:
        return tuple(found for condition in self.conditions for found in find(Compare, condition))


class Threshold(_Addressed):
    """A named number. Conditions refer to it by name, and edits by id."""

    name: str
    value: float
    #: The value under which true labels give the right outcome. Sliders and the tuner leave it alone.
    reference: float = 0.0

    @model_validator(mode="before")
    @classmethod
    def _default_reference(cls, data: Any) -> Any:
        return {"reference": data["value"]} | data if isinstance(data, dict) and "value" in data else data

    @model_validator(mode="after")
    def _nameable(self) -> Self:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.name):
            raise ValueError(
                f"“{self.name}” cannot name a threshold. Use letters, digits and _, starting with a letter."
            )
        return self


class Policy(Value):
    thresholds: tuple[Threshold, ...] = ()
    decisions: tuple[Decision, ...] = ()

    @field_validator("thresholds")
    @classmethod
    def _threshold_ids(cls, thresholds: tuple[Threshold, ...]) -> tuple[Threshold, ...]:
        return _with_ids(thresholds, lambda threshold: threshold.name)

    @property
    def values(self) -> dict[str, float]:
        return {threshold.name: threshold.value for threshold in self.thresholds}

    @property
    def references(self) -> dict[str, float]:
        return {threshold.name: threshold.reference for threshold in self.thresholds}

    def decision(self, decision_id: str) -> Decision:
        return {decision.id: decision for decision in self.decisions}[decision_id]

    def threshold_named(self, name: str) -> Threshold:
        return {threshold.name: threshold for threshold in self.thresholds}[name]

    def behind(self, *decisions: Decision, reasons: bool = False) -> tuple[Decision, ...]:
        """Return these decisions and those that they read, directly or through others, in the policy's order.

        With `reasons`, a decision that is only quoted in a reason counts as read.
        """
        needed = {decision.id for decision in decisions}
        for each in reversed(self.decisions):  # a decision reads only earlier ones
            if each.id in needed:
                needed.update(earlier.decision for earlier in find(Earlier, each if reasons else each.conditions))
        return tuple(each for each in self.decisions if each.id in needed)

    def thresholds_of(self, decision: Decision) -> list[str]:
        """List the thresholds that can change a decision: its own, then those of the decisions that it reads."""
        names = [threshold.name for threshold in find(ThresholdRef, decision.conditions)]
        for earlier in dict.fromkeys(find(Earlier, decision.conditions)):
            names += self.thresholds_of(self.decision(earlier.decision))
        return list(dict.fromkeys(names))

    def comparisons_with(self, threshold: str) -> list[Compare]:
        wanted = ThresholdRef(name=threshold)
        return [c for decision in self.decisions for c in decision.comparisons if wanted in find(ThresholdRef, c)]


T = TypeVar("T")


def find(kind: type[T], tree: object) -> Iterator[T]:
    """Find every node of one kind in a policy or any part of it, in reading order."""
    if isinstance(tree, kind):
        yield tree
    if isinstance(tree, Value):
        tree = tuple(map(vars(tree).__getitem__, tree.__pydantic_fields__))
    if isinstance(tree, tuple):
        for child in tree:
            if isinstance(child, Value | tuple):
                yield from find(kind, child)


def rewrite(tree: T, change: Callable[[Value], Value]) -> T:
    """Make a copy in which every node, leaves first, has gone through `change`."""
    result: Any = tree
    if isinstance(tree, tuple):
        result = tuple(rewrite(child, change) for child in tree)
    elif isinstance(tree, Value):
        result = change(tree.replace(**{n: rewrite(getattr(tree, n), change) for n in type(tree).model_fields}))
    return result  # type: ignore[no-any-return]


#: How the two sides of a comparison are read.
Reading = Literal["name", "number", "text", "truth"]


def gives_name(operand: Operand) -> bool:
    return isinstance(operand, Earlier) or (isinstance(operand, Answer) and operand.measure in NAMING_MEASURES)


def reading(comparison: Compare) -> Reading:
    """Say how a comparison's sides are read. A field has no type of its own, and takes that of the other side."""
    left, right = comparison.left, comparison.right
    if gives_name(left):
        return "name"
    if isinstance(right, Constant):
        sample = right.value[0] if isinstance(right.value, tuple) and right.value else right.value
        return "truth" if isinstance(sample, bool) else "text" if isinstance(sample, str) else "number"
    return "text" if isinstance(left, Field) and isinstance(right, Field) and comparison.op == "==" else "number"
