"""Comparisons that depend on a record, as conditions."""

import ast
import enum
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

from batteries.design.policy import And, Answer, Comparator, Compare, Constant, Field, Named, Operand, Or, find
from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.objects import Written, is_number
from batteries.formats.python.read.source import unreadable
from batteries.formats.python.read.symbols import (
    MAX_PARTS,
    Answers,
    Cases,
    Count,
    Fired,
    Highest,
    Measured,
    Picked,
    Reply,
    Symbol,
    Test,
    Truth,
    both,
    check_size,
    first_holding,
    is_field,
    joined,
    negation,
)
from batteries.formats.python.read.thresholds import Numbers

_WORDS: dict[type[ast.cmpop], Comparator] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.Is: "==",
    ast.In: "in",
}
_OPPOSITES = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
_MIRRORED = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Eq: ast.Eq, ast.Is: ast.Is}


class Comparer:
    """Turns comparisons into conditions. In an export, a bare number is no threshold, and no sides are swapped."""

    def __init__(self, constants: Evaluator, numbers: Numbers, keys: Iterable[str]) -> None:
        self._keys = list(keys)
        self._constants, self._heap, self._numbers = constants, constants.heap, numbers

    def compare(self, left: Any, op: ast.cmpop, right: Any, node: ast.expr) -> Truth:
        self._heap.budget.spend(10)
        left, right = self._heap.local(left, node.lineno), self._heap.local(right, node.lineno)
        if type(op) in _OPPOSITES:
            return negation(self.compare(left, _OPPOSITES[type(op)](), right, node))
        if isinstance(left, Cases) or (isinstance(left, Picked) and isinstance(right, Symbol)):
            return self.over(left, lambda value: self.compare(value, op, right, node), node)
        if isinstance(right, Cases) or (isinstance(right, Picked) and isinstance(left, Symbol)):
            return self.over(right, lambda value: self.compare(left, op, value, node), node)
        if self._heap.exported and isinstance(left, Written) and left.name:
            left = Measured(self.operand(left))
        if isinstance(right, Fired) and isinstance(op, ast.In):
            return joined(Or, (both(there, self.compare(left, ast.Eq(), item, node)) for there, item in right.items))
        if isinstance(right, Answers) and isinstance(op, ast.In) and (left in self._keys or left == "answers"):
            return True
        if isinstance(right, Symbol) and not isinstance(left, Symbol):
            return self.compare(right, _MIRRORED[type(op)](), left, node)
        match left, op:
            case _, ast.Is() | ast.Eq() if right is None and is_always_there(left):
                return False
            case Count(), _ if is_number(right):
                return self._counted(left, op, right, node)
            case Picked(), _:
                return self._picked(left, op, right, node)
            case Measured(), _:
                return self._measured(left.operand, op, right, node)
            case Highest(), ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE():
                kind = Or if isinstance(op, ast.Gt | ast.GtE) else And
                return joined(kind, (self.compare(part, op, right, node) for part in left.of))
            case Test(), ast.Eq() | ast.Is() if isinstance(right, bool):
                return left.condition if right else negation(left.condition)
        # A named number may be a threshold elsewhere, and this comparison would not move with it.
        is_named = any(isinstance(side, Written) and side.name for side in (left, right))
        if isinstance(left, Symbol) or (is_named and right is not None):
            raise unreadable(node, "is not a comparison that a rule can make")
        return bool(self._constants.compare(left, op, right, node))

    def over(self, value: Cases | Picked, test: Callable[[Any], Truth], node: ast.expr) -> Truth:
        if isinstance(value, Cases):
            truth = first_holding((applies, test(each)) for applies, each in value.cases)
        else:
            tests = {member: test(each) for member, each in value.values.items()}
            always = value.among([member for member, holds in tests.items() if holds is True])
            others = (joined(And, (value.among([m]), holds)) for m, holds in tests.items() if holds is not True)
            truth = joined(Or, (always, *others))
        check_size(truth, self._heap.budget, node.lineno)
        return truth

    def operand(self, value: Any, *, tunable: bool = True) -> Operand:
        """Turn a value into an operand. A number with a name is always a threshold."""
        if isinstance(self._heap.known(value), Measured):
            return value.operand  # type: ignore[no-any-return]
        if isinstance(value, Written) and (value.name or (tunable and not self._heap.exported)):
            return self._numbers.refer(value)
        if isinstance(value, enum.Enum) and not isinstance(value, str | int):
            raise TypeError("a plain member equals no field or number")
        if is_number(value):
            return Constant(value=float(value))
        if isinstance(value, str) and not value.strip() and not self._heap.exported:
            raise ValueError("a blank field is a missing one, which leaves the record undecided")
        if isinstance(value, str | bool):
            return Constant(value=value.value if isinstance(value, enum.Enum) else value)
        raise TypeError("not an operand")

    def _measured(self, left: Operand, op: ast.cmpop, right: Any, node: ast.expr) -> Truth:
        if isinstance(op, ast.Is) and not (isinstance(left, Field) and isinstance(right, bool)):
            raise unreadable(node, "is not a comparison that a rule can make")
        if not isinstance(op, ast.In):
            operand = self.operand(right, tunable=any(find(Answer, left)))
            return Compare(left=left, op=_WORDS[type(op)], right=operand)
        items = [self.operand(item, tunable=False) for item in self._heap.items(right, ordered=False)]
        values = tuple(item.value for item in items if isinstance(item, Constant))
        if len(values) == len(items) and {type(value) for value in values} in ({float}, {str}):
            return Compare(left=left, op="in", right=Constant.parse({"value": values}))
        return joined(Or, (Compare(left=left, op="==", right=item) for item in items))

    def _counted(self, count: Count, op: ast.cmpop, right: float, node: ast.expr) -> Truth:
        def at_least(number: int) -> Truth:
            if math.comb(len(count.of), number) > MAX_PARTS:
                raise unreadable(node, "counts more signals than a rule can")
            groups = self._heap.budget.each(itertools.combinations(count.of, number))
            return joined(Or, (joined(And, group) for group in groups))

        holding = [n for n in range(len(count.of) + 1) if self._constants.compare(n, op, right, node)]
        return bool(holding) and both(at_least(holding[0]), negation(at_least(holding[-1] + 1)))

    def _picked(self, left: Picked, op: ast.cmpop, right: Any, node: ast.expr) -> Truth:
        """Find the options for which a comparison holds, by letting Python compare each."""

        def holding(op: ast.cmpop, right: Any) -> list[Any]:
            self._heap.budget.spend(len(left.values))
            return [member for member, value in left.values.items() if self._constants.compare(value, op, right, node)]

        if isinstance(op, ast.In) and not isinstance(right, str):
            items = self._heap.items(right, ordered=False)
            members = list(dict.fromkeys(m for item in items for m in holding(ast.Eq(), self._heap.known(item))))
        else:
            members = holding(op, right)
        if (
            isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            and _are_rungs(left)
            and (at := holding(ast.Eq(), right))
        ):
            return Compare(left=left.operand, op=_WORDS[type(op)], right=Named(ids=(at[0],)))
        if not members and right is not None:
            raise unreadable(node, "is never true, whatever the answer")
        return left.among(members, listed=isinstance(op, ast.In))


def is_always_there(value: Any) -> bool:
    """Tell whether a value is never None. A record that lacks an answer is not routed at all."""
    return isinstance(value, Answers | Reply | Test | Fired) or (isinstance(value, Measured) and not is_field(value))


def _are_rungs(picked: Picked) -> bool:
    return picked.ordered and list(picked.values.values()) == list(range(len(picked.values)))
