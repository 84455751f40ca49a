"""Opening a study: a battery, its answers and their labels, checked in the same way for every job."""

from pathlib import Path

from batteries.base.errors import BadInput
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.workflows.recordings import load_run as load_run


def whole_study(battery: Battery, answers: Run | Path) -> Study:
    """Open a run or a recording with every label, sealed ones included. An ambiguous label is refused."""
    study = Study.of(battery, load_run(battery, answers) if isinstance(answers, Path) else answers)
    if label := next((label for label in study.labels.unmatched if label.ambiguous), None):
        # The answer goes into a recording, so that every command reads the labels alike.
        place, recording = (f"{answers}: ", answers) if isinstance(answers, Path) else ("", "RECORDING")
        raise BadInput(
            f"{place}{label} Write a recording that says which, with names, from-0 or from-1: "
            f"batteries run BATTERY {recording} --script {recording} --score-numbers names --out NEW.jsonl"
        )
    return study


def open_study(battery: Battery, answers: Run | Path, level: str | None = None) -> Study:
    """Open one level, by default the first, with its sealed labels hidden."""
    return visible(whole_study(battery, answers).level(level))
