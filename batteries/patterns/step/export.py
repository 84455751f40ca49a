"""The exported module: the SDK export of the battery, a function for one turn, and a loop."""

from collections.abc import Mapping

from batteries.design.battery import Battery
from batteries.design.policy import Answer
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import Code, around, dict_of, literal
from batteries.formats.python.write.logs import LOG_PARAMETER, new_entry
from batteries.formats.python.write.sdk import sdk_module
from batteries.formats.python.write.templating import render
from batteries.patterns.step.build import (
    ACT,
    ACTION,
    DECISION,
    HISTORY,
    MAX_STEPS,
    STEP,
    STOP,
    action_outcomes,
    actions_of,
)

_USAGE = "next_turn() decides one turn of an agent. run_agent() is a loop around it that runs your tools."


def write_module(
    battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
) -> str:
    module = sdk_module(battery, [_USAGE, measured], endpoint, under)
    module.reserve(("ACT", "TOOL_ACTIONS", "next_turn", "run_agent", "Callable", "replace"))
    actions, decision, printer = actions_of(battery), battery.policy.decision(DECISION), module.printer()
    outcomes = {outcome.id: outcome.name for outcome in decision.outcomes}
    with_tools = [actions.option(action).name for action, outcome in action_outcomes(battery).items() if outcome == ACT]
    fields = battery.fields or (HISTORY,)
    history = HISTORY if HISTORY in fields else fields[0]
    state: dict[str, Code] = {name: "history" if name == history else f"meta[{literal(name)}]" for name in fields}
    code = render(
        __package__,
        "loop.py.jinja",
        act=outcomes.get(ACT),
        stop=outcomes.get(STOP, STOP),
        tool_actions=around("TOOL_ACTIONS: list[str] = ", literal(with_tools)),
        turn=module.names.take("Turn"),
        ending=module.names.take("Ending"),
        step_field=STEP,
        state=around("state = ", dict_of(state)),
        log_entry=new_entry(module),
        log_parameter=LOG_PARAMETER,
        send=module.sender(asynchronous=False),
        reads_fields=reads_fields(battery.policy),
        decision=decision.name,
        pick=printer.operand(Answer(question=ACTION, measure="pick")),
        confidence=printer.operand(Answer(question=ACTION, measure="confidence")),
        max_turns=MAX_STEPS + 1,
    )
    module.add(
        [code],
        "json",
        "collections.abc.Callable",
        "collections.abc.Mapping",
        "contextlib.nullcontext",
        "dataclasses.replace",
    )
    return module.text()
