"""The module for typesafe-sdk alone: the questions, typed answers, the policy, and a function that asks."""

from collections.abc import Mapping, Sequence

from batteries.design.battery import Battery
from batteries.design.questions import Noul, Question
from batteries.formats.python.write.carrying import ANSWER_TYPES
from batteries.formats.python.write.decisions import add_policy
from batteries.formats.python.write.enums import add_enum, first_users
from batteries.formats.python.write.layout import INDENT, Code, around, call, dict_of, docstring, lines, literal
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.plugin import add_ask, annotated, dataclass_head


def sdk_module(
    battery: Battery,
    remarks: Sequence[str] = (),
    endpoint: str | None = None,
    under: Mapping[str, object] | None = None,
) -> Module:
    module = Module(battery, remarks, endpoint, under)
    add_battery(module)
    asking = f"answers = read_answers(entry.send({module.sender(asynchronous=False)}, state, QUESTIONS, client))"
    add_ask(module, [asking], asynchronous=False)
    return module


def add_battery(module: Module) -> None:
    """Add the questions, their typed answers, the policy, and the function that reads a reply."""
    battery = module.battery
    module.add(questions_constant(battery))
    add_answer_types(module)
    fields = [INDENT + annotated(module.names, question) for question in battery.questions]
    module.add([*dataclass_head(module.names), *fields], "dataclasses.dataclass")
    add_policy(module)
    _add_reader(module)


def add_answer_types(module: Module) -> None:
    """Add the enums, and the classes that hold each kind of answer."""
    for question in first_users(module).values():
        add_enum(module, question, None, {})  # the wording stands once, in the questions
    kinds = dict.fromkeys(type(question).__name__ for question in module.battery.questions)
    module.carry(ANSWER_TYPES, *kinds, here=True)


def questions_constant(battery: Battery) -> list[str]:
    return lines(around("QUESTIONS: ts.Questions = ", dict_of({q.key: _question(q) for q in battery.questions})))


def _question(question: Question) -> Code:
    arguments = (around(f"{name}=", literal(part)) for name, part in question.body.items() if name != "type")
    return call(f"ts.{type(question).__name__}", arguments)


def _add_reader(module: Module) -> None:
    names, arguments = module.names, []
    for question in module.battery.questions:
        answer = f"response.{question.kind}s[{literal(question.key)}]"
        if isinstance(question, Noul):
            code = call("Noul", [f"{answer}.noul"])
        else:
            code = call(f"{type(question).__name__}.read", [names.enums[question.id], answer])
        arguments.append(around(f"{names.attributes[question.id]}=", code))
    head = f"def read_answers(response: ts.SystemOneResponse) -> {names.dataclass}:"
    summary = "Read the typed answers in a reply to QUESTIONS, from the plain or the async client."
    module.add([head, *docstring([summary], 1), *lines(call(f"return {names.dataclass}", arguments), 1)])
