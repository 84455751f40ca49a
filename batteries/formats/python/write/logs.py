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
    if fields := _rule_fields(module.battery.policy):
        block.append("# The fields that rules read: each as a number, as true or false, or as one of some texts.")
        block += lines(around("RULE_FIELDS: dict[str, Any] = ", literal(fields)))
        module.use("rule_fields")
    module.add(block, "typing.Any")
    module.carry(LOGS, *names)


def new_entry(module: Module, meta: str = "") -> str:
    """Write the entry for `state`. `meta` names the record's other fields, to log them even if no rule reads one."""
    if _rule_fields(module.battery.policy):
        return f"LogEntry(state, {meta or 'meta'}, rule_fields)"
    return f"LogEntry(state, {meta})" if meta else "LogEntry(state)"


def _rule_fields(policy: Policy) -> dict[str, str | list[str]]:
    comparisons = [comparison for decision in policy.decisions for comparison in decision.comparisons]
    values = [constant.value for constant in find(Constant, tuple(c for c in comparisons if reading(c) == "text"))]
    texts = [str(text) for value in values for text in (value if isinstance(value, tuple) else [value])]
    return {
        field.path: list(dict.fromkeys(texts)) if reading(comparison) == "text" else reading(comparison)
        for comparison in comparisons
        for field in find(Field, comparison)
    }
