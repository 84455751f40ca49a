"""The fields of a dataclass or a pydantic model, as the plugin sees them."""

import ast
import inspect
from dataclasses import dataclass
from typing import Any

from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.library import FIELD, PYDANTIC_FIELD
from batteries.formats.python.read.objects import ANNOTATED, Applied, Class, Declared, External, Made, Scope, Unknown
from batteries.formats.python.read.source import Unreadable

_NOT_FIELDS = ("typing.ClassVar", "dataclasses.InitVar", "dataclasses.KW_ONLY")
_NONE = object()


@dataclass(frozen=True)
class Slot:
    """Something that may be a question: a field, an entry of a dict, or a type on its own."""

    name: str
    line: int
    #: Without `Annotated`.
    type: Any
    meta: dict[Any, Any]
    #: Whether the field itself, rather than its annotation, says that it asks something.
    means_to_ask: bool = False
    required: bool = False


def resolve(reader: Evaluator, annotation: Any, scope: Scope, line: int) -> Any:
    """Work out an annotation that was postponed or written as a string."""
    if isinstance(annotation, ast.expr):
        annotation = reader.attempt(annotation, scope)
    if not isinstance(annotation, str):
        return annotation
    reader.budget.spend(len(annotation))
    try:
        tree = ast.parse(annotation.strip(), mode="eval")
    except (SyntaxError, ValueError):
        return Unknown(Unreadable(line, "an annotation is not valid Python"))
    return reader.attempt(ast.increment_lineno(tree, line - 1).body, scope)


def unwrap(annotation: Any) -> tuple[Any, list[Any]]:
    """Split an annotation into its type, and whatever `Annotated` says of it."""
    if isinstance(annotation, Applied) and annotation.origin == ANNOTATED:
        return annotation.arguments[0], list(annotation.arguments[1:])
    return annotation, []


def origin(annotation: Any) -> External | None:
    found = annotation.origin if isinstance(annotation, Applied) else annotation
    return found if isinstance(found, External) else None


def annotated(reader: Evaluator, name: str, annotation: Any, line: int) -> Slot:
    bare, extras = unwrap(annotation)
    return Slot(name, line, bare, _said(reader, extras, line))


def slots(reader: Evaluator, holder: Class) -> list[Slot]:
    for each in holder.lineage:
        if doubt := reader.heap.known(each).doubt:
            raise doubt
    hints = {name: (each, given) for each in reversed(holder.lineage) for name, given in each.declared.items()}
    reader.budget.spend(sum(len(each.declared) for each in holder.lineage))
    found = []
    for name, (owner, declared) in (hints if holder.pydantic else _dataclass_fields(reader, holder, {})).items():
        hint, line = hints[name][1], declared.node.lineno
        bare, extras = unwrap(resolve(reader, hint.annotation, hint.scope.parent or hint.scope, line))
        if getattr(origin(bare), "name", "") in _NOT_FIELDS:
            continue
        bare = resolve(reader, bare, hint.scope, line)
        if not holder.pydantic:
            found.append(_dataclass_slot(reader, name, line, bare, extras, _default(owner, name, declared)))
        elif not name.startswith("_") and name != "model_config":
            doc = declared.doc if _uses_docstrings(reader, owner) else None
            found.append(_model_slot(reader, name, line, bare, [*extras], declared.given, doc))
    return found


def _said(reader: Evaluator, extras: list[Any], line: int) -> dict[Any, Any]:
    """Merge metadata: a dict overrides what came before it, and a string is the question unless there is one."""
    meta: dict[Any, Any] = {}
    for extra in extras:
        if isinstance(extra, dict):
            meta |= reader.heap.mapping(extra)
        elif isinstance(extra, str):
            meta.setdefault("question", extra)
        else:
            reader.heap.local(extra, line)
    return meta


_Fields = dict[str, tuple[Class, Declared]]


def _dataclass_fields(reader: Evaluator, holder: Class, known: dict[Class, _Fields]) -> _Fields:
    """List a dataclass's fields. A class without the decorator has those of the first ancestor with it."""
    nearest = next((each for each in holder.lineage if each.dataclass), None)
    if nearest is None:
        return {}
    if nearest not in known:
        fields: _Fields = {}
        for ancestor in reversed(nearest.ancestors):
            fields |= _dataclass_fields(reader, ancestor, known)
            reader.budget.spend(len(fields))
        known[nearest] = fields | {name: (nearest, declared) for name, declared in nearest.declared.items()}
    return known[nearest]


def _default(owner: Class, name: str, declared: Declared) -> Any:
    """Find a field's default. One declared again keeps a plain one, but not a `field(...)` that was used up."""
    if declared.given:
        return declared.given[0]
    for ancestor in owner.ancestors:
        inherited = ancestor.attributes.get(name, _NONE)
        if ancestor.dataclass and isinstance(inherited, Made):
            inherited = inherited.keywords.get("default", _NONE)
        if inherited is not _NONE:
            return inherited
    return _NONE


def _dataclass_slot(reader: Evaluator, name: str, line: int, bare: Any, extras: list[Any], default: Any) -> Slot:
    if not _may_ask(bare):
        extras, default = [], None if isinstance(default, Unknown | External) else default
    meta, default = _said(reader, extras, line), reader.heap.local(default, line)
    if not isinstance(default, Made) or default.maker != FIELD:
        return Slot(name, line, bare, meta, required=default is _NONE)
    own = _mapping(reader, default.keywords.get("metadata"), line)
    required = not default.keywords.keys() & {"default", "default_factory"} and default.keywords.get("init", True)
    return Slot(name, line, bare, meta | own, "question" in own, bool(required))


def _model_slot(
    reader: Evaluator, name: str, line: int, bare: Any, extras: list[Any], given: tuple[Any, ...], doc: str | None
) -> Slot:
    if not _may_ask(bare):
        extras = [extra for extra in extras if not isinstance(extra, Unknown | External)]
        given = tuple(None if isinstance(default, Unknown | External) else default for default in given)
    meta = _said(reader, extras, line)
    options: dict[str, Any] = {}
    schema: dict[str, Any] = {}
    for default in given:
        is_field = isinstance(reader.heap.local(default, line), Made) and default.maker in (FIELD, PYDANTIC_FIELD)
        extras.append(default if is_field else Made(PYDANTIC_FIELD, {"default": default}, line))
    for extra in extras:
        if isinstance(extra, Made):
            if extra.maker != PYDANTIC_FIELD or extra.keywords.keys() & {"question", "criteria"}:
                raise Unreadable(line, f"“{name}” needs Field(description=..., json_schema_extra=...) in a model")
            options |= extra.keywords
            schema |= _mapping(reader, extra.keywords.get("json_schema_extra"), line)
    description = reader.heap.plain(options.get("description"), line)
    if description is None and doc:
        description = inspect.cleandoc(doc)
    if description:
        meta["question"] = description
    meta |= {word: schema[word] for word in ("question", "criteria") if word in schema}
    required = options.get("default", ...) is ... and "default_factory" not in options
    return Slot(name, line, bare, meta, "question" in meta, required)


def _mapping(reader: Evaluator, value: Any, line: int) -> dict[Any, Any]:
    if reader.heap.local(value, line) is not None and not isinstance(value, dict):
        raise Unreadable(line, "a field's metadata is not a dict")
    return reader.heap.mapping(value or {})


def _may_ask(bare: Any) -> bool:
    """Tell whether a field's metadata can matter. That of an `int` or a `list` cannot make it a question."""
    name = getattr(origin(bare), "name", "")
    return name in ("builtins.bool", "typing.Literal") or name.endswith((".Choice", ".Score", ".Noul"))


def _uses_docstrings(reader: Evaluator, holder: Class) -> bool:
    option = "use_attribute_docstrings"
    for each in holder.lineage:
        config = reader.heap.known(each.attributes.get("model_config") or each.attributes.get("Config"))
        settings = config.attributes if isinstance(config, Class) else _mapping(reader, config, each.node.lineno)
        if (found := each.attributes.get(f"__{option}", settings.get(option))) is not None:
            return bool(reader.heap.plain(found, each.node.lineno))
    return False
