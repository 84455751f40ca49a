"""The exported module: the SDK export of the battery, and the functions that turn its answers into a call."""

from collections.abc import Iterator

from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.design.policy import Answer
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import INDENT, Code, around, call, docstring, lines, literal, tuple_of
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.plugin import state_code
from batteries.formats.python.write.sdk import sdk_module
from batteries.patterns.common import choice_of
from batteries.patterns.dispatch.rules import picked, said
from batteries.patterns.dispatch.tools import DECISION, TOOL, Slot, Tool, tool_names, tools_of
from batteries.patterns.script_parts import add_reply_check

_USAGE = "Give call_for() a command, and it returns the tool, its arguments, and whether to call, confirm or rephrase."
_CALL = '''
@dataclass
class {name}:
    """A call for your code to make if the outcome is "call". Nothing in this module runs a tool."""

    outcome: str
    tool: str | None
    """None if no tool fits."""
    arguments: dict[str, Any]
    """Those that the command does not state are left out, so the tool's defaults apply."""
    missing: list[str]
    """Required arguments with open values. No question fills them, so your code must."""
    confidence: float
    """That of the weakest judgment behind the call."""
    weakest: str | None
    """The argument that this judgment was about, or None if it was the choice of tool."""'''
_OUTCOMES = ["outcomes: dict[str, str]", '''"""Every decision's outcome."""''']


def write_module(battery: Battery, measured: str) -> str:
    module = sdk_module(battery, [_USAGE, *filter(None, [measured])])
    _Writer(module).write()
    return module.text()


class _Writer:
    def __init__(self, module: Module) -> None:
        self._module, self._battery, self._printer = module, module.battery, module.printer()
        names = module.names
        names.taken.update(names.state.values())
        self._call, self._assemble, self._entry = map(names.take, ("Call", "assemble", "call_for"))
        self._several = len(self._battery.policy.decisions) > 1
        #: What the rules need besides the answers.
        self._context = ["state", "meta"] if reads_fields(self._battery.policy) else []

    def write(self) -> None:
        extra = [INDENT + line for line in _OUTCOMES if self._several]
        self._module.add([_CALL.format(name=self._call), *extra], "typing.Any")
        self._module.add(self._assembling())
        self._module.add(self._asking())
        add_reply_check(self._module)

    def _assembling(self) -> Iterator[str]:
        parameters = [f"t: {self._module.names.dataclass}", *(f"{name}: object" for name in self._context)]
        yield from lines(around("", call(f"def {self._assemble}", parameters), f" -> {self._call}:"))
        yield from docstring(["Read the chosen tool's answers, and pass over the rest."], 1)
        yield f"{INDENT}tool: str | None = None"
        yield f"{INDENT}arguments: dict[str, Any] = {{}}"
        yield f"{INDENT}missing: list[str] = []"
        first = f"({self._confidence(TOOL)}, None)"
        yield f"{INDENT}judgments: list[tuple[float, str | None]] = [{first}]"
        names = tool_names(self._battery)
        for number, tool in enumerate(tools_of(self._battery).values()):
            yield f"{INDENT}{'elif' if number else 'if'} {self._printer.condition(picked(tool.name))}:"
            yield from self._tool(tool, names[tool.name])
        yield f"{INDENT}confidence, weakest = min(judgments, key=lambda judgment: judgment[0])"
        yield f"{INDENT}outcomes = {call('decide', ['t', *self._context])}"
        outcome = f"outcomes[{literal(self._battery.policy.decision(DECISION).name)}]"
        parts = [outcome, "tool", "arguments", "missing", "confidence", "weakest", *["outcomes"] * self._several]
        yield from lines(call(f"return {self._call}", parts), 1)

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
        confidences = [self._confidence(question) for question in questions]
        pairs = (tuple_of([confidence, literal(slot.name)]) for confidence in confidences)
        return [line for pair in pairs for line in lines(call("judgments.append", [pair]), depth)]

    def _confidence(self, question: str) -> Code:
        return self._printer.operand(Answer(question=question, measure="confidence"))

    def _asking(self) -> Iterator[str]:
        names = self._module.names
        parameters, state = state_code(names)
        options = [*["meta: object = None"] * bool(self._context), "client: ts.TypeSafeClient | None = None"]
        yield from lines(around("", call(f"def {self._entry}", [*parameters, "*", *options]), f" -> {self._call}:"))
        yield from docstring(["The call that a command asks for, from one request. Making it is up to you."], 1)
        if self._battery.fields:
            yield from lines(around("state = ", state), 1)
        yield f"{INDENT}with nullcontext(client) if client else ts.TypeSafeClient() as opened:"
        yield f"{INDENT * 2}response = checked(opened.system_one(state, QUESTIONS, model=MODEL), QUESTIONS)"
        yield from lines(call(f"return {self._assemble}", ["read_answers(response)", *self._context]), 1)
