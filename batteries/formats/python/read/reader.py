"""A module's text as batteries."""

import ast
from dataclasses import dataclass

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Answer, find
from batteries.formats.python.read.discovery import Found, discover
from batteries.formats.python.read.exported import ExportedModule, code_of, recognise
from batteries.formats.python.read.module import Module, Project
from batteries.formats.python.read.objects import External, Scope, Written
from batteries.formats.python.read.routing import Router
from batteries.formats.python.read.sdk_export import with_typed_answers
from batteries.formats.python.read.siblings import Beside
from batteries.formats.python.read.source import MAX_STEPS, Exhausted, parse
from batteries.formats.python.read.subjects import Outline
from batteries.formats.python.read.symbolic import AT_LEAST, MOST_PROBABLE
from batteries.formats.python.write.carrying import helpers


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
    all_found, reasons = discover(module)
    unread = {name: f"{name} cannot be imported: {why}." for name, why in reasons.items()}
    if not all_found:
        raise BadInput(
            " ".join(list(unread.values())[:3])
            or "The module has no battery: a dataclass or pydantic model with Choice, Score or Noul fields, or a dict "
            "of questions."
        )
    if exported and (typed := with_typed_answers(module, all_found[0], exported)):
        all_found[0] = typed
    outlines = [Outline(module, function) for function in module.functions if not function.is_replaced]
    listed = {name: list(facts.outcomes) for name, facts in exported.facts.decisions.items()} if exported else {}
    routers = [Router(module, outlines, found, all_found, listed) for found in all_found]
    understood = {function for router in routers for function in router.understood}
    # A function that fits another battery of the file is no loss to this one.
    problems = {f: why for router in reversed(routers) for f, why in router.left_out.items() if f not in understood}
    batteries = []
    for router in routers:
        own = {f: why for f, why in router.left_out.items() if f not in understood or router.is_annotated(f)}
        left_out = [
            f"{function.node.name}() at line {function.node.lineno} is not imported: {why}."
            for function, why in sorted((problems | own).items(), key=lambda item: item[0].node.lineno)
        ]
        batteries.append(_assemble(router, left_out, exported if router is routers[0] else None))
    return Contents(batteries, unread, project.files)


def _intact_helpers(tree: ast.Module) -> dict[str, External]:
    """Find the exporter's functions that stand for a measure, unless they have been edited."""
    written = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    return {
        name: helper
        for helper in (MOST_PROBABLE, AT_LEAST)
        if (name := helper.name.partition(".")[2]) in written
        and code_of(written[name]) == code_of(helpers().definitions[name].node)
    }


def _assemble(router: Router, left_out: list[str], exported: ExportedModule | None) -> InFile:
    found, read = router.found, list(router.read.values())
    policy, places = router.numbers.policy([each.decision for each in read])
    battery = found.battery.replace(policy=policy)
    notes = [
        *left_out,
        *found.notes,
        *(note for each in read for note in each.notes),
        *_unused_thresholds(found, battery),
    ]
    names = {number.node: name for name, number in places.items()}
    mentions: dict[str, list[ast.stmt]] = {}
    for provisional, statement in (pair for each in read for pair in each.spelled):
        mentions.setdefault(names[router.numbers.written[provisional].node], []).append(statement)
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
