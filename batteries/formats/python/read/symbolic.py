"""The expressions of a routing function: those of constants, and those that depend on a record."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from batteries.design import sums
from batteries.design.policy import And, Answer, Field, Minimum, Or, Shown, Sum
from batteries.formats.python.read import answers, signals
from batteries.formats.python.read.comparisons import Comparer, is_always_there
from batteries.formats.python.read.discovery import Found, wording_of
from batteries.formats.python.read.effects import MUTATORS
from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.heap import Partial
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import (
    Class,
    External,
    Function,
    Instance,
    Made,
    Scope,
    Unknown,
    Written,
    is_number,
    is_scalar,
)
from batteries.formats.python.read.questions import Asked, read_questions
from batteries.formats.python.read.requests import ASK_WITH_INFO, Asking, asking_of
from batteries.formats.python.read.source import Unreadable, quoted, unreadable
from batteries.formats.python.read.symbols import (
    Answers,
    Cases,
    Count,
    Fired,
    Highest,
    Measured,
    Picked,
    Probabilities,
    Record,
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
_SDK_GROUPS = {"answers": "", "nouls": "noul", "choices": "choice", "scores": "score"}
#: What the HTTP response to a request that was answered says of itself, and the ways to its body.
_STATUS = {"status_code": 200, "status": 200, "ok": True, "is_success": True}
_BODY = ("json", "read", "decode", "text", "content", "model_dump", "raise_for_status")
_SUMS: dict[type[ast.operator], Callable[[Any, Any], sums.Linear]] = {
    ast.Add: sums.plus,
    ast.Sub: sums.minus,
    ast.Mult: sums.times,
    ast.Div: sums.over,
}


class Foreign(Unreadable):
    """A request for other answers than those that the function is read for."""


class Symbolic(Evaluator):
    def __init__(self, module: Module, found: Found, numbers: Numbers) -> None:
        super().__init__(module.heap)
        self.module, self.found = module, found
        self.comparer = Comparer(module.reader, numbers, found.asked)
        #: What the user is told of how the function was read, as the keys.
        self.notes: dict[str, None] = {}
        #: The settings and environment variables of which it took the default, as the keys.
        self.defaults: dict[str, None] = {}
        #: What each expression came to, every time that it was worked out.
        self.seen: dict[ast.expr, list[Any]] = defaultdict(list)
        #: Whether the function makes the request itself, has the answers, and has looked at one.
        self.asks = self.answered = self.has_read = False
        self._requests = {each.node: each for each in self.budget.each(found.askings) if not each.for_caller}

    def answers(self, node: ast.expr | None = None) -> Any:
        """Make what asking gives. `node` is the call that asks, if the answers do not come as a parameter."""
        if node and self.answered:
            raise _another(node)
        self.answered, self.asks = True, node is not None
        return self.reply(next(iter(self.found.asked.values()))) if self.found.lone else Answers()

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.seen[node].append(value := super().value(node, scope))
        if isinstance(value, Written) and value.default_of:
            self.defaults[value.default_of] = None
        return value

    def attempt(self, node: ast.expr, scope: Scope) -> Any:
        if isinstance(value := super().attempt(node, scope), Unknown):
            self.module.effects.forget(node, scope, value.problem)
        return value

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

    def certain(self, test: ast.expr, scope: Scope) -> bool:
        if not isinstance(truth := self.truth(test, scope), bool):
            raise unreadable(test, "depends on an answer where a rule cannot")
        return truth

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.BoolOp():
                return self._either(node, scope)
            case ast.UnaryOp(ast.USub(), given) if isinstance(negated := self.value(given, scope), Measured):
                return self._sum(ast.Mult(), negated, -1, node)
            case ast.UnaryOp(op=ast.Not()):
                return value_of(self.truth(node, scope))
            case ast.Compare():
                sides = itertools.pairwise(self.value(side, scope) for side in (node.left, *node.comparators))
                links = zip(sides, node.ops, strict=True)
                return value_of(joined(And, (self.comparer.compare(a, op, b, node) for (a, b), op in links)))
            case ast.IfExp() if not isinstance(test := self.truth(node.test, scope), bool):
                return Cases(((test, self.value(node.body, scope)), (True, self.value(node.orelse, scope))))
            case ast.Call() if asking := self._request(node, scope):
                return self._ask(asking, node, scope)
            case ast.Call(
                func=ast.Name(id="abs"),
                args=[ast.BinOp(ast.BinOp(left, ast.Mult(), right), ast.Sub(), ast.Constant(1))],
            ) if scope.find("abs") == External("builtins.abs"):
                match self.value(left, scope), self.value(right, scope):
                    case (2, Measured(Answer(measure="value") as p)) | (Measured(Answer(measure="value") as p), 2):
                        return Measured(p.replace(measure="confidence"))
        return super().evaluate(node, scope)

    def listed(self, node: ast.ListComp, scope: Scope) -> Any:
        items = []
        for inner, tests in self.rounds(node.generators, scope):
            if (there := joined(And, (self.truth(test, inner) for test in tests))) is not False:
                items.append((there, self.attempt(node.elt, inner)))
        return [item for _, item in items] if all(there is True for there, _ in items) else Fired(tuple(items))

    def attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        match owner:
            case Answers() if isinstance(self.found.askable, Class):
                if name in self.found.asked:
                    return self.reply(self.found.asked[name], node)
                member = self.found.askable.attribute(name)
                if isinstance(member, Function) and member.is_property:
                    return self.call(member, [owner], {}, node)  # type: ignore[arg-type]
                if name in self.found.askable.attributes and not isinstance(member, Function):
                    return self._class_constant(self.found.askable, name, node)
                raise unreadable(node, f"is not a question of {self.found.battery.name}")
            case Answers() if self._is_sdk and name in (*_SDK_GROUPS, *_STATUS, *_BODY):
                return _STATUS.get(name) or Answers(_SDK_GROUPS.get(name, ""))
            case Reply():
                return answers.attribute(owner, name, node)
            case Record():
                return Measured(Field(path=name))
            case Measured(Field(path=path)):
                if name in answers.NAMES and "." in path and path.rpartition(".")[2] in self.found.asked:
                    raise unreadable(node, "is from a second set of answers, and a decision reads one")
                return Measured(Field(path=f"{path}.{name}"))
            case Picked() | Cases():
                return self._mapped(owner, lambda value: self.attribute(value, name, node))
            case Instance(by_default=True) if is_scalar(owner.given.get(name, ())) and not is_number(owner.given[name]):
                self.defaults[f"{owner.of.node.name}.{name}"] = None
        return super().attribute(owner, name, node)

    def item(self, owner: Any, key: Any, node: ast.expr) -> Any:
        match owner, key:
            case Answers(), str() if not isinstance(self.found.askable, Class):
                if key == "answers" and key not in self.found.asked:
                    return owner
                if key not in self._group(owner):
                    raise unreadable(node, f"is not a question of {self.found.battery.name}")
                return self.reply(self.found.asked[key], node)
            case _, Picked() | Cases():
                return self._mapped(key, lambda value: self.item(owner, value, node))
            case Picked() | Cases(), _:
                return self._mapped(owner, lambda value: self.item(value, key, node))
            case Reply(distribution=True), _:
                return answers.probability(owner, key, node)
            case Reply(), str() if self._is_sdk:
                return answers.attribute(replace(owner, raw=True), key, node)
            case Fired(), 0:
                return Cases((*owner.items, (True, Unknown(unreadable(node, "may be read of an empty list")))))
            case Record(), str():
                return Measured(Field(path=key))
            case Measured(Field(path=path)), str():
                return Measured(Field(path=f"{path}.{key}"))
        return super().item(owner, key, node)

    def method(self, owner: Any, name: str, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        given = [*arguments, *keywords.values()]
        match owner, name, given:
            case Reply(distribution=True), "values", []:
                return Probabilities(owner.asked)
            case Reply(distribution=True), "items", []:
                return list(answers.distribution(owner).items())
            case Reply() | Answers(), "get", [key] | [key, _] if owner != Answers() or not isinstance(
                self.found.askable, Class
            ):
                return self.item(owner, self.heap.known(key), node)
            case Answers(), "items" | "keys" | "values", [] if not isinstance(self.found.askable, Class):
                replies = {key: self.reply(asked, node) for key, asked in self._group(owner).items()}
                return super().method(replies, name, [], {}, node)
            case Answers(), _, _ if self._is_sdk and name in _BODY:
                return owner
            case Reply(asked), _, [limit] if asked.style == "typed" and (asked.question.kind, name) in answers.METHODS:
                measured = answers.attribute(owner, answers.METHODS[asked.question.kind, name], node)
                return value_of(self.comparer.compare(measured, ast.GtE(), limit, node))
            case Answers(), _, _ if isinstance(holder := self.found.askable, Class):
                if isinstance(member := holder.attribute(name), Function):
                    return self.call(member, member.arguments(owner, arguments), keywords, node)
            case dict(), "get", [Picked() | Cases() as key, *rest]:
                return self._mapped(key, lambda value: self.method(owner, name, [value, *rest], keywords, node))
            case str(), "join", [Fired() as fired]:
                texts = [
                    (there, self.formatted(self.heap.known(item), "", node)) for there, item in self.entries(fired)
                ]
                text, is_exact = signals.listing(owner, texts, self.joined)
                if not is_exact:
                    self.notes[f"The reason on line {node.lineno} names every signal that may have fired."] = None
                return text
            case Picked() | Cases(), _, _ if name not in MUTATORS:
                return self._mapped(owner, lambda value: self.method(value, name, arguments, keywords, node))
        if isinstance(owner, Symbol):
            raise unreadable(node, "is not something that a rule can read")
        return super().method(owner, name, arguments, keywords, node)

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        name = callee.name.removeprefix("builtins.") if isinstance(callee, External) and not keywords else ""
        match name, arguments:
            case _, [Cases() as first, *rest] if name:
                return self._mapped(self.heap.known(first), lambda value: self.call(callee, [value, *rest], {}, node))
            case _, [Fired() as fired, *_] if name:
                return signals.call(name, self.heap.known(fired), arguments[1:], node)
            case "json.loads" | "json.load" | "dict", [Answers() | Reply() as same]:
                return same
            case "isinstance", [Answers() | Reply() | Measured(Answer()) as value, kinds]:
                return self._is_instance(value, kinds, node)
            case "sum", [items]:
                parts = [self.heap.known(part) for part in self.heap.items(items)]
                if all(isinstance(part, Test | bool) for part in parts):
                    return Count(tuple(self._truth_of(part, node) for part in parts))
                return reduce(lambda total, part: self._sum(ast.Add(), total, part, node), parts)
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
            case "int" | "str", [Picked() as picked]:
                return (
                    picked.map(int)
                    if name == "int"
                    else self._mapped(picked, lambda value: super(Symbolic, self).call(callee, [value], {}, node))
                )
            case "float", [Measured() as measured]:
                return measured
            case MOST_PROBABLE.name, [Reply(asked, False)]:
                return answers.measure(asked, "top")
            case AT_LEAST.name, [Reply(asked, False), int(rung)]:
                return answers.measure(asked, "at_least", list(asked.values)[rung])
        if (
            isinstance(callee, External)
            and callee.name.startswith(("builtins.", "math."))
            and any(isinstance(each, Symbol) for each in arguments)
        ):
            raise unreadable(node, "computes something that a rule cannot")
        return super().call(callee, arguments, keywords, node)

    def joined(self, parts: list[Any]) -> Any:
        for index, part in enumerate(parts):
            if isinstance(part, Cases):
                return self._mapped(part, lambda value: self.joined([*parts[:index], value, *parts[index + 1 :]]))  # noqa: B023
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
        if isinstance(value, Cases):
            return self._mapped(value, lambda each: self.formatted(each, spec, node))
        if isinstance(value, Picked):
            if not self.heap.exported and any(
                member is not None and shown != member for member, shown in value.values.items()
            ):
                self.notes[f"The reason on line {node.lineno} shows an option by its name."] = None
            return Text((Shown.parse({"operand": value.operand, "spec": spec}),))
        if isinstance(value, Measured) or (isinstance(value, Written) and value.name):
            return Text((Shown.parse({"operand": self.comparer.operand(value), "spec": spec}),))
        return value if isinstance(value, Text) and not spec else super().formatted(value, spec, node)

    def combine(self, left: Any, right: Any, node: ast.BinOp) -> Any:
        if isinstance(left, Cases):
            return self._mapped(left, lambda value: self.combine(value, right, node))
        if isinstance(right, Cases):
            return self._mapped(right, lambda value: self.combine(left, value, node))
        if isinstance(node.op, ast.Add) and isinstance(left, Text | str) and isinstance(right, Text | str):
            return self.joined([left, right])
        if isinstance(node.op, ast.Add) and Fired in (type(left), type(right)):
            return Fired((*self.entries(left), *self.entries(right)))
        if isinstance(left, Symbol) or isinstance(right, Symbol):
            return self._sum(node.op, left, right, node)
        return super().combine(left, right, node)

    def bind(self, target: ast.expr, value: Any, scope: Scope, *, naming: bool = True) -> None:
        if isinstance(value, Cases) and isinstance(target, ast.Tuple):
            try:
                value = tuple(self.item(value, position, target) for position in range(len(target.elts)))
            except (LookupError, TypeError):
                raise unreadable(target, "is assigned in a way that cannot be followed") from None
        super().bind(target, value, scope, naming=naming)

    def entries(self, items: Any) -> tuple[tuple[Truth, Any], ...]:
        """List a list's items, each with when it is there."""
        if isinstance(self.heap.known(items), Fired):
            self.budget.spend(len(items.items))
            return items.items  # type: ignore[no-any-return]
        return tuple((True, item) for item in self.heap.items(items))

    @property
    def _is_sdk(self) -> bool:
        return next(iter(self.found.asked.values())).style == "sdk"

    def _group(self, group: Answers) -> dict[str, Asked]:
        return {key: asked for key, asked in self.found.asked.items() if group.kind in ("", asked.question.kind)}

    def _sum(self, op: ast.operator, left: Any, right: Any, node: ast.expr) -> Any:
        if isinstance(op, ast.Mult) and is_number(left):
            left, right = right, left
        sides: list[Any] = [
            float(side) if is_number(side) else getattr(side, "operand", None) for side in (left, right)
        ]
        are_answers = all(isinstance(side, float | Answer | Sum) for side in sides) and Picked not in (
            type(left),
            type(right),
        )
        if not are_answers or type(op) not in _SUMS or not (isinstance(op, ast.Add | ast.Sub) or is_number(right)):
            raise unreadable(node, "computes something other than a weighted sum of answers")
        if isinstance(op, ast.Add) and left == 0 and not self.heap.exported:  # where a running total starts
            return right
        total = _SUMS[type(op)](*sides)
        check_size(total, self.budget, node.lineno)
        return total if isinstance(total, float) else Measured(total)

    def _either(self, node: ast.BoolOp, scope: Scope) -> Any:
        """As a value, `a or b` is a or b itself, which is its truth only if both are truth values."""
        is_or, parts = isinstance(node.op, ast.Or), list[Any]()
        for each in node.values:
            part = self.value(each, scope)
            if (
                isinstance(part, Measured)
                and is_or
                and getattr(node.values[-1], "value", None) == 0
                and len(node.values) == 2
                and is_always_there(part)
            ):
                return part
            truth = None if each is node.values[-1] else self._truth_of(part, each)
            if truth is not (not is_or):
                parts.append((truth, part))
            if truth is is_or:
                break
        if all(isinstance(part, Test | bool) or getattr(part, "is_bool", False) for _, part in parts):
            return self._gather(Or if is_or else And, [part for _, part in parts], node)
        *first, (_, last) = parts
        settling = ((truth if is_or else negation(truth), part) for truth, part in first)
        return Cases((*settling, (True, last))) if first else last

    def _is_instance(self, value: Symbol, kinds: Any, node: ast.Call) -> bool:
        names = {
            getattr(kind, "name", "").rpartition(".")[2] for kind in (kinds if isinstance(kinds, tuple) else [kinds])
        }
        if isinstance(value, Measured):
            if names <= {"int", "float", "bool", "str"}:
                return "float" in names
        elif self._is_sdk and names & {"dict", "Mapping"}:
            return True
        elif isinstance(value, Reply) and all(name.endswith("Answer") for name in names):
            return f"{value.asked.question.kind.title()}Answer" in names
        raise unreadable(node)

    def _truth_of(self, value: Any, node: ast.expr) -> Truth:
        match self.heap.known(value):
            case Test():
                return value.condition  # type: ignore[no-any-return]
            case Measured(is_bool=True):
                return self.comparer.compare(value, ast.Eq(), True, node)
            case Cases() | Picked():
                return self.comparer.over(value, lambda each: self._truth_of(each, node), node)
            case Fired():
                return joined(Or, (there for there, _ in value.items))
            case Count():
                return joined(Or, value.of)
            case Answers() | Instance() | Made():
                return True
            case Reply() if self._is_sdk:
                return True
        if is_scalar(value) or (isinstance(value, dict | list | tuple) and not isinstance(value, Partial)):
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
            return change(self.heap.known(each))

        if isinstance(value, Cases):
            return Cases(
                tuple((applies, each if isinstance(each, Unknown) else counted(each)) for applies, each in value.cases)
            )
        return value.map(counted)

    def _class_constant(self, holder: Class, name: str, node: ast.expr) -> Any:
        """Find a class's constant. A field's default is not one: whoever builds the battery may set the field."""
        if name in holder.fields:
            raise unreadable(node, f"is not a question of {self.found.battery.name}")
        return super().attribute(holder, name, node)

    def reply(self, asked: Asked, node: ast.expr | None = None) -> Any:
        self.has_read = True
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

    def _request(self, node: ast.Call, scope: Scope) -> Asking | None:
        asking = self._requests.get(node) or asking_of(node, scope, self, self.module.effects)
        return None if asking and asking.is_assumed and self.answered else asking

    def _ask(self, asking: Asking, node: ast.Call, scope: Scope) -> Any:
        if node not in self._requests:
            questions = self.heap.known(asking.arguments.get("questions"))
            is_ours = questions is self.found.askable or (
                wording_of(read_questions(self.module.reader, questions, node.lineno))
                == wording_of(self.found.asked.values())
            )
            if not is_ours:
                raise _another(node)
        if asking.is_assumed:
            self.notes[
                f"On line {node.lineno}, {quoted(node.func)} is taken to ask, and to give the answers unchanged."
            ] = None
        if asking.by_plugin and self.value(node.func, scope) == ASK_WITH_INFO:
            return self.answers(node), Unknown(unreadable(node, "gives details of the call, which a rule cannot read"))
        return self.answers(node)


def _another(node: ast.expr) -> Foreign:
    return Foreign(node.lineno, "is another request, and a decision reads one set of answers", node)
