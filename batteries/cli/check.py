"""`batteries check`: fail when a battery or production no longer matches an experiment."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from batteries.base.jsontext import pretty_json
from batteries.base.words import listed
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import add_records_argument, open_battery
from batteries.cli.layout import show, tell
from batteries.formats.load import LOG_SUFFIXES, file_and_name
from batteries.review.drift import FALSE_ALARMS, TOLERANCE
from batteries.workflows.check import Checked, check


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "experiment",
        type=Path,
        metavar="EXPERIMENT",
        help="its JSON or its page; with --monitor, also a stored one's name",
    )
    parser.add_argument("battery", type=Path, metavar="BATTERY", nargs="?", help="the one that ships")
    parser.add_argument("recording", type=Path, metavar="RECORDING", nargs="?", help="newer answers, labelled or not")
    parser.add_argument(
        "--monitor",
        type=Path,
        nargs="*",
        action="extend",
        metavar="LOG",
        help="add any new lines of these logs to the workspace, and judge all that it has, with the audit",
    )
    add_records_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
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
    if battery and not recording and file_and_name(battery)[0].suffix.lower() in LOG_SUFFIXES:
        battery, recording = None, battery
    checked = check(
        options.experiment,
        shipped=open_battery(battery) if battery else None,
        recording=recording,
        records=options.records,
        logs=options.monitor,
        replies=options.reply,
        require_approval=options.require_approval,
        false_alarms=options.false_alarms,
        tolerance=options.tolerance,
        tell=tell,
    )
    if options.json:
        print(pretty_json(checked.as_json()))
    else:
        show(_lines(checked))
    return DONE if checked.passed else FELL_SHORT


def _lines(checked: Checked) -> Iterator[str]:
    experiment, verdict = checked.experiment, checked.verdict
    yield f"{'Passed' if checked.passed else 'Failed'}: “{experiment.name}” ({experiment.fingerprint})"
    if verdict:
        yield f"{verdict.state.capitalize()}{':' if verdict.findings else f'. {verdict.reason}'}"
    for failure in checked.failures:
        yield f"  {failure}"
        if ids := checked.records.get(failure):
            yield f"    Such records{listed(ids)}"
    yield from checked.notes
