"""The exported module: the SDK export of the battery, and the functions that turn its answers into a call."""

from collections.abc import Iterator, Mapping

from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.design.policy import Answer
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import INDENT, Code, around, call, lines, literal, tuple_of
from batteries.formats.python.write.logs import LOG_PARAMETER, new_entry
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.plugin import state_code
from batteries.formats.python.write.sdk import sdk_module
from batteries.formats.python.write.templating import render
from batteries.patterns.common import choice_of
from batteries.patterns.dispatch.rules import picked, said
from batteries.patterns.dispatch.tools import DECISION, TOOL, Slot, Tool, tool_names, tools_of

_USAGE = "Give call_for() a command, and it returns the tool, its arguments, and whether to call, confirm or rephrase."


def write_module(
    battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
) -> str:
    module = sdk_module(battery, [_USAGE, measured], endpoint, under)
    names, branches = module.names, _ToolBranches(module)
    names.taken.update(names.state.values())
    call_class, assemble, entry = map(names.take, ("Call", "assemble", "call_for"))
    with_fields, several_decisions = reads_fields(battery.policy), len(battery.policy.decisions) > 1
    parameters, state = state_code(names)
    parameters += ["*", "meta: object = None"] if with_fields else ["*"]
    parameters += ["client: ts.TypeSafeClient | None = None", LOG_PARAMETER]
    given = [f"t: {names.dataclass}", *(["state: object", "meta: object"] if with_fields else [])]
    outcome = f"outcomes[{literal(battery.policy.decision(DECISION).name)}]"
    parts = [outcome, "tool", "arguments", "missing", "confidence", "weakest"]
    if several_decisions:
        parts.append("outcomes")
    code = render(
        __package__,
        "call.py.jinja",
        call=call_class,
        several_decisions=several_decisions,
        reads_fields=with_fields,
        assemble=assemble,
        assemble_head=around("", call(f"def {assemble}", given), f" -> {call_class}:"),
        tool_confidence=branches.confidence(TOOL),
        tools=list(branches.lines()),
        result=call(f"return {call_class}", parts),
        entry_head=around("", call(f"def {entry}", parameters), f" -> {call_class}:"),
        state=around("state = ", state) if battery.fields else None,
        log_entry=new_entry(module),
        send=module.sender(asynchronous=False),
    )
    module.add([code], "typing.Any")
    return module.text()


class _ToolBranches:
    """Writes the branch for each tool, which fills in its arguments from their answers."""

    def __init__(self, module: Module) -> None:
        self._battery, self._printer = module.battery, module.printer()

    def lines(self) -> Iterator[str]:
        names = tool_names(self._battery)
        for number, tool in enumerate(tools_of(self._battery).values()):
            yield f"{INDENT}{'elif' if number else 'if'} {self._printer.condition(picked(tool.name))}:"
            yield from self._tool(tool, names[tool.name])

    def _tool(self, tool: Tool, name: str) -> Iterator[str]:
        yield from lines(around("tool = ", literal(name)), 2)
        if tool.missing:
            yield from lines(around("missing = ", literal(tool.missing)), 2)
        for slot in tool.slots:
            target = f"arguments[{literal(slot.name)}] = "
            if slot.stated:
                yield from self._judgment(slot, [slot.stated], 2)
                yield f"{INDENT * 2}if {self._printer.condition(said(slot.stated))}:"
            depth = 3 if slot.stated else 2
            yield from self._value(slot, target, depth)
            if slot.valued:
                yield from self._judgment(slot, slot.valued, depth)
            if slot.stated and slot.argument.required:
                yield from (f"{INDENT * 2}else:", f"{INDENT * 3}{target}None")

    def _value(self, slot: Slot, target: str, depth: int) -> Iterator[str]:
        if slot.choice:
            options, values = choice_of(self._battery, slot.choice).options, slot.values(self._battery)
            member = self._printer.operand(Answer(question=slot.choice, measure="pick"))
            if to_json(values) == to_json([option.python_value for option in options]):
                yield from lines(f"{target}{member}.value", depth)
            else:  # such as True or 0.5, which the enum holds as text
                table = literal({option.name: value for option, value in zip(options, values, strict=True)})
                yield from lines(around(target, table, f"[{member}.name]"), depth)
        elif slot.members:
            yield from lines(f"{target}[]", depth)
            for noul, each in slot.members.items():
                yield f"{INDENT * depth}if {self._printer.condition(said(noul))}:"
                yield from lines(call(f"arguments[{literal(slot.name)}].append", [literal(each.value)]), depth + 1)
        else:
            yield from lines(around(target, literal(slot.argument.members[0].value)), depth)

    def _judgment(self, slot: Slot, questions: list[str], depth: int) -> list[str]:
        confidences = [self.confidence(question) for question in questions]
        pairs = (tuple_of([confidence, literal(slot.name)]) for confidence in confidences)
        return [line for pair in pairs for line in lines(call("judgments.append", [pair]), depth)]

    def confidence(self, question: str) -> Code:
        return self._printer.operand(Answer(question=question, measure="confidence"))
