"""Comparing: lining up two runs, and choosing the rules that route them.

comparison = summarise(pair_recordings(old_battery, Path("old.jsonl"), new_battery, Path("new.jsonl")))
"""

from contextlib import suppress
from pathlib import Path

from batteries.analysis.pairing import Pairing, pair
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.formats.load import file_and_name, reading
from batteries.workflows.study import open_study


def pair_recordings(
    before: Battery, first: Path, after: Battery, second: Path, level: str | None = None, records: Path | None = None
) -> Pairing:
    """Line up two recordings, each under the battery that made it."""
    with reading(second):
        file_and_name(second)[0].stat()  # a mistyped name should not wait for the first recording to be read
    return pair(open_study(before, first, level, records), open_study(after, second, level, records))


def with_policy_of(asked: Battery, other: Battery) -> Battery:
    """Give the wording that was asked, under another version's rules and thresholds.

    If those rules read something that was not asked, it keeps its own rules and takes just the thresholds' values.
    """
    if asked.policy == other.policy or not other.policy.decisions:
        return asked
    with suppress(BadInput):
        return asked.replace(policy=other.policy)
    return set_thresholds(asked, other.policy.values)
