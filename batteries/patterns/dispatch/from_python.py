"""Tools from Python signatures and docstrings. The source is parsed, and never run."""

import ast
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, zip_longest
from typing import Any

from batteries.base.errors import BadInput
from batteries.formats.python.read.source import BYTE_ORDER_MARK, FunctionNode, parse, text_of
from batteries.patterns.dispatch.docstrings import read_docstring
from batteries.patterns.dispatch.shapes import MAX_STEPS, NULL, OPEN, Shape, argument, either, several
from batteries.patterns.dispatch.tools import BOOLEANS, Tool, sounds_destructive

_LISTS = frozenset(("list", "set", "frozenset", "sequence", "iterable", "collection", "abstractset"))
_ENUMS = frozenset(("Enum", "StrEnum", "IntEnum"))
#: Types that are open by nature. Any other name that the source does not define might have been an enum.
_KNOWN_OPEN = _LISTS | {
    *("str", "int", "float", "bytes", "dict", "tuple", "object", "any", "mapping", "callable"),
    *("path", "date", "datetime", "time", "timedelta", "decimal", "uuid"),
}
#: What agent frameworks pass to a tool by themselves.
_INJECTED = frozenset(("Context", "RunContext", "RunContextWrapper", "ToolContext"))


def read_functions(text: str) -> tuple[list[Tool], list[str]]:
    # Methods are often pasted without their class.
    tree = parse(textwrap.dedent(text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")))
    module = _Module(tree)
    functions = [f for f in module.functions(tree.body) if not f.name.startswith("_") and not _is_accessor(f)]
    if marked := [f for f in functions if any("tool" in _name(d).lower() for d in f.decorator_list)]:
        if others := [f.name for f in functions if f not in marked]:
            module.notes.append(f"Left out, since other functions are marked as tools: {', '.join(others)}.")
        functions = marked
    return [module.tool(function) for function in functions], module.notes


def _name(node: ast.expr | None) -> str:
    """Give the last part of what is called or subscripted: `Literal` in `typing.Literal[1]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return _name(inner)
    return ""


def _is_accessor(function: FunctionNode) -> bool:
    return any(_name(d) in ("overload", "property", "cached_property", "setter") for d in function.decorator_list)


def _keyword(node: ast.expr | None, name: str) -> ast.expr | None:
    return next((k.value for k in node.keywords if k.arg == name), None) if isinstance(node, ast.Call) else None


def _string(node: ast.expr | None) -> str:
    return " ".join(node.value.split()) if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _assigned(statement: ast.stmt) -> tuple[str, ast.expr] | None:
    match statement:
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value) | ast.AnnAssign(target=ast.Name(id=name), value=value)
        ):
            return (name, value) if value else None
    if type(statement).__name__ == "TypeAlias":  # the `type` statement, from Python 3.12
        return vars(statement)["name"].id, vars(statement)["value"]
    return None


class _Module:
    def __init__(self, tree: ast.Module) -> None:
        self.notes: list[str] = []
        self._steps = 0
        self._unknown: list[str] = []
        self._aliases = dict(filter(None, map(_assigned, tree.body)))
        self._enums: dict[str, Shape] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef) and (bases := {*map(_name, node.bases)} & _ENUMS):
                self._enums[node.name] = self._enum(node, "StrEnum" in bases)

    def functions(self, body: list[ast.stmt]) -> Iterator[FunctionNode]:
        for node in body:
            if isinstance(node, FunctionNode):
                yield node
            elif isinstance(node, ast.ClassDef) and node.name not in self._enums and not node.name.startswith("_"):
                yield from self.functions(node.body)

    def tool(self, function: FunctionNode) -> Tool:
        given = function.args
        positional = zip_longest(reversed(given.posonlyargs + given.args), reversed(given.defaults))
        parameters: list[Any] = [*reversed(list(positional)), *zip(given.kwonlyargs, given.kw_defaults, strict=True)]
        parameters = [
            (p, default)
            for p, default in parameters
            if p.arg not in ("self", "cls") and _name(p.annotation) not in _INJECTED
        ]
        summary, described = read_docstring(ast.get_docstring(function) or "", [p.arg for p, _ in parameters])
        name = function.name
        for decorator in function.decorator_list:
            name = _string(_keyword(decorator, "name")) or name
            summary = _string(_keyword(decorator, "description")) or summary
        arguments = []
        for parameter, default in parameters:
            self._unknown.clear()
            shape = self._shape(parameter.annotation, ())
            if parameter.annotation is None and isinstance(self._value(default), bool):
                shape = Shape(BOOLEANS)
            if self._unknown:
                self.notes.append(
                    f"{name}.{parameter.arg} is taken as open-valued: the values of {self._unknown[0]} cannot be read "
                    "here. If it is an enum or a Literal, include its definition with the values written out."
                )
            description = described.get(parameter.arg) or self._described(parameter.annotation, default)
            required = default is None
            if isinstance(default, ast.Call) and _name(default) == "Field":
                made = _keyword(default, "default_factory")
                default = next(iter(default.args), None) or _keyword(default, "default")
                required = not made and (default is None or getattr(default, "value", None) is ...)
            arguments.append(argument(parameter.arg, description, shape, required, self._value(default)))
        destructive = sounds_destructive(name, summary)
        return Tool.parse({"name": name, "description": summary, "destructive": destructive, "arguments": arguments})

    def _described(self, annotation: ast.expr | None, default: ast.expr | None) -> str:
        """Read a description from `Annotated[T, "..."]` or `Field(description="...")`."""
        annotation = self._aliases.get(annotation.id) if isinstance(annotation, ast.Name) else annotation
        extras: list[ast.expr] = []
        if isinstance(annotation, ast.Subscript) and _name(annotation) == "Annotated":
            extras = getattr(annotation.slice, "elts", [])[1:]
        texts = [*map(_string, extras), *(_string(_keyword(node, "description")) for node in (*extras, default))]
        return next(filter(None, texts), "")

    def _enum(self, node: ast.ClassDef, of_text: bool) -> Shape:
        values: list[tuple[str | None, Any, str]] = []
        for statement, following in pairwise([*node.body, ast.Pass()]):
            if not (member := _assigned(statement)) or member[0].startswith("_"):
                continue
            name, value = member[0], self._value(member[1])
            if _name(member[1]) == "auto":
                numbers = [earlier for _, earlier, _ in values if isinstance(earlier, int)]
                value = name.lower() if of_text else max(numbers, default=0) + 1
            elif isinstance(member[1], ast.Name) and any(member[1].id == earlier for earlier, _, _ in values):
                continue  # another name for an earlier member
            elif value is None or isinstance(value, list):
                return OPEN
            values.append((name, value, " ".join((text_of(following) or "").split())))
        return Shape(values) if values else OPEN

    def _step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise BadInput("The types are too intricate to read.")

    def _value(self, node: ast.expr | None, through: tuple[str, ...] = ()) -> Any:
        """Read a constant, an enum member's value or a list of them. None if it is anything else."""
        self._step()
        match node:
            case ast.Name(id=name) if name in self._aliases and name not in through:
                return self._value(self._aliases[name], (*through, name))
            case ast.Attribute(value=owner, attr=member) if _name(owner) in self._enums:
                return next((value for name, value, _ in self._enums[_name(owner)].values if name == member), None)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                values = [self._value(item, through) for item in items]
                return None if None in values else values
            case ast.Constant() | ast.UnaryOp():
                with suppress(ValueError):
                    value = ast.literal_eval(node)
                    if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 2**63):
                        return value
        return None

    def _shape(self, node: ast.expr | None, through: tuple[str, ...]) -> Shape:
        self._step()
        name = _name(node)
        match node:
            case ast.Constant(value=None):
                return NULL
            case ast.Constant(value=str(text)):
                with suppress(SyntaxError, ValueError):
                    return self._shape(ast.parse(text.strip(), mode="eval").body, through)
            case ast.BinOp(op=ast.BitOr()):
                return either([self._shape(node.left, through), self._shape(node.right, through)])
            case ast.Subscript():
                return self._generic(name, getattr(node.slice, "elts", [node.slice]), through)
            case ast.Name() if name in self._aliases and name not in through:
                return self._shape(self._aliases[name], (*through, name))
            case _ if name == "bool":
                return Shape(BOOLEANS)
            case _ if self._enums.get(name, OPEN) != OPEN:
                return self._enums[name]
        if name and name.lower() not in _KNOWN_OPEN:
            self._unknown.append((*through, name)[0])
        return OPEN

    def _generic(self, name: str, items: list[ast.expr], through: tuple[str, ...]) -> Shape:
        if not items:
            return OPEN
        if name == "Literal":
            return either([self._literal(item, through) for item in items])
        if name in ("Optional", "Union"):
            shapes = [self._shape(item, through) for item in items]
            return either([*shapes, NULL] if name == "Optional" else shapes)
        if name == "Annotated":
            return self._shape(items[0], through)
        if name.lower() in _LISTS or (name.lower() == "tuple" and getattr(items[-1], "value", None) is ...):
            return several(self._shape(items[0], through))
        return OPEN

    def _literal(self, item: ast.expr, through: tuple[str, ...]) -> Shape:
        value = self._value(item.value if isinstance(item, ast.Starred) else item)
        if value is None:  # None itself, or another Literal
            return self._shape(item, through) if not isinstance(item, ast.Starred) else OPEN
        return Shape([(None, each, "") for each in (value if isinstance(value, list) else [value])])
