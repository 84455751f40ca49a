"""`batteries compare`: what changed between two runs, or between a run and a sample of it that is asked again."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from batteries.analysis.comparison import Change, Comparison, summarise
from batteries.analysis.pairing import Pairing
from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.base.words import counted, listed, out_of, p_value
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import add_records_argument, open_battery, recording_for, tell
from batteries.cli.layout import show
from batteries.cli.numbers import positive
from batteries.workflows.compare import pair_recordings
from batteries.workflows.study import open_study

_MAX_MOVES = 8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY", help="as it was for the first run")
    parser.add_argument("recording", type=Path, metavar="RECORDING")
    parser.add_argument("battery_after", type=Path, metavar="BATTERY", nargs="?", help="as it was for the second run")
    parser.add_argument("recording_after", type=Path, metavar="RECORDING", nargs="?")
    add_records_argument(parser)
    parser.add_argument("--repeat", type=int, metavar="N", help="instead of a second run, ask N records again, live")
    parser.add_argument("--shuffle", action="store_true", help="with --repeat, reorder each Choice's options")
    parser.add_argument("--max-cost", type=positive, metavar="DOLLARS", help="with --repeat, spend no more than this")
    parser.add_argument(
        "--level", metavar="NAME", help="for a battery that has levels, such as items (default: its first)"
    )
    parser.add_argument("--json", action="store_true", help="print every figure and record id as JSON")


def run(options: Namespace) -> int:
    repeat = options.repeat is not None
    if options.battery_after if repeat else not options.recording_after or options.shuffle or options.max_cost:
        raise BadInput("Give either a second BATTERY and RECORDING, or --repeat N with any --shuffle and --max-cost.")
    pairing, stopped = _repeated(options) if repeat else (_paired(options), None)
    found = summarise(pairing)
    if options.json:
        print(pretty_json(found))
    else:
        show(_lines(found, pairing.after.noun))
    if stopped:
        tell(f"batteries: not all of the sample was asked. {stopped}")
    if not found.complete:
        tell("batteries: failed records or stale answers are left out of the comparison.")
    return DONE if found.complete and not stopped else FELL_SHORT


def _paired(options: Namespace) -> Pairing:
    before, after = open_battery(options.battery), open_battery(options.battery_after)
    first = recording_for(options.battery, options.recording)
    second = recording_for(options.battery_after, options.recording_after)
    return pair_recordings(before, first, after, second, options.level, options.records)


def _repeated(options: Namespace) -> tuple[Pairing, str | None]:
    # Only this form needs the backends.
    from batteries.workflows.live import live_backend
    from batteries.workflows.repeat import repeat_sample

    recording = recording_for(options.battery, options.recording)
    study = open_study(open_battery(options.battery), recording, options.level, options.records)
    backend = live_backend(max_cost=options.max_cost, cache=False)
    repeated = repeat_sample(study, backend, options.repeat, shuffle=options.shuffle)
    return repeated.pairing, repeated.stopped


def _lines(found: Comparison, noun: str) -> Iterator[str]:
    yield f"{counted(found.records, noun)} in both runs"
    yield f"Before: {found.origin_before}. After: {found.origin_after}."
    if found.origin_before != found.origin_after and not found.differences:
        yield from (f"{name}: {change.of_new_model(noun)}" for name, change in found.decisions.items())
    yield from found.notes
    yield ""
    yield "What differs:" if found.differences else "The wording and the rules are the same."
    for name, lines in found.differences.items():
        yield f"  {name}"
        yield from (f"    {line}" for line in lines)
    for name, change in (found.questions | found.decisions).items():
        yield ""
        yield f"{name}: {change.verdict}"
        if change.compared:
            yield from (f"  {line}" for line in _change(change))


def _change(change: Change) -> Iterator[str]:
    if change.judged:
        yield "Wrong: {} before and {} after".format(*change.mistakes())
    if change.automated_before is not None:
        yield "Automated: {} before and {} after".format(*change.automation())
    if change.fixed or change.broken:
        yield f"Fixed {change.fixed:,}{listed(change.fixed_ids)}, broken {change.broken:,}{listed(change.broken_ids)}"
        yield f"Exact paired test: p {p_value(change.p_value)}"
    yield f"Changed: {out_of(change.changed, change.compared)}{listed(change.changed_ids)}"
    if change.unlabelled:
        yield f"Changed, but with no label: {change.unlabelled:,}{listed(change.unlabelled_ids)}"
    moves = sorted((-size, old, new) for old, became in change.moves.items() for new, size in became.items())
    yield from (f"  {old} → {new}: {-size:,}" for size, old, new in moves[:_MAX_MOVES])
    if len(moves) > _MAX_MOVES:
        yield "  …"
