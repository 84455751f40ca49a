"""`batteries check`: fail when a battery or a newer recording no longer matches an experiment."""

from argparse import ArgumentParser, Namespace
from functools import reduce
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import open_battery
from batteries.cli.layout import show
from batteries.design.battery import Battery
from batteries.engine.pattern import chain_of, matching_level
from batteries.review import files
from batteries.review.drift import Findings, examine
from batteries.review.experiment import Experiment
from batteries.review.matching import departures
from batteries.review.reply import last_words
from batteries.workflows.study import load_run, whole_study


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", type=Path, metavar="EXPERIMENT", help="its JSON, or the reviewer's page")
    parser.add_argument("battery", type=Path, metavar="BATTERY", nargs="?", help="the one that ships")
    parser.add_argument("recording", type=Path, metavar="RECORDING", nargs="?", help="newer answers, labelled or not")
    parser.add_argument("--reply", type=Path, action="append", default=[], help="count a reviewer's; repeatable")
    parser.add_argument("--require-approval", action="store_true", help="also fail if nobody has approved it")
    parser.add_argument(
        "--false-alarms", type=float, default=0.01, metavar="SHARE", help="the chance of failing by luck; default: 0.01"
    )
    parser.add_argument(
        "--tolerance", type=float, default=0.02, metavar="SHARE", help="a smaller shift is not drift; default: 0.02"
    )


def run(options: Namespace) -> int:
    battery, recording = options.battery, options.recording
    if battery and not recording and battery.suffix.lower() in (".jsonl", ".ndjson"):
        battery, recording = None, battery
    opened = files.load_experiment(options.experiment)
    experiment = reduce(files.attach_reply, options.reply, opened.experiment)
    found = [Findings(opened.mismatches, []), _approval(experiment, options.require_approval)]
    whole = open_battery(battery) if battery else None
    if whole:
        found += [_shipped(experiment, whole, battery)]
    if recording:
        found += [_newer(experiment, whole, recording, options)]
    if not battery and not recording:
        found += [Findings([], ["No battery or recording was given, so only the experiment itself was checked."])]
    failures = [f"  {failure}" for each in found for failure in each.failures]
    heading = f"{'Failed' if failures else 'Passed'}: “{experiment.name}” ({experiment.fingerprint})"
    show([heading, *failures, *(note for each in found for note in each.notes)])
    return FELL_SHORT if failures else DONE


def _approval(experiment: Experiment, required: bool) -> Findings:
    found = Findings([], [])
    for reply in last_words(experiment.replies):
        (found.notes if reply.verdict == "approve" else found.failures).append(f"{reply} {reply.comment}".strip())
    if not experiment.replies and required:
        found.failures.append("Nobody has approved the experiment.")
    elif not experiment.replies:
        found.notes.append("Nobody has approved the experiment. With --require-approval, that fails the check.")
    return found


def _shipped(experiment: Experiment, whole: Battery, path: Path) -> Findings:
    level = matching_level(whole, experiment.battery)
    shipped = level.battery_like(experiment.battery) if level else whole
    departed = departures(experiment, shipped)
    if level and shipped.pattern != experiment.battery.pattern:
        departed += [f"The pattern's settings have changed, or something that its {level.name.lower()} depend on."]
    if departed:
        return Findings(departed, [])
    notes = [f"{path} has the experiment's wording, options, model, rules and thresholds."]
    if shipped.model != experiment.model:
        notes += [f"It does not pin {experiment.model}, which gave the answers, so they may change under it."]
    return Findings([], notes)


def _newer(experiment: Experiment, whole: Battery | None, recording: Path, options: Namespace) -> Findings:
    if whole and (level := matching_level(whole, experiment.battery)):
        study = whole_study(whole, recording).level(level.name)
        # Its options may follow the recording's own lists.
        newer, experiment = study.run, experiment.replace(battery=study.battery)
    elif chain_of(experiment.battery):
        raise BadInput("The experiment is of one level of a battery. Name that battery before the recording.")
    else:
        newer = load_run(experiment.battery, recording)
    return examine(experiment, newer, false_alarms=options.false_alarms, tolerance=options.tolerance)
