"""Where a question may be declared. These are guesses from syntax: reading the edited text back settles them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from batteries.design.questions import Noul, Question
from batteries.formats.patch.literals import collapsed, update_entries, value_of
from batteries.formats.patch.source import Files, New, entry, items_of
from batteries.formats.python.read.source import last_word, text_of
from batteries.formats.python.write.layout import around, call, literal


class Member(NamedTuple):
    """An enum's member, with the string under it."""

    statement: ast.Assign | ast.AnnAssign
    target: ast.expr
    value: ast.expr
    doc: ast.Expr | None

    @property
    def text(self) -> str | None:
        return collapsed(text_of(self.doc) or "") if self.doc else None


@dataclass
class Declaration:
    files: Files
    question: Question
    #: The question's call, dict or type. None if only its enum was found.
    node: ast.expr | None
    #: The field that has that type.
    field: ast.AnnAssign | None = None

    @cached_property
    def is_sdk(self) -> bool:
        """Whether it is written as the request has it, and not as a type of the plugin."""
        return isinstance(self.node, ast.Call | ast.Dict)

    @cached_property
    def _parts(self) -> list[ast.AST]:
        """The type, and what `Annotated` says of it."""
        parts = [item.value for item in items_of(self.node)] if self.node and _is_annotated(self.node) else [self.node]
        return [self.files.definition(part) for part in parts if part]

    @cached_property
    def _holders(self) -> list[ast.expr]:
        """The calls and dicts that say something of the question. A later one overrides an earlier one."""
        found = [*self._parts, self.field and self.field.value]
        inner = [entry(each, name) for each in found for name in ("metadata", "json_schema_extra")]
        found += [self.files.definition(each) for each in inner if each]
        return [each for each in found if isinstance(each, ast.Call | ast.Dict)]

    def said(self, name: str) -> ast.expr | None:
        """Find what is given as `criteria`, say."""
        return next(filter(None, (entry(holder, name) for holder in reversed(self._holders))), None)

    @cached_property
    def criteria(self) -> ast.AST | None:
        said = self.said("criteria")
        return said and self.files.definition(said)

    @cached_property
    def literal(self) -> ast.Subscript | None:
        bare = self._parts[0] if self._parts else None
        return bare if isinstance(bare, ast.Subscript) and last_word(bare.value) == "Literal" else None

    @cached_property
    def enum(self) -> ast.AST | None:
        """The enum's class, or the dict of members in `Enum("Name", {...})`."""
        bare = self._parts[0] if self._parts else None
        if isinstance(self.question, Noul) or self.literal:
            return None
        names = set(self.question.names)
        named = [self.files.definition(bare.slice)] if isinstance(bare, ast.Subscript) else []
        for node in (*named, *self.files):
            if isinstance(node, ast.ClassDef) and node.bases and members_of(node).keys() == names:
                return node
            is_made = isinstance(node, ast.Call) and last_word(node.func).endswith("Enum")
            for given in items_of(node)[1:2] if is_made else ():
                if {item.name for item in items_of(given.value)} == names:
                    return given.value
        return None

    @cached_property
    def members(self) -> dict[str, Member]:
        return members_of(self.enum) if isinstance(self.enum, ast.ClassDef) else {}

    def say(self, name: str, old: Any, new: Any, *, follow: bool) -> bool:
        """Change, add or remove what is given under a name. Tells whether there is a place for it."""
        dicts = [each for each in self._holders if self.is_sdk or isinstance(each, ast.Dict)]
        holders = [each for each in self._holders if entry(each, name)] or dicts
        if holders:
            was, now = ({} if each is None else {name: each} for each in (old, new))
            update_entries(self.files, holders[-1], was, now, follow=follow)
        elif self.node is None:
            return False
        elif new is not None:
            self._add_metadata({name: new})
        return True

    def _add_metadata(self, metadata: dict[str, Any]) -> None:
        assert self.node
        field, node = self.field, self.field.annotation if self.field else self.node
        source = self.files[node]
        if _is_annotated(node):
            source.arrange(node, [*range(len(items_of(node))), New(None, metadata)])
            return
        code = source.code(source.span(node))
        classes = (each for each in self.files if isinstance(each, ast.ClassDef) and field in each.body)
        if field and not field.value and any("dataclass" in ast.unparse(d) for c in classes for d in c.decorator_list):
            source.need("dataclasses", "field")
            source.put(node, None, call(f"{code} = field", [around("metadata=", literal(metadata))]))
        else:
            source.need("typing", "Annotated")
            source.put(node, None, around(f"Annotated[{code}, ", literal(metadata), "]"))


def declarations(files: Files, question: Question) -> Iterator[Declaration]:
    """List the likely declarations of a question: those under its key, then those that hold its text."""
    by_text = []
    for name, node, field in _listed(files, question.kind):
        found = Declaration(files, question, node, field)
        if name == question.key:
            yield found
        else:
            by_text.append(found)
    for found in by_text:
        said = found.said("instructions") or found.said("question")
        if said and value_of(files.definition(said)) == question.instructions:
            yield found
    yield from (found for found in by_text if not found.is_sdk and found.enum and _names_enum(found))
    yield Declaration(files, question, None)


def members_of(enum: ast.ClassDef) -> dict[str, Member]:
    members = {}
    for statement, following in zip(enum.body, [*enum.body[1:], None], strict=True):
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if value:
                name = value_of(target.slice) if isinstance(target, ast.Subscript) else last_word(target)
                doc = following if isinstance(following, ast.Expr) and text_of(following) is not None else None
                members[name] = Member(statement, target, value, doc)
    return members


@lru_cache(maxsize=3)
def _listed(files: Files, kind: str) -> list[tuple[str | None, ast.expr, ast.AnnAssign | None]]:
    """List all that may be a question of a kind, each with its name and the field that it is the type of."""
    listed = []
    for node in files:
        for name, given in _named(node):
            if isinstance(defined := files.definition(given), ast.expr) and _may_ask(defined, kind):
                listed.append(
                    (name, defined, node if isinstance(node, ast.AnnAssign) and given is node.annotation else None)
                )
    return listed


def _named(node: ast.AST) -> list[tuple[str | None, ast.expr]]:
    """List what a node gives names to."""
    match node:
        case ast.Dict() | ast.Call():
            return [(item.name, item.value) for item in items_of(node)]
        case ast.AnnAssign(ast.Name(name), annotation, value):
            return [(name, each) for each in (annotation, value) if each]
        case ast.Assign([ast.Name(name) | ast.Subscript(_, ast.Constant(str(name)))], value):
            return [(name, value)]
        case ast.Expr(value):
            return [(None, value)]
    return []


def _may_ask(node: ast.expr, kind: str) -> bool:
    match node:
        case ast.Dict():
            return bool((given := entry(node, "type")) and value_of(given) == kind)
        case ast.Call():
            return last_word(node.func).lower() == kind
        case ast.Subscript() if _is_annotated(node):
            return True
    word = last_word(node.value if isinstance(node, ast.Subscript) else node)
    return word in (kind.title(), {"noul": "bool", "choice": "Literal"}.get(kind))


def _is_annotated(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and last_word(node.value) == "Annotated"


def _names_enum(found: Declaration) -> bool:
    assert found.node
    return any(found.files.definition(part) is found.enum for part in ast.walk(found.node))
