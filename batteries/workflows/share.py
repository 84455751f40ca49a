"""Sharing: freezing a study as an experiment, and writing it as a page, as JSON or as a summary.

experiment = freeze_recording(battery, Path("run.jsonl"), note="Stricter refunds")
save(with_only(experiment, Include(text=True)), Path("review.html"))
"""

from collections.abc import Sequence
from datetime import date
from itertools import islice
from pathlib import Path

from batteries.analysis.certificate import Certificate
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput, BatteriesError
from batteries.design.battery import Battery
from batteries.engine.pattern import level_named, levels_of, matching_level
from batteries.engine.study import Study
from batteries.formats import saving
from batteries.formats.load import open_log
from batteries.formats.text import json_lines
from batteries.review import files
from batteries.review.experiment import Baseline, Experiment, Include
from batteries.review.freeze import freeze, with_baseline, with_details
from batteries.review.markdown import write_markdown
from batteries.workflows.study import load_run, whole_study

_PAGE_SUFFIXES = (".html", ".htm")
#: Leaves room in an experiment's name for what is added to its battery's.
MAX_BATTERY_NAME = 150


def freeze_study(
    study: Study,
    name: str,
    *,
    note: str = "",
    baseline: Baseline | None = None,
    certificates: Sequence[Certificate] = (),
    answered_on: date | None = None,
    unsealed: Rows | None = None,
) -> Experiment:
    """Freeze one level's study, with the records' private parts. See `freeze` for certificates and sealed labels."""
    baseline = baseline and _same_level(baseline, study.battery)
    return freeze(
        study, name, note=note, baseline=baseline, certificates=certificates, answered_on=answered_on, unsealed=unsealed
    )


def freeze_recording(
    battery: Battery,
    recording: Path,
    *,
    records: Path | None = None,
    level: str | None = None,
    name: str | None = None,
    note: str = "",
    baseline: Baseline | None = None,
) -> Experiment:
    """Freeze a battery with a recording of its answers, at its first level unless another is named."""
    level = level_named(battery, level).name  # a mistyped name should not wait for the recording
    study = whole_study(battery, recording, records).level(level)
    return freeze_study(study, name or battery.name[:MAX_BATTERY_NAME], note=note, baseline=baseline)


def freeze_tuned(
    study: Study, tuned: Battery, baseline_name: str, certificates: Sequence[Certificate], unsealed: Rows | None
) -> Experiment:
    """Freeze tuned thresholds against those of the study, without the records' private parts."""
    return freeze_study(
        study.at(tuned),
        f"{study.battery.name[:MAX_BATTERY_NAME]}, tuned",
        baseline=Baseline(name=baseline_name, battery=study.battery),
        certificates=certificates,
        unsealed=unsealed,
    ).only(Include())


def reopen(
    path: Path,
    *,
    baseline: Baseline | None = None,
    recording: Path | None = None,
    records: Path | None = None,
    out: Path | None = None,
) -> Experiment:
    """Open an unchanged experiment to write it to `out`, with another baseline or the details of its recording."""
    opened = files.load_experiment(path, for_page=_is_page(out))
    if opened.mismatches:
        raise BatteriesError(" ".join([f"{path} was changed after it was frozen.", *opened.mismatches]))
    experiment = opened.experiment
    if baseline:
        experiment = with_baseline(experiment, _same_level(baseline, experiment.battery))
    if recording and experiment.lacks_examples:
        raise BadInput(
            f"{path} leaves out its wording's examples, which a recording cannot give back. "
            "Share the battery and the recording instead."
        )
    if recording:
        experiment = with_details(experiment, load_run(experiment.battery, recording, records=records))
    return experiment


def with_only(experiment: Experiment, include: Include) -> Experiment:
    """Keep just the private parts that were asked for, and refuse if the experiment lacks one."""
    shared = experiment.only(include)
    if shared.included != include:
        raise BadInput("The experiment does not hold those parts of its records. Name its recording after it.")
    return shared


def check_destination(out: Path, battery: Battery | None = None, recording: Path | None = None) -> None:
    """Refuse, before any work is done, a name of no known form, or a recording that is too long for a page."""
    if out.suffix.lower() not in (*_PAGE_SUFFIXES, ".json", ".md"):
        raise BadInput(f"{out}: the name ends in .html for a page, .json for an experiment or .md for a summary.")
    # A level has rows of its own, and a pipe can be read only once.
    if _is_page(out) and battery and levels_of(battery)[0].battery is battery and recording and recording.is_file():
        with open_log(recording) as stream:
            lines = json_lines(stream)
            lines.reconfigure(errors="replace")
            files.check_page_records(sum(1 for _ in islice(filter(str.strip, lines), files.MAX_PAGE_RECORDS + 1)))


def save(experiment: Experiment, out: Path) -> None:
    """Write an experiment in the form that the file's extension names."""
    if _is_page(out):
        from batteries.review.page import write_page  # only a page needs Jinja and the code writers

        text = write_page(experiment)
    elif out.suffix.lower() == ".json":
        text = files.write_experiment(experiment)
    else:
        text = write_markdown(experiment)
    saving.save(out, [text])


def _is_page(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in _PAGE_SUFFIXES


def _same_level(baseline: Baseline, battery: Battery) -> Baseline:
    """Take the part of a baseline that compares with the battery of one level."""
    own, its = levels_of(battery)[0], levels_of(baseline.battery)[0]
    if its.detached and (not own.detached or its.name != own.name):
        raise BadInput(f"The baseline is about {its.noun}s, so it cannot be compared with {own.noun}s.")
    level = matching_level(baseline.battery, battery)
    if level is None:
        return baseline
    part = level.battery_like(battery)
    if part.pattern != battery.pattern:
        raise BadInput(f"The baseline asks other things for its {level.noun}s, so these answers cannot measure it.")
    return baseline.replace(battery=part)
