"""`batteries check`: fail when a battery or a newer recording no longer matches an experiment."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import open_battery
from batteries.cli.layout import show
from batteries.review.drift import FALSE_ALARMS, TOLERANCE
from batteries.workflows.check import check


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", type=Path, metavar="EXPERIMENT", help="its JSON, or the reviewer's page")
    parser.add_argument("battery", type=Path, metavar="BATTERY", nargs="?", help="the one that ships")
    parser.add_argument("recording", type=Path, metavar="RECORDING", nargs="?", help="newer answers, labelled or not")
    parser.add_argument("--reply", type=Path, action="append", default=[], help="count a reviewer's; repeatable")
    parser.add_argument("--require-approval", action="store_true", help="also fail if nobody has approved it")
    parser.add_argument(
        "--false-alarms",
        type=float,
        default=FALSE_ALARMS,
        metavar="SHARE",
        help="the chance of failing by luck; default: %(default)s",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=TOLERANCE,
        metavar="SHARE",
        help="a smaller shift is not drift; default: %(default)s",
    )


def run(options: Namespace) -> int:
    battery, recording = options.battery, options.recording
    if battery and not recording and battery.suffix.lower() in (".jsonl", ".ndjson"):
        battery, recording = None, battery
    experiment, findings = check(
        options.experiment,
        shipped=open_battery(battery) if battery else None,
        recording=recording,
        replies=options.reply,
        require_approval=options.require_approval,
        false_alarms=options.false_alarms,
        tolerance=options.tolerance,
    )
    heading = f"{'Failed' if findings.failures else 'Passed'}: “{experiment.name}” ({experiment.fingerprint})"
    show([heading, *(f"  {failure}" for failure in findings.failures), *findings.notes])
    return FELL_SHORT if findings.failures else DONE
