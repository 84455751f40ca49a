"""Working out the expressions that depend on constants alone. No code of the module's is ever run."""

import ast
import enum
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from batteries.formats.python.read import library
from batteries.formats.python.read.heap import Heap, Unordered
from batteries.formats.python.read.objects import (
    ANNOTATED,
    Applied,
    Class,
    EnumType,
    External,
    Function,
    Instance,
    Made,
    Scope,
    Sibling,
    Unknown,
    Written,
    is_number,
    is_scalar,
    named,
    written,
)
from batteries.formats.python.read.source import MAX_DEPTH, Unreadable, unreadable

COMPARATORS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_ENVIRONMENT = ("os.getenv", "os.environ.get")
_LARGEST = 1e300
_MISSING = object()

T = TypeVar("T")
STR = External("builtins.str")


class Evaluator:
    """Works out expressions of constants. A subclass says how the module's own functions and classes are called."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.budget = heap.budget
        #: Whether environment variables are taken to be unset, rather than unknown.
        self.unset = False
        self._calling: list[Function] = []
        #: The environment variables that have been asked for.
        self._variables: list[str] = []

    def attempt(self, node: ast.expr, scope: Scope) -> Any:
        if isinstance(node, ast.Name) and isinstance(found := scope.find(node.id), Unknown):
            return found
        try:
            return self.value(node, scope)
        except Unreadable as problem:
            return Unknown(problem, is_text=self._gives_text(node, scope))

    def _gives_text(self, node: ast.expr, scope: Scope) -> bool:
        """Tell whether an expression is sure to give a string, even though its value is not known."""
        self.budget.spend(1)
        match node:
            case ast.JoinedStr() | ast.Constant(str()):
                return True
            case ast.Name(name):
                found = scope.find(name)
                return isinstance(found, str) or (isinstance(found, Unknown) and found.is_text)
            case ast.Call(ast.Name(name)):
                return bool(scope.find(name) == STR)
            case ast.BinOp(left, ast.Add(), right):
                return self._gives_text(right, scope) or self._gives_text(left, scope)
            case ast.Subscript(text) | ast.Call(ast.Attribute(text, "strip" | "lower" | "format" | "join" | "replace")):
                return self._gives_text(text, scope)
        return False

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.budget.spend(6)
        try:
            return self.heap.made(self.heap.known(self.evaluate(node, scope)), node)
        except (TypeError, ValueError, LookupError, ArithmeticError):
            raise unreadable(node) from None

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Constant(value=str(text)):
                text.encode()  # a lone surrogate cannot be sent
                return text
            case ast.Constant(value=int(number) | float(number)) if is_number(number):
                return self._number(number, node)
            case ast.Constant():
                return node.value
            case ast.Name():
                if (found := scope.find(node.id, _MISSING)) is _MISSING:
                    raise unreadable(node, "is not defined in this file before it is used")
                return found
            case ast.Attribute():
                return self.attribute(self.value(node.value, scope), node.attr, node)
            case ast.Subscript():
                return self.item(self.value(node.value, scope), self.value(node.slice, scope), node)
            case ast.Tuple():
                return tuple(self._elements(node.elts, scope))
            case ast.List():
                return self._elements(node.elts, scope)
            case ast.Set():
                return Unordered(self._elements(node.elts, scope))
            case ast.Dict():
                return self._dict(node, scope)
            case ast.ListComp():
                return self.listed(node, scope)
            case ast.DictComp():
                loops = (each for each, tests in self.rounds(node.generators, scope) if self._all(tests, each))
                return {library.key(self.value(node.key, each)): self.attempt(node.value, each) for each in loops}
            case ast.JoinedStr():
                return self.joined([self.value(part, scope) for part in node.values])
            case ast.FormattedValue(conversion=-1):
                spec = self.value(node.format_spec, scope) if node.format_spec else ""
                return self.formatted(self.value(node.value, scope), spec, node)
            case ast.BinOp():
                return self.combine(self.value(node.left, scope), self.value(node.right, scope), node)
            case ast.UnaryOp(op=ast.USub()):
                return self._number(-self.value(node.operand, scope), node)
            case ast.Compare(ops=[op], comparators=[right]):
                return self.compare(self.value(node.left, scope), op, self.value(right, scope), node)
            case ast.IfExp():
                return self.value(node.body if self.certain(node.test, scope) else node.orelse, scope)
            case ast.UnaryOp(op=ast.Not()):
                return not self.certain(node.operand, scope)
            case ast.BoolOp(op, [*first, last]):
                settling = (part for part in first if self.certain(part, scope) == isinstance(op, ast.Or))
                return self.value(next(settling, last), scope)
            case ast.Await():
                return self.value(node.value, scope)
            case ast.Call():
                return self._call_or_default(node, scope)
        raise unreadable(node)

    def listed(self, node: ast.ListComp, scope: Scope) -> Any:
        return [
            self.attempt(node.elt, each)
            for each, tests in self.rounds(node.generators, scope)
            if self._all(tests, each)
        ]

    def attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        match owner:
            case External():
                return library.CONSTANTS.get(owner.child(name), owner.child(name))
            case Sibling():
                return owner.scope.find(name) if name in owner.scope.names else owner.child(name)
            case EnumType() if name in owner.members.__members__:
                return owner.members[name]
            case EnumType() if name != "__doc__":
                raise unreadable(node, f"is not a member of {owner.members.__name__}")
            case enum.Enum() if name in ("name", "value"):
                return getattr(owner, name)
            case Instance() | Class():
                return self._member(owner, name, node)
        raise unreadable(node)

    def _member(self, owner: Instance | Class, name: str, node: ast.expr) -> Any:
        holder, given = (owner.of, owner.given) if isinstance(owner, Instance) else (owner, {})
        found = given.get(name, holder.attribute(name, _MISSING))
        # A base class from a framework leaves alone what the class's own code defines.
        is_own = isinstance(found, Function) or (name in given and holder.attribute("__init__"))
        for each in map(self.heap.known, holder.lineage):
            if problem := each.changing.get(name) or each.changing.get("") or (None if is_own else each.doubt):
                raise problem
        if found is _MISSING or (isinstance(found, Made) and found.maker in (library.FIELD, library.PYDANTIC_FIELD)):
            raise unreadable(node, "is made while the program runs")
        if isinstance(owner, Class):
            return found
        if isinstance(found, Function) and found.is_property:
            return self.call(found, [owner], {}, node)  # type: ignore[arg-type]
        return named(found, name, f"{holder.node.name}.{name}" if owner.by_default and name in given else "")

    def item(self, owner: Any, key: Any, node: ast.expr) -> Any:
        match owner:
            case External():
                arguments = key if isinstance(key, tuple) else (key,)
                if owner == ANNOTATED and isinstance(inner := arguments[0], Applied) and inner.origin == ANNOTATED:
                    arguments = (*inner.arguments, *arguments[1:])
                if owner != ANNOTATED or len(arguments) <= MAX_DEPTH:
                    return Applied(owner, arguments)
            case EnumType():
                return owner.members[library.key(key)]
            case dict():
                found = owner[library.key(key)]
                return named(found, str(key.name if isinstance(key, enum.Enum) else key).upper())
            case list() | tuple() if not isinstance(owner, Unordered):
                return owner[library.key(key)]
        raise unreadable(node)

    def joined(self, parts: list[Any]) -> Any:
        self.budget.spend_text(sum(map(len, parts)))
        return "".join(parts)

    def formatted(self, value: Any, spec: str, node: ast.expr) -> Any:
        # How a member prints depends on the version of Python.
        if not is_scalar(value) or isinstance(value, enum.Enum) or re.search(r"\d{3}", spec):
            raise unreadable(node)
        return format(value, spec)

    def combine(self, left: Any, right: Any, node: ast.BinOp) -> Any:
        match left, node.op, right:
            case str(), ast.Add(), str():
                return self.joined([left, right])
            case (list(), ast.Add(), list()) | (tuple(), ast.Add(), tuple()):
                self.budget.spend(len(left) + len(right))
                return left + right
            case dict(), ast.BitOr(), dict():
                self.budget.spend(len(left) + len(right))
                return left | right
            case _, ast.BitOr(), _ if not any(isinstance(side, int | dict | list) for side in (left, right)):
                return Applied(External("typing.Union"), (left, right))
            case int() | float(), op, int() | float():
                default_of = getattr(left, "default_of", "") or getattr(right, "default_of", "")
                return named(self._number(_ARITHMETIC[type(op)](left, right), node), "", default_of)
        raise unreadable(node)

    def compare(self, left: Any, op: ast.cmpop, right: Any, node: ast.expr) -> Any:
        if isinstance(op, ast.In | ast.NotIn) and not isinstance(right, str):
            right = [library.key(item) for item in self.heap.items(right, ordered=False)]
        elif isinstance(op, ast.Is | ast.IsNot):
            # Whether equal strings or numbers are the same object is up to the interpreter.
            if not any(side is None or isinstance(side, bool | enum.Enum) for side in (left, right)):
                raise unreadable(node, "tests identity; write == instead")
            if not all(is_scalar(side) or isinstance(side, dict | list | tuple) for side in (left, right)):
                raise unreadable(node)
            return COMPARATORS[type(op)](left, right)
        else:
            self.budget.spend_text(len(right) if isinstance(right, str) else 0)
            right = library.key(right)
        return COMPARATORS[type(op)](library.key(left), right)

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        if isinstance(callee, External) and callee.name in _ENVIRONMENT:
            return self._variable(*arguments, **keywords, node=node)
        return library.call(self.heap, callee, arguments, keywords, node)

    def method(self, owner: Any, name: str, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        if isinstance(owner, str | dict):
            return library.method(self.heap, owner, name, arguments, keywords)
        if isinstance(owner, Made) and (owner.maker, name) == (library.ENCODED, "encode"):
            return owner
        callee = self.heap.known(self.attribute(owner, name, node))
        if isinstance(callee, Function) and (isinstance(owner, Instance) or "classmethod" in callee.decorators):
            arguments = callee.arguments(owner, arguments)
        return self.call(callee, arguments, keywords, node)

    def within(self, function: Function, node: ast.expr | ast.stmt, work: Callable[[], T]) -> T:
        """Read a call of one of the module's functions."""
        if function in self._calling:
            raise Unreadable(node.lineno, f"{function.node.name}() calls itself")
        if function.wrapper:
            raise unreadable(function.wrapper, "may change what the function returns")
        self._calling.append(function)
        try:
            return work()
        finally:
            self._calling.pop()

    def _variable(self, key: Any, default: Any = None, *, node: ast.Call) -> Any:
        self._variables.append(str(self.heap.known(key)))
        if not self.unset:
            raise unreadable(node, "comes from the environment")
        return default

    def _call_or_default(self, node: ast.Call, scope: Scope) -> Any:
        """Work out a call. One that makes a number of an environment variable gives the number for when it is unset."""
        before = len(self._variables)
        try:
            return self.heap.known(self._call(node, scope))
        except Unreadable:
            if self.unset or len(variables := set(self._variables[before:])) != 1:
                raise
            self.unset = True
            try:
                number = Evaluator.attempt(self, node, scope)
                given = (self.attempt(n, scope) for n in self.budget.walk(node) if isinstance(n, ast.Name))
                places = [each.node for each in given if isinstance(each, Written) and each == number]
            finally:
                self.unset = False
            places += [n for n in ast.walk(node) if isinstance(n, ast.Constant) and _spells(n.value, number)]
            if not is_number(number) or not places:
                raise
            return written(number, places[0], default_of=f"the environment variable {variables.pop()}")

    def bind(self, target: ast.expr, value: Any, scope: Scope, *, naming: bool = True) -> None:
        """Assign a value to a target. A loop's variable stands for many numbers, so it names none of them."""
        match target:
            case ast.Name():
                scope.names[target.id] = named(value, target.id) if naming else value
            case ast.Tuple() | ast.List() if isinstance(value, Unknown):
                for part in target.elts:
                    self.bind(part, value, scope)
            case ast.Tuple() | ast.List() if type(value) in (tuple, list) and len(value) == len(target.elts):
                for part, item in zip(target.elts, value, strict=True):
                    self.bind(part, item, scope, naming=naming)
            case _:
                raise unreadable(target, "is assigned in a way that cannot be followed")

    def _number(self, number: float, node: ast.expr) -> Any:
        if not abs(number) < _LARGEST:
            raise unreadable(node, "is too large")
        return written(number, node)

    def certain(self, test: ast.expr, scope: Scope) -> bool:
        value = self.value(test, scope)
        if not is_scalar(value) and not isinstance(value, dict | list | tuple | Instance | Made):
            raise unreadable(test)
        return bool(value)

    def _elements(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        elements: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                elements += self.heap.items(self.value(node.value, scope))
            else:
                elements.append(self.attempt(node, scope))
        return elements

    def _dict(self, node: ast.Dict, scope: Scope) -> dict[Any, Any]:
        built: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                built |= self.heap.mapping(self.value(value, scope))
            else:
                built[library.key(self.value(key, scope))] = self.attempt(value, scope)
        return built

    def rounds(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[tuple[Scope, list[ast.expr]]]:
        """Go through a comprehension's rounds. Each comes with the tests that it must pass."""
        first, *others = loops
        for item in self.heap.items(self.value(first.iter, scope)):
            inner = Scope(scope)
            self.bind(first.target, item, inner, naming=False)
            if not others:
                yield inner, first.ifs
            elif self._all(first.ifs, inner):
                yield from self.rounds(others, inner)

    def _all(self, tests: list[ast.expr], scope: Scope) -> bool:
        return all(self.certain(test, scope) for test in tests)

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        self.budget.spend(20)
        # A generator is read only here, where it is used once.
        given = [
            ast.copy_location(ast.ListComp(each.elt, each.generators), each) if type(each) is ast.GeneratorExp else each
            for each in node.args
        ]
        arguments = self._elements(given, scope)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            if keyword.arg is None:
                keywords |= self.heap.mapping(self.value(keyword.value, scope))
            else:
                keywords[keyword.arg] = self.attempt(keyword.value, scope)
        if isinstance(node.func, ast.Attribute):
            return self.method(self.value(node.func.value, scope), node.func.attr, arguments, keywords, node)
        return self.call(self.value(node.func, scope), arguments, keywords, node)


def _spells(literal: Any, number: Any) -> bool:
    try:
        return is_number(number) and not isinstance(literal, bool) and float(literal) == number
    except (TypeError, ValueError, OverflowError):
        return False


def parameters(function: Function, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> dict[str, Any]:
    signature = function.node.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    names = {*positional, *(each.arg for each in signature.kwonlyargs)}
    bound = function.defaults | dict(zip(positional, arguments, strict=False))
    bound |= {name: value for name, value in keywords.items() if name in names}
    others = {name: value for name, value in keywords.items() if name not in names}
    if bound.keys() != names or (len(arguments) > len(positional) and not signature.vararg):
        raise unreadable(node)
    if signature.vararg:
        bound[signature.vararg.arg] = tuple(arguments[len(positional) :])
    if signature.kwarg:
        return bound | {signature.kwarg.arg: others}
    if others:
        raise unreadable(node)
    return bound
