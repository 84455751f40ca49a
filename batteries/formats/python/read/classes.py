"""Class statements: enums, and the classes that may be batteries."""

import ast
import itertools
from typing import Any

from batteries.formats.python.read.effects import changes_of_own
from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.library import ENUMS, MIXINS, make_enum
from batteries.formats.python.read.objects import Applied, Class, Declared, EnumType, External, Function, Scope
from batteries.formats.python.read.source import FunctionNode, Unreadable, text_of, unreadable

_DATACLASS, _MODEL = External("dataclasses.dataclass"), External("pydantic.BaseModel")
_SETTINGS = (External("pydantic_settings.BaseSettings"), External("pydantic.BaseSettings"))
_INERT = (
    "builtins.object",
    "abc.ABC",
    "typing.Generic",
    "typing.NamedTuple",
    "typing.final",
    "enum.unique",
    "enum.verify",
)
#: Methods of an enum that leave its members, and how they compare, as they are.
_INERT_METHODS = ("__str__", "__repr__", "__format__")
_MAX_ANCESTORS = 50


def define(reader: Evaluator, node: ast.ClassDef, scope: Scope, *, postponed: bool) -> Class | EnumType:
    """Read a class statement. `postponed` says that annotations are evaluated late, as `__future__` can ask."""
    bases = [reader.attempt(base, scope) for base in node.bases]
    decorators = [reader.attempt(d.func if isinstance(d, ast.Call) else d, scope) for d in node.decorator_list]
    strange = [
        place
        for place, value in zip((*node.bases, *node.decorator_list), (*bases, *decorators), strict=True)
        if not _understood(value) or (place in node.decorator_list and not isinstance(value, External))
    ] + [keyword.value for keyword in node.keywords if keyword.arg == "metaclass"]
    doubt = unreadable(strange[0], f"may change {node.name}, and cannot be read here") if strange else None
    if any(isinstance(base, EnumType) or base in ENUMS for base in filter(_understood, bases)):
        if doubt:
            raise doubt
        return _enum(reader, node, scope, bases)
    parents = [reader.heap.known(base) for base in bases if isinstance(base, Class)]
    made = Class(node, {}, {}, _ancestors(node, parents), _DATACLASS in decorators, doubt=doubt)
    made.pydantic = _MODEL in bases or any(parent.pydantic for parent in parents)
    made.from_environment = any(each in bases for each in _SETTINGS)
    made.attributes |= {f"__{k.arg}": reader.attempt(k.value, scope) for k in node.keywords}
    _read_body(reader, made, Scope(scope, made.attributes), postponed)
    made.changing = changes_of_own(made, reader.budget)
    return made


def function(reader: Evaluator, node: FunctionNode, scope: Scope, globals_: Scope) -> Function:
    """Read a function's head. Defaults are worked out in `scope`; the body sees `globals_`, as a method's does."""
    signature = node.args
    positional = reversed((*signature.posonlyargs, *signature.args))
    pairs = [
        *zip(positional, reversed(signature.defaults), strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    defaults = {name.arg: reader.attempt(given, scope) for name, given in pairs if given}
    return Function(node, globals_, defaults, is_method=scope is not globals_)


def _understood(value: Any) -> bool:
    value = value.origin if isinstance(value, Applied) else value
    if isinstance(value, External):
        return value.name in _INERT or value in (_DATACLASS, _MODEL, *_SETTINGS, *ENUMS, *MIXINS)
    return isinstance(value, Class | EnumType)


def _ancestors(node: ast.ClassDef, parents: list[Class]) -> tuple[Class, ...]:
    """Order a class's ancestors by Python's C3 linearization."""
    if sum(len(parent.lineage) for parent in parents) > _MAX_ANCESTORS:
        raise Unreadable(node.lineno, f"{node.name} inherits from more than {_MAX_ANCESTORS} classes")
    queues, order = [*(parent.lineage for parent in parents), tuple(parents)], []
    while queues := [queue for queue in queues if queue]:
        head = next((queue[0] for queue in queues if not any(queue[0] in other[1:] for other in queues)), None)
        if head is None:
            raise Unreadable(node.lineno, f"Python cannot put the base classes of {node.name} in order")
        order.append(head)
        queues = [queue[1:] if queue[0] is head else queue for queue in queues]
    return tuple(order)


def _with_docs(node: ast.ClassDef) -> list[tuple[ast.stmt, str | None]]:
    """Pair each statement that does something with the string that stands under it."""
    pairs = itertools.zip_longest(node.body, map(text_of, node.body[1:]))
    return [(statement, doc) for statement, doc in pairs if not _is_idle(statement)]


def _is_idle(statement: ast.stmt) -> bool:
    return isinstance(statement.value, ast.Constant) if isinstance(statement, ast.Expr) else type(statement) is ast.Pass


def _read_body(reader: Evaluator, made: Class, scope: Scope, postponed: bool) -> None:
    assert scope.parent
    for statement, doc in _with_docs(made.node):
        match statement:
            case ast.AnnAssign(target=ast.Name(id=name) as target):
                given = (reader.attempt(statement.value, scope),) if statement.value else ()
                for value in given:
                    reader.bind(target, value, scope)
                annotation = statement.annotation if postponed else reader.attempt(statement.annotation, scope)
                made.declared[name] = Declared(annotation, scope, statement, given, doc)
            case ast.Assign(targets=[ast.Name(id=name) as target]) if name not in made.declared:
                reader.bind(target, reader.attempt(statement.value, scope), scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                scope.names[statement.name] = function(reader, statement, scope, scope.parent)
            case ast.ClassDef():
                scope.names[statement.name] = define(reader, statement, scope.parent, postponed=postponed)
            case _:
                made.doubt = made.doubt or unreadable(statement)


def _enum(reader: Evaluator, node: ast.ClassDef, outer: Scope, bases: list[Any]) -> EnumType:
    *mixins, base = bases
    if len(mixins) > 1 or not all(mixin in MIXINS for mixin in mixins) or isinstance(base, Class | Applied):
        raise Unreadable(node.lineno, f"the enum {node.name} has a base class that may change its members")
    scope, pairs, docs = Scope(outer), [], {}
    for statement, doc in _with_docs(node):
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=given)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as given)
            ) if not name.startswith("__"):
                scope.names[name] = reader.value(given, scope)
                pairs.append((name, scope.names[name]))
                if doc is not None:
                    docs[name] = " ".join(doc.split())
            case ast.Assign([ast.Subscript(ast.Call(ast.Name("vars"), [], []), ast.Constant(str(name)))], given) if (
                scope.find("vars") == External("builtins.vars") and not name.startswith("__")
            ):  # a name that is no identifier; the plugin reads no docstring for it
                scope.names[name] = reader.value(given, scope)
                pairs.append((name, scope.names[name]))
            case ast.FunctionDef(name=name) if (
                name in (*_INERT_METHODS, "_missing_") or not name.endswith("_")
            ) and not any("member" in ast.unparse(decorator) for decorator in statement.decorator_list):
                if name in ("name", "value"):
                    raise unreadable(statement, "changes how an enum works")
            case _:
                raise unreadable(statement, f"may change the members of {node.name}")
    factory = reader.heap.known(base).members if isinstance(base, EnumType) else ENUMS.get(base)
    if factory is None or len(factory):
        raise Unreadable(node.lineno, f"Python would refuse the base classes of {node.name}")
    made = make_enum(reader.heap, factory, node.name, pairs, node.lineno, type=MIXINS[mixins[0]] if mixins else None)
    made.doc, made.docs = text_of(node.body[0]), docs
    return made
