"""Opening a study: a battery, its answers and their labels, checked in the same way for every job."""

from pathlib import Path

from batteries.base.errors import BadInput
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.workflows.recordings import load_run as load_run


def whole_study(battery: Battery, answers: Run | Path, records: Path | None = None) -> Study:
    """Open a run or a recording with every label, sealed ones included. `records` are as in `load_run`."""
    path = answers if isinstance(answers, Path) else None
    study = Study.of(battery, load_run(battery, answers, records=records) if isinstance(answers, Path) else answers)
    refuse_ambiguous(study, path)
    return study


def refuse_ambiguous(study: Study, path: Path | None) -> None:
    """Refuse a label that has two readings, naming the recording if there is one."""
    if label := next((label for label in study.labels.unmatched if label.ambiguous), None):
        # The answer goes into a recording, so that every command reads the labels alike.
        place, recording = (f"{path}: ", path) if path else ("", "RECORDING")
        raise BadInput(
            f"{place}{label} Write a recording that says which, with names, from-0 or from-1: "
            f"batteries run BATTERY {recording} --script {recording} --score-numbers names --out NEW.jsonl"
        )


def open_study(battery: Battery, answers: Run | Path, level: str | None = None, records: Path | None = None) -> Study:
    """Open one level, by default the first, with its sealed labels hidden."""
    return visible(whole_study(battery, answers, records).level(level))
