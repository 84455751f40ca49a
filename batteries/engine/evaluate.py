"""The one policy evaluator, over NumPy columns."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from batteries.base.arrays import Codes, Floats, Mask, Rows
from batteries.base.jsontext import as_text
from batteries.base.typed import as_truth
from batteries.data.answers import Column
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
    Or,
    Reading,
    Sum,
    ThresholdRef,
    find,
    reading,
)
from batteries.design.policy_checks import RESERVED_OUTCOMES

#: The codes of a record that lacks something a decision reads, and of one to which the decision does not apply.
#: As indexes they reach the last two entries of `outcome_names`.
UNDECIDED, NOT_APPLICABLE = -1, -2

#: A threshold may be an array. It broadcasts against the records: one value each, or a column of candidates.
Thresholds = Mapping[str, float | Floats]

_COMPARATORS: Mapping[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
}


def outcome_names(decision: Decision) -> tuple[str, ...]:
    """List a name for each outcome code, the negative ones included."""
    return (*decision.names, *reversed(RESERVED_OUTCOMES))


@dataclass(frozen=True, eq=False)
class Routed:
    """Where one decision sent each record."""

    decision: Decision
    #: The position of the rule that fired. One past the last is the default; negative codes are as above.
    rule: Codes

    @cached_property
    def outcome(self) -> Codes:
        """The code of each record's outcome."""
        decision = self.decision
        reached = (*(rule.outcome for rule in decision.rules), decision.default)
        table = np.array([*(decision.positions[o] for o in reached), NOT_APPLICABLE, UNDECIDED], np.int16)
        return table.take(self.rule)

    @cached_property
    def automated(self) -> Mask:
        """Whether each record's outcome is an automatic one."""
        return np.array([*(outcome.automatic for outcome in self.decision.outcomes), False, False]).take(self.outcome)


class Inputs:
    """All that a policy reads of some records. What no threshold affects is computed once."""

    def __init__(self, battery: Battery, records: Records, columns: Mapping[str, Column]) -> None:
        self.battery = battery
        self.records = records
        self.columns = columns
        self.size = len(records)
        self._measures: dict[tuple[Operand, Reading], Any] = {}
        self._lacking: dict[str, Mask] = {}
        self._texts: dict[str, int] = {}

    def route(self, thresholds: Thresholds | None = None, *, until: str | None = None) -> dict[str, Routed]:
        """Make every decision, or those up to `until`, and give them by id. Thresholds left out keep their values."""
        setting = {**self.battery.policy.values, **(thresholds or {})}
        routed: dict[str, Routed] = {}
        for decision in self.battery.policy.decisions:
            routed[decision.id] = self._decide(decision, setting, routed)
            if decision.id == until:
                break
        return routed

    def _decide(self, decision: Decision, setting: Thresholds, routed: Mapping[str, Routed]) -> Routed:
        # Counting the rules that a record gets past needs no branches, unlike assigning through masks.
        steps = self.getting_past(decision, setting, routed)
        decided, applies = next(steps), next(steps)
        start = UNDECIDED * (~decided).astype(np.int16) + NOT_APPLICABLE * (decided ^ applies).astype(np.int16)
        return Routed(decision, sum(steps, start))

    def getting_past(self, decision: Decision, setting: Thresholds, routed: Mapping[str, Routed]) -> Iterator[Any]:
        """Give the records that a decision decides, those to which it applies, and those left after each rule."""
        yield (left := ~self.lacking(decision))
        yield (left := left & self.holds(decision.only_when, setting, routed) if decision.only_when else left)
        for each in decision.rules:
            yield (left := left & ~self.holds(each.when, setting, routed))

    def lacking(self, decision: Decision) -> Mask:
        """Find the records without an answer or field that a decision reads, itself or through an earlier one."""
        if decision.id not in self._lacking:
            lacking = np.zeros(self.size, bool)
            for comparison in decision.comparisons:
                for answer in find(Answer, comparison):
                    lacking |= ~self.columns[answer.question].answered
                for field in find(Field, comparison):
                    lacking |= np.isnan(self.measure(field, reading(comparison)))
                for earlier in find(Earlier, comparison):
                    lacking |= self.lacking(self.battery.policy.decision(earlier.decision))
            self._lacking[decision.id] = lacking
        return self._lacking[decision.id]

    def holds(self, condition: Condition, setting: Thresholds, routed: Mapping[str, Routed]) -> Any:
        """Test a condition. The result is a mask over the records, or one truth value if it reads none of them."""
        match condition:
            case And():
                return reduce(operator.and_, (self.holds(part, setting, routed) for part in condition.of))
            case Or():
                return reduce(operator.or_, (self.holds(part, setting, routed) for part in condition.of))
            case Not():
                return ~self.holds(condition.of, setting, routed)
            case Compare():
                how = reading(condition)
                left = self.operand(condition.left, how, setting, routed)
                if isinstance(condition.right, Named):
                    positions = self.battery.named_by(condition.left).positions
                    right = [positions[member] for member in condition.right.ids]
                elif isinstance(condition.right, Constant) and isinstance(condition.right.value, tuple):
                    right = [self._constant(value) for value in condition.right.value]
                else:
                    right = [self.operand(condition.right, how, setting, routed)]
                return np.isin(left, right) if condition.op == "in" else _COMPARATORS[condition.op](left, right[0])

    def operand(self, operand: Operand, how: Reading, setting: Thresholds, routed: Mapping[str, Routed]) -> Any:
        """Give an operand's value for each record, or one value if it is the same for all."""
        match operand:
            case Answer() | Field() | Sum():
                return self.measure(operand, how)
            case ThresholdRef():
                return np.asarray(setting[operand.name], np.float64)
            case Constant():
                return self._constant(operand.value)
            case Earlier():
                return routed[operand.decision].outcome
            case Minimum():
                return reduce(np.minimum, (self.operand(part, how, setting, routed) for part in operand.of))
        raise AssertionError("names are resolved by their comparison")

    def measure(self, operand: Answer | Field | Sum, how: Reading = "number") -> Any:
        """Give one number for each record: an option as its position, a text as a code that equal texts share."""
        if (operand, how) not in self._measures:
            if isinstance(operand, Answer):
                measured = self._answer(operand)
            elif isinstance(operand, Sum):
                terms = (t.weight * (self.measure(t.of) if t.of else 1) / t.divisor for t in operand.terms)
                measured = reduce(operator.add, terms)
            else:
                convert = {"number": read_number, "truth": as_truth}.get(how, lambda v: self._constant(as_text(v)))
                measured = self.records.column(operand.path).numbers(convert)
            self._measures[operand, how] = measured
        return self._measures[operand, how]

    def _constant(self, value: Any) -> Any:
        return self._texts.setdefault(value, len(self._texts)) if isinstance(value, str) else np.float64(value)

    def _answer(self, operand: Answer) -> Any:
        column = self.columns[operand.question]
        if operand.option is not None:
            position = self.battery.named_by(operand).positions[operand.option]
            if operand.measure == "probability":
                return np.ascontiguousarray(column.probabilities[:, position])
            # Added from left to right, as exported code adds them; NumPy's sum() may round differently.
            return reduce(operator.add, column.probabilities.T[position:])
        attribute = {"position": "value", "pick": "picked", "rung": "picked"}.get(operand.measure, operand.measure)
        return getattr(column, attribute)


class Subset(Inputs):
    """Some rows of other inputs, to be routed many times. It takes their measures, and never their records."""

    def __init__(self, whole: Inputs, rows: Rows) -> None:
        super().__init__(whole.battery, Records(), {})
        self.size, self._whole, self._rows, self._texts = len(rows), whole, rows, whole._texts

    def lacking(self, decision: Decision) -> Mask:
        return self._whole.lacking(decision)[self._rows]

    def measure(self, operand: Answer | Field | Sum, how: Reading = "number") -> Any:
        if (operand, how) not in self._measures:
            self._measures[operand, how] = self._whole.measure(operand, how)[self._rows]
        return self._measures[operand, how]
