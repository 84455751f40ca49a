"""Advice on a battery: wording that Jev is documented to handle badly, and faults in the policy."""

from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.lint.finding import Finding, Part
from batteries.lint.policy import policy_findings
from batteries.lint.questions import question_findings
from batteries.lint.state import state_findings

__all__ = ["Finding", "Part", "lint"]


def lint(battery: Battery, records: Records | None = None) -> list[Finding]:
    """With records, what they would send is checked too. Cheap enough to call after every edit."""
    return [*state_findings(battery, records), *question_findings(battery), *policy_findings(battery)]
