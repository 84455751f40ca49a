"""The steps that add a question to a file, beside one that it has, or remove one."""

import ast
from collections.abc import Iterator
from functools import partial

from batteries.design.battery import Battery
from batteries.design.edits import add_question, delete_question
from batteries.design.questions import Noul, Question, Score
from batteries.formats.patch.declarations import Declaration, declarations
from batteries.formats.patch.options import member_target, member_values
from batteries.formats.patch.source import Files, New, Source, entry, items_of
from batteries.formats.patch.steps import Step, Ways
from batteries.formats.python.read.source import text_of
from batteries.formats.python.write.layout import Code, around, call, literal
from batteries.formats.python.write.names import Names, is_plain


def added(now: Battery, wanted: Battery) -> Iterator[Step]:
    """Add questions, each after the last one before it that the file has. Later steps describe their options."""
    neighbours = [now.questions[-1]]
    for question in wanted.questions:
        if question.id in now.by_id:
            neighbours = [now.by_id[question.id]]
        elif question.key not in now.by_key:
            bare = question
            if not isinstance(question, Noul):
                bare = question.replace(options=[option.replace(description=None) for option in question.options])
            yield Step(partial(add_question, question=bare), partial(_add, wanted, bare, neighbours))
            neighbours = [bare, *neighbours]  # in case that it is added first


def removed(now: Battery, wanted: Battery) -> Iterator[Step]:
    for question in now.questions:
        if question.id not in wanted.by_id:
            yield Step(partial(delete_question, question_id=question.id), partial(_remove, question))


def _add(wanted: Battery, question: Question, neighbours: list[Question], files: Files) -> Ways:
    for found in (each for neighbour in neighbours for each in declarations(files, neighbour)):
        holder, place = _holder(found)
        if isinstance(holder, ast.Dict):
            plan: list[int | New] = [*range(len(holder.keys))]
            plan.insert(place + 1, New(question.key, question.body, _code(wanted, question, found, holder)))
            files[holder].arrange(holder, plan)
            yield
        elif isinstance(holder, ast.ClassDef) and is_plain(question.key) and not _has_default(found):
            source, last = files[holder], _with_docstring(holder, place)
            code = _code(wanted, question, found, holder)
            indent, head = source.indent(last), f"{question.key}: "
            source.add_rows(last.end_lineno or 1, [indent + head + source.written(None, code, indent, len(head))])
            yield


def _remove(question: Question, files: Files) -> Ways:
    for found in declarations(files, question):
        holder, place = _holder(found)
        own = holder.keys[place] if isinstance(holder, ast.Dict) else None
        words = (getattr(node, "attr", None) or getattr(node, "value", None) for node in files if node is not own)
        if holder is None or question.key in words:  # code that was not read may need its answer
            continue
        source = files[holder]
        if isinstance(holder, ast.Dict):
            source.arrange(holder, [each for each in range(len(holder.keys)) if each != place])
        else:
            first, last = holder.body[place].lineno, _with_docstring(holder, place).end_lineno or 1
            source.replace((source.rows(1, first - 1)[1], source.rows(first, last)[1]), "")
        yield


def _holder(found: Declaration) -> tuple[ast.Dict | ast.ClassDef | None, int]:
    """Find the dict or class that lists a question, and its position there."""
    for node in found.files:
        if isinstance(node, ast.ClassDef) and found.field in node.body:
            return node, node.body.index(found.field)
        for place, item in enumerate(items_of(node)) if isinstance(node, ast.Dict) else ():
            if item.name == found.question.key and found.files.definition(item.value) is found.node:
                return node, place  # type: ignore[return-value]
    return None, 0


def _with_docstring(holder: ast.ClassDef, place: int) -> ast.stmt:
    """Give a field, or the string under it if it has one."""
    following = holder.body[place + 1 : place + 2]
    return following[0] if following and text_of(following[0]) is not None else holder.body[place]


def _has_default(found: Declaration) -> bool:
    """Tell whether a field has a default, after which Python refuses one that has none."""
    given = found.field and found.field.value
    return bool(given) and (
        not isinstance(given, ast.Call) or any(entry(given, n) for n in ("default", "default_factory"))
    )


def _code(wanted: Battery, question: Question, like: Declaration, holder: ast.Dict | ast.ClassDef) -> Code | None:
    """Write a question in the manner of another. None means as JSON data."""
    if isinstance(like.node, ast.Dict):
        return None
    source, kind = like.files[holder], _name_of(like, holder, type(question).__name__)
    if like.is_sdk:
        return call(kind, (around(f"{name}=", literal(part)) for name, part in question.body.items() if name != "type"))
    if not isinstance(question, Noul):
        name = Names(wanted).enums[question.id]
        _add_enum(source, holder, name, question)
        kind += f"[{name}]"
    said = {"question": question.instructions}
    if isinstance(question, Noul) and (sides := question.body.get("criteria")):
        said["criteria"] = {side: text for side, text in sides.items() if text is not None}
    if isinstance(holder, ast.ClassDef) and "dataclass" in "".join(map(ast.unparse, holder.decorator_list)):
        source.need("dataclasses", "field")
        return call(f"{kind} = field", [around("metadata=", literal(said))])
    source.need("typing", "Annotated")
    return around(f"Annotated[{kind}, ", literal(said), "]")


def _name_of(like: Declaration, holder: ast.AST, kind: str) -> str:
    """Name a kind of question as the file names the others, and import it if that is needed."""
    source, kinds = like.files[holder], ("Choice", "Score", "Noul")
    for node in ast.walk(holder):
        if isinstance(node, ast.Attribute) and node.attr in kinds:
            return f"{ast.unparse(node.value)}.{kind}"
    for node in source.tree.body:
        if isinstance(node, ast.ImportFrom) and node.module and any(each.name in kinds for each in node.names):
            source.need(node.module, kind)
    return kind


def _add_enum(source: Source, holder: ast.Dict | ast.ClassDef, name: str, question: Question) -> None:
    """Add an enum above the statement that holds the battery, and above the comments on that."""
    assert not isinstance(question, Noul)
    base = "IntEnum" if isinstance(question, Score) else "Enum"
    if any(isinstance(node, ast.Import) and "enum" in [each.name for each in node.names] for node in source.tree.body):
        base = f"enum.{base}"
    else:
        source.need("enum", base)
    rows = [f"class {name}({base}):"]
    for member, value in member_values(question).items():
        rows.append(f"{source.unit}{member_target(question, member)} = {literal(value)}")
    statement = next(each for each in source.tree.body if (each.end_lineno or 0) >= holder.lineno)
    first = source.with_comments(min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ()))))
    start = source.rows(first, first)[0]
    source.replace((start, start), "".join(row + source.newline for row in [*rows, "", ""]))
