"""Copying definitions out of our own source files, for exported modules to carry."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[4]
_CARRIED = f"{__package__}.carried"
ANSWER_TYPES, RULES, SENDING = f"{_CARRIED}.answer_types", f"{_CARRIED}.rules", f"{_CARRIED}.sending"
LOGS = f"{_CARRIED}.logs"
DEFAULT_CLIENT = f"{_CARRIED}.default_client"
ENDPOINT_CLIENT = f"{_CARRIED}.endpoint_client"
GATEWAY_CLIENT = f"{_CARRIED}.gateway_client"
FIELD_VALUES, SENT_STATE = "batteries.data.field_values", "batteries.data.sent_state"
SDK_IMPORT = "import typesafe_sdk as ts"


@dataclass(frozen=True)
class Definition:
    """A function, class or constant at the top of a file."""

    name: str
    node: ast.stmt
    source: str


@dataclass
class Carried:
    """Some definitions, with all that they refer to."""

    definitions: dict[str, Definition] = field(default_factory=dict)
    #: Each as `json`, `typing.Any` or `typesafe_sdk`, under the name that it binds.
    imports: dict[str, str] = field(default_factory=dict)


@cache
def _contents(file: str) -> Carried:
    text = _ROOT.joinpath(*file.split(".")).with_suffix(".py").read_text(encoding="utf-8")
    rows, contents = text.split("\n"), Carried()
    for node in ast.parse(text).body:
        match node:
            case ast.Import():
                contents.imports |= {each.asname or each.name: each.name for each in node.names}
            case ast.ImportFrom():
                contents.imports |= {each.name: f"{node.module}.{each.name}" for each in node.names}
            case (
                ast.FunctionDef(name)
                | ast.AsyncFunctionDef(name)
                | ast.ClassDef(name)
                | ast.Assign([ast.Name(name)])
                | ast.AnnAssign(ast.Name(name), _, ast.expr())
            ):
                start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
                contents.definitions[name] = Definition(name, node, "\n".join(rows[start - 1 : node.end_lineno]))
    return contents


@cache
def carried(file: str, *names: str) -> Carried:
    """Gather some definitions of a file, or else all, and whatever they refer to. `file` is a dotted name."""
    contents, needed = _contents(file), set[str]()
    waiting = list(names or contents.definitions)
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed.add(name)
            if name in contents.definitions:
                waiting += [node.id for node in ast.walk(contents.definitions[name].node) if isinstance(node, ast.Name)]
    result = Carried({name: each for name, each in contents.definitions.items() if name in needed})
    elsewhere: dict[str, list[str]] = {}
    for name, path in contents.imports.items():
        if name in needed and path.startswith("batteries."):
            elsewhere.setdefault(path.rpartition(".")[0], []).append(name)
        elif name in needed:
            result.imports[name] = path
    return merged([result, *(carried(other, *wanted) for other, wanted in elsewhere.items())])


def merged(parts: Iterable[Carried]) -> Carried:
    whole = Carried()
    for part in parts:
        whole.definitions |= part.definitions
        whole.imports |= part.imports
    return whole


@cache
def helpers() -> Carried:
    """Gather all that the dataclass and SDK modules may carry, apart from the answer types."""
    return merged([*map(carried, (RULES, SENDING, LOGS, ENDPOINT_CLIENT)), carried(FIELD_VALUES, "lookup")])


def without_async(source: str) -> str:
    """Turn code for the SDK's async client into the same for its plain one."""
    return source.replace("async ", "").replace("await ", "").replace("ts.Async", "ts.")
