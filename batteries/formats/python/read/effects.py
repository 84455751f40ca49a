"""What code that cannot be followed may change. Whatever it touches stops being known."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.objects import (
    OWN,
    Changeable,
    Class,
    Deferred,
    EnumType,
    External,
    Function,
    Instance,
    Made,
    Scope,
    Sibling,
    Unknown,
    is_payload,
)
from batteries.formats.python.read.source import Budget, FunctionNode, Unreadable, unreadable

MUTATORS = frozenset(
    {"update", "setdefault", "pop", "popitem", "clear", "append", "extend", "insert", "remove", "sort", "reverse"}
    | {"add", "discard", "__setitem__", "__delitem__"}
)
_CHANGING_CALLS = ("setattr", "delattr", "shuffle", "setitem", "delitem", "__setattr__")
_REWRITING_CALLS = (External("builtins.exec"), External("builtins.globals"))


def own_nodes(tree: ast.AST, budget: Budget) -> Iterator[ast.AST]:
    """Walk a tree, but not the insides of the functions and classes that it defines."""
    waiting = list(ast.iter_child_nodes(tree))
    while waiting:
        budget.spend()
        yield (node := waiting.pop())
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        elif not isinstance(node, FunctionNode | ast.ClassDef | ast.Lambda):
            waiting += ast.iter_child_nodes(node)


def bound_names(tree: ast.AST, budget: Budget) -> set[str]:
    """List the names that the code under a tree binds in its own scope."""
    names: set[str] = set()
    for node in own_nodes(tree, budget):
        match node:
            case ast.Name(ctx=ast.Store() | ast.Del()):
                names.add(node.id)
            case ast.arg():
                names.add(node.arg)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case _ if isinstance(name := getattr(node, "name", None), str):
                names.add(name)
    return names


def changed_by(node: ast.AST) -> ast.expr | None:
    """Find the object that a piece of code changes in place."""
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            return node.value
        case ast.AugAssign():
            return node.target
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in MUTATORS:
            return owner
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *_]) if name in _CHANGING_CALLS:
            return first
    return None


def root(node: ast.expr | None) -> str:
    """Find the `a` of `a.b["c"].d()`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def changes_of_own(holder: Class, budget: Budget) -> dict[str, Unreadable]:
    """Find the attributes that a class's methods change, beside those that `__init__` sets."""
    found: dict[str, Unreadable] = {}
    for method in holder.methods:
        for node in budget.walk(method.node):
            if root(target := changed_by(node)) not in OWN:
                continue
            is_set = isinstance(node, ast.Attribute) and isinstance(target, ast.Name)
            if not (is_set and method.node.name == "__init__"):
                parts = ast.walk(node if is_set else target)  # type: ignore[arg-type]
                names = (n.attr for n in parts if isinstance(n, ast.Attribute) and getattr(n.value, "id", "") in OWN)
                found.setdefault(next(names, "").removeprefix("__dict__"), _changes(node))
    return found


def _changes(node: Any) -> Unreadable:
    return unreadable(node, "changes it in a way that cannot be followed")


def _may_change(value: Any) -> bool:
    return isinstance(value, dict | list | Changeable) and not isinstance(value, Class | EnumType | Made | Sibling)


class Effects:
    def __init__(self, reader: Evaluator, module: Scope) -> None:
        self._reader, self._heap, self._module = reader, reader.heap, module
        self._seen: set[tuple[Function, frozenset[int]]] = set()

    def peek(self, node: ast.expr, scope: Scope) -> Any:
        """Look up a name, or a part of what it holds, without the cost of a complaint."""
        if isinstance(node, ast.Name):
            found = scope.find(node.id, follow=False)
            return External(node.id) if isinstance(found, Deferred) else found
        owner = self.peek(node.value, scope) if isinstance(node, ast.Attribute | ast.Subscript) else None
        holders = External | Class | Instance | Sibling if isinstance(node, ast.Attribute) else dict | list
        return self._reader.attempt(node, scope) if isinstance(owner, holders) else None

    def forget(self, code: ast.stmt | ast.expr, scope: Scope, problem: Unreadable | None = None) -> None:
        holder = ast.Module([code], [])  # type: ignore[list-item]
        self._spoil_changed(holder, scope)
        if names := bound_names(holder, self._heap.budget):
            scope.names |= dict.fromkeys(names, Unknown(problem or unreadable(code)))

    def forget_all(self, problem: Unreadable) -> None:
        names = self._module.names
        self._heap.budget.spend(len(names))
        names |= {name: Unknown(problem) for name, old in names.items() if not isinstance(old, External)}

    def of_calling_any(self, functions: Iterable[Function]) -> None:
        self._seen.clear()  # names have been defined since
        for function in functions:
            self._of_calling(function, ())

    def _of_calling(self, function: Function, given: tuple[Any, ...]) -> None:
        """Forget what a call may change. Any of the containers in `given` may arrive as any parameter."""
        if (call := (function, frozenset(map(id, given)))) in self._seen:
            return
        self._seen.add(call)
        node = function.node
        local = Scope(function.scope, dict.fromkeys(bound_names(node, self._heap.budget)))
        names = (each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg))
        local.names |= {name: (*given, function.defaults.get(name)) for name in names if name not in OWN}
        for inner in self._heap.budget.walk(node):
            if isinstance(inner, ast.Global | ast.Nonlocal):
                outer = self._module if isinstance(inner, ast.Global) else function.scope
                changed = Unknown(unreadable(inner, "lets a function change it"))
                outer.names |= dict.fromkeys(local.names.keys() & inner.names, changed)
        self._spoil_changed(node, local)

    def _spoil_changed(self, tree: ast.AST, scope: Scope) -> None:
        for node in own_nodes(tree, self._heap.budget):
            if target := changed_by(node):
                self._spoil(node, target, scope)
            elif isinstance(node, ast.Call):
                self._call(node, scope)

    def _spoil(self, change: ast.AST, target: ast.expr, scope: Scope) -> None:
        if (name := root(target)) in OWN:  # its class knows which attributes change
            return
        value, is_direct = scope.find(name), isinstance(target, ast.Name)
        match change:
            case ast.Subscript(slice=ast.Constant(str(key))) if is_direct and is_payload(value):
                value[key] = Unknown(_changes(change))
            case _:
                self._heap.spoil(value, _changes(change), deep=not is_direct or isinstance(value, tuple))

    def _call(self, node: ast.Call, scope: Scope) -> None:
        callee = self.peek(node.func, scope)
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if isinstance(callee, External) and callee in _REWRITING_CALLS:
            self.forget_all(unreadable(node, "may change any name in the module"))
        elif isinstance(callee, Function):
            values = [self.peek(argument, scope) for argument in arguments]
            values += [inner for value in values if isinstance(value, tuple) for inner in self._heap.items(value)]
            self._of_calling(callee, tuple(value for value in values if _may_change(value)))
        elif isinstance(callee, External) and not callee.familiar and scope is self._module:
            # Another module's function may fill in what it is handed while this one loads.
            for argument in arguments:
                if isinstance(value := self._reader.attempt(argument, scope), dict | list | Instance):
                    self._heap.spoil(value, unreadable(node, "may change it"))
