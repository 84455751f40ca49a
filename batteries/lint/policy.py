"""Faults in a policy that leave it valid."""

from collections.abc import Iterator

from batteries.battery import Battery
from batteries.lint.finding import Finding
from batteries.policy import ThresholdRef, find


def policy_findings(battery: Battery) -> Iterator[Finding]:
    used = {ref.name for decision in battery.policy.decisions for ref in find(ThresholdRef, decision.conditions)}
    for name in battery.policy.values:
        if name not in used:
            message = f"No rule reads the threshold “{name}”, so moving it changes nothing."
            yield Finding("unused-threshold", message, "Use it in a rule, or delete it.", threshold=name)
