"""The module for flyteplugins-typesafe-ai: documented enums, a dataclass, the policy, and a function that asks."""

from collections.abc import Mapping, Sequence
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.examples import all_examples
from batteries.design.questions import Choice, Noul, Question, Score
from batteries.formats.python.write.decisions import add_policy, reads_fields
from batteries.formats.python.write.enums import add_enum, first_users
from batteries.formats.python.write.layout import Code, around, call, dict_of, docstring, lines, literal
from batteries.formats.python.write.logs import LOG_PARAMETER, add_logging, new_entry
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.names import Names, has_class_form, is_attribute


def plugin_module(
    battery: Battery,
    remarks: Sequence[str] = (),
    endpoint: str | None = None,
    under: Mapping[str, object] | None = None,
) -> Module:
    for question in battery.questions:
        _check(question)
    module = Module(battery, remarks, endpoint, under)
    kinds = ", ".join(sorted({type(question).__name__ for question in battery.questions}))
    # The plugin has no py.typed. The second code keeps mypy quiet for those who already ignore that.
    ignore = "# type: ignore[import-untyped, unused-ignore]"
    module.packages.append(f"from flyteplugins.typesafe_ai import {kinds}, ask  {ignore}")
    users = first_users(module)
    for user in users.values():
        add_enum(module, user, _class_doc(user), _member_docs(user))
    _add_dataclass(module, users)
    add_policy(module)
    _add_ask(module)
    return module


def _check(question: Question) -> None:
    text = question.instructions
    if not isinstance(text, str) or not text.strip():
        fault = "has no question text" if text is None or isinstance(text, str) else "is worded as JSON"
        raise BadInput(
            f"The {type(question).__name__} “{question.key}” {fault}, and the Flyte plugin takes only a question in "
            "plain text. Write one, or export for the SDK."
        )


def _survives(text: object) -> bool:
    """Tell whether text can be a docstring. The plugin collapses whitespace, and ignores Python's own default."""
    return isinstance(text, str) and text == " ".join(text.split()) and text not in ("", "An enumeration.")


def _class_doc(question: Choice | Score) -> str | None:
    return str(question.instructions) if has_class_form(question) and _survives(question.instructions) else None


def _member_docs(question: Choice | Score) -> dict[str, str]:
    options = [o for o in question.options if is_attribute(question, o.name)] if has_class_form(question) else []
    return {option.name: str(option.description) for option in options if _survives(option.description)}


def _metadata(question: Question, first_user: Choice | Score | None) -> dict[str, Any]:
    """Gather what the enum's docstrings do not say."""
    if isinstance(question, Noul):
        criteria = {"true": question.true, "false": question.false}
    else:
        documented = _member_docs(question)
        criteria = {option.name: option.description for option in question.options if option.name not in documented}
    criteria = {name: text for name, text in criteria.items() if text is not None}
    inherited = first_user is not None and _class_doc(first_user) == question.instructions
    return ({} if inherited else {"question": question.instructions}) | ({"criteria": criteria} if criteria else {})


def annotated(names: Names, question: Question) -> str:
    """Write a field of the dataclass, with its type."""
    argument = "" if isinstance(question, Noul) else f"[{names.enums[question.id]}]"
    return f"{names.attributes[question.id]}: {type(question).__name__}{argument}"


def dataclass_head(names: Names) -> list[str]:
    summary = f"The battery's {counted(len(names.attributes), 'typed answer')}."
    return ["@dataclass", f"class {names.dataclass}:", *docstring([summary], 1), ""]


def state_code(names: Names) -> tuple[list[str], Code]:
    """Write the parameters of the function that asks, and the state that it builds of them."""
    if names.battery.text_state:
        return ["state: str"], "state"
    variables = {field: names.state[field] for field in names.battery.fields}
    return [f"{name}: Any" for name in variables.values() or ["state"]], dict_of(variables) if variables else "state"


def _add_dataclass(module: Module, users: dict[str, Choice | Score]) -> None:
    names = module.names
    block, imports = dataclass_head(names), {"dataclasses.dataclass"}
    for question in module.battery.questions:
        code: Code = annotated(names, question)
        if metadata := _metadata(question, users.get(names.enums.get(question.id, ""))):
            entries = {name: literal(part) for name, part in metadata.items()}
            if all_examples(question):
                entries["criteria"] = _add_criteria(module, question, entries["criteria"])
            code = call(f"{code} = field", [around("metadata=", dict_of(entries))])
            imports.add("dataclasses.field")
        block += lines(code, 1)
    module.add(block, *imports)


def _add_criteria(module: Module, question: Question, criteria: Code) -> str:
    """Add criteria as a constant, and name it. Docstrings cannot hold examples, and they would bury the dataclass."""
    fields = module.names.attributes
    # In the dataclass, a field of the same name would hide the constant.
    name = module.names.take(unused_name(f"{fields[question.id].upper()}_CRITERIA", fields.values()))
    comment = f"# What the model is told about the answers to {fields[question.id]}. The examples quote records."
    module.add([comment, *lines(around(f"{name} = ", criteria))])
    return name


def add_ask(module: Module, asking: Sequence[Code], *imports: str, asynchronous: bool) -> None:
    """Add the function that asks and logs. `asking` are the statements that set `answers`, by way of `entry.send`."""
    names, policy = module.names, module.battery.policy
    parameters, state = state_code(names)
    with_fields = reads_fields(policy)
    parameters += ["*", f"client: ts.{'Async' if asynchronous else ''}TypeSafeClient | None = None", LOG_PARAMETER]
    about = [
        "Answer the whole battery. Pass a client from open_client() to reuse its connections.",
        "",
        'With log_to=AnswerLog("answers.jsonl"), the answers and their outcomes are added to that file.',
    ]
    if with_fields:
        parameters.append("meta: object = None")
        about.append("Give the same `meta` as to decide(), so that the logged outcomes are yours.")
    head = call(f"{'async ' if asynchronous else ''}def {names.ask}", parameters)
    block = [*lines(around("", head, f" -> {names.dataclass}:")), *docstring(about, 1)]
    if state != "state":
        block += lines(around("state = ", state), 1)
    block += lines(f"with log_entry(log_to, {new_entry(module)}) as entry:", 1)
    block += [line for statement in asking for line in lines(statement, 2)]
    if policy.decisions:
        block += lines("if log_to:", 2)
        block += lines(f"entry.outcomes = decide(answers{', state, meta' if with_fields else ''})", 3)
    add_logging(module)
    module.add([*block, *lines("return answers", 1)], "typing.Any", *imports)


def _add_ask(module: Module) -> None:
    names, send = module.names, module.sender(asynchronous=True)
    keys = {names.attributes[q.id]: q.key for q in module.battery.questions if names.attributes[q.id] != q.key}
    asking: list[Code] = [
        f"checking = SimpleNamespace(system_one=partial(entry.send, {send}, client=client))  # all ask() calls"
    ]
    imports = ["functools.partial", "types.SimpleNamespace"]
    if keys:
        comment = "# These questions are sent under keys that cannot name a field."
        module.add([comment, *lines(around("KEYS = ", literal(keys)))])
        typed = f"{{KEYS.get(f.name, f.name): Annotated[f.type, f.metadata] for f in fields({names.dataclass})}}"
        asking.append(f"questions = {typed}")
        asking.append(f"answers = {names.dataclass}(*(await ask(questions, state, client=checking)).values())")
        imports += ["dataclasses.fields", "typing.Annotated"]
    else:
        asking.append(call(f"answers: {names.dataclass} = await ask", [names.dataclass, "state", "client=checking"]))
    add_ask(module, asking, *imports, asynchronous=True)
