"""The exported module: the SDK export of the battery, a function for one turn, and a loop."""

from batteries.design.battery import Battery
from batteries.design.policy import Answer
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import Code, around, dict_of, lines, literal
from batteries.formats.python.write.sdk import sdk_module
from batteries.patterns.script_parts import add_reply_check, reserve
from batteries.patterns.step.build import ACT, ACTION, DECISION, HISTORY, MAX_STEPS, STEP, STOP, actions_of, roles_of

_USAGE = "next_turn() decides one turn of an agent. run_agent() is a loop around it that runs your tools."

_CODE = '''
@dataclass
class {turn}:
    outcome: str
    action: str
    """The model's pick. Run its tool only if the outcome is ACT."""
    confidence: float
    """In that pick."""
    outcomes: dict[str, str]
    """Every decision's outcome."""


@dataclass
class {ending}:
    """Your code takes over from here: it writes the answer, or fetches a person."""

    outcome: str
    history: list[dict[str, Any]]
    turns: list[{turn}]


def next_turn(
    history: Any, step: int, *, meta: Mapping[str, Any] | None = None, client: ts.TypeSafeClient | None = None
) -> {turn}:
    """One request. `step` counts from 0, and `meta` has any other field that the state or a rule needs."""
    meta = {{**(meta or {{}}), "{step}": step}}
{state}
    with nullcontext(client) if client else ts.TypeSafeClient() as opened:
        t = read_answers(checked(opened.system_one(state, QUESTIONS, model=MODEL), QUESTIONS))
    outcomes = decide({arguments})
    return {turn}(outcomes[{decision}], {pick}.name, {confidence}, outcomes)


def run_agent(
    request: str | list[dict[str, Any]],
    tools: Mapping[str, Callable[[list[dict[str, Any]]], object]],
    *,
    meta: Mapping[str, Any] | None = None,
    client: ts.TypeSafeClient | None = None,
) -> {ending}:
    """Act until the policy says otherwise. Each tool is given the history, and returns what it observed."""
    if missing := [action for action in TOOL_ACTIONS if action not in tools]:
        raise ValueError(f"These actions have no tool: {{', '.join(missing)}}.")
    history: list[dict[str, Any]] = [{{"role": "user", "content": request}}] if isinstance(request, str) else [*request]
    turns: list[{turn}] = []
    with nullcontext(client) if client else ts.TypeSafeClient() as opened:
        for step in range({most}):  # a backstop, in case no rule limits the steps
            turns.append(turn := next_turn(history, step, meta=meta, client=opened))
            if turn.outcome != ACT:
                return {ending}(turn.outcome, history, turns)
            observed = tools[turn.action]([*history])
            content = observed if isinstance(observed, str) else json.dumps(observed, ensure_ascii=False, default=str)
            history.append({{"role": "assistant", "content": f"called {{turn.action}}"}})
            history.append({{"role": "tool", "content": content}})
    return {ending}({stop}, history, turns)
'''


def write_module(battery: Battery, measured: str) -> str:
    actions, module = actions_of(battery), sdk_module(battery, [_USAGE, *filter(None, [measured])])
    reserve(module, ("ACT", "TOOL_ACTIONS", "next_turn", "run_agent", "Callable"))
    add_reply_check(module)
    decision, printer = battery.policy.decision(DECISION), module.printer()
    outcomes = {outcome.id: outcome.name for outcome in decision.outcomes}
    acting = [actions.option(action).name for action, role in roles_of(battery).items() if role == ACT]
    module.add([f"ACT = {literal(outcomes.get(ACT))}", *lines(around("TOOL_ACTIONS: list[str] = ", literal(acting)))])
    fields = battery.fields or (HISTORY,)
    history = HISTORY if HISTORY in fields else fields[0]
    state: dict[str, Code] = {name: "history" if name == history else f"meta[{literal(name)}]" for name in fields}
    code = _CODE.format(
        turn=module.names.take("Turn"),
        ending=module.names.take("Ending"),
        step=STEP,
        state="\n".join(lines(around("state = ", dict_of(state)), 1)),
        arguments="t, state, meta" if reads_fields(battery.policy) else "t",
        decision=literal(decision.name),
        pick=printer.operand(Answer(question=ACTION, measure="pick")),
        confidence=printer.operand(Answer(question=ACTION, measure="confidence")),
        most=MAX_STEPS + 1,
        stop=literal(outcomes.get(STOP, STOP)),
    )
    module.add([code], "json", "collections.abc.Callable", "collections.abc.Mapping")
    return module.text()
