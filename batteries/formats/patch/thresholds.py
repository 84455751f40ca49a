"""The steps that take thresholds back into a module."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from batteries.analysis.differences import differences
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.policy import Answer, Decision, ThresholdRef, find
from batteries.formats.patch.literals import value_of
from batteries.formats.patch.source import Files, Source
from batteries.formats.patch.steps import Step, Ways
from batteries.formats.python.read.reader import InFile
from batteries.formats.python.read.rules import spelled
from batteries.formats.python.read.source import file_of


def thresholds(in_file: InFile, now: Battery, wanted: Battery) -> Iterator[Step]:
    """Move each threshold whose rules, and the questions that they read, are the same in the file.

    A value holds only for the rules and the wording with which it was measured.
    """
    changed = {each.part for each in differences(now, wanted) if each.kind == "rules"}
    counterparts = {decision.id: decision for decision in wanted.policy.decisions}

    def is_same(decision: Decision) -> bool:
        if decision.id not in counterparts or counterparts[decision.id].name in changed:
            return False
        read = {answer.question for answer in find(Answer, decision.conditions)}
        return all(key in wanted.by_id and wanted.by_id[key].fingerprint == now.by_id[key].fingerprint for key in read)

    values: dict[str, set[float | None]] = {}
    for decision in now.policy.decisions:
        names = _names(decision)
        if all(map(is_same, now.policy.behind(decision))):
            given: list[float | None] = [wanted.policy.values[name] for name in _names(counterparts[decision.id])]
        else:
            given = [None] * len(names)
        for name, value in zip(names, given, strict=True):
            values.setdefault(name, set()).add(value)
    for name, (value, *others) in values.items():
        if value is not None and not others and value != now.policy.values[name] and name in in_file.places:
            yield Step(partial(set_thresholds, values={name: value}), partial(_move, in_file, name, value))


def _names(decision: Decision) -> list[str]:
    return [each.name for each in find(ThresholdRef, decision.conditions)]


def _move(in_file: InFile, name: str, value: float, files: Files) -> Ways:
    moved = in_file.places[name].node
    source, values = files.sources[file_of(moved)], in_file.battery.policy.values
    number = _write(source, moved, value)
    for statement in in_file.mentions.get(name, ()):
        home = files.sources[file_of(statement)]
        if len(found := list(re.compile(spelled(repr(values[name]))).finditer(home.text, *home.span(statement)))) == 1:
            home.replace(found[0].span(), number)
    # A number that is computed from this one would move with it, so it is written out.
    for other, place in in_file.places.items():
        home = files.sources[file_of(place.node)]
        if other in values and not home.is_edited(place.node):
            parts = _parts(files, place.node, set())
            if any(files[part] is source and source.span(part) == source.span(moved) for part in parts):
                _write(home, place.node, values[other])
    yield


def _parts(files: Files, node: ast.AST, seen: set[ast.AST]) -> Iterator[ast.expr]:
    """Find the definitions that an expression is computed from."""
    for part in ast.walk(node):
        if isinstance(defined := files.definition(part), ast.expr) and defined is not part and defined not in seen:
            seen.add(defined)
            yield defined
            yield from _parts(files, defined, seen)


def _write(source: Source, node: ast.expr, value: float) -> str:
    """Write a number as the one in its place is written: as a whole number, or as an environment variable's default."""
    span, present = source.span(node), value_of(node)
    number = repr(int(value) if isinstance(present, int) and value.is_integer() else value)
    quote = source.text[span[1] - 1] if isinstance(present, str) else ""
    source.replace(span, f"{quote}{number}{quote}")
    return number
