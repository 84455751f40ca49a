"""A battery's routing functions as decisions. Each is read whole or left out whole."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from batteries.base.ids import unused_name
from batteries.design.policy import Decision, Earlier, Field, Policy, ThresholdRef, find
from batteries.design.policy_checks import check_policy
from batteries.formats.python.read import flow
from batteries.formats.python.read.discovery import Found
from batteries.formats.python.read.expressions import parameters
from batteries.formats.python.read.flow import Case
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import (
    OWN,
    Class,
    External,
    Function,
    Instance,
    Scope,
    Unknown,
    Written,
    named,
)
from batteries.formats.python.read.questions import is_question
from batteries.formats.python.read.rules import Read, Writer
from batteries.formats.python.read.source import Unreadable, last_word, refused, unreadable
from batteries.formats.python.read.subjects import Outline
from batteries.formats.python.read.symbolic import Symbolic
from batteries.formats.python.read.symbols import Cases, Measured, Symbol
from batteries.formats.python.read.thresholds import Numbers

_INERT_DECORATORS = {"task", "trace", "property", "cached_property", "staticmethod", "cache", "lru_cache"}
#: A parameter of one of these names is the record itself, not a field of it.
_WHOLE_RECORD = ("record", "meta", "state", "row")


class Router:
    """Reads one battery's functions as decisions. `listed` has the outcomes that an export gives for each."""

    def __init__(
        self,
        module: Module,
        outlines: Sequence[Outline],
        found: Found,
        all_found: list[Found],
        listed: Mapping[str, Sequence[str]],
    ) -> None:
        self.module, self.found, self.listed, self._all_found = module, found, listed, all_found
        self.numbers = Numbers()
        self._subjects = {o: name for o in outlines if (name := o.answers_parameter(found, all_found))}
        self._asks = {asking.node for asking in found.askings}
        askers = {o.name for o in outlines if self._asks.intersection(o.calls)}
        reading = askers | {o.name for o in self._subjects}
        self._candidates = {
            o.function: o
            for o in outlines
            if (o in self._subjects and (o.returns or o.branches))
            or (o.branches and (o.name in askers or o.callees & reading))
        }
        self._attempts: dict[Function, Read | Unreadable] = {}
        #: In an order in which each comes after those that it reads.
        self.read: dict[Function, Read] = {}
        for function in self._candidates:
            self.attempt(function)

        helpers = {helper for read in self.read.values() for helper in read.helpers}
        self.left_out = {
            f: why for f, why in self._attempts.items() if isinstance(why, Unreadable) and f not in helpers
        }
        #: Functions that are accounted for, as a decision or as a part of one.
        self.understood = {*self.read, *helpers}
        if not module.heap.exported:
            self.read = _standing_alone(self.read, helpers)

    def is_annotated(self, function: Function) -> bool:
        """Tell whether a function says that it takes this battery."""
        return any(map(self.found.is_a, self._candidates[function].annotations.values()))

    def attempt(self, function: Function) -> Read | None:
        if function in self._candidates and function not in self._attempts:
            self._attempts[function] = Unreadable(function.node.lineno, "it depends on its own outcome")
            try:
                self._attempts[function] = self.read[function] = self._read(self._candidates[function])
            except Unreadable as problem:
                self._attempts[function] = problem
        return self.read.get(function)

    def _read(self, outline: Outline) -> Read:
        function, node = outline.function, outline.function.node
        if loop := outline.loop_around(self._asks):
            raise Unreadable(loop.lineno, "it asks in a loop, and a decision reads one set of answers")
        for scope in () if function.is_method else (function.scope, self.module.scope):
            if isinstance(replaced := scope.names.get(node.name), Unknown):
                raise replaced.problem
        reader = _Reader(self)
        notes: list[str] = []
        arguments = {each.arg: self._argument(outline, each, reader, notes) for each in outline.parameters}
        found = reader.cases_of(function, dict(arguments))
        listed = self.listed.get(node.name, ())
        taken = [*self.found.asked, *(read.decision.name for read in self.read.values())]
        read = Writer(self.numbers, reader.heap, node).read(unused_name(node.name, taken), found, listed)
        read.arguments, read.helpers, read.asks = arguments, reader.helpers, reader.asks
        self._check(read.decision, node.lineno)
        if not self.module.heap.exported:
            if paths := dict.fromkeys(each.path for each in find(Field, read.decision)):
                notes.append(f"{node.name}() takes {', '.join(paths)} from each record's fields.")
            notes += [f"The reason on line {line} shows an option by its name." for line in sorted(reader.respelled)]
            read.notes = notes
        return read

    def _check(self, decision: Decision, line: int) -> None:
        needed = (*(read.decision for read in self.read.values()), decision)
        self.module.heap.budget.spend(sum(50 + 100 * len(each.comparisons) for each in needed))
        used = dict.fromkeys(reference.name for reference in find(ThresholdRef, needed))
        try:
            policy = Policy.parse({"thresholds": [{"name": name, "value": 0} for name in used], "decisions": needed})
            check_policy(policy, self.found.battery.by_id)
        except ValueError as error:
            raise refused(line, error) from None

    def _argument(self, outline: Outline, parameter: ast.arg, reader: Symbolic, notes: list[str]) -> Any:
        name, default = parameter.arg, outline.function.defaults.get(parameter.arg)
        if self._subjects.get(outline) == name:
            return reader.answers()
        annotation = outline.annotations[name]
        if is_question(annotation) or any(other.is_a(annotation) for other in self._all_found):
            return _unknown(parameter, "is a second set of answers, and a decision reads one")
        if name in OWN and outline.function.is_method:
            return _unknown(parameter, "is an object that is made while the program runs")
        # An empty default is no setting: it stands in for what a record lacks.
        if isinstance(default, Written | Instance | Unknown) or (isinstance(default, dict | tuple) and default):
            if self._is_passed(outline, parameter):
                return _unknown(parameter, "has a default that a call overrides")
            return named(default, name)
        others = [other for other in self._candidates.values() if other is not outline]
        self.module.heap.budget.spend(len(others))
        sources = [other for other in others if other.name == name]
        if not sources and not self.module.heap.exported and (words := outline.compared_with(name)):
            sources = [other for other in others if words <= other.returned_words and name not in other.annotations]
            notes += [f"{outline.name}() takes “{name}” to be the outcome of {other.name}()." for other in sources]
        if not sources:
            is_bool = annotation == External("builtins.bool")
            is_record = name in _WHOLE_RECORD and not self.module.heap.exported
            return _Record() if is_record else Measured(Field(path=name), is_bool)
        if len(sources) == 1 and (earlier := self.attempt(sources[0].function)):
            return earlier.outcome
        which = " or ".join(f"{source.name}()" for source in sources)
        why = "which is not imported" if len(sources) == 1 else "and nothing says which"
        return _unknown(parameter, f"is the outcome of {which}, {why}")

    def _is_passed(self, outline: Outline, parameter: ast.arg) -> bool:
        """Tell whether any call in the module gives the parameter another value than its default."""
        position = outline.parameters.index(parameter) - (outline.parameters[0].arg == "self")
        for node in self.module.heap.budget.walk(self.module.tree):
            if not isinstance(node, ast.Call):
                continue
            callee, *given = node.args if last_word(node.func) == "partial" and node.args else [node.func, *node.args]
            by_name = any(keyword.arg in (parameter.arg, None) for keyword in node.keywords)
            by_position = len(given) > position or any(isinstance(each, ast.Starred) for each in given)
            if last_word(callee) == outline.name and (by_name or by_position):
                return True
        return False


def _standing_alone(read: dict[Function, Read], helpers: set[Function]) -> dict[Function, Read]:
    """Drop the functions that are a part of another, that decide nothing, or that repeat another."""
    earlier = {each.decision for one in read.values() for each in find(Earlier, one.decision)}
    kept: dict[Function, Read] = {}
    for function, one in read.items():
        is_part = function in helpers and (one.is_predicate or function.node.name.startswith("_"))
        repeats = any(
            (other.rules, other.default) == (one.decision.rules, one.decision.default)
            for other in (kept[helper].decision for helper in one.helpers if helper in kept)
        )
        if one.decision.id in earlier or (one.decision.rules and not is_part and not repeats):
            kept[function] = one
    return kept


def _unknown(parameter: ast.arg, why: str) -> Unknown:
    return Unknown(Unreadable(parameter.lineno, f"“{parameter.arg}” {why}"))


@dataclass(frozen=True)
class _Record(Symbol):
    """All of a record's fields."""


class _Reader(Symbolic):
    """Reads one function. A call of another is that decision's outcome, or else is read in place."""

    def __init__(self, router: Router) -> None:
        super().__init__(router.module, router.found, router.numbers)
        self._router = router
        self.helpers: set[Function] = set()

    def cases_of(self, function: Function, arguments: dict[str, Any]) -> list[Case]:
        node = function.node
        if function in self._calling:
            raise Unreadable(node.lineno, f"{node.name}() calls itself")
        for decorator, word in zip(node.decorator_list, function.decorators, strict=True):
            if word not in _INERT_DECORATORS:
                raise unreadable(decorator, "may change what the function returns")
        if isinstance(self.found.askable, Class) and (hook := self.found.askable.hook):
            raise Unreadable(hook.lineno, f"{hook.name}() may change the answers before they are read")
        self._calling.append(function)
        try:
            return flow.completed(flow.cases(self, node.body, Scope(function.scope, arguments)), node)
        finally:
            self._calling.pop()

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        if not isinstance(callee, Function):
            return super().call(callee, arguments, keywords, node)
        given = parameters(callee, arguments, keywords, node)
        is_returned = any(getattr(statement, "value", None) is node for statement in self._returns())
        earlier = None if is_returned else self._router.attempt(callee)
        if earlier and not earlier.is_predicate and all(_same(given[n], v) for n, v in earlier.arguments.items()):
            if earlier.asks:
                self.answers(node)
                self.asks = True
            return earlier.result
        found = self.cases_of(
            callee, {name: named(v, name) if v is callee.defaults.get(name) else v for name, v in given.items()}
        )
        self.helpers.add(callee)
        return found[0].value if len(found) == 1 else Cases(tuple((case.when, case.value) for case in found))

    def attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        return Measured(Field(path=name)) if isinstance(owner, _Record) else super().attribute(owner, name, node)

    def item(self, owner: Any, key: Any, node: ast.expr) -> Any:
        if isinstance(owner, _Record) and isinstance(key, str):
            return Measured(Field(path=key))
        return super().item(owner, key, node)

    def _returns(self) -> Iterator[ast.Return]:
        return (node for node in self.budget.walk(self._calling[-1].node) if isinstance(node, ast.Return))


def _same(given: Any, expected: Any) -> bool:
    if isinstance(expected, Written):
        return isinstance(given, Written) and given.node is expected.node
    return given is expected or (not isinstance(expected, dict | tuple) and given == expected)
