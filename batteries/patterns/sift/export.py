"""The exported module: one async function that takes a record through the stages, and its input's JSON Schema."""

from collections.abc import Mapping
from typing import Any

from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.formats.python.write.carrying import SDK_IMPORT, carried
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.decisions import add_function, add_thresholds
from batteries.formats.python.write.layout import INDENT, around, docstring, lines, literal
from batteries.formats.python.write.logs import LOG_PARAMETER, add_logging, new_entry
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.plugin import annotated
from batteries.formats.python.write.sdk import add_answer_types
from batteries.formats.python.write.templating import render
from batteries.patterns.sift import flow
from batteries.patterns.sift.plan import PICK, Plan
from batteries.patterns.sift.schema import input_schema
from batteries.patterns.sift.statements import Statements

_USAGE = "Register sift_and_pick() as a tool, with INPUT_SCHEMA as its input."
#: The template's own names, which must not hide a decision's function.
_TEMPLATE_NAMES = (
    *("sift_and_pick", "Mapping", "copy", "arguments", "missing", "items", "described", "evidence", "result", "send"),
    *(
        "session",
        "asked",
        "position",
        "each",
        "decided",
        "kept",
        "offered",
        "answer",
        "best",
        "entry",
        "take_through_stages",
    ),
)


def write_module(
    battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
) -> str:
    """Write the module of a whole battery."""
    plan = Plan(battery)
    constants, shared = _constants(plan), carried(flow.__name__)
    fixed_names = [*_TEMPLATE_NAMES, *constants, *shared.definitions, *shared.imports]
    module = Module(battery, [_USAGE, *filter(None, [measured])], endpoint, under, fixed_names)
    for name, value in constants.items():
        annotation = ": dict[str, Any]" if isinstance(value, dict) else ""
        module.add(lines(around(f"{name}{annotation} = ", literal(value))))
    printers = _add_rules(module)
    statements = Statements(plan, module.names, printers)
    add_logging(module)
    function = render(
        "batteries.patterns.sift",
        "function.py.jinja",
        plan=plan,
        log_entry=new_entry(module, "fields"),
        log_parameter=LOG_PARAMETER,
        answers_class=module.names.dataclass,
        sender=module.sender(asynchronous=True, any_size=True),
        judge=statements.judge(),
        sift=statements.sift(),
        is_kept=statements.is_kept(),
        pick=statements.pick(),
    )
    imports = ["copy.copy"] if plan.per_item else []
    module.add([function], "collections.abc.Mapping", "contextlib.nullcontext", "typing.Any", *imports)
    if any(printer.fields for printer in printers.values()):
        module.use("lookup")
    if plan.reads_list:
        module.carry(flow.__name__, "find_items", "refuse_blank_items", "describe")
    if plan.per_item:
        module.carry(flow.__name__, "about_item")
    if plan.picks:
        module.carry(flow.__name__, "candidates")
    return module.text()


def write_rules(battery: Battery, measured: str) -> str:
    """Write the rules of one level, as its reviewer is shown them."""
    about = "These are the rules of one level. The function that asks is exported from the whole battery."
    module = Module(battery, [about, *filter(None, [measured])])
    if not all(isinstance(question, Noul) for question in battery.questions):
        module.packages.append(SDK_IMPORT)
    _add_rules(module)
    return module.text()


def _constants(plan: Plan) -> dict[str, Any]:
    """Give the constants that the stages which are on need, by name."""
    constants: dict[str, Any] = {"INPUT_SCHEMA": input_schema(plan), "STATE_FIELDS": list(plan.battery.fields)}
    if plan.judged:
        constants["RECORD_QUESTIONS"] = {question.key: question.body for question in plan.judged}
    if plan.reads_list:
        constants |= {"LIST_NAME": plan.spec.items, "ITEM_TEMPLATE": plan.spec.describe}
    if plan.per_item:
        constants["ITEM_QUESTIONS"] = {q.key: q.replace(instructions=q.instructions or "").body for q in plan.per_item}
    if plan.picks:
        pick = plan.choice(PICK)
        body = {name: part for name, part in pick.body.items() if name != "criteria"}
        constants |= {"PICK_KEY": pick.key, "PICK": body, "NONE_OPTION": plan.none_option, "NO_ITEM": plan.no_item}
    return constants


def _add_rules(module: Module) -> dict[str, Printer]:
    """Add the answers' types, the thresholds, and a function for each decision. Give those functions' printers."""
    questions, policy, names = module.battery.questions, module.battery.policy, module.names
    add_answer_types(module)
    summary = "The typed answers that rules read. Each stage fills in its own."
    fields = (INDENT + annotated(names, question) for question in questions)
    module.add([f"class {names.dataclass}:", *docstring([summary], 1), "", *fields])
    add_thresholds(module)
    return {decision.id: add_function(module, decision) for decision in policy.decisions}
