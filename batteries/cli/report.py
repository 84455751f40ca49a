"""`batteries report`: where a battery is wrong on a recording."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from batteries.analysis.mistakes import mark
from batteries.analysis.report import Confusion, DecisionReport, QuestionReport, Report, report
from batteries.analysis.slices import SliceReport, slice_by, slice_reports
from batteries.base.jsontext import pretty_json
from batteries.base.words import counted, out_of, percent, span
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import open_battery, tell
from batteries.cli.layout import aligned, show
from batteries.design.subjects import subject_name, subjects
from batteries.engine.describe import wrong_words
from batteries.engine.pattern import chain_of, levels_of, pattern_of
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.workflows.study import whole_study

#: Longer tables keep their worst rows. The JSON has them all.
_MAX_ROWS = 12
_Slices = dict[str, dict[str, SliceReport]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("recording", type=Path, metavar="RECORDING")
    parser.add_argument("--by", metavar="COLUMN", help="also give the errors for each value of a record column")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(options: Namespace) -> int:
    whole = whole_study(open_battery(options.battery), options.recording)
    study, levels = visible(whole), levels_of(whole.battery)
    # The one level of a plain battery goes without a heading.
    studies = {
        "" if level.battery is whole.battery else level.name: visible(whole.level(level.name)) for level in levels
    }
    parts = {name: (report(level), _slices(level, options.by)) for name, level in studies.items()}
    extra = pattern_of(study.battery).report(study)
    if options.json:
        print(pretty_json(_document(parts) | ({"pattern": extra.figures} if extra else {})))
    else:
        blocks = [list(_lines(found, name, options.by, slices)) for name, (found, slices) in parts.items()]
        if extra and extra.lines:
            blocks.append(extra.lines)
        show([line for block in blocks for line in ("", *block)][1:])
    short = [
        f"left out of the figures: {found.failed:,} failed and {found.stale:,} stale {name.lower() or 'records'}"
        for name, (found, _) in parts.items()
        if not found.complete
    ]
    if all(found.unanswered == found.records for found, _ in parts.values()):
        short.append(f"{options.recording} has no answers to this battery's questions")
    if (chain := chain_of(study.battery)) and (unanswered := chain.unanswered(study)):
        short.append(unanswered)
    for sentence in short:
        tell(f"batteries: {sentence}.")
    return FELL_SHORT if short else DONE


def _slices(study: Study, column: str | None) -> _Slices:
    if not column:
        return {}
    slicing = slice_by(study, column)
    return {subject_name(s): slice_reports(mark(study, s), slicing) for s in subjects(study.battery)}


def _document(parts: dict[str, tuple[Report, _Slices]]) -> dict[str, Any]:
    """The first level's counts, and each question and decision from the first level that has it."""
    first, *rest = (asdict(found) | ({"slices": slices} if slices else {}) for found, slices in parts.values())
    for other in rest:
        for name in first.keys() & {"questions", "decisions", "slices"}:
            first[name] = first[name] | {key: part for key, part in other[name].items() if key not in first[name]}
        first["notes"] = list(dict.fromkeys([*first["notes"], *other["notes"]]))
    return first | ({"levels": {name: found.records for name, (found, _) in parts.items()}} if rest else {})


def _lines(found: Report, level: str, column: str, slices: _Slices) -> Iterator[str]:
    size = f"{found.records:,} {level.lower()}" if level else counted(found.records, "record")
    yield f"{found.battery}: {size} ({found.origin})"
    yield from found.notes
    parts: dict[str, QuestionReport | DecisionReport] = {**found.questions, **found.decisions}
    for name, part in parts.items():
        yield ""
        yield from _question(name, part) if isinstance(part, QuestionReport) else _decision(name, part)
        if part.worst:
            yield f"  Most confidently wrong: {', '.join(part.worst)}"
        yield from (f"  {note}" for note in part.notes)
        if slices:
            rows = [(v, s.records, out_of(s.wrong, s.scored), span(s.error_interval)) for v, s in slices[name].items()]
            yield from aligned([(column, "records", "wrong", "95% interval"), *rows])


def _question(key: str, found: QuestionReport) -> Iterator[str]:
    title = f"{key} ({found.kind.capitalize()})"
    if not found.labelled:
        yield title
        return
    right = out_of(found.labelled - found.wrong, found.labelled)
    yield f"{title}: {right} right, 95% interval {span(found.accuracy_interval)}"
    if found.accuracy_most_probable is not None:
        yield f"  That is by rounded position. By the most probable rung: {percent(found.accuracy_most_probable)}"
    yield f"  ECE {found.ece:.4f}, Brier {found.brier:.4f}"
    options = list(found.options.items())
    if len(options) > _MAX_ROWS:
        yield f"  The {_MAX_ROWS} most missed of {len(options)} options:"
        options = sorted(options, key=lambda item: item[1].right - item[1].labelled)[:_MAX_ROWS]
    rows = [
        (name, out_of(o.right, o.labelled), "–" if o.precision is None else out_of(o.right, o.picked), taken_for)
        for name, o in options
        for taken_for in [_others(found.confusion, name)]
    ]
    yield from aligned([("label", "recall", "precision", "taken for"), *rows])


def _decision(name: str, found: DecisionReport) -> Iterator[str]:
    yield f"{name} (decision): {wrong_words(found.wrong, found.scored, found.automated)}"
    if found.scored:
        yield f"  95% interval of the error: {span(found.error_interval)}"
    if found.misread:
        yield f"  Right outcome, but acting on a wrong answer: {counted(found.misread, 'record')}"
    outcomes = [
        (outcome, records, sum(found.confusion.get(outcome, {}).values()), _others(found.confusion, outcome))
        for outcome, records in found.outcomes.items()
    ]
    yield from aligned([("outcome", "records", "right for", "of those, sent elsewhere"), *outcomes])
    if found.not_applicable:
        yield f"  It does not apply to {counted(found.not_applicable, 'record')}."
    rules = [(r.name, r.outcome, r.records, out_of(r.wrong, r.scored), r.condition) for r in found.rules]
    yield from aligned([("rule", "outcome", "records", "wrong", "when"), *rules])


def _others(confusion: Confusion, right: str) -> str:
    others = sorted((item for item in confusion.get(right, {}).items() if item[0] != right), key=lambda item: -item[1])
    return ", ".join([f"{name} {records:,}" for name, records in others[:3]] + ["…"] * (len(others) > 3))
