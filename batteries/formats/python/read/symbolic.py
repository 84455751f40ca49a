"""The expressions of a routing function: those of constants, and those that depend on a record."""

import ast
import itertools
from collections.abc import Callable
from typing import Any

from batteries.design.policy import And, Answer, Field, Minimum, Or, Shown
from batteries.formats.python.read import answers
from batteries.formats.python.read.comparisons import Comparer
from batteries.formats.python.read.discovery import Found
from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.module import ASK_WITH_INFO, Module
from batteries.formats.python.read.objects import (
    Class,
    External,
    Function,
    Scope,
    Unknown,
    Written,
    is_number,
    is_scalar,
)
from batteries.formats.python.read.questions import Asked
from batteries.formats.python.read.source import Unreadable, unreadable
from batteries.formats.python.read.symbols import (
    Answers,
    Cases,
    Highest,
    Measured,
    Picked,
    Probabilities,
    Reply,
    Symbol,
    Test,
    Text,
    Truth,
    check_size,
    joined,
    negation,
    value_of,
)
from batteries.formats.python.read.thresholds import Numbers

#: Functions that an exported module carries, and that stand for a measure.
MOST_PROBABLE, AT_LEAST = External("exported.most_probable"), External("exported.probability_at_least")
_SDK_GROUPS = ("answers", "nouls", "choices", "scores")
_ANOTHER = "is another request, and a decision reads one set of answers"


class Symbolic(Evaluator):
    def __init__(self, module: Module, found: Found, numbers: Numbers) -> None:
        super().__init__(module.heap)
        self.found = found
        self.comparer = Comparer(module.reader, numbers)
        #: The lines of reasons that show an option otherwise than by its name.
        self.respelled: set[int] = set()
        #: Whether the function makes the request itself.
        self.asks = False
        self._askings = {asking.node: asking for asking in self.budget.each(module.askings)}
        self._answered = False

    def answers(self, node: ast.expr | None = None) -> Any:
        """Make what asking gives. `node` is the call that asks, if the answers do not come as a parameter."""
        if node and self._answered:
            raise unreadable(node, _ANOTHER)
        self._answered = True
        return self._reply(next(iter(self.found.asked.values()))) if self.found.lone else Answers()

    def truth(self, node: ast.expr, scope: Scope) -> Truth:
        match node:
            case ast.BoolOp():
                kind = And if isinstance(node.op, ast.And) else Or
                truth = joined(kind, (self.truth(part, scope) for part in node.values))
            case ast.UnaryOp(op=ast.Not()):
                truth = negation(self.truth(node.operand, scope))
            case _:
                truth = self._truth_of(self.value(node, scope), node)
        check_size(truth, self.budget, node.lineno)
        return truth

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.BoolOp():
                # As a value, `a or b` is a or b itself, which is its truth only if both are truth values.
                parts = [self.value(part, scope) for part in node.values]
                if not all(isinstance(part, Test | bool) or getattr(part, "is_bool", False) for part in parts):
                    raise unreadable(node)
                return self._gather(And if isinstance(node.op, ast.And) else Or, parts, node)
            case ast.UnaryOp(op=ast.Not()):
                return value_of(self.truth(node, scope))
            case ast.Compare():
                sides = itertools.pairwise(self.value(side, scope) for side in (node.left, *node.comparators))
                links = zip(sides, node.ops, strict=True)
                return value_of(joined(And, (self.comparer.compare(a, op, b, node) for (a, b), op in links)))
            case ast.IfExp() if not isinstance(test := self.truth(node.test, scope), bool):
                return Cases(((test, self.value(node.body, scope)), (True, self.value(node.orelse, scope))))
            case ast.Await():
                return self.value(node.value, scope)
            case ast.Call() if node in self._askings:
                return self._ask(node, scope)
            case ast.Call(
                func=ast.Name(id="abs"),
                args=[ast.BinOp(ast.BinOp(left, ast.Mult(), right), ast.Sub(), ast.Constant(1))],
            ) if scope.find("abs") == External("builtins.abs"):
                match self.value(left, scope), self.value(right, scope):
                    case (2, Measured(Answer(measure="value") as p)) | (Measured(Answer(measure="value") as p), 2):
                        return Measured(p.replace(measure="confidence"))
        return super().evaluate(node, scope)

    def attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        match owner:
            case Answers() if isinstance(self.found.askable, Class):
                if name in self.found.asked:
                    return self._reply(self.found.asked[name], node)
                member = self.found.askable.attribute(name)
                if isinstance(member, Function) and any("property" in d for d in member.decorators):
                    return self.call(member, [owner], {}, node)  # type: ignore[arg-type]
                if name in self.found.askable.attributes and not isinstance(member, Function):
                    return self._class_constant(self.found.askable, name, node)
                raise unreadable(node, f"is not a question of {self.found.battery.name}")
            case Answers() if name in _SDK_GROUPS and all(a.style == "sdk" for a in self.found.asked.values()):
                return owner
            case Reply():
                return answers.attribute(owner, name, node)
            case Measured(Field(path=path)):
                if name in answers.NAMES and "." in path and path.rpartition(".")[2] in self.found.asked:
                    raise unreadable(node, "is from a second set of answers, and a decision reads one")
                return Measured(Field(path=f"{path}.{name}"))
            case Picked() | Cases():
                return self._mapped(owner, lambda value: self.attribute(value, name, node))
        return super().attribute(owner, name, node)

    def item(self, owner: Any, key: Any, node: ast.expr) -> Any:
        match owner, key:
            case Answers(), str() if not isinstance(self.found.askable, Class):
                if key not in self.found.asked:
                    raise unreadable(node, f"is not a question of {self.found.battery.name}")
                return self._reply(self.found.asked[key], node)
            case Reply(distribution=True), _:
                return answers.probability(owner.asked, key, node)
            case Measured(Field(path=path)), str():
                return Measured(Field(path=f"{path}.{key}"))
            case _, Picked() | Cases():
                return self._mapped(key, lambda value: self.item(owner, value, node))
        return super().item(owner, key, node)

    def method(self, owner: Any, name: str, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        given = [*arguments, *keywords.values()]
        match owner, name, given:
            case Reply(distribution=True), "values", []:
                return Probabilities(owner.asked)
            case Reply(distribution=True), "get", [key] | [key, _]:
                return answers.probability(owner.asked, key, node)
            case Reply(asked), _, [limit] if asked.style == "typed" and (asked.question.kind, name) in answers.METHODS:
                measured = answers.attribute(owner, answers.METHODS[asked.question.kind, name], node)
                return value_of(self.comparer.compare(measured, ast.GtE(), limit, node))
            case Answers(), _, _ if isinstance(holder := self.found.askable, Class):
                if isinstance(member := holder.attribute(name), Function):
                    return self.call(member, member.arguments(owner, arguments), keywords, node)
            case dict(), "get", [Picked() | Cases() as key, *rest]:
                return self._mapped(key, lambda value: self.method(owner, name, [value, *rest], keywords, node))
            case Picked(), _, _:
                return self._mapped(owner, lambda value: self.method(value, name, arguments, keywords, node))
        if isinstance(owner, Symbol):
            raise unreadable(node, "is not something that a rule can read")
        return super().method(owner, name, arguments, keywords, node)

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        name = callee.name.removeprefix("builtins.") if isinstance(callee, External) and not keywords else ""
        match name, arguments:
            case "any" | "all", [items]:
                return self._gather(Or if name == "any" else And, self.heap.items(items), node)
            case "bool", [value]:
                return self._gather(And, [value], node)
            case "getattr", [owner, str(attribute)]:
                return self.attribute(self.heap.known(owner), attribute, node)
            case "max", [Probabilities(asked)]:
                return answers.measure(asked, "top_probability")
            case "min" | "max", _:
                parts = self.heap.items(arguments[0]) if len(arguments) == 1 else arguments
                return self._extreme(name, [self.heap.known(part) for part in parts], node)
            case "round", [Measured(Answer(measure="position", question=key))]:
                return answers.rounded(self.found.asked[key])
            case "int", [Picked() as picked]:
                return picked.map(int)
            case "float", [Measured() as measured]:
                return measured
            case MOST_PROBABLE.name, [Reply(asked, False)]:
                return answers.measure(asked, "top")
            case AT_LEAST.name, [Reply(asked, False), int(rung)]:
                return answers.measure(asked, "at_least", list(asked.values)[rung])
        return super().call(callee, arguments, keywords, node)

    def joined(self, parts: list[Any]) -> Any:
        if not any(isinstance(part, Text) for part in parts):
            return super().joined(parts)
        flat = [inner for part in parts for inner in (part.parts if isinstance(part, Text) else (part,))]
        self.budget.spend(10 * len(flat))
        merged: list[str | Shown] = []
        for is_text, run in itertools.groupby(filter(None, flat), lambda part: isinstance(part, str)):
            pieces = list(run)
            merged += [super().joined(pieces)] if is_text else pieces
        return Text(tuple(merged))

    def formatted(self, value: Any, spec: str, node: ast.expr) -> Any:
        if isinstance(value, Picked):
            if any(member is not None and shown != member for member, shown in value.values.items()):
                self.respelled.add(node.lineno)
            return Text((Shown.parse({"operand": value.operand, "spec": spec}),))
        if isinstance(value, Measured) or (isinstance(value, Written) and value.name):
            return Text((Shown.parse({"operand": self.comparer.operand(value), "spec": spec}),))
        return value if isinstance(value, Text) and not spec else super().formatted(value, spec, node)

    def combine(self, left: Any, right: Any, node: ast.BinOp) -> Any:
        if isinstance(node.op, ast.Add) and isinstance(left, Text | str) and isinstance(right, Text | str):
            return self.joined([left, right])
        if isinstance(left, Symbol) or isinstance(right, Symbol):
            raise unreadable(node, "computes with an answer, which a rule cannot do")
        return super().combine(left, right, node)

    def _truth_of(self, value: Any, node: ast.expr) -> Truth:
        match self.heap.known(value):
            case Test():
                return value.condition  # type: ignore[no-any-return]
            case Measured(is_bool=True):
                return self.comparer.compare(value, ast.Eq(), True, node)
            case Cases() | Picked():
                return self.comparer.over(value, lambda each: self._truth_of(each, node), node)
        if is_scalar(value) or isinstance(value, dict | list | tuple):
            return bool(value)
        raise unreadable(node, "is used as true or false without a comparison")

    def _gather(self, kind: type[And] | type[Or], values: list[Any], node: ast.expr) -> Any:
        truth = joined(kind, (self._truth_of(value, node) for value in values))
        check_size(truth, self.budget, node.lineno)
        return value_of(truth)

    def _extreme(self, name: str, parts: list[Any], node: ast.Call) -> Any:
        if not parts or not all(isinstance(part, Measured) or is_number(part) for part in parts):
            raise unreadable(node)
        if name == "max":
            return Highest(tuple(parts))
        lowest = Minimum(of=tuple(map(self.comparer.operand, parts)))
        check_size(lowest, self.budget, node.lineno)
        return Measured(lowest)

    def _mapped(self, value: Picked | Cases, change: Callable[[Any], Any]) -> Any:
        def counted(each: Any) -> Any:
            self.budget.spend()
            return self.heap.known(change(each))

        if isinstance(value, Cases):
            return Cases(tuple((applies, counted(each)) for applies, each in value.cases))
        return value.map(counted)

    def _class_constant(self, holder: Class, name: str, node: ast.expr) -> Any:
        """Find a class's constant. A field's default is not one: whoever builds the battery may set the field."""
        if name in holder.declared and "ClassVar" not in ast.unparse(holder.declared[name].node.annotation):
            raise unreadable(node, f"is not a question of {self.found.battery.name}")
        return super().attribute(holder, name, node)

    def _reply(self, asked: Asked, node: ast.expr | None = None) -> Any:
        if asked.style != "plain":
            return Reply(asked)
        if asked.question.kind != "noul":
            return answers.measure(asked, "pick")
        given = [asking.arguments.get("threshold") for asking in self.found.askings]
        thresholds = [
            self.heap.known(threshold) for threshold in (given if asked.threshold is None else [asked.threshold])
        ]
        if not thresholds or not all(
            isinstance(threshold, Written) and threshold.node is thresholds[0].node for threshold in thresholds
        ):
            line = node.lineno if node else self.found.line
            raise Unreadable(line, f"the bool “{asked.question.key}” is read, but has no single threshold")
        return value_of(
            self.comparer.compare(answers.measure(asked, "value"), ast.GtE(), thresholds[0], thresholds[0].node)
        )

    def _ask(self, node: ast.Call, scope: Scope) -> Any:
        if self._askings[node] not in self.found.askings:
            raise unreadable(node, _ANOTHER)
        self.asks = True
        if not self._askings[node].by_sdk and self.value(node.func, scope) == ASK_WITH_INFO:
            return self.answers(node), Unknown(unreadable(node, "gives details of the call, which a rule cannot read"))
        return self.answers(node)
