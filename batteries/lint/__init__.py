"""Advice on a battery: wording that Jev is documented to handle badly, and faults in the policy.

for finding in lint(battery, records):
    print(finding.place(battery), finding.message, finding.fix)
"""

from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.lint.finding import Finding, Part
from batteries.lint.policy import policy_findings
from batteries.lint.questions import question_findings
from batteries.lint.state import state_findings

__all__ = ["Finding", "Part", "lint"]


def lint(battery: Battery, records: Records | None = None) -> list[Finding]:
    """Check a battery, and what it would send of any records. It is cheap enough to call after every edit."""
    return [*state_findings(battery, records), *question_findings(battery), *policy_findings(battery)]
