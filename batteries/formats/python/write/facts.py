"""The constant that lets an exported module be imported as the same battery."""

from collections.abc import Mapping

from batteries.design.questions import Noul
from batteries.formats.python.facts import CONSTANT, DecisionFacts, Facts, OutcomeFacts
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.layout import around, lines, literal
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.names import Names

_COMMENT = "# What the code does not say. Only Battery Designer reads it, when this module is imported there."


def add_facts(module: Module, printers: Mapping[str, Printer]) -> None:
    """Add the constant. `printers` are those of the decisions' functions, by the decisions' ids."""
    facts = _facts(module.names, printers).model_dump(mode="json", exclude_defaults=True)
    module.add([_COMMENT, *lines(around(f"{CONSTANT} = ", literal(facts)))])


def _facts(names: Names, printers: Mapping[str, Printer]) -> Facts:
    battery, policy = names.battery, names.battery.policy
    enums = {names.enums[q.id]: q.enum for q in battery.questions if not isinstance(q, Noul)}
    functions = {names.functions[decision.id]: decision for decision in policy.decisions}
    constants = {names.thresholds[threshold.name]: threshold for threshold in policy.thresholds}
    own_names = {written: name for written, name in enums.items() if name not in ("", written)}
    own_names |= {written: each.name for written, each in functions.items() if each.name != written}
    own_names |= {written: each.name for written, each in constants.items() if each.name != written.lower()}
    decisions = {
        function: DecisionFacts(
            outcomes={
                outcome.name: OutcomeFacts(
                    automatic=outcome.automatic,
                    acts_on=tuple(battery.by_id[question].key for question in battery.acts_on(decision, outcome)),
                )
                for outcome in decision.outcomes
            },
            fields={variable: path for (path, _), variable in printers[decision.id].fields.items() if variable != path},
        )
        for function, decision in functions.items()
    }
    return Facts(
        name=battery.name,
        decisions=decisions,
        thresholds=tuple(constants),
        references={written: each.reference for written, each in constants.items() if each.reference != each.value},
        names=own_names,
        unnamed_enums=tuple(written for written, name in enums.items() if not name),
        learned_from=battery.learned_from,
    )
