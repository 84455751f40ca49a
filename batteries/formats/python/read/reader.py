"""A module's text as batteries."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Answer, find
from batteries.formats.python.read import audit
from batteries.formats.python.read.discovery import Found, discover
from batteries.formats.python.read.exported import ExportedModule, code_of, recognise
from batteries.formats.python.read.module import Module, Project
from batteries.formats.python.read.objects import External, Function, Scope, Unknown, Written
from batteries.formats.python.read.routing import Router
from batteries.formats.python.read.sdk_export import with_typed_answers
from batteries.formats.python.read.siblings import Beside
from batteries.formats.python.read.source import MAX_STEPS, Exhausted, Unreadable, parse, quoted, unreadable
from batteries.formats.python.read.subjects import Outline, Outlines
from batteries.formats.python.read.symbolic import AT_LEAST, MOST_PROBABLE, Foreign
from batteries.formats.python.write.carrying import helpers

LEARNED_FROM = "BATTERY_LEARNED_FROM"
CAPTURE = "To work with what the program really sends, record its requests with “batteries capture”."
_NO_BATTERY = (
    "The module has no battery: a dataclass or pydantic model with Choice, Score or Noul fields, or a dict of "
    "questions."
)


@dataclass(frozen=True)
class InFile:
    #: What the code calls it.
    identifier: str
    battery: Battery
    notes: list[str]
    #: Where each threshold is written, and the statements whose reason spells it out.
    places: dict[str, Written]
    mentions: dict[str, list[ast.stmt]]


@dataclass(frozen=True)
class Contents:
    batteries: list[InFile]
    #: By name, why each other battery cannot be read.
    unread: dict[str, str]
    #: The text of each module beside it that was read, by its path from the module's folder.
    files: dict[str, str]


def read_module(text: str, beside: Beside | None = None) -> Contents:
    """Read a module's batteries, without running it. A module that has none raises BadInput."""
    try:
        return _read(text, beside)
    except Exhausted:
        raise BadInput(
            f"The module takes more than {MAX_STEPS:,} steps to read. Put the battery in a file of its own."
        ) from None
    except (RecursionError, MemoryError):  # the parser raises the second when its own stack is full
        raise BadInput("The module is nested too deeply to read.") from None
    except UnicodeError:
        raise BadInput("The module has a string with half a surrogate pair, which cannot be sent.") from None


def _read(text: str, beside: Beside | None) -> Contents:
    tree = parse(text)
    exported = recognise(text, tree)
    project = Project(beside, exported=exported is not None)
    scope = Scope(names=_intact_helpers(tree) if exported else {})
    module = Module(exported.tree if exported else tree, project, scope)
    discovery = discover(module)
    all_found = discovery.found
    unread = {name: f"{name} cannot be imported: {why}." for name, why in discovery.unread.items()}
    lost = [f"The questions of {name} are not imported: {why}." for name, why in discovery.lost.items()]
    lost += _stray_questions(module, discovery.accounted)
    if not all_found:
        raise BadInput(" ".join([*([*unread.values(), *lost][:3] or [_NO_BATTERY]), CAPTURE]))
    if exported and (typed := with_typed_answers(module, all_found[0], exported)):
        all_found[0] = typed
    outlines = Outlines(module)
    tests = audit.answer_tests(module, outlines, {key for found in all_found for key in found.asked})
    listed = {name: list(facts.outcomes) for name, facts in exported.facts.decisions.items()} if exported else {}
    routers = [Router(module, outlines, found, all_found, listed, tests) for found in all_found]
    understood = {function for router in routers for function in router.understood}
    # A function that fits another battery of the file is no loss to this one.
    problems = {f: _cause([f], routers) for router in routers for f in router.left_out if f not in understood}
    stray = _stray_tests(tests, outlines, routers, problems)
    learned_from = _learned_from(module)
    batteries = []
    for router in routers:
        own = {f: why for f, why in router.left_out.items() if f in understood and router.is_annotated(f)}
        refused = sorted((problems | own).items(), key=lambda item: item[0].node.lineno)
        left_out = [*lost, *(_not_imported(function, why) for function, why in refused), *stray]
        if left_out:
            left_out[-1] += f" {CAPTURE}"
        batteries.append(_assemble(router, left_out, exported if router is routers[0] else None, learned_from))
    return Contents(batteries, {name: f"{why} {CAPTURE}" for name, why in unread.items()}, project.files)


def _not_imported(function: Function, why: object) -> str:
    return f"{function.node.name}() at line {function.node.lineno} is not imported: {why}."


def _cause(functions: list[Function], routers: list[Router]) -> Unreadable | None:
    """Say why the first of some functions failed, as it was read for the battery that it is about."""
    attempts = (router.attempts.get(function) for function in functions for router in routers)
    problems = [each for each in attempts if isinstance(each, Unreadable)]
    return min(problems, key=lambda problem: isinstance(problem, Foreign), default=None)


def _stray_questions(module: Module, accounted: set[ast.AST]) -> list[str]:
    stray = [node for node in audit.written_questions(module) if node not in accounted]
    lines = list(dict.fromkeys(str(node.lineno) for node in stray))
    if not lines:
        return []
    shown = ", ".join(lines[:10]) + (f" and {len(lines) - 10:,} more" if lines[10:] else "")
    holding = (each.value for each in module.held if stray[0] in module.heap.budget.walk(each.node))
    problems = (value.problem for value in holding if isinstance(value, Unknown))
    why = next(problems, "nothing shows a fixed set of questions, each under its key, that they are in")
    return [f"The questions written on {'lines' if lines[1:] else 'line'} {shown} are not imported: {why}."]


def _stray_tests(
    tests: Mapping[ast.expr, Outline | None], outlines: Outlines, routers: list[Router], named: Collection[Function]
) -> list[str]:
    """Name each test of an answer that is in no rule, unless its function has been named. One a function will do."""
    kept = {code for router in routers for read in router.read.values() for code in read.kept}
    used = {f for router in routers for function, read in router.read.items() for f in (function, *read.helpers)}
    notes: dict[Outline | None, str] = {}
    for test, outline in tests.items():
        if test in kept or outline in notes or (outline and outline.function in named):
            continue
        if outline is None:
            notes[outline] = (
                f"On line {test.lineno}, {quoted(test)} is in no rule: only a function's result can be an outcome."
            )
        elif outline.function in used:
            notes[outline] = (
                f"On line {test.lineno}, {quoted(test)} is in no rule: no outcome that was imported depends on it."
            )
        else:
            chain = [each.function for each in (outline, *outlines.above(outline))]
            is_read = any(outline.function in router.understood for router in routers)
            unseen = (
                "changes no outcome that it returns"
                if is_read
                else "tests something that is not seen to be an answer to these questions"
            )
            notes[outline] = _not_imported(
                outline.function, (not is_read and _cause(chain, routers)) or unreadable(test, unseen)
            )
    return list(notes.values())


def _learned_from(module: Module) -> list[str]:
    """Read what a patch wrote down of the records that the wording was made from."""
    if LEARNED_FROM not in module.defined:
        return []
    try:
        return module.heap.plain(module.scope.find(LEARNED_FROM), module.defined[LEARNED_FROM].lineno)  # type: ignore[no-any-return]
    except Unreadable as problem:
        raise BadInput(f"{LEARNED_FROM} must be a list that is written out in full: {problem}.") from None


def _intact_helpers(tree: ast.Module) -> dict[str, External]:
    """Find the exporter's functions that stand for a measure, unless they have been edited."""
    written = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    return {
        name: helper
        for helper in (MOST_PROBABLE, AT_LEAST)
        if (name := helper.name.partition(".")[2]) in written
        and code_of(written[name]) == code_of(helpers().definitions[name].node)
    }


def _assemble(router: Router, left_out: list[str], exported: ExportedModule | None, learned_from: list[str]) -> InFile:
    found, read = router.found, list(router.read.values())
    policy, places = router.numbers.policy([decision for each in read for decision in each.decisions])
    battery = found.battery.replace(policy=policy, learned_from=learned_from)
    notes = [
        *left_out,
        *found.notes,
        *dict.fromkeys(note for each in read for note in each.notes),
        *_unused_thresholds(found, battery),
    ]
    names = {number.node: name for name, number in places.items()}
    mentions: dict[str, list[ast.stmt]] = {}
    for provisional, statement in (pair for each in read for pair in each.spelled):
        if (node := router.numbers.written[provisional].node) in names:
            mentions.setdefault(names[node], []).append(statement)
    if exported:
        battery = exported.restore(battery)
        restored = {name: threshold.name for name, threshold in exported.thresholds.items()}
        places = {restored.get(name.upper(), name): number for name, number in places.items()}
    return InFile(found.battery.name, battery, notes, places, mentions)


def _unused_thresholds(found: Found, battery: Battery) -> list[str]:
    read = {answer.question for answer in find(Answer, battery.policy)}
    return [
        f"The bool “{key}” is asked as a Noul. No rule reads it, so its threshold is not kept."
        for key, asked in found.asked.items()
        if asked.style == "plain" and asked.question.kind == "noul" and key not in read
    ]
