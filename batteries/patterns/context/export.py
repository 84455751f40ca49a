"""The exported script: the SDK export of the battery, its catalogue, and a command line that prints advice."""

from collections.abc import Mapping

from batteries.design.battery import Battery
from batteries.design.policy import Answer
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import INDENT, Code, around, call, dict_of, literal
from batteries.formats.python.write.logs import new_entry
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.sdk import sdk_module
from batteries.formats.python.write.templating import render
from batteries.patterns.context.catalogue import INSPECTED, INTENT, SCOPE, STATUS, Catalogue, Need, catalogue_of

_USAGE = (
    "Run it with a request, as text or a JSON object, on standard input or in --input FILE. It prints one JSON object "
    "of advice on what to read, and never authorises work. Exit codes: 0 advice given, 2 bad input, 3 the key, the "
    "service or the reply failed."
)


def write_script(
    battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
) -> str:
    catalogue, module = catalogue_of(battery), sdk_module(battery, [_USAGE, measured], endpoint, under)
    module.reserve(("BUNDLES", "MANDATORY", "BUDGET_SECONDS", "FIELDS", "advise", "fetch", "log_reply"))
    module.carry(f"{__package__}.script")
    constants: dict[str, object] = {
        "BUNDLES: dict[str, list[str]]": {bundle.name: list(bundle.paths) for bundle in catalogue.bundles},
        "MANDATORY: list[str]": list(catalogue.mandatory),
        "FIELDS: list[str]": list(battery.fields),
        "BUDGET_SECONDS": float(catalogue.budget_seconds),
    }
    parameters = [f"t: {module.names.dataclass}", "state: object", "meta: object", "root: pathlib.Path"]
    code = render(
        __package__,
        "advise.py.jinja",
        constants=[around(f"{name} = ", literal(value)) for name, value in constants.items()],
        head=around("", call("def advise", parameters), " -> dict[str, Any]:"),
        reads_fields=reads_fields(battery.policy),
        used=around("used = ", literal([battery.policy.decision(each).name for each in catalogue.decisions])),
        needed=around("needed = ", dict_of({bundle.name: _holds(battery, bundle) for bundle in catalogue.bundles})),
        advice=around("return ", _advice(module, catalogue)),
        log_entry=new_entry(module),
        send=module.sender(asynchronous=False),
        endpoint=endpoint,
    )
    module.add([code], "logging")
    # Carried code comes last in a module, and has to be defined before it runs.
    return f'{module.text()}\n\nif __name__ == "__main__":\n{INDENT}sys.exit(main())\n'


def _outcome(battery: Battery, decision_id: str) -> str:
    return f"outcomes[{literal(battery.policy.decision(decision_id).name)}]"


def _holds(battery: Battery, need: Need) -> str:
    """Write the test of whether a bundle, or a kind of evidence, is needed."""
    yes = [outcome.name for outcome in battery.policy.decision(need.decision).outcomes if outcome.id == need.yes]
    return f"{_outcome(battery, need.decision)} == {literal(yes[0])}" if yes else "False"


def _advice(module: Module, catalogue: Catalogue) -> Code:
    battery, printer = module.battery, module.printer()
    advice: dict[str, Code] = {
        "status": _outcome(battery, STATUS),
        **{q: f"{printer.operand(Answer(question=q, measure='pick'))}.name" for q in (INTENT, SCOPE)},
        "matched_bundles": "matched",
        "paths": "inside(root, [path for name in matched for path in BUNDLES[name]], diagnostics)",
        "evidence": dict_of({flag.name: _holds(battery, flag) for flag in catalogue.evidence} | {INSPECTED: "False"}),
        "mandatory": "inside(root, MANDATORY, diagnostics)",
        "diagnostics": "diagnostics",
        "authorizes_work": "False",
    }
    if others := [decision for decision in battery.policy.decisions if decision.id not in catalogue.decisions]:
        advice["outcomes"] = dict_of({decision.name: _outcome(battery, decision.id) for decision in others})
    return dict_of(advice)
