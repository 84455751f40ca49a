"""Reporting: where a battery is wrong on a recording, at every level, and the JSON of `batteries report`.

found = report_levels(battery, Path("run.jsonl"), by="channel")
found.document()["decisions"]["route"].wrong
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from batteries.analysis.mistakes import mark
from batteries.analysis.report import Report, report
from batteries.analysis.slices import SliceReport, slice_by, slice_reports
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.design.subjects import subject_name, subjects
from batteries.engine.pattern import Level, PatternReport, chain_of, levels_of, pattern_of
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.workflows.study import whole_study

#: By the name of a question or decision, and then by the column's value.
Slices = dict[str, dict[str, SliceReport]]


@dataclass(frozen=True)
class LevelReport:
    level: Level
    report: Report
    slices: Slices


@dataclass(frozen=True)
class FullReport:
    """The report of each level, with what the battery's pattern adds."""

    levels: list[LevelReport]
    pattern: PatternReport | None
    #: Why the figures are not of the whole recording, a clause for each cause.
    shortfalls: list[str]

    def document(self) -> dict[str, Any]:
        """Give the JSON: the first level's counts, and each question and decision from the first level that has it."""
        first, *others = self.levels
        document = asdict(first.report)
        document["notes"] = list(dict.fromkeys(note for each in self.levels for note in each.report.notes))
        if first.slices:
            document["slices"] = first.slices
        for other in others:
            parts: dict[str, dict[str, Any]] = {
                "questions": other.report.questions,
                "decisions": other.report.decisions,
                "slices": other.slices,
            }
            for name in parts.keys() & document.keys():
                document[name] = document[name] | {k: v for k, v in parts[name].items() if k not in document[name]}
        if others:
            document["levels"] = {each.level.name: each.report.records for each in self.levels}
        if self.pattern:
            document["pattern"] = self.pattern.figures
        return document


def report_levels(
    battery: Battery, answers: Run | Path, by: str | None = None, records: Path | None = None
) -> FullReport:
    """Report on every level of a battery, with the errors for each value of the column `by`."""
    whole, levels = whole_study(battery, answers, records), []
    for level in levels_of(battery):
        part = visible(whole.level(level.name))
        levels.append(LevelReport(level, report(part), _slices(part, by) if by else {}))
    shortfalls = [
        f"left out of the figures: {each.report.failed:,} failed and {each.report.stale:,} stale {each.level.noun}s"
        for each in levels
        if not each.report.complete
    ]
    if all(each.report.unanswered == each.report.records for each in levels):
        name = answers if isinstance(answers, Path) else "the run"
        shortfalls.append(f"{name} has no answers to this battery's questions")
    study = visible(whole)
    if (chain := chain_of(battery)) and (unanswered := chain.unanswered(study)):
        shortfalls.append(unanswered)
    return FullReport(levels, pattern_of(battery).report(study), shortfalls)


def _slices(study: Study, column: str) -> Slices:
    slicing = slice_by(study, column)
    return {subject_name(each): slice_reports(mark(study, each), slicing) for each in subjects(study.battery)}
