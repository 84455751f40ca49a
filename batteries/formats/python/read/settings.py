"""Objects that the program makes or is handed while it runs, read with their defaults."""

import ast
import re
from typing import Any

from batteries.formats.python.read.effects import bound_names
from batteries.formats.python.read.expressions import Evaluator, parameters
from batteries.formats.python.read.library import FIELD, PYDANTIC_FIELD
from batteries.formats.python.read.objects import (
    Applied,
    Class,
    Function,
    Instance,
    Made,
    Scope,
    Unknown,
    is_number,
    named,
)
from batteries.formats.python.read.source import Unreadable, last_word, unreadable

_SETTINGS = re.compile("setting|config|cfg|threshold|policy|limits|params", re.IGNORECASE)


def construct(reader: Evaluator, holder: Class, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
    """Make an instance, as a call of its class would."""
    if hook := next((each for each in holder.hooks if each.name not in ("__init__", "__post_init__")), None):
        raise Unreadable(hook.lineno, f"{hook.name}() may change what {holder.node.name} is given")
    made = Instance(holder, {}, by_default=any(each.from_environment for each in holder.lineage))
    if isinstance(initialiser := holder.attribute("__init__"), Function):
        scope = Scope(initialiser.scope, parameters(initialiser, [made, *arguments], keywords, node))
        reader.within(initialiser, node, lambda: _initialise(reader, made, initialiser, scope))
        return made
    fields = holder.fields
    if len(arguments) > len(fields):
        raise unreadable(node)
    given = dict(zip(fields, arguments, strict=False)) | keywords
    defaults = {name: _default(reader, holder, name, node) for name in fields if name not in given}
    made.given.update({name: (defaults | given)[name] for name in (*fields, *given)})
    return made


def _default(reader: Evaluator, holder: Class, name: str, node: ast.Call) -> Any:
    default = holder.attribute(name, ...)
    if isinstance(default, Made) and default.maker in (FIELD, PYDANTIC_FIELD):
        if "default_factory" in default.keywords:
            try:
                made = reader.call(reader.heap.known(default.keywords["default_factory"]), [], {}, node)
            except (Unreadable, TypeError):
                return Unknown(Unreadable(default.line, f"“{name}” is made while the program runs"))
            return reader.heap.made(made, node)
        default = default.keywords.get("default", ...)
    return Unknown(Unreadable(holder.node.lineno, f"“{name}” has no default")) if default is ... else default


def _initialise(reader: Evaluator, made: Instance, initialiser: Function, scope: Scope) -> None:
    for statement in initialiser.node.body:
        match statement:
            case ast.Assign([target], given) | ast.AnnAssign(target, _, ast.expr() as given) if (
                isinstance(target, ast.Attribute) and last_word(target.value) == "self"
            ):
                made.given[target.attr] = reader.attempt(given, scope)
            case ast.Assign([ast.Name(name)], given):
                scope.names[name] = reader.attempt(given, scope)
            case _:
                unknown, nodes = Unknown(unreadable(statement)), list(reader.budget.walk(statement))
                stored = [n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
                if any(isinstance(n, ast.Name) and n.id == "super" for n in nodes):
                    stored += [name for name, each in made.of.inherited.items() if not isinstance(each, Function)]
                made.given.update(dict.fromkeys(stored, unknown))
                scope.names |= dict.fromkeys(bound_names(ast.Module([statement], []), reader.budget), unknown)


def _class_of(annotation: Any) -> Class | None:
    """Find the class of an annotation, which may be optional."""
    is_union = isinstance(annotation, Applied) and annotation.origin.name in ("typing.Union", "typing.Optional")
    kinds = [each for each in (annotation.arguments if is_union else [annotation]) if each is not None]
    return kinds[0] if len(kinds) == 1 and isinstance(kinds[0], Class) else None


class Defaults:
    """What a parameter stands for when nothing in the module gives it a value."""

    def __init__(self, reader: Evaluator, tree: ast.Module) -> None:
        self._reader = reader
        #: By the last word of what is called: the positional arguments, and the call.
        self.calls: dict[str, list[tuple[list[ast.expr], ast.Call]]] = {}
        for node in reader.budget.walk(tree):
            if isinstance(node, ast.Call):
                is_partial = last_word(node.func) == "partial" and node.args
                callee, *given = node.args if is_partial else [node.func, *node.args]
                self.calls.setdefault(last_word(callee), []).append((given, node))

    def overriding(self, callee: str, name: str, position: int) -> Unknown | None:
        """Find a call in the module that gives a parameter another value than its default."""
        for given, call in self._reader.budget.each(self.calls.get(callee, ())):
            by_name = any(keyword.arg in (name, None) for keyword in call.keywords)
            if by_name or len(given) > position or any(isinstance(each, ast.Starred) for each in given):
                return Unknown(Unreadable(call.lineno, f"“{name}” has a default that a call overrides"))
        return None

    def settings(self, parameter: ast.arg, annotation: Any) -> Any:
        """Give the settings that a parameter is annotated as, if it is. A record's class may have defaults too."""
        if not (holder := _class_of(annotation)):
            return None
        defaults = [holder.attribute(name) for name in holder.fields]
        all_numbers = defaults and all(is_number(each) and each for each in defaults)
        return self.instance(holder) if all_numbers or _SETTINGS.search(f"{parameter.arg} {holder.node.name}") else None

    def instance(self, holder: Class) -> Any:
        """Make an instance of which only the defaults are known."""
        name, line = holder.node.name, holder.node.lineno
        self._reader.budget.spend(20 * len(holder.attributes))
        keywords: dict[str, Any] = {}
        if isinstance(initialiser := holder.attribute("__init__"), Function):
            for position, each in enumerate(initialiser.parameters[1:]):
                given, default = self.overriding(name, each.arg, position), initialiser.defaults.get(each.arg)
                annotation = each.annotation and self._reader.attempt(each.annotation, initialiser.scope)
                if not default and (kind := _class_of(annotation)) and not kind.attribute("__init__"):
                    default = self.settings(each, annotation)
                # An empty default is no setting: it stands in for what the caller gives.
                missing = Unknown(Unreadable(each.lineno, f"“{each.arg}” is given while the program runs"))
                keywords[each.arg] = (given or named(default, each.arg)) if default else missing
        else:
            overridden = {field: self.overriding(name, field, n) for n, field in enumerate(holder.fields)}
            keywords = {field: why for field, why in overridden.items() if why}
        try:
            call = ast.Call(ast.Name(name), [], [], lineno=line)
            return Instance(holder, construct(self._reader, holder, [], keywords, call).given, by_default=True)
        except Unreadable as problem:
            return Unknown(problem)
