"""Which functions are about a battery, and what their parameters stand for."""

import ast
from collections import defaultdict
from functools import cached_property
from typing import Any

from batteries.formats.python.read.declarations import resolve
from batteries.formats.python.read.discovery import Found
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import OWN, Class, Function
from batteries.formats.python.read.source import last_word


class Outline:
    """What a function mentions, found without understanding it."""

    def __init__(self, module: Module, function: Function) -> None:
        self.function, self.name, self._module = function, function.node.name, module
        signature = function.node.args
        self.parameters = [*signature.posonlyargs, *signature.args, *signature.kwonlyargs]
        self._nodes = [node for statement in function.node.body for node in module.heap.budget.walk(statement)]
        self.calls = [node for node in self._nodes if isinstance(node, ast.Call)]
        self.callees = {last_word(call.func) for call in self.calls}
        self.branches = any(isinstance(node, ast.If | ast.IfExp | ast.Match) for node in self._nodes)
        self.returns = [node.value for node in self._nodes if isinstance(node, ast.Return) and node.value]

    @cached_property
    def annotations(self) -> dict[str, Any]:
        reader, scope = self._module.reader, self.function.scope
        return {each.arg: resolve(reader, each.annotation, scope, each.lineno) for each in self.parameters}

    @cached_property
    def words(self) -> set[str]:
        """Every attribute and string in it."""
        found = (getattr(node, "attr", None) or getattr(node, "value", None) for node in self._nodes)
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
        for node in self._module.heap.budget.each(self._nodes):
            if isinstance(node, ast.Compare) and getattr(node.left, "id", None) == parameter:
                words |= _words(node.comparators[0])
            elif isinstance(node, ast.Match) and getattr(node.subject, "id", None) == parameter:
                words = words.union(*(_words(case.pattern) for case in node.cases))
        return words

    def loop_around(self, calls: set[ast.Call]) -> ast.stmt | None:
        loops = (node for node in self._nodes if isinstance(node, ast.For | ast.AsyncFor | ast.While))
        return next((loop for loop in loops if calls.intersection(self._module.heap.budget.walk(loop))), None)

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
        if any(asking.node in self.calls for asking in found.askings):
            return None
        possible = [
            name
            for name, annotation in self.annotations.items()
            if name not in OWN and not _is_scalar_type(annotation) and not any(f.is_a(annotation) for f in all_found)
        ]
        if found.lone and len(all_found) > 1:
            return None
        signs = {"certain", "at", "at_least", "confidence"} if found.lone else found.asked.keys()
        if direct := [name for name in possible if not self._taken_from[name].isdisjoint(signs)]:
            return direct[0]
        mentions = not self.words.isdisjoint(signs) or (not found.lone and "getattr" in self.callees)
        return first if first in possible and mentions else None

    @cached_property
    def _taken_from(self) -> dict[str, set[str]]:
        """The attributes and keys that are read of each name."""
        taken: dict[str, set[str]] = defaultdict(set)
        for node in self._nodes:
            match node:
                case ast.Attribute(ast.Name(name), word) | ast.Subscript(ast.Name(name), ast.Constant(str(word))):
                    taken[name].add(word)
        return taken


def _words(tree: ast.AST) -> set[str]:
    found = (node.attr if isinstance(node, ast.Attribute) else getattr(node, "value", None) for node in ast.walk(tree))
    return {word for word in found if isinstance(word, str)}


def _is_scalar_type(annotation: Any) -> bool:
    return getattr(annotation, "name", None) in ("builtins.str", "builtins.int", "builtins.float", "builtins.bool")
