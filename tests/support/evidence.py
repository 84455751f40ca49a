"""A small run whose mistakes can be counted by eye, and the same records after a rewording."""

import json

from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.engine.study import Study
from batteries.formats.battery_json import to_document
from batteries.formats.recording import write_recording
from tests.support.builders import answer, compare, decision, policy, run_of

_RULES = [
    (compare(answer("angry"), ">=", "angry"), "escalate"),
    (compare(answer("team", "confidence"), "<", "sure"), "review"),
]
BATTERY = Battery(
    name="Tickets",
    questions=(
        Choice(key="team", instructions="Which team?", options=[Option(name=n) for n in ("billing", "bugs", "other")]),
        Noul(key="angry", instructions="Is the sender angry?"),
    ),
    policy=policy(decision("route", _RULES, "auto"), angry=0.8, sure=0.6),
)
REWORDED = "Which team should answer?"


def _row(team, angry, label, is_angry, channel):
    return {"team": team, "angry": angry, "expect": {"team": label, "angry": is_angry}, "meta": {"channel": channel}}


ROWS = [
    _row([98, 1, 1], 0.0, "billing", False, "email"),
    _row([5, 90, 5], 0.1, "bugs", False, "email"),
    _row([40, 55, 5], 0.1, "billing", False, "chat"),  # wrong, but sent to review
    _row([0, 100, 0], 0.2, "billing", False, "chat"),  # wrong and automated
    _row([90, 5, 5], 0.9, "billing", True, "chat"),
    _row([5, 90, 5], 0.3, "bugs", True, "email"),  # a missed escalation
    _row([10, 30, 60], 0.0, "bugs", False, "email"),  # wrong, but sent to review
    _row([0, 0, 100], 0.0, "other", False, "email"),
]
#: It fixes r2 and r3, and breaks r1.
ROWS_AFTER = [row | {"team": [90, 5, 5]} if number in (1, 2, 3) else row for number, row in enumerate(ROWS)]


def study_of(rows=ROWS, battery=BATTERY):
    return Study.of(battery, run_of(battery, rows))


def files(folder, name="run", rows=ROWS, battery=BATTERY, change=lambda row, line: line):
    """A battery file and its recording. `change` may rewrite each line."""
    paths = folder / f"{name}.json", folder / f"{name}.jsonl"
    lines = map(json.loads, write_recording(run_of(battery, rows)))
    paths[0].write_text(json.dumps(to_document(battery)))
    paths[1].write_text("".join(json.dumps(change(row, line)) + "\n" for row, line in enumerate(lines)))
    return paths
