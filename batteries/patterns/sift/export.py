"""The exported module: one async function that takes a record through the stages, and its input's JSON Schema."""

from typing import Any

from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.decisions import add_function, add_thresholds
from batteries.formats.python.write.layout import INDENT, around, call, docstring, lines, literal
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.plugin import annotated
from batteries.formats.python.write.sdk import add_answer_types
from batteries.patterns.script_parts import add_reply_check
from batteries.patterns.sift.asking import ABOUT
from batteries.patterns.sift.function import LOCALS, FunctionWriter
from batteries.patterns.sift.plan import PICK, PLACEHOLDER, Plan
from batteries.patterns.sift.schema import input_schema

_CONSTANTS = ("INPUT_SCHEMA", "RECORD_QUESTIONS", "ITEM_QUESTIONS", "PICK", "NO_ITEM")
_FUNCTIONS = ("send", "describe", "about", "sift_and_pick")

_SEND = '''
async def {send}(
    client: ts.AsyncTypeSafeClient, evidence: list[Any], stage: str, state: dict[str, Any], questions: dict[str, Any]
) -> ts.SystemOneResponse:
    """One request, which is kept with its answers."""
    response = checked(await client.system_one(state, questions, model=MODEL), questions)
    answers = {{key: answer.model_dump(mode="json") for key, answer in response.answers.items()}}
    evidence.append(
        {{"stage": stage, "state": state, "questions": questions, "model": response.model, "answers": answers}}
    )
    return response
'''
_DESCRIBE = '''
def {describe}(item: Any) -> str:
    """All that the model sees of an item."""

    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
'''
_FILL = """
    def filled(field: re.Match[str]) -> str:
        value = lookup(field[1], item)
        return "" if value is None else text(value)
"""
_ABOUT = '''
def {about}(position: int, question: dict[str, Any]) -> dict[str, Any]:
    """A question of ITEM_QUESTIONS, as it is asked of one item."""
    which = {which}
    instructions = question["instructions"]
    worded = f"{{which}} {{instructions}}".strip() if isinstance(instructions, str) else [which, instructions]
    return {{**question, "instructions": worded}}
'''


def write_module(battery: Battery, measured: str) -> str:
    plan, remarks = Plan(battery), list[str]()
    module = Module(battery, remarks)
    module.packages.append("import typesafe_sdk as ts")
    names = module.names
    own = {name: names.take(name) for name in (*_CONSTANTS, *_FUNCTIONS)}
    for decision, function in names.functions.items():
        if function in (*LOCALS, "re", "copy"):
            names.functions[decision] = names.take(f"decide_{function}")
    remarks.append(f"Register {own['sift_and_pick']}() as a tool, with {own['INPUT_SCHEMA']} as its input.")
    remarks += filter(None, [measured])

    for name, value in _constants(plan).items():
        if value:
            module.add(lines(around(f"{own[name]}: dict[str, Any] = ", literal(value))), "typing.Any")
    printers = _add_rules(module)
    add_reply_check(module)
    module.add([_SEND.format(**own)])
    if plan.reads_list:
        _add_describe(module, _DESCRIBE.format(**own), plan.spec.describe)
    if plan.per_item:
        before, after = (literal(part) for part in ABOUT.format(place=f"{plan.spec.items}[\0]").rsplit("\0", 1))
        module.add([_ABOUT.format(which=f"{before} + str(position) + {after}", **own)], "copy.copy")
    module.add(FunctionWriter(plan, module, own, printers).write(), "contextlib.nullcontext")
    return module.text()


def _constants(plan: Plan) -> dict[str, dict[str, Any]]:
    pick = plan.choice(PICK).body if plan.picks else {}
    return {
        "INPUT_SCHEMA": input_schema(plan),
        "RECORD_QUESTIONS": {question.key: question.body for question in plan.judged},
        "ITEM_QUESTIONS": {q.key: q.replace(instructions=q.instructions or "").body for q in plan.per_item},
        "PICK": {name: part for name, part in pick.items() if name != "criteria"},
        "NO_ITEM": plan.no_item,
    }


def _add_describe(module: Module, head: str, template: str) -> None:
    if not template:
        module.add([head, f"{INDENT}return text(item)"], "json")
        return
    module.use("lookup")
    filled = call("return re.sub", [f'r"{PLACEHOLDER}"', "filled", literal(template)])
    body = [f"{INDENT}if not isinstance(item, dict):", f"{INDENT * 2}return text(item)", *lines(filled, 1)]
    module.add([head + _FILL, *body], "json", "re")


def write_rules(battery: Battery, measured: str) -> str:
    """What a reviewer of one level is shown."""
    about = "These are the rules of one level. The function that asks is exported from the whole battery."
    module = Module(battery, [about, *filter(None, [measured])])
    module.packages += ["import typesafe_sdk as ts"] * any(not isinstance(q, Noul) for q in battery.questions)
    _add_rules(module)
    return module.text()


def _add_rules(module: Module) -> dict[str, Printer]:
    """The answers' types, the thresholds, and a function for each decision."""
    questions, policy, names = module.battery.questions, module.battery.policy, module.names
    add_answer_types(module)
    summary = "The typed answers that rules read. Each stage fills in its own."
    fields = (INDENT + annotated(names, question) for question in questions)
    module.add([f"class {names.dataclass}:", *docstring([summary], 1), "", *fields])
    add_thresholds(module)
    return {decision.id: add_function(module, decision) for decision in policy.decisions}
