"""`batteries check`: fail when a battery or a newer recording no longer matches an experiment."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.analysis.study import Study
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import open_battery
from batteries.cli.layout import show
from batteries.errors import BadInput
from batteries.formats.load import load_run
from batteries.patterns import chain_of, part_of
from batteries.review import files
from batteries.review.matching import departures
from batteries.review.reply import last_words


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
    experiment, failures = opened.experiment, list(opened.mismatches)
    title = f"“{experiment.name}” ({experiment.fingerprint})"
    notes: list[str] = []
    for path in options.reply:
        experiment = files.attach_reply(experiment, path)
    for reply in last_words(experiment.replies):
        (notes if reply.verdict == "approve" else failures).append(f"{reply} {reply.comment}".strip())
    if not experiment.replies and options.require_approval:
        failures += ["Nobody has approved the experiment."]
    elif not experiment.replies:
        notes += ["Nobody has approved the experiment. With --require-approval, that fails the check."]
    whole = open_battery(battery) if battery else None
    level, shipped = part_of(whole, experiment.battery) if whole else (None, None)
    if shipped:
        departed = departures(experiment, shipped)
        if level and shipped.pattern != experiment.battery.pattern:
            departed += [f"The pattern's settings have changed, or something that its {level.lower()} depend on."]
        failures += departed
        notes += [f"{battery} has the experiment's wording, options, model, rules and thresholds."] * (not departed)
        if not departed and shipped.model != experiment.model:
            notes += [f"It does not pin {experiment.model}, which gave the answers, so they may change under it."]
    if recording:
        from batteries.review.drift import examine  # SciPy is slow to import

        if whole and level:
            study = Study.of(whole, load_run(whole, recording)).level(level)
            # Its options may follow the recording's own lists.
            newer, experiment = study.run, experiment.replace(battery=study.battery)
        elif chain_of(experiment.battery):
            raise BadInput("The experiment is of one level of a battery. Name that battery before the recording.")
        else:
            newer = load_run(experiment.battery, recording)
        findings = examine(experiment, newer, false_alarms=options.false_alarms, tolerance=options.tolerance)
        failures, notes = failures + findings.failures, notes + findings.notes
    if not battery and not recording:
        notes += ["No battery or recording was given, so only the experiment itself was checked."]
    show([f"{'Failed' if failures else 'Passed'}: {title}", *(f"  {failure}" for failure in failures), *notes])
    return FELL_SHORT if failures else DONE
