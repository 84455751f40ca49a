"""Values that depend on a record, and the conditions that are built of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Condition,
    Earlier,
    Field,
    Minimum,
    Named,
    Not,
    Operand,
    Or,
    Shown,
    Sum,
)
from batteries.formats.python.read.objects import Changeable
from batteries.formats.python.read.questions import Asked
from batteries.formats.python.read.source import MAX_DEPTH, Budget, Unreadable

MAX_PARTS = 2000
#: A condition, or one that is the same for every record.
Truth = Condition | bool


class Symbol:
    pass


@dataclass(frozen=True)
class Answers(Symbol):
    """A whole battery's answers, the response that holds them, or those of one `kind`."""

    kind: str = ""


@dataclass(frozen=True)
class Reply(Symbol):
    """One question's answer, or its `probabilities`."""

    asked: Asked
    distribution: bool = False
    #: Whether it is read as JSON, in which every key is a text.
    raw: bool = False


@dataclass(frozen=True)
class Probabilities(Symbol):
    """The `values()` of a distribution."""

    asked: Asked


@dataclass(frozen=True)
class Measured(Symbol):
    """A number, or a record's field. `is_bool` is for a field that is annotated so."""

    operand: Operand
    is_bool: bool = False


@dataclass(frozen=True)
class Record(Symbol):
    """All of a record's fields."""


@dataclass(frozen=True)
class Highest(Symbol):
    of: tuple[Any, ...]


@dataclass(frozen=True)
class Picked(Symbol):
    """One of a few known values: what the code sees for each option or outcome, by its id."""

    operand: Answer | Earlier
    #: The id None stands for a decision that does not apply.
    values: dict[Any, Any]
    #: Whether the options are rungs.
    ordered: bool = False

    def map(self, change: Callable[[Any], Any]) -> "Picked":
        return Picked(self.operand, {member: change(value) for member, value in self.values.items()}, self.ordered)

    def among(self, members: list[Any], *, listed: bool = False) -> Truth:
        if None in members:
            return negation(self.among([member for member in self.values if member not in members]))
        if not members:
            return False
        op = "in" if listed or len(members) > 1 else "=="
        return Compare(left=self.operand, op=op, right=Named(ids=tuple(members)))


@dataclass(frozen=True)
class Test(Symbol):
    condition: Condition


@dataclass(frozen=True)
class Cases(Symbol, Changeable):
    """The value of the first case that holds. The last always does."""

    cases: tuple[tuple[Truth, Any], ...]

    @property
    def alternatives(self) -> list[Any]:
        return [value for _, value in self.cases]


@dataclass(frozen=True, eq=False)
class Fired(Symbol, Changeable):
    """A list in which each item is there only if its condition holds."""

    items: tuple[tuple[Truth, Any], ...]


@dataclass(frozen=True)
class Count(Symbol):
    """How many of some conditions hold."""

    of: tuple[Truth, ...]


@dataclass(frozen=True)
class Text(Symbol):
    """An f-string that shows values."""

    parts: tuple[str | Shown, ...]


def is_field(value: Any) -> bool:
    return isinstance(value, Record) or (isinstance(value, Measured) and isinstance(value.operand, Field))


def value_of(truth: Truth) -> Test | bool:
    return truth if isinstance(truth, bool) else Test(truth)


def negation(truth: Truth) -> Truth:
    return not truth if isinstance(truth, bool) else Not(of=truth)


def joined(kind: type[And] | type[Or], truths: Iterable[Truth]) -> Truth:
    neutral, parts = kind is And, []
    for truth in truths:
        if not isinstance(truth, bool):
            parts.append(truth)
        elif truth != neutral:
            return truth
    return kind(of=tuple(parts)) if len(parts) > 1 else parts[0] if parts else neutral


def both(first: Truth, second: Truth) -> Truth:
    """Join the tests of nested ifs, which read best as one flat `and`."""
    if isinstance(first, bool) or isinstance(second, bool):
        return joined(And, (first, second))
    return joined(And, (part for side in (first, second) for part in (side.of if isinstance(side, And) else (side,))))


def first_holding(cases: Iterable[tuple[Truth, Truth]]) -> Truth:
    """Give the truth of the first case that applies."""
    result: Truth = False
    for applies, truth in reversed(list(cases)):
        if truth is True:
            rest = result.of if isinstance(result, Or) else (result,)
            result = joined(Or, (applies, *rest))
        else:
            result = joined(Or, (both(applies, truth), both(negation(applies), result)))
    return result


def given(truth: Truth, known: Mapping[Condition, bool]) -> Truth:
    """Simplify a condition, of which some parts are known to hold or not to."""
    if isinstance(truth, bool) or not known:
        return truth
    if truth in known:
        return known[truth]
    if isinstance(truth, And | Or):
        return joined(type(truth), (given(part, known) for part in truth.of))
    return negation(given(truth.of, known)) if isinstance(truth, Not) else truth


def implied(truth: Truth, holds: bool) -> dict[Condition, bool]:
    """List what is known once a condition is known to hold, or not to."""
    if isinstance(truth, bool):
        return {}
    known = implied(truth.of, not holds) if isinstance(truth, Not) else {}
    for part in truth.of if isinstance(truth, And | Or) and isinstance(truth, And) == holds else ():
        known |= implied(part, holds)
    return known | {truth: holds}


def check_size(tree: object, budget: Budget, line: int) -> None:
    """Refuse a huge condition. Aliases share their parts, so twenty short lines can spell one of a million."""
    waiting, parts = [(tree, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        parts += 1
        budget.spend(4)
        if parts > MAX_PARTS or depth > MAX_DEPTH:
            raise Unreadable(line, f"a condition has more than {MAX_PARTS:,} parts, or is over {MAX_DEPTH} deep")
        match node:
            case And(of=inner) | Or(of=inner) | Minimum(of=inner):
                waiting += [(part, depth + 1) for part in inner]
            case Sum():
                waiting += [(term.of, depth + 1) for term in node.terms]
            case Not():
                waiting.append((node.of, depth + 1))
            case Compare():
                waiting += [(node.left, depth + 1), (node.right, depth + 1)]
