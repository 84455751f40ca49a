"""What a name in a module can stand for, beside plain data."""

import ast
import builtins
import enum
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from batteries.formats.python.read.source import FunctionNode, Unreadable, last_word


class Changeable:
    """Something beside a dict or a list that code can change in place."""

    @property
    def alternatives(self) -> list[Any]:
        """The values that it stands for, if it may be one of several."""
        return []


@dataclass(frozen=True)
class Unknown:
    """A value that could not be read. It is a fault only if something needs it."""

    problem: Unreadable
    #: Whether it is just a function's parameter, passed on.
    from_caller: bool = False
    #: Whether it is known to be a string, as an f-string or a parameter that is annotated so is.
    is_text: bool = False


@dataclass(frozen=True)
class External:
    """Something imported, by its dotted name."""

    name: str

    def child(self, name: str) -> "External":
        dotted = f"{self.name}.{name}"
        return External(_SAME.get(dotted, dotted))

    @property
    def familiar(self) -> bool:
        """Whether it is from a library that holds none of the user's questions."""
        root = self.name.partition(".")[0]
        return root in sys.stdlib_module_names or root in _LIBRARIES


PLUGIN, SDK = "flyteplugins.typesafe_ai", "typesafe_sdk"
KINDS = {External(f"{home}.{kind}"): kind.lower() for home in (PLUGIN, SDK) for kind in ("Choice", "Score", "Noul")}
ANNOTATED = External("typing.Annotated")
#: What a method calls its own object.
OWN = ("self", "cls")

_HOOKS = ("__init__", "__new__", "__post_init__", "model_post_init", "__setattr__", "__getattribute__")
_LIBRARIES = ("flyte", "flyteplugins", SDK, "pydantic", "pydantic_settings", "annotated_types")
_INERT_DECORATORS = {
    "task",
    "trace",
    "property",
    "cached_property",
    "staticmethod",
    "classmethod",
    "cache",
    "lru_cache",
}
_SAME = {f"{PLUGIN}._{part}": PLUGIN for part in ("ask", "types", "client")} | {
    "langchain_typesafe": SDK,  # whose questions and answers have the same names
    "langchain_typesafe.types": SDK,
    "typing_extensions": "typing",
    "pydantic.fields": "pydantic",
    "pydantic.dataclasses": "dataclasses",
}
# A pasted excerpt often lacks its imports.
_USUAL = {
    "dataclasses": "dataclass field",
    "enum": "Enum IntEnum StrEnum auto",
    "typing": "Annotated Literal ClassVar Final Optional Any",
    "pydantic": "BaseModel Field ConfigDict",
    PLUGIN: "Choice Score Noul ask ask_with_info",
    SDK: "TypeSafeClient AsyncTypeSafeClient NoulCriteria",
    "builtins": " ".join(dir(builtins)),
}
_DEFAULTS = {name: External(f"{home}.{name}") for home, names in _USUAL.items() for name in names.split()} | {
    name: External(name) for name in ("dataclasses", "enum", "typing", "pydantic", "flyte")
}


def imported(dotted: str) -> External:
    return External(_SAME.get(dotted, dotted))


@dataclass(frozen=True)
class Deferred:
    """An import that is followed only once its name is used."""

    follow: Callable[[], Any]


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    names: dict[str, Any] = field(default_factory=dict)

    def find(self, name: str, missing: object = None, *, follow: bool = True) -> Any:
        if name not in self.names:
            return self.parent.find(name, missing, follow=follow) if self.parent else _DEFAULTS.get(name, missing)
        if follow and isinstance(deferred := self.names[name], Deferred):
            self.names[name] = External(name)  # for modules that import it from each other
            self.names[name] = deferred.follow()
        return self.names[name]


@dataclass(eq=False)
class Sibling(Changeable):
    """A module or package beside the file. A folder without `__init__.py` has no names of its own."""

    scope: Scope
    #: Finds one of its submodules, or else gives an External.
    child: Callable[[str], Any]


@dataclass(frozen=True, eq=False)
class Applied:
    """A type with arguments, such as `Choice[Intent]`."""

    origin: External
    arguments: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Made(Changeable):
    """What a known library call gives: a `field(...)`, a question of the SDK, a client."""

    maker: External
    keywords: dict[str, Any]
    line: int


@dataclass(eq=False)
class EnumType(Changeable):
    """An enum of the module. `members` is a real one, so that aliases and equality are Python's own."""

    members: type[enum.Enum]
    doc: str | None = None
    docs: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Function:
    node: FunctionNode
    scope: Scope
    defaults: dict[str, Any]
    is_method: bool

    @property
    def decorators(self) -> list[str]:
        """The last word of each, such as `task` for `@env.task(cache="auto")`."""
        return [last_word(each.func if isinstance(each, ast.Call) else each) for each in self.node.decorator_list]

    @property
    def wrapper(self) -> ast.expr | None:
        """A decorator that may change what it returns."""
        pairs = zip(self.node.decorator_list, self.decorators, strict=True)
        return next((decorator for decorator, word in pairs if word not in _INERT_DECORATORS), None)

    @property
    def is_property(self) -> bool:
        return any("property" in word for word in self.decorators)

    @property
    def parameters(self) -> list[ast.arg]:
        return [*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs]

    @property
    def is_replaced(self) -> bool:
        """Whether its name is known to stand for something else in the end."""
        last = self.scope.names.get(self.node.name)
        return not self.is_method and last is not self and not isinstance(last, Unknown)

    def arguments(self, owner: Any, given: list[Any]) -> list[Any]:
        """List what it receives when it is called on an object."""
        return given if not self.is_method or "staticmethod" in self.decorators else [owner, *given]


@dataclass(frozen=True, eq=False)
class Declared:
    """An annotated name in a class. A postponed annotation is still a syntax tree."""

    annotation: Any
    scope: Scope
    node: ast.AnnAssign
    #: What it is assigned, as a list of one or none.
    given: tuple[Any, ...]
    doc: str | None

    @cached_property
    def is_constant(self) -> bool:
        return "ClassVar" in ast.unparse(self.node.annotation)


@dataclass(eq=False)
class Class(Changeable):
    node: ast.ClassDef
    declared: dict[str, Declared]
    attributes: dict[str, Any]
    #: The classes that it inherits from, in Python's order of resolution.
    ancestors: tuple["Class", ...] = ()
    dataclass: bool = False
    pydantic: bool = False
    #: A decorator or base class that may add or change fields.
    doubt: Unreadable | None = None
    #: Where its methods change an attribute of the class or an instance, by its name, or by "" if it may be any.
    changing: dict[str, Unreadable] = field(default_factory=dict)
    #: Whether the environment may override its defaults, as it does those of pydantic's settings.
    from_environment: bool = False

    @property
    def lineage(self) -> tuple["Class", ...]:
        return (self, *self.ancestors)

    @property
    def methods(self) -> list[Function]:
        return [each for each in self.attributes.values() if isinstance(each, Function) and each.is_method]

    @property
    def fields(self) -> list[str]:
        """The names that a call of it takes, in order, unless it has an `__init__`."""
        declared = {name: given for each in reversed(self.lineage) for name, given in each.declared.items()}
        return [name for name, given in declared.items() if not given.is_constant]

    @property
    def inherited(self) -> dict[str, Any]:
        return {name: value for each in self.ancestors for name, value in each.attributes.items()}

    @cached_property
    def hooks(self) -> list[FunctionNode]:
        """The methods that run as values are put into an instance, and so may change them."""
        methods = (method for each in self.lineage for method in each.methods)
        return [m.node for m in methods if m.node.name in _HOOKS or any("validator" in word for word in m.decorators)]

    def attribute(self, name: str, missing: object = None) -> Any:
        return next((each.attributes[name] for each in self.lineage if name in each.attributes), missing)


@dataclass(frozen=True, eq=False)
class Instance(Changeable):
    """An object of one of the module's classes, such as its settings or a result."""

    of: Class
    given: dict[str, Any]
    #: Whether these are only its defaults, and the program may be given other values.
    by_default: bool = False


class Written:
    """A number that remembers where it was written, and the name that it was first given."""

    node: ast.expr
    name: str = ""
    #: The setting or environment variable of which it is only the default.
    default_of: str = ""


class _Whole(Written, int):
    pass


class _Real(Written, float):
    pass


def written(number: float, node: ast.expr, name: str = "", default_of: str = "") -> Written:
    found = _Whole(number) if isinstance(number, int) else _Real(number)
    found.node, found.name, found.default_of = node, name, default_of
    return found


def named(value: Any, name: str, default_of: str = "") -> Any:
    """Give a number the name, and the setting, that it does not have yet."""
    if not isinstance(value, _Whole | _Real) or (value.name and not default_of):
        return value
    return written(value, value.node, value.name or name, value.default_of or default_of)


def is_payload(value: object) -> bool:
    """Tell whether a value is a request's body."""
    return isinstance(value, dict) and "questions" in value and ("state" in value or "model" in value)


def is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float | enum.Enum)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
