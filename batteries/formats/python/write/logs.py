"""What lets an exported module log: its constants, and the pieces of a function that takes `log_to`."""

from batteries.data.answers import LIVE
from batteries.design.policy import Constant, Field, Policy, find, reading
from batteries.formats.python.write.carrying import LOGS
from batteries.formats.python.write.layout import around, dict_of, lines, literal
from batteries.formats.python.write.module import Module
from batteries.formats.recording import FORMAT

LOG_PARAMETER = 'log_to: "AnswerLog | None" = None'  # the class is among the helpers at the end


def add_logging(module: Module, *names: str) -> None:
    """Add the constants that a log's lines are made from, and carry the code that writes them, or only `names`."""
    origin = {"format": FORMAT, "backend": LIVE, **module.under}
    entries = {name: literal(part) for name, part in origin.items()} | (
        {"endpoint": "ENDPOINT"} if module.endpoint else {}
    )
    block = ["# What every logged line says about where it came from."]
    block += lines(around("LOG_ORIGIN: dict[str, Any] = ", dict_of(entries)))
    if constants := _rule_constants(module.battery.policy):
        block += constants
        module.use("rule_fields")
    module.add(block, "typing.Any")
    module.carry(LOGS, *names)


def new_entry(module: Module, meta: str = "") -> str:
    """Write the entry for `state`. `meta` names the record's other fields, to log them even if no rule reads one."""
    if _rule_constants(module.battery.policy):
        return f"LogEntry(state, {meta or 'meta'}, rule_fields)"
    return f"LogEntry(state, {meta})" if meta else "LogEntry(state)"


def _rule_constants(policy: Policy) -> list[str]:
    fields: dict[str, list[str]] = {}
    texts: list[str] = []
    for comparison in (comparison for decision in policy.decisions for comparison in decision.comparisons):
        how = reading(comparison)
        for field in find(Field, comparison):
            fields[field.path] = sorted({*fields.get(field.path, ()), how})
        if how == "text" and isinstance(comparison.right, Constant):
            value = comparison.right.value
            texts += map(str, value if isinstance(value, tuple) else [value])
    if not fields:
        return []
    return [
        "# How rules read each field, and the texts that they look for. A log without text keeps no more than that.",
        *lines(around("RULE_FIELDS = ", literal(fields))),
        *lines(around("RULE_TEXTS: list[str] = ", literal(list(dict.fromkeys(texts))))),
    ]
