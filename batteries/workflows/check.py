"""Checking: whether an experiment is whole and approved, and whether shipped code and newer answers still match it.

experiment, findings = check(Path("experiment.json"), shipped=battery, recording=Path("last-week.jsonl"))
passed = not findings.failures
"""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.withheld import STAND_INS_NOTICE, has_stand_ins
from batteries.engine.pattern import matching_level
from batteries.engine.study import Study
from batteries.review import files
from batteries.review.drift import FALSE_ALARMS, TOLERANCE, Findings, examine
from batteries.review.experiment import Experiment
from batteries.review.matching import departures
from batteries.review.reply import latest_replies
from batteries.workflows.study import whole_study


def check(
    path: Path,
    *,
    shipped: Battery | None = None,
    recording: Path | None = None,
    replies: Sequence[Path] = (),
    require_approval: bool = False,
    false_alarms: float = FALSE_ALARMS,
    tolerance: float = TOLERANCE,
) -> tuple[Experiment, Findings]:
    """Check the experiment in a file, and whichever of a battery and a recording are given against it."""
    opened = files.load_experiment(path)
    experiment = reduce(files.attach_reply, replies, opened.experiment)
    findings = Findings(opened.mismatches, []) + _approval(experiment, require_approval)
    if shipped:
        experiment = experiment.with_examples_of(shipped)
        findings += _shipped(experiment, shipped)
    if recording:
        newer = _newer_study(experiment, shipped, recording)
        findings += examine(experiment, newer, false_alarms=false_alarms, tolerance=tolerance)
    if not shipped and not recording:
        findings += Findings([], ["No battery or recording was given, so only the experiment itself was checked."])
    return experiment, findings


def _approval(experiment: Experiment, required: bool) -> Findings:
    """Fail on any reviewer's standing objection, and on silence too if approval is required."""
    if not experiment.replies:
        if required:
            return Findings(["Nobody has approved the experiment."], [])
        return Findings([], ["Nobody has approved the experiment. With --require-approval, that fails the check."])
    found = Findings([], [])
    for reply in latest_replies(experiment.replies):
        (found.notes if reply.verdict == "approve" else found.failures).append(f"{reply} {reply.comment}".strip())
    return found


def _shipped(experiment: Experiment, whole: Battery) -> Findings:
    level = matching_level(whole, experiment.battery)
    shipped = level.battery_like(experiment.battery) if level else whole
    failures = departures(experiment, shipped)
    if has_stand_ins(shipped):
        failures.append(STAND_INS_NOTICE)
    if level and shipped.pattern != experiment.battery.pattern:
        failures.append(f"The pattern's settings have changed, or something that its {level.noun}s depend on.")
    if failures:
        return Findings(failures, [])
    notes = ["The battery has the experiment's wording, options, model, rules and thresholds."]
    if shipped.model != experiment.model:
        notes.append(f"It does not pin {experiment.model}, which gave the answers, so they may change under it.")
    return Findings([], notes)


def _newer_study(experiment: Experiment, whole: Battery | None, recording: Path) -> Study:
    """Open a recording under the experiment's battery. One level can be read only through the whole battery."""
    if whole and (level := matching_level(whole, experiment.battery)):
        return whole_study(whole, recording).level(level.name)
    if experiment.level.detached:
        raise BadInput("The experiment is of one level of a battery. Name that battery before the recording.")
    if experiment.lacks_examples and not whole:
        raise BadInput("The experiment leaves out its wording's examples. Name the battery before the recording.")
    return whole_study(experiment.battery, recording)
