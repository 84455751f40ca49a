"""Following a module's statements in order, to learn what its names stand for and what it asks."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from batteries.base.errors import BadInput
from batteries.formats.python.read import classes, library
from batteries.formats.python.read.effects import Effects, bound_names
from batteries.formats.python.read.expressions import STR, Evaluator
from batteries.formats.python.read.heap import Heap
from batteries.formats.python.read.objects import (
    PLUGIN,
    Class,
    Deferred,
    EnumType,
    External,
    Function,
    Scope,
    Sibling,
    Unknown,
    imported,
)
from batteries.formats.python.read.siblings import Beside, paths_of
from batteries.formats.python.read.source import MAX_BYTES, Unreadable, decode, parse_sibling, unreadable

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


class Project:
    """A module and those beside it. Each is read once, when it is first needed."""

    def __init__(self, beside: Beside | None, *, exported: bool) -> None:
        self.heap = Heap(exported=exported)
        #: The text of each that was read, by its path.
        self.files: dict[str, str] = {}
        self._beside = beside
        self._scopes: dict[str, Scope | Unknown] = {}

    def imported(self, dotted: str, importer: str, line: int) -> Any:
        """Give a module beside the file, or else an External."""
        if (outside := imported(dotted)).familiar or not self._beside:
            return outside
        self.heap.budget.spend(200)
        found = next(filter(None, map(self._beside, paths_of(dotted, importer))), None)
        scope = self._scope(*found, line) if found else Scope()
        if isinstance(scope, Unknown):
            return scope
        prefix = dotted if dotted.endswith(".") else f"{dotted}."

        def child(name: str) -> Any:
            return self.imported(prefix + name, importer, line)

        return Sibling(scope, child) if found else outside

    def _scope(self, path: str, data: bytes, line: int) -> Scope | Unknown:
        if path not in self._scopes:
            try:
                if len(data) + sum(map(len, self.files.values())) > MAX_BYTES:
                    raise BadInput(f"The modules beside a file may have up to {MAX_BYTES:,} bytes in all.")
                tree = parse_sibling(text := decode(data), path)
            except BadInput as error:
                self._scopes[path] = Unknown(Unreadable(line, f"{path} cannot be read ({str(error).rstrip('.')})"))
            else:
                self.files[path] = text
                self.heap.budget.grant(2 * len(text))
                scope = self._scopes[path] = Scope()
                Module(tree, self, scope, path)
        return self._scopes[path]


class Module:
    def __init__(self, tree: ast.Module, project: Project, scope: Scope, path: str = "") -> None:
        """Follow a module, filling `scope`. `path` is that of one beside the file that is imported."""
        self.tree, self.project, self.scope, self._path = tree, project, scope, path
        self.heap = project.heap
        self.reader = Evaluator(self.heap)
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
        for function in () if path else self.functions:  # which grows by those that are defined inside others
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
        home = "" if isinstance(node, ast.Import) else "." * node.level + (node.module or "")
        for alias in node.names:
            self._postponed |= (home, alias.name) == ("__future__", "annotations")
            if alias.name == "*":
                self._import_all(home, node, scope)
                continue
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            follow = partial(self._imported, home, name, node)
            # A package's modules import much that has nothing to do with a battery.
            waits = self._path and not imported(home or name).familiar
            scope.names[alias.asname or name] = Deferred(follow) if waits else follow()

    def _imported(self, home: str, name: str, node: Any) -> Any:
        found = self.project.imported(home or name, self._path, node.lineno)
        if not home or isinstance(found, Unknown):
            return found
        if isinstance(found, External) and not found.familiar:  # perhaps a folder without __init__.py
            return self.project.imported(f"{home}{'' if home.endswith('.') else '.'}{name}", self._path, node.lineno)
        return self.reader.attribute(found, name, node)

    def _import_all(self, home: str, node: ast.stmt, scope: Scope) -> None:
        found = self.project.imported(home, self._path, node.lineno)
        if isinstance(found, Sibling):
            names = found.scope.names
            listed = names.get("__all__", [name for name in names if not name.startswith("_")])
            if not isinstance(self.heap.known(listed), list | tuple):
                raise unreadable(node)
            wanted = set(map(str, self.heap.plain(listed, node.lineno)))
            scope.names |= {name: value for name, value in names.items() if name in wanted}
        elif isinstance(found, Unknown) or not found.familiar:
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
