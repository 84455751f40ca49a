"""Which functions are about a battery, and what their parameters stand for."""

import ast
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

from batteries.formats.python.read.answers import NAMES as ANSWER_NAMES
from batteries.formats.python.read.declarations import resolve
from batteries.formats.python.read.discovery import Found
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import OWN, Class, Function
from batteries.formats.python.read.requests import SENDERS, SYSTEM_ONE
from batteries.formats.python.read.source import FunctionNode, last_word

_LOOPS = ast.For | ast.AsyncFor | ast.While | ast.ListComp | ast.DictComp | ast.SetComp | ast.GeneratorExp
_GROUPS = ("answers", "nouls", "choices", "scores")


class Outline:
    """What a function mentions, found without understanding it."""

    def __init__(self, module: Module, function: Function) -> None:
        self.function, self.name, self._module = function, function.node.name, module
        self.parameters = function.parameters
        self.nodes = [node for statement in function.node.body for node in module.heap.budget.walk(statement)]
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self.callees = {last_word(call.func) for call in self.calls}
        self.branches = any(isinstance(node, ast.If | ast.IfExp | ast.Match) for node in self.nodes)
        #: Whether it makes a request, itself or through other functions.
        self.asks = False
        self.returns = [node.value for node in self.nodes if isinstance(node, ast.Return) and node.value]

    @cached_property
    def annotations(self) -> dict[str, Any]:
        reader, scope = self._module.reader, self.function.scope
        return {each.arg: resolve(reader, each.annotation, scope, each.lineno) for each in self.parameters}

    @cached_property
    def words(self) -> set[str]:
        """Every attribute and string in it."""
        found = (getattr(node, "attr", None) or getattr(node, "value", None) for node in self.nodes)
        return {word for word in found if isinstance(word, str)}

    @cached_property
    def returned_words(self) -> set[str]:
        """All that may name one of its outcomes."""
        firsts = [node.elts[0] if isinstance(node, ast.Tuple) and node.elts else node for node in self.returns]
        if not all(isinstance(first, ast.Constant | ast.Attribute) for first in firsts):
            return self.words
        return {word for first in firsts for word in _words(first)}

    def compared_with(self, parameter: str) -> set[str]:
        """List the strings and members that a parameter is compared with."""
        words: set[str] = set()
        for node in self._module.heap.budget.each(self.nodes):
            if isinstance(node, ast.Compare) and getattr(node.left, "id", None) == parameter:
                words |= _words(node.comparators[0])
            elif isinstance(node, ast.Match) and getattr(node.subject, "id", None) == parameter:
                words = words.union(*(_words(case.pattern) for case in node.cases))
        return words

    def answer_parameters(self, found: Found) -> set[str]:
        """List the parameters that are named after a question, and read as its answer."""
        names = found.asked.keys() & {each.arg for each in self.parameters if each.arg not in OWN}
        return {name for name in names if not self._taken_from[name].isdisjoint(ANSWER_NAMES)}

    def answers_parameter(self, found: Found, all_found: list[Found]) -> str | None:
        """Find the parameter that is annotated as the battery, or else the likeliest, if a question is named."""
        self._module.heap.budget.spend(len(all_found) * (1 + len(self.parameters)))
        if not self.parameters:
            return None
        first = self.parameters[0].arg
        if first == "cls" and self._module.heap.exported:  # it reads one answer from a reply
            return None
        if first == "self" and isinstance(found.askable, Class) and found.askable.attribute(self.name) is self.function:
            return first
        for name, annotation in self.annotations.items():
            if found.is_a(annotation):
                return name
        if any(asking.node in self.calls for asking in found.askings) or self.answer_parameters(found):
            return None
        possible = [
            name
            for name, annotation in self.annotations.items()
            if name not in OWN and not _is_scalar_type(annotation) and not any(f.is_a(annotation) for f in all_found)
        ]
        if found.lone and len(all_found) > 1:
            return None
        signs = {"certain", "at", "at_least", "confidence"} if found.lone else found.asked.keys()
        mentions = not self.words.isdisjoint(signs)
        for taken in (signs, _GROUPS if mentions else ()):
            if direct := [name for name in possible if not self._taken_from[name].isdisjoint(taken)]:
                return direct[0]
        mentions |= not found.lone and "getattr" in self.callees
        return first if first in possible and mentions and not self.asks else None

    @cached_property
    def _taken_from(self) -> dict[str, set[str]]:
        """The attributes and keys that are read of each name."""
        taken: dict[str, set[str]] = defaultdict(set)
        for node in self.nodes:
            match node:
                case ast.Attribute(ast.Name(name), word) | ast.Subscript(ast.Name(name), ast.Constant(str(word))):
                    taken[name].add(word)
                case ast.Call(ast.Attribute(ast.Name(name), "get"), [ast.Constant(str(word)), *_]):
                    taken[name].add(word)
        return taken


class Outlines:
    """The functions of a module, those beside it that they call, and who calls whom, going by names."""

    def __init__(self, module: Module) -> None:
        self._budget = module.heap.budget
        self.own = [Outline(module, function) for function in module.functions if not function.is_replaced]
        self.all = list(self.own)
        self.callers: dict[str, list[Outline]] = defaultdict(list)
        beside = defaultdict(list)
        for function in module.project.functions:
            beside[function.node.name].append(function)
        for outline in self.all:  # which grows
            for name in sorted(outline.callees):
                self.callers[name].append(outline)
                self.all += [Outline(module, function) for function in beside.pop(name, ())]
        self._requests = {asking.node for asking in module.askings}
        self._askers = {SYSTEM_ONE}
        waiting = [each for each in self.all if self._sends(each)]
        while waiting:
            if not (outline := waiting.pop()).asks:
                outline.asks = True
                self._askers.add(outline.name)
                waiting += self.callers[outline.name]

    def _sends(self, outline: Outline) -> bool:
        is_by_hand = not outline.callees.isdisjoint(SENDERS) and "questions" in outline.words
        if is_by_hand:
            self._requests.update(call for call in outline.calls if last_word(call.func) in SENDERS)
        return SYSTEM_ONE in outline.callees or not self._requests.isdisjoint(outline.calls)

    def asks(self, code: ast.AST) -> bool:
        """Tell whether some code may make a request."""
        calls = (node for node in self._budget.walk(code) if isinstance(node, ast.Call))
        return any(call in self._requests or last_word(call.func) in self._askers for call in calls)

    def above(self, outline: Outline) -> list[Outline]:
        """List the functions through which one is called, nearest first."""
        found = {outline: None}
        for each in (waiting := [outline]):
            new = [caller for caller in self._budget.each(self.callers[each.name]) if caller not in found]
            found |= dict.fromkeys(new)
            waiting += new
        return waiting[1:]


def loop_that_asks(function: FunctionNode, asks: Callable[[ast.AST], bool]) -> ast.stmt | ast.expr | None:
    """Find a loop that asks in each round. One that retries a request is none."""
    for loop in ast.walk(function):
        if isinstance(loop, _LOOPS) and asks(loop):
            match loop:
                case ast.While() | ast.For(iter=ast.Call(ast.Name("range"))) if any(
                    isinstance(node, ast.Try) and asks(node) for node in ast.walk(loop)
                ):
                    pass
                case _:
                    return loop
    return None


def _words(tree: ast.AST) -> set[str]:
    found = (node.attr if isinstance(node, ast.Attribute) else getattr(node, "value", None) for node in ast.walk(tree))
    return {word for word in found if isinstance(word, str)}


def _is_scalar_type(annotation: Any) -> bool:
    return getattr(annotation, "name", None) in ("builtins.str", "builtins.int", "builtins.float", "builtins.bool")
