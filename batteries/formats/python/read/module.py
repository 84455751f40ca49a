"""Following a module's statements in order, to learn what its names stand for and what it asks."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from batteries.base.errors import BadInput
from batteries.formats.python.read import classes, library
from batteries.formats.python.read.effects import Effects, bound_names
from batteries.formats.python.read.expressions import STR, Evaluator, parameters
from batteries.formats.python.read.heap import Heap
from batteries.formats.python.read.objects import (
    Class,
    Deferred,
    EnumType,
    External,
    Function,
    Scope,
    Sibling,
    Unknown,
    imported,
    is_payload,
)
from batteries.formats.python.read.questions import holds_questions
from batteries.formats.python.read.requests import Asking, asking_of
from batteries.formats.python.read.settings import Defaults, construct
from batteries.formats.python.read.siblings import Beside, paths_of
from batteries.formats.python.read.source import MAX_BYTES, Unreadable, decode, file_of, parse_sibling, unreadable

#: How far calls are followed that are handed something unknown, and no questions. Each level multiplies the work.
_MAX_CALL_DEPTH = 2
_MAY_HOLD = ast.Name | ast.Attribute | ast.Subscript | ast.Dict | ast.DictComp | ast.Call


@dataclass(frozen=True, eq=False)
class Held:
    """A value that may be a battery without being one of the module's constants, such as what a function returns."""

    name: str
    value: Any
    node: ast.stmt


@dataclass
class _Frame:
    """A function that is being followed."""

    name: str = ""
    #: What was made since this time is its own to change. Changes to anything else happen at an unknown time.
    since: int | None = None
    #: Whether it is followed for one call, rather than for any.
    is_call: bool = False
    #: Whether its requests are of interest. Those of a call are only if it is handed questions.
    asks: bool = True
    #: Why it may have returned already.
    doubt: Unknown | None = None


class _Returned(Exception):
    """Ends a call, with its value."""


class _Reader(Evaluator):
    def __init__(self, module: "Module") -> None:
        super().__init__(module.heap)
        self._module = module

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        if isinstance(callee, Class):
            return construct(self, callee, arguments, keywords, node)
        if not isinstance(callee, Function):
            return super().call(callee, arguments, keywords, node)
        scope = Scope(callee.scope, parameters(callee, arguments, keywords, node))
        asks = any(holds_questions(self.heap, each) for each in (*arguments, *keywords.values()))
        is_vague = any(isinstance(each, Unknown) for each in scope.names.values())
        if is_vague and not asks and len(self._calling) >= _MAX_CALL_DEPTH:
            raise unreadable(node)
        return self.within(callee, node, lambda: self._module.result(callee, scope, asks=asks and not self.unset))


class Project:
    """A module and those beside it. Each is read once, when it is first needed."""

    def __init__(self, beside: Beside | None, *, exported: bool) -> None:
        self.heap = Heap(exported=exported)
        #: The text of each that was read, by its path.
        self.files: dict[str, str] = {}
        #: The functions and methods of those that were read.
        self.functions: list[Function] = []
        self._beside = beside
        self._scopes: dict[str, Scope | Unknown] = {}

    def imported(self, dotted: str, importer: str, line: int, *, is_folder: bool = False) -> Any:
        """Give a module beside the file, or else an External. A folder is a package even without `__init__.py`."""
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

        return Sibling(scope, child) if found or is_folder else outside

    def _scope(self, path: str, data: bytes, line: int) -> Scope | Unknown:
        if path not in self._scopes:
            try:
                self._read(path, data, line)
            except (BadInput, Unreadable, RecursionError, UnicodeError) as error:
                self._scopes[path] = Unknown(Unreadable(line, f"{path} cannot be read ({str(error).rstrip('.')})"))
        return self._scopes[path]

    def _read(self, path: str, data: bytes, line: int) -> None:
        if len(data) + sum(map(len, self.files.values())) > MAX_BYTES:
            raise BadInput(f"The modules beside a file may have up to {MAX_BYTES:,} bytes in all.")
        tree = parse_sibling(text := decode(data), path)
        self.files[path] = text
        self.heap.budget.grant(2 * len(text))
        scope = self._scopes[path] = Scope()
        with self.heap.budget.share(line):
            self.functions += Module(tree, self, scope, path).functions


class Module:
    def __init__(self, tree: ast.Module, project: Project, scope: Scope, path: str = "") -> None:
        """Follow a module, filling `scope`. `path` is that of one beside the file that is imported."""
        self.tree, self.project, self.scope, self._path = tree, project, scope, path
        self.heap = project.heap
        self.reader: Evaluator = _Reader(self)
        self.askings: list[Asking] = []
        #: Where each of the module's names was last given its value.
        self.defined: dict[str, ast.stmt] = {}
        #: Expressions that stand alone, as a pasted question does.
        self.loose: list[tuple[ast.Expr, Any]] = []
        self.held: list[Held] = []
        #: Every function and method.
        self.functions: list[Function] = []
        #: The class of each method.
        self.owners: dict[Function, Class] = {}
        self.effects = Effects(self.reader, self.scope)
        self.defaults = Defaults(self.reader, tree)
        self._postponed = False
        self._frame = _Frame()

        self._block(tree.body, self.scope)
        self.effects.of_calling_any(self.functions)
        for function in () if path else self.functions:  # which grows by those that are defined inside others
            self._follow(function)
        asking = {each.within for each in self.askings if isinstance(each.node, ast.Call) and not each.is_assumed}
        self.askings = [each for each in self.askings if not (each.is_assumed and each.within in asking)]

    def own_object(self, function: Function) -> Any:
        """Give what a method is called on, as far as its class settles it, or None for any other function."""
        if function not in self.owners or "staticmethod" in function.decorators:
            return None
        owner = self.owners[function]
        return owner if "classmethod" in function.decorators else self.defaults.instance(owner)

    def result(self, function: Function, scope: Scope, *, asks: bool) -> Any:
        """Work out what one call of a function gives."""
        outer = self._frame
        self._frame = _Frame(outer.name, self.heap.now, is_call=True, asks=asks and outer.asks)
        try:
            self._block(function.node.body, scope)
        except _Returned as returned:
            return self._frame.doubt or returned.args[0]
        else:
            return self._frame.doubt
        finally:
            self._frame = outer

    def _follow(self, function: Function) -> None:
        node = function.node
        given = Unknown(Unreadable(node.lineno, f"a value comes from the caller of {node.name}()"), from_caller=True)
        local = Scope(function.scope, dict.fromkeys(bound_names(node, self.heap.budget), given))
        for parameter in function.parameters:
            if parameter.annotation and self.effects.peek(parameter.annotation, function.scope) == STR:
                local.names[parameter.arg] = replace(given, is_text=True)
        if function.parameters and (own := self.own_object(function)):
            local.names[function.parameters[0].arg] = own
        self._frame = _Frame(node.name, self.heap.now)
        before = len(self.functions)
        self._block(node.body, local)
        if inner := self.functions[before:]:
            self.effects.of_calling_any(inner)

    def _block(self, statements: list[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self.heap.budget.spend(10)
            try:
                self._statement(statement, scope)
            except Unreadable as problem:
                self.effects.forget(statement, scope, problem)
                if any(_blocks(statement)):
                    self._frame.doubt = Unknown(problem)
            if scope is self.scope and isinstance(statement, ast.Assign | ast.AnnAssign | ast.ClassDef):
                names = bound_names(ast.Module([statement], []), self.heap.budget)
                self.defined |= {name: statement for name in sorted(names) if name in scope.names}

    def _statement(self, statement: ast.stmt, scope: Scope) -> None:
        match statement:
            case ast.Import() | ast.ImportFrom():
                self.follow_import(statement, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                function = scope.names[statement.name] = classes.function(self.reader, statement, scope, scope)
                self.functions += [] if self._frame.is_call else [function]
            case ast.ClassDef():
                self._class(statement, scope)
            case ast.Try() | ast.If() if _only_imports(statement):
                self._block(statement.body, scope)
            case ast.Try(body=[ast.Return(ast.expr() as given) | ast.Assign(value=given)], finalbody=[]) if isinstance(
                self.reader.attempt(given, scope), int | float
            ):  # which raises nothing, since it has just been worked out
                self._block([*statement.body, *statement.orelse], scope)
            case ast.If() if (holds := self._settled(statement.test, scope)) is not None:
                self._block(statement.body if holds else statement.orelse, scope)
            case ast.With() | ast.AsyncWith():
                for item in statement.items:
                    self._note_calls(item.context_expr, statement, scope)
                    if item.optional_vars:
                        self.reader.bind(item.optional_vars, self.reader.attempt(item.context_expr, scope), scope)
                self._block(statement.body, scope)
            case ast.For() if (items := self._rounds(statement, scope)) is not None:
                for item in items:
                    self.reader.bind(statement.target, item, scope, naming=False)
                    self._block(statement.body, scope)
            case _ if blocks := list(_blocks(statement)):
                self._unsettled(statement, blocks, scope)
            case _:
                self._note_calls(statement, statement, scope)
                self._simple(statement, scope)

    def _unsettled(self, statement: ast.stmt, blocks: list[list[ast.stmt]], scope: Scope) -> None:
        """Follow blocks that may run any number of times, for what they ask."""
        for head in ast.iter_child_nodes(statement):
            if isinstance(head, ast.expr):
                self._note_calls(head, statement, scope)
        before = Scope(scope.parent, dict(scope.names))
        self.effects.forget(statement, scope)
        # A loop's body may see what an earlier round assigned.
        start = before if isinstance(statement, ast.If) else scope
        frame, since = self._frame, self._frame.since
        for block in blocks:
            frame.since = self.heap.now
            try:
                self._block(block, Scope(start))
            except _Returned:
                if not isinstance(block[-1], ast.Raise):
                    frame.doubt = Unknown(unreadable(statement))
        frame.since = since

    def _simple(self, statement: ast.stmt, scope: Scope) -> None:
        reader = self.reader
        match statement:
            case ast.Assign(value=given) | ast.AnnAssign(value=ast.expr() as given):
                self.effects.forget(given, scope)
                value = reader.attempt(given, scope)
                self._hold(value, statement)
                for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                    self._assign(target, value, scope)
            case ast.Return(value=returned):
                self.effects.forget(statement, scope)
                value = returned and reader.attempt(returned, scope)
                if self._frame.is_call:
                    raise _Returned(value)
                self._hold(value, statement)
            case ast.Expr(ast.Call(ast.Attribute(owner, "update" | "append"), [one], [])) | ast.AugAssign(
                owner, ast.BitOr(), one
            ):
                container, value = self._changeable(owner, scope), reader.value(one, scope)
                if type(container) is list:
                    container.append(value)
                elif isinstance(container, dict) and isinstance(value, dict):
                    container |= self.heap.mapping(value)
                else:
                    raise unreadable(statement)
            case ast.Expr(value=given):
                self.effects.forget(given, scope)
                if scope is self.scope:
                    self.loose.append((statement, reader.attempt(given, scope)))
            case ast.AnnAssign():
                pass
            case ast.Raise() if self._frame.is_call:
                raise _Returned(Unknown(unreadable(statement)))
            case _:
                self.effects.forget(statement, scope)

    def _hold(self, value: Any, statement: ast.stmt, name: str = "") -> None:
        if self._frame.is_call:
            return
        self.held.append(Held(name or self._frame.name, value, statement))
        if is_payload(value):
            self.askings.append(Asking(statement, value, within=self._frame.name))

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
        if self._frame.since is not None and not self.heap.is_since(value, self._frame.since):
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
        if isinstance(made, Class) and not self._frame.is_call:
            self.functions += made.methods
            self.owners |= dict.fromkeys(made.methods, made)
            for name, value in {node.name: made, **made.attributes}.items():
                self._hold(value, node, name)

    def follow_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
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
        find = partial(self.project.imported, importer=file_of(node), line=node.lineno)
        if not home:
            inner = (alias.name for alias in node.names if alias.name.startswith(f"{name}."))
            return find(name, is_folder=any(isinstance(find(each), Sibling) for each in inner))
        found = find(home, is_folder=True)
        return found if isinstance(found, Unknown) else self.reader.attribute(found, name, node)

    def _import_all(self, home: str, node: ast.stmt, scope: Scope) -> None:
        found = self.project.imported(home, file_of(node), node.lineno)
        if isinstance(found, Sibling):
            names = found.scope.names
            listed = names.get("__all__", [name for name in names if not name.startswith("_")])
            if not isinstance(self.heap.known(listed), list | tuple):
                raise unreadable(node)
            wanted = set(map(str, self.heap.plain(listed, node.lineno)))
            scope.names |= {name: value for name, value in names.items() if name in wanted}
        elif isinstance(found, Unknown) or not found.familiar:
            self.effects.forget_all(unreadable(node, "may replace what is defined above it"))

    def _note_calls(self, code: ast.AST, statement: ast.stmt, scope: Scope) -> None:
        """Note the requests that some code makes, itself or through a helper that it hands questions to."""
        frame = self._frame
        for node in self.heap.budget.walk(code) if frame.asks else ():
            if not isinstance(node, ast.Call):
                continue
            if asking := asking_of(node, scope, self.reader, self.effects):
                self.askings.append(replace(asking, within=frame.name, for_caller=frame.is_call))
                continue
            given = (*node.args, *(keyword.value for keyword in node.keywords))
            values = [self.reader.attempt(each, scope) for each in given if isinstance(each, _MAY_HOLD)]
            if handed := [value for value in values if holds_questions(self.heap, value)]:
                self._hold(handed[0], statement)
                self.reader.attempt(node, scope)
                callee = self.reader.attempt(node.func, scope)
                is_unknown = isinstance(callee, Unknown) or (isinstance(callee, External) and not callee.familiar)
                is_used = frame.name and not (isinstance(statement, ast.Expr) and statement.value is node)
                if is_unknown and is_used and (len(given) > 1 or is_payload(handed[0])):
                    questions = handed[0]["questions"] if is_payload(handed[0]) else handed[0]
                    assumed = Asking(node, {"questions": questions}, within=frame.name, is_assumed=True)
                    self.askings += [] if frame.is_call else [assumed]


def _only_imports(statement: ast.Try | ast.If) -> bool:
    """Tell whether it is an import that is guarded, as by `if TYPE_CHECKING:`, and has no other version."""
    others = [inner for block in list(_blocks(statement))[1:] for inner in block]
    imports = all(isinstance(inner, ast.Import | ast.ImportFrom) for inner in statement.body)
    return imports and all(isinstance(inner, ast.Import | ast.ImportFrom | ast.Raise | ast.Expr) for inner in others)


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for holder in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield from filter(None, (getattr(holder, name, None) for name in ("body", "orelse", "finalbody")))
