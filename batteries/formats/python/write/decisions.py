"""A policy as Python: named thresholds, a function per decision, and `decide`, which calls them all.

    def route(t: Triage, earlier: str, amount: float, tier: str, vip: bool, note: object) -> str | tuple[str, str]

A parameter that is named after an earlier function is that decision's outcome, and any other is a record's field. A
decision that applies only under a condition starts with `if TEST: return "not applicable"`.
"""

from batteries.design.policy import Condition, Decision, Earlier, Field, Not, Policy, Reason, find
from batteries.engine.evaluate import NOT_APPLICABLE, UNDECIDED, outcome_names
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.facts import add_facts
from batteries.formats.python.write.layout import (
    INDENT,
    Code,
    Group,
    around,
    bare,
    call,
    docstring,
    lines,
    literal,
    wrapped,
)
from batteries.formats.python.write.module import Module

_TYPES = {"number": "float", "text": "str", "truth": "bool", None: "object"}


def reads_fields(policy: Policy) -> bool:
    """Tell whether `decide` takes a record's state and meta."""
    return any(find(Field, policy))


def add_policy(module: Module) -> None:
    """Add the thresholds, the decisions, and the facts about them that code cannot hold."""
    add_thresholds(module)
    decisions = module.battery.policy.decisions
    printers = {decision.id: add_function(module, decision) for decision in decisions}
    if decisions:
        _add_decide(module, [(decision, printers[decision.id]) for decision in decisions])
    add_facts(module, printers)


def add_thresholds(module: Module) -> None:
    constants = module.names.thresholds
    rows = [f"{constants[t.name]} = {literal(t.value)}" for t in module.battery.policy.thresholds]
    if rows:
        module.add(["# Thresholds. Moving one changes what is done with an answer, not what is asked.", *rows])


def gives_reasons(decision: Decision) -> bool:
    return bool(decision.default_reason) or any(rule.reason for rule in decision.rules)


def _opposite(condition: Condition) -> Condition:
    return condition.of if isinstance(condition, Not) and not isinstance(condition.of, Not) else Not(of=condition)


def add_function(module: Module, decision: Decision) -> Printer:
    """Add a decision's function. Its printer knows the parameters that it takes."""
    printer, names = module.printer(), module.names
    steps: list[tuple[Code, str, Reason]] = []
    if decision.only_when:
        steps.append((printer.condition(_opposite(decision.only_when)), outcome_names(decision)[NOT_APPLICABLE], ""))
    steps += [(printer.condition(r.when), decision.outcome(r.outcome).name, r.reason) for r in decision.rules]
    with_reasons = gives_reasons(decision)

    def returning(outcome: str, reason: Reason, depth: int) -> list[str]:
        result = Group("", (literal(outcome), printer.reason(reason)), "") if with_reasons else literal(outcome)
        return bare("return ", result, depth=depth)

    body = []
    for test, outcome, reason in steps:
        body += bare("if ", test, ":", 1) + returning(outcome, reason, 2)
    body += returning(decision.outcome(decision.default).name, decision.default_reason, 1)

    parameters = [f"t: {names.dataclass}", *(f"{variable}: str" for variable in printer.earlier.values())]
    parameters += [f"{variable}: {_TYPES[how]}" for (_, how), variable in printer.fields.items()]
    head = call(f"def {names.functions[decision.id]}", parameters)
    start = []
    for (path, how), variable in printer.fields.items():
        if how:
            module.use(f"require_{how}")
            start.append(f"{INDENT}{variable} = require_{how}({variable}, {literal(path)})")
    for code, variable in printer.aliases.items():
        start += bare(f"{variable} = ", code, depth=1)
    module.add(
        [
            *lines(around("", head, f" -> {'tuple[str, str]' if with_reasons else 'str'}:")),
            *docstring(wrapped(f"Decide {decision.name}. The first rule that holds gives the outcome.", 1), 1),
            *start,
            *body,
        ]
    )
    return printer


def _add_decide(module: Module, printed: list[tuple[Decision, Printer]]) -> None:
    policy, names = module.battery.policy, module.names
    slots = {decision.id: f"outcomes[{literal(decision.name)}]" for decision in policy.decisions}
    undecided = literal(outcome_names(policy.decisions[0])[UNDECIDED])
    fallible: set[str] = set()
    body, imports = [], set()
    for decision, printer in printed:
        arguments: list[Code] = ["t", *(slots[earlier] for earlier in printer.earlier)]
        arguments += [f"lookup({literal(path)}, meta, state)" for path, _ in printer.fields]
        result: Code = call(names.functions[decision.id], arguments)
        if gives_reasons(decision):
            result = around("", result, "[0]")
        depth = 1
        if depends_on := dict.fromkeys(
            e.decision for e in find(Earlier, decision.conditions) if e.decision in fallible
        ):
            body += bare(
                "if ", Group("", tuple(f"{slots[e]} != {undecided}" for e in depends_on), "", "and"), ":", depth
            )
            depth += 1
        if any(how for _, how in printer.fields):
            body.append(f"{INDENT * depth}with suppress(Undecided):")
            imports.add("contextlib.suppress")
            depth += 1
        if depth > 1:
            fallible.add(decision.id)
        body += lines(around(f"{slots[decision.id]} = ", result), depth)

    parameters, summary = [f"t: {names.dataclass}"], "Give each decision's outcome."
    start: Code = "outcomes: dict[str, str] = {}"
    if reads_fields(policy):
        module.use("lookup")
        parameters += ["state: object", "meta: object"]
        summary += " A field is taken from `meta`, or else from `state`."
    if fallible:
        start = around("outcomes = ", literal({d.name: outcome_names(d)[UNDECIDED] for d in policy.decisions}))
    head = lines(around("", call("def decide", parameters), " -> dict[str, str]:"))
    module.add([*head, *docstring([summary], 1), *lines(start, 1), *body, f"{INDENT}return outcomes"], *imports)
