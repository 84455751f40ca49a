"""The steps that rename, add, remove and move a question's options in a file."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.patch.declarations import Declaration, Member, declarations
from batteries.formats.patch.literals import update, update_entries, value_of
from batteries.formats.patch.source import Files, New, Source, items_of
from batteries.formats.patch.steps import Step, Ways, paired, question_step
from batteries.formats.python.read.source import last_word
from batteries.formats.python.write.layout import literal
from batteries.formats.python.write.names import is_attribute

Enumerated = Choice | Score


def names(now: Battery, wanted: Battery) -> Iterator[Step]:
    for old, new in _paired(now, wanted):
        given = {option.id: option for option in new.options}
        options = [given.get(o.id, o).replace(description=o.description) for o in old.options]
        is_distinct = len({o.name for o in options}) == len({o.python_value for o in options}) == len(options)
        if is_distinct and [(o.name, o.python_value) for o in options] != [
            (o.name, o.python_value) for o in old.options
        ]:
            yield question_step(_rename, old, old.replace(options=options))


def members(now: Battery, wanted: Battery) -> Iterator[Step]:
    """Add, remove and move options. A new one gets its description in a later step."""
    for old, new in _paired(now, wanted):
        options = [old.option(o.id) if o.id in old.positions else o.replace(description=None) for o in new.options]
        if list(old.positions) != list(new.positions) and len({option.name for option in options}) == len(options):
            yield question_step(_arrange, old, old.replace(options=options))


def leftovers(before: Battery, after: Battery, files: Files) -> Iterator[str]:
    """Point to strings that still spell an option that has gone, since code that was not read may look for it."""
    gone = {name for old, new in _paired(before, after) for name in old.names if name not in new.names}
    for name, source in files.sources.items() if gone else ():
        for node in ast.walk(source.tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value in gone:
                gone.remove(node.value)
                place = f"Line {node.lineno}{name and f' of {name}'}"
                yield f"{place} still says “{node.value}”, which is no longer an option. Check it."


def _paired(now: Battery, wanted: Battery) -> list[tuple[Enumerated, Enumerated]]:
    return [(old, new) for old, new in paired(now, wanted) if not isinstance(old, Noul) and not isinstance(new, Noul)]


def _rename(old: Enumerated, new: Enumerated, files: Files) -> Ways:
    renamed = {was: now for was, now in zip(old.names, new.names, strict=True) if was != now}
    for found in declarations(files, old):
        listed = [item for node in (found.criteria, found.enum, found.literal) if node for item in items_of(node)]
        spelled = [item.value if found.literal and not item.key else item.key for item in listed]
        spelled += [use.slice for use in _uses(found) if isinstance(use, ast.Subscript)]
        for is_wide in (False, True):
            for node in dict.fromkeys([*spelled, *_compared(files, old.key, is_wide)]):
                if isinstance(node, ast.Constant) and node.value in renamed:
                    update(files, node, node.value, renamed[node.value])
                elif isinstance(node, ast.keyword) and node.arg in renamed:
                    start = files[node].span(node)[0]
                    files[node].replace((start, start + len(node.arg)), renamed[node.arg])
            for use in _uses(found):
                if isinstance(use, ast.Attribute) and (name := renamed.get(use.attr)):
                    source = files[use]
                    access = f".{name}" if is_attribute(new, name) else f"[{literal(name)}]"
                    source.replace((source.span(use.value)[1], source.span(use)[1]), access)
            for was, now in zip(old.options, new.options, strict=True):
                _rename_member(found, new, was, now)
            if isinstance(old, Score) and (found.is_sdk or isinstance(found.criteria, ast.List | ast.Tuple)):
                found.say("criteria", old.body["criteria"], new.body["criteria"], follow=True)
            yield


def _rename_member(found: Declaration, question: Enumerated, old: Option, new: Option) -> None:
    member = found.members.get(old.name)
    if member and old.name != new.name:
        source = found.files[member.target]
        source.replace(source.span(member.target), member_target(question, new.name))
    listed = [item.value for item in items_of(found.enum) if item.name == old.name] if found.enum else []
    for value in [member.value] if member else listed:
        if isinstance(question, Choice) and value_of(value) == old.python_value:
            update(found.files, value, old.python_value, new.python_value)


def member_target(question: Enumerated, name: str) -> str:
    return name if is_attribute(question, name) else f"vars()[{literal(name)}]"


def _uses(found: Declaration) -> list[ast.Attribute | ast.Subscript]:
    """Find each `Intent.BILLING` and `Intent["BILLING"]` of the question's enum."""
    uses = []
    for node in found.files if found.enum else ():
        if isinstance(node, ast.Attribute | ast.Subscript):
            owner = found.files.definition(node.value)
            if owner is found.enum or (isinstance(owner, ast.Call) and found.enum in owner.args):
                uses.append(node)
    return uses


def _compared(files: Files, key: str, is_wide: bool) -> Iterator[ast.AST]:
    """Find what an answer is compared with or indexed by: where it is named, or `is_wide` under any name."""
    for node in files:
        match node:
            case ast.Compare(subject, _, others):
                pass
            case ast.Subscript(subject, index) if last_word(subject) == "probabilities":
                others = [index]
            case ast.Match(subject, cases):
                others = [case.pattern for case in cases]  # type: ignore[misc]
            case _:
                continue
        parts = [part for each in ast.walk(subject) for part in ast.walk(files.definition(each))]
        words = {getattr(part, "attr", None) or getattr(part, "value", None) for part in parts}
        if key in words or (is_wide and words & {"choice", "probabilities"}):
            yield from (part for other in others for part in ast.walk(files.definition(other)))


def _arrange(old: Enumerated, new: Enumerated, files: Files) -> Ways:
    gone = set(old.names) - set(new.names)
    for found in declarations(files, old):
        in_criteria = [item.key for item in items_of(found.criteria)] if found.criteria else []
        uses = (use for use in _uses(found) if use not in in_criteria)
        if any(use.attr in gone if isinstance(use, ast.Attribute) else _is_among(use.slice, gone) for use in uses):
            continue  # code that was not read would fail
        if found.members:
            _arrange_class(found, old, new)
        elif isinstance(found.enum, ast.Dict):
            update_entries(files, found.enum, member_values(old), member_values(new), follow=False)
        elif found.literal:
            plan = [old.positions.get(o.id, New(None, o.python_value)) for o in new.options]
            files[found.literal].arrange(found.literal, plan)
        if found.is_sdk or isinstance(found.criteria, ast.List | ast.Tuple):
            found.say("criteria", old.body["criteria"], new.body["criteria"], follow=True)
        elif isinstance(found.criteria, ast.expr):
            update_entries(files, found.criteria, dict.fromkeys(gone), {}, follow=True)
        yield


def _is_among(node: ast.expr, names: set[str]) -> bool:
    return isinstance(node, ast.Constant) and node.value in names


def member_values(question: Enumerated) -> dict[str, str | int]:
    return {o.name: n if isinstance(question, Score) else o.python_value for n, o in enumerate(question.options)}


def _arrange_class(found: Declaration, old: Enumerated, new: Enumerated) -> None:
    """Put an enum's members in order, each with its docstring and the comments above it."""
    assert isinstance(found.enum, ast.ClassDef)
    source, present, values = found.files[found.enum], found.members, member_values(new)
    rows = {name: _rows(source, member) for name, member in present.items()}
    first, last = min(rows.values())[0], max(rows.values())[1]
    spans = sorted(source.rows(*each) for each in rows.values())
    gaps = [source.text[one[1] : other[0]] for one, other in pairwise(spans)]
    if any(gap.strip() for gap in gaps) or source.is_edited(found.enum):  # by a question that shares it
        return
    sample = next(reversed(present.values()))
    blocks = []
    for name, value in values.items():
        if member := present.get(name):
            if isinstance(new, Score):
                update(found.files, member.value, old.names.index(name), value, follow=False)
            blocks.append(source.code(source.rows(*rows[name])))
            continue
        code = literal(value)
        if isinstance(new, Choice) and value == name and isinstance(sample.value, ast.Call):
            code = source.code(source.span(sample.value))  # auto()
        elif isinstance(new, Choice) and value == name and isinstance(value_of(sample.value), int):
            code = str(len(blocks) + max(each for each in member_values(old).values() if isinstance(each, int)) + 1)
        blocks.append(f"{source.indent(sample.statement)}{member_target(new, name)} = {code}")
    gaps += gaps[-1:] * len(blocks)
    joined = "".join(gap + block for gap, block in zip(["", *gaps], blocks, strict=False))
    source.replace(source.rows(first, last), joined)


def _rows(source: Source, member: Member) -> tuple[int, int]:
    return source.with_comments(member.statement.lineno), (member.doc or member.statement).end_lineno or 1
