"""What code that cannot be followed may change. Whatever it touches stops being known."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from batteries.formats.python_in.expressions import Evaluator
from batteries.formats.python_in.objects import Class, External, Function, Scope, Unknown
from batteries.formats.python_in.source import Budget, FunctionNode, Unreadable, unreadable

MUTATORS = frozenset(
    {"update", "setdefault", "pop", "popitem", "clear", "append", "extend", "insert", "remove", "sort", "reverse"}
    | {"add", "discard", "__setitem__", "__delitem__"}
)
_CHANGING_CALLS = ("builtins.setattr", "builtins.delattr", "random.shuffle", "operator.setitem", "operator.delitem")
_REWRITING_CALLS = (External("builtins.exec"), External("builtins.globals"))
_CHANGES = "changes it in a way that cannot be followed"


def _own_nodes(tree: ast.AST, budget: Budget) -> Iterator[ast.AST]:
    """The nodes under a tree, without the insides of the functions and classes that it defines."""
    waiting = list(ast.iter_child_nodes(tree))
    while waiting:
        budget.spend()
        yield (node := waiting.pop())
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        elif not isinstance(node, FunctionNode | ast.ClassDef | ast.Lambda):
            waiting += ast.iter_child_nodes(node)


def bound_names(tree: ast.AST, budget: Budget) -> set[str]:
    """The names that the code under a tree binds in its own scope."""
    names: set[str] = set()
    for node in _own_nodes(tree, budget):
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


class Effects:
    def __init__(self, reader: Evaluator, module: Scope) -> None:
        self._reader, self._heap, self._module = reader, reader.heap, module
        self._seen: set[tuple[Function, frozenset[int]]] = set()

    def peek(self, node: ast.expr, scope: Scope) -> Any:
        """What a name or a dotted name stands for, without the cost of a complaint."""
        if isinstance(node, ast.Name):
            return scope.find(node.id)
        owner = self.peek(node.value, scope) if isinstance(node, ast.Attribute) else None
        return self._reader.attempt(node, scope) if isinstance(owner, External | Class) else None

    def forget(self, code: ast.stmt | ast.expr, scope: Scope, problem: Unreadable | None = None) -> None:
        holder = ast.Module([code], [])  # type: ignore[list-item]
        self._spoil_changed(holder, scope)
        if names := bound_names(holder, self._heap.budget):
            scope.names |= dict.fromkeys(names, Unknown(problem or unreadable(code)))

    def of_calling_any(self, functions: Iterable[Function]) -> None:
        self._seen.clear()  # names have been defined since
        for function in functions:
            self._of_calling(function, ())

    def _of_calling(self, function: Function, given: tuple[Any, ...]) -> None:
        """Any of the containers in `given` may arrive as any parameter."""
        if (call := (function, frozenset(map(id, given)))) in self._seen:
            return
        self._seen.add(call)
        node = function.node
        local = Scope(function.scope, dict.fromkeys(bound_names(node, self._heap.budget)))
        local.names |= {each.arg: given for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        for inner in self._heap.budget.walk(node):
            if isinstance(inner, ast.Global):
                changed = Unknown(unreadable(inner, "lets a function change it"))
                self._module.names |= dict.fromkeys(local.names.keys() & inner.names, changed)
        self._spoil_changed(node, local)

    def _spoil_changed(self, tree: ast.AST, scope: Scope) -> None:
        for node in _own_nodes(tree, self._heap.budget):
            match node:
                case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                    self._spoil(node.value, node, scope)
                case ast.AugAssign():
                    self._spoil(node.target, node, scope)
                case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in MUTATORS:
                    self._spoil(owner, node, scope)
                case ast.Call():
                    self._call(node, scope)

    def _call(self, node: ast.Call, scope: Scope) -> None:
        callee = self.peek(node.func, scope)
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if isinstance(callee, External) and callee in _REWRITING_CALLS:
            changed = Unknown(unreadable(node, "may change any name in the module"))
            names = self._module.names
            self._heap.budget.spend(len(names))
            names |= {name: changed for name, old in names.items() if not isinstance(old, External)}
        elif isinstance(callee, Function):
            values = [self.peek(argument, scope) for argument in arguments]
            values += [inner for value in values if isinstance(value, tuple) for inner in self._heap.items(value)]
            self._of_calling(callee, tuple(value for value in values if isinstance(value, dict | list)))
        elif isinstance(callee, External) and callee.name.startswith(_CHANGING_CALLS):
            for argument in arguments[:1]:
                self._spoil(argument, node, scope)
        elif isinstance(callee, External) and not callee.familiar and scope is self._module:
            # Another module's function may fill in what it is handed while this one loads.
            for argument in arguments:
                if isinstance(value := self._reader.attempt(argument, scope), dict | list):
                    self._heap.spoil(value, unreadable(node, "may change it"))

    def _spoil(self, target: ast.expr, by: ast.expr | ast.stmt, scope: Scope) -> None:
        while isinstance(target, ast.Subscript | ast.Attribute | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        value = scope.find(target.id) if isinstance(target, ast.Name) else None
        if value is not None and not isinstance(value, Unknown | External):
            self._heap.spoil(value, unreadable(by, _CHANGES))
