"""`batteries report`: where a battery is wrong on a recording."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from batteries.analysis.report import Confusion, DecisionReport, QuestionReport
from batteries.base.jsontext import pretty_json
from batteries.base.words import counted, out_of, percent, span
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import add_records_argument, open_battery, recording_for, tell
from batteries.cli.layout import aligned, show
from batteries.engine.describe import wrong_words
from batteries.workflows.report import LevelReport, report_levels

#: Longer tables keep their worst rows. The JSON has them all.
_MAX_ROWS = 12
_MAX_OTHERS = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument(
        "recording", type=Path, metavar="RECORDING", nargs="?", help="or a log; default: BATTERY, if that is a log"
    )
    add_records_argument(parser)
    parser.add_argument("--by", metavar="COLUMN", help="also give the mistakes for each value of a record column")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(options: Namespace) -> int:
    recording = recording_for(options.battery, options.recording)
    found = report_levels(open_battery(options.battery), recording, options.by, options.records)
    if options.json:
        print(pretty_json(found.document()))
    else:
        blocks = [list(_level(each, options.by)) for each in found.levels]
        if found.pattern and found.pattern.lines:
            blocks.append(found.pattern.lines)
        show([line for block in blocks for line in ("", *block)][1:])
    for shortfall in found.shortfalls:
        tell(f"batteries: {shortfall}.")
    return FELL_SHORT if found.shortfalls else DONE


def _level(found: LevelReport, column: str) -> Iterator[str]:
    report, noun = found.report, found.level.noun
    yield f"{report.battery}: {counted(report.records, noun)} ({report.origin})"
    yield from report.notes
    parts: dict[str, QuestionReport | DecisionReport] = {**report.questions, **report.decisions}
    for name, part in parts.items():
        yield ""
        yield from _question(name, part) if isinstance(part, QuestionReport) else _decision(name, part, noun)
        if part.worst:
            yield f"  Most confidently wrong: {', '.join(part.worst)}"
        yield from (f"  {note}" for note in part.notes)
        if slices := found.slices.get(name):
            rows = [(v, s.records, out_of(s.wrong, s.scored), span(s.error_interval)) for v, s in slices.items()]
            yield from aligned([(column, f"{noun}s", "wrong", "95% interval"), *rows])


def _question(key: str, found: QuestionReport) -> Iterator[str]:
    title = f"{key} ({found.kind.capitalize()})"
    if not found.labelled:
        yield title
        return
    right = out_of(found.labelled - found.wrong, found.labelled)
    yield f"{title}: accuracy {right}, 95% interval {span(found.accuracy_interval)}"
    if found.accuracy_most_probable is not None:
        yield f"  That is by rounded position. By the most probable rung: {percent(found.accuracy_most_probable)}"
    yield f"  Calibration (0 is best): ECE {found.ece:.4f}, Brier {found.brier:.4f}"
    options = list(found.options.items())
    if len(options) > _MAX_ROWS:
        yield f"  The {_MAX_ROWS} most missed of {len(options)} options:"
        options = sorted(options, key=lambda item: item[1].right - item[1].labelled)[:_MAX_ROWS]
    rows = [
        (name, out_of(o.right, o.labelled), "–" if o.precision is None else out_of(o.right, o.picked), taken_for)
        for name, o in options
        for taken_for in [_taken_for(found.confusion, name)]
    ]
    yield from aligned([("label", "recall", "precision", "taken for"), *rows])


def _decision(name: str, found: DecisionReport, noun: str) -> Iterator[str]:
    yield f"{name} (decision): {wrong_words(found.wrong, found.scored, found.automated, noun)}"
    if found.scored:
        yield f"  95% interval of the share that is wrong: {span(found.error_interval)}"
    if found.misread:
        yield f"  In {found.misread:,} of the mistakes the outcome is right, but it acts on a wrong answer."
    size = sum(found.outcomes.values()) + found.undecided + found.not_applicable
    yield f"  Automated: {out_of(found.automated, size)}"
    outcomes = [
        (outcome, records, sum(found.confusion.get(outcome, {}).values()), _taken_for(found.confusion, outcome))
        for outcome, records in found.outcomes.items()
    ]
    yield from aligned([("outcome", f"{noun}s", "should get it", "of those, sent elsewhere"), *outcomes])
    if found.not_applicable:
        yield f"  It does not apply to {counted(found.not_applicable, noun)}."
    rules = [(r.name, r.outcome, r.records, out_of(r.wrong, r.scored), r.condition) for r in found.rules]
    yield from aligned([("rule", "outcome", f"{noun}s", "wrong", "when"), *rules])


def _taken_for(confusion: Confusion, right: str) -> str:
    """Name what the records that should have been `right` came out as, the commonest first."""
    others = sorted((item for item in confusion.get(right, {}).items() if item[0] != right), key=lambda item: -item[1])
    named = ", ".join(f"{name} {records:,}" for name, records in others[:_MAX_OTHERS])
    return f"{named}, …" if len(others) > _MAX_OTHERS else named
