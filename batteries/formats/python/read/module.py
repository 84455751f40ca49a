"""Following a module's statements in order, to learn what its names stand for and what it asks."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from batteries.formats.python.read import classes, library
from batteries.formats.python.read.effects import Effects, bound_names
from batteries.formats.python.read.expressions import STR, Evaluator
from batteries.formats.python.read.heap import Heap
from batteries.formats.python.read.objects import PLUGIN, Class, EnumType, External, Function, Scope, Unknown, imported
from batteries.formats.python.read.source import Unreadable, unreadable

ASK, ASK_WITH_INFO = External(f"{PLUGIN}.ask"), External(f"{PLUGIN}.ask_with_info")
SYSTEM_ONE = "system_one"
_BUILDS = (ast.Dict, ast.DictComp, ast.List, ast.ListComp, ast.BinOp)


@dataclass(frozen=True, eq=False)
class Asking:
    """A call of the plugin's `ask` or the SDK's `system_one`."""

    node: ast.Call
    #: The name of the function that makes it, if any.
    within: str
    #: By keyword. The SDK's client is under `client`, and the plugin's askable under `questions`.
    arguments: dict[str, Any]
    by_sdk: bool


class Module:
    def __init__(self, tree: ast.Module, helpers: dict[str, Any] | None = None) -> None:
        """Follow a module. `helpers`, for an exported one, are the functions known without their definitions."""
        self.tree = tree
        self.heap = Heap(exported=helpers is not None)
        self.reader = Evaluator(self.heap)
        self.scope = Scope(names=helpers or {})
        self.askings: list[Asking] = []
        #: Where each of the module's names was last given its value.
        self.defined: dict[str, ast.stmt] = {}
        #: Expressions that stand alone, as a pasted question does.
        self.loose: list[tuple[ast.Expr, Any]] = []
        #: Every function and method.
        self.functions: list[Function] = []
        self._effects = Effects(self.reader, self.scope)
        self._postponed = False
        self._within = ""
        #: In a function, the containers that it built itself. Changes to any other happen at an unknown time.
        self._own: dict[int, object] | None = None

        self._block(tree.body, self.scope)
        self._effects.of_calling_any(self.functions)
        for function in self.functions:  # which grows by the functions that are defined inside others
            self._follow(function)

    def _follow(self, function: Function) -> None:
        node = function.node
        given = Unknown(Unreadable(node.lineno, f"a value comes from the caller of {node.name}()"), from_caller=True)
        local = Scope(function.scope, dict.fromkeys(bound_names(node, self.heap.budget), given))
        for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
            if parameter.annotation and self._effects.peek(parameter.annotation, function.scope) == STR:
                local.names[parameter.arg] = replace(given, is_text=True)
        self._within, self._own = node.name, {}
        before = len(self.functions)
        self._block(node.body, local)
        if inner := self.functions[before:]:
            self._effects.of_calling_any(inner)

    def _block(self, statements: list[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self.heap.budget.spend(10)
            try:
                self._statement(statement, scope)
            except Unreadable as problem:
                self._effects.forget(statement, scope, problem)
            if scope is self.scope and isinstance(statement, ast.Assign | ast.AnnAssign | ast.ClassDef):
                self.defined |= dict.fromkeys(bound_names(ast.Module([statement], []), self.heap.budget), statement)

    def _statement(self, statement: ast.stmt, scope: Scope) -> None:
        match statement:
            case ast.Import() | ast.ImportFrom():
                self._import(statement, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                function = scope.names[statement.name] = classes.function(self.reader, statement, scope, scope)
                self.functions.append(function)
            case ast.ClassDef():
                self._class(statement, scope)
            case ast.Try() | ast.If() if _only_imports(statement):
                self._block(statement.body, scope)
            case ast.If() if (holds := self._settled(statement.test, scope)) is not None:
                self._block(statement.body if holds else statement.orelse, scope)
            case ast.With() | ast.AsyncWith():
                for item in statement.items:
                    if item.optional_vars:
                        self.reader.bind(item.optional_vars, self.reader.attempt(item.context_expr, scope), scope)
                self._block(statement.body, scope)
            case ast.For() if (items := self._rounds(statement, scope)) is not None:
                for item in items:
                    self.reader.bind(statement.target, item, scope, naming=False)
                    self._block(statement.body, scope)
            case _ if blocks := list(_blocks(statement)):
                for head in ast.iter_child_nodes(statement):
                    if isinstance(head, ast.expr):
                        self._note_askings(head, scope)
                self._effects.forget(statement, scope)
                own, self._own = self._own, {}
                for block in blocks:
                    self._block(block, Scope(scope))
                self._own = own
            case _:
                self._note_askings(statement, scope)
                self._simple(statement, scope)

    def _simple(self, statement: ast.stmt, scope: Scope) -> None:
        reader = self.reader
        match statement:
            case ast.Assign(value=given) | ast.AnnAssign(value=ast.expr() as given):
                self._effects.forget(given, scope)
                value = reader.attempt(given, scope)
                if self._own is not None and isinstance(given, _BUILDS):
                    self._own[id(value)] = value
                for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                    self._assign(target, value, scope)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr="update" | "append" as how), args=[one])):
                container, value = self._changeable(owner, scope), reader.value(one, scope)
                if how == "append" and type(container) is list:
                    container.append(value)
                elif isinstance(container, dict) and isinstance(value, dict) and not statement.value.keywords:  # type: ignore[attr-defined]
                    container |= self.heap.mapping(value)
                else:
                    raise unreadable(statement)
            case ast.Expr(value=given):
                self._effects.forget(given, scope)
                if scope is self.scope:
                    self.loose.append((statement, reader.attempt(given, scope)))
            case ast.AnnAssign():
                pass
            case _:
                self._effects.forget(statement, scope)

    def _assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Subscript() if isinstance(container := self._changeable(target.value, scope), dict):
                try:
                    container[library.key(self.reader.value(target.slice, scope))] = value
                except TypeError:
                    raise unreadable(target) from None
            case ast.Attribute(attr="__doc__") if type(value) is str and isinstance(
                owner := self._changeable(target.value, scope), EnumType
            ):
                owner.doc = value
            case _:
                self.reader.bind(target, value, scope)

    def _changeable(self, node: ast.expr, scope: Scope) -> Any:
        value = self.reader.value(node, scope)
        if self._own is not None and id(value) not in self._own:
            raise unreadable(node, "is changed while the program runs")
        return value

    def _settled(self, test: ast.expr, scope: Scope) -> bool | None:
        try:
            return self.reader.certain(test, scope)
        except Unreadable:
            return None

    def _rounds(self, loop: ast.For, scope: Scope) -> list[Any] | None:
        """List the items of a loop that is sure to run its whole body for each."""
        if loop.orelse or any(isinstance(n, ast.Break | ast.Continue) for n in self.heap.budget.walk(loop)):
            return None
        try:
            return self.heap.items(self.reader.value(loop.iter, scope))
        except (Unreadable, TypeError):
            return None

    def _class(self, node: ast.ClassDef, scope: Scope) -> None:
        before = scope.names.get(node.name)
        made = classes.define(self.reader, node, scope, postponed=self._postponed)
        if isinstance(before, EnumType) and isinstance(made, EnumType) and before.docs != made.docs:
            # The plugin looks member docstrings up by class name, and versions of Python find different ones.
            raise Unreadable(node.lineno, f"{node.name} is defined a second time, with other docstrings")
        scope.names[node.name] = made
        if isinstance(made, Class):
            self.functions += [method for method in made.methods if method.node in node.body]

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                dotted = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.names[alias.asname or dotted] = imported(dotted)
                continue
            home = imported("." * node.level + (node.module or ""))
            if alias.name != "*":
                scope.names[alias.asname or alias.name] = self.reader.attribute(home, alias.name, node)  # type: ignore[arg-type]
                self._postponed |= (home.name, alias.name) == ("__future__", "annotations")
            elif not home.familiar:
                self._effects.forget_all(unreadable(node, "may replace what is defined above it"))

    def _note_askings(self, code: ast.AST, scope: Scope) -> None:
        for node in self.heap.budget.walk(code):
            if not isinstance(node, ast.Call):
                continue
            if isinstance(node.func, ast.Attribute) and node.func.attr == SYSTEM_ONE:
                order, given = ("state", "questions"), {"client": node.func.value}
            elif self._effects.peek(node.func, scope) in (ASK, ASK_WITH_INFO):
                order, given = ("questions", "state"), {}
            else:
                continue
            by_sdk = bool(given)
            given |= dict(zip(order, node.args, strict=False))
            given |= {"questions" if k.arg == "askable" else k.arg or "**": k.value for k in node.keywords}
            arguments = {name: self.reader.attempt(value, scope) for name, value in given.items()}
            self.askings.append(Asking(node, self._within, arguments, by_sdk))


def _only_imports(statement: ast.Try | ast.If) -> bool:
    """Tell whether it is an import that is guarded, as by `if TYPE_CHECKING:`, and has no other version."""
    others = [inner for block in list(_blocks(statement))[1:] for inner in block]
    imports = all(isinstance(inner, ast.Import | ast.ImportFrom) for inner in statement.body)
    return imports and all(isinstance(inner, ast.Import | ast.ImportFrom | ast.Raise | ast.Expr) for inner in others)


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for holder in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield from filter(None, (getattr(holder, name, None) for name in ("body", "orelse", "finalbody")))
