"""`batteries run`: ask a battery about records, and write a recording."""

import os
import signal
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

from batteries.backends.base import Backend, RunStopped
from batteries.backends.coverage import coverage
from batteries.backends.endpoint import Endpoint, environment_url
from batteries.backends.pacing import CONCURRENCY, PATIENT, Budget
from batteries.backends.runner import Progress, replays, replies_for
from batteries.backends.scripted import Scripted, load_script
from batteries.base.errors import BadInput
from batteries.base.words import counted, dollars
from batteries.cli import DONE, FELL_SHORT, local
from batteries.cli.common import check_out, open_battery, tell, write_out
from batteries.cli.records import add_reading_arguments, open_records
from batteries.data.answers import LIVE, Reply, Run
from batteries.data.field_values import as_number
from batteries.data.records import Records
from batteries.data.request import DOLLARS_PER_TOKEN, model_for
from batteries.design.battery import Battery
from batteries.formats.recording import write_recording

_FAILURES_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("records", type=Path, metavar="RECORDS")
    parser.add_argument("--out", type=Path, metavar="RECORDING", help="default: standard output")
    backends = parser.add_mutually_exclusive_group()
    backends.add_argument("--script", type=Path, metavar="RECORDING", help="replay these answers, and send nothing")
    local.add_argument(backends)
    backends.add_argument("--estimate", action="store_true", help="print what a live run would cost, and send nothing")
    add = parser.add_argument_group(
        "live runs", "They read TYPESAFE_API_KEY, TYPESAFE_BASE_URL and TYPESAFE_DEFAULT_MODEL."
    ).add_argument
    add("--concurrency", type=int, default=CONCURRENCY, metavar="N", help="most requests in flight (%(default)s)")
    add("--max-cost", type=_positive, metavar="DOLLARS", help="stop before spending more than this")
    add("--timeout", type=_positive, default=PATIENT.timeout, metavar="SECONDS", help="for a first try (%(default)s)")
    add("--no-cache", action="store_true", help="ask everything afresh, and keep nothing in the workspace")
    add_reading_arguments(parser)


def _positive(text: str) -> float:
    if (number := as_number(text)) is None or number <= 0:
        raise ArgumentTypeError("give a number above 0")
    return number


def run(options: Namespace) -> int:
    battery = open_battery(options.battery)
    records = open_records(options.records, battery, options)
    if options.estimate:
        print(_estimate(options, battery, records))
        return DONE
    _check_out(options)
    cuts: local.Cuts = {}
    if options.local is not None:
        backend = local.backend(options.local, cuts)
    else:
        backend = Scripted(load_script(battery, options.script)) if options.script else _live(options, battery, records)
    saving = backend.name == LIVE and not options.no_cache
    progress, stop = Progress(len(records)), Event()

    def replies() -> Iterator[Reply]:
        try:
            for batch in filter(None, replies_for(battery, records, backend, stop=stop)):
                yield from batch
                progress.add(batch)
                if not options.script:
                    tell(f"{'Saved' if saving else 'Done'} {progress}")
        except RunStopped as error:
            tell(f"Stopped: {error}")

    if replays(backend, battery):
        progress.add_replayed(answered := backend.replay(battery, records))
    else:
        with _stopping_on_interrupt(stop):
            answered = Run.of(battery, records, replies())
    local.tell_cuts(cuts, records)
    if unfinished := progress.done < len(records):
        kept = saving and progress.done
        tell(
            f"{counted(len(records) - progress.done, 'record')} not asked."
            + " Run the command again to resume." * bool(kept)
        )
    # A recording that is already there is worth more than the start of a new one.
    if not unfinished or (answered.sources and not (options.out and options.out.is_file())):
        write_out(options.out, write_recording(answered))
    else:
        tell("No recording was written.")
    if stop.is_set():
        raise KeyboardInterrupt
    return FELL_SHORT if unfinished else _summarise(answered, progress, backend)


def _check_out(options: Namespace) -> None:
    """Find out before anything is paid for."""
    out: Path | None = options.out
    if out is None:
        return
    if out.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise BadInput(f"--out: {out} cannot be written.")
    check_out(out, options.battery, options.records, options.script)


def _live(options: Namespace, battery: Battery, records: Records) -> Backend:
    # Imported here, so that a scripted run loads neither httpx nor DuckDB.
    from batteries.backends.cached import Cached
    from batteries.backends.live import Live
    from batteries.store.cache import Cache
    from batteries.store.workspace import Workspace

    patience = replace(PATIENT, timeout=options.timeout)
    live = Live(Endpoint.at(), options.concurrency, patience, Budget(options.max_cost))
    tell(f"Asking {model_for(battery)} at {live.place}: {_estimate(options, battery, records)}")
    return live if options.no_cache else Cached(live, Cache(Workspace.at(), live.place), on_move=tell)


def _estimate(options: Namespace, battery: Battery, records: Records) -> str:
    from batteries.store.cache import Cache
    from batteries.store.workspace import Workspace
    from batteries.workflows.estimate import estimate

    return str(estimate(battery, records, None if options.no_cache else Cache(Workspace.at(), environment_url())))


@contextmanager
def _stopping_on_interrupt(stop: Event) -> Iterator[None]:
    """The first Ctrl-C waits for the answers that are on their way. The second does not."""

    def interrupted(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _summarise(answered: Run, progress: Progress, backend: Backend) -> int:
    for row in sorted(answered.errors)[:_FAILURES_SHOWN]:
        tell(f"Record {answered.records.ids[row]} failed: {answered.errors[row]}")
    whole = progress.whole
    short = len(answered) - whole - len(answered.errors)
    parts = [f"{whole:,} of {counted(len(answered), 'record')} answered ({answered.origin})"]
    parts += [f"{len(answered.errors):,} failed"] * bool(answered.errors)
    parts += [f"{short:,} unanswered in whole or in part"] * bool(short)
    if backend.name == LIVE:
        parts.append(f"{progress.input_tokens:,} input tokens, {dollars(progress.input_tokens * DOLLARS_PER_TOKEN)}")
    tell(f"{'; '.join(parts)}.")
    if short and isinstance(backend, Scripted):
        tell(" ".join(["The script falls short.", *coverage(answered.battery, answered.records, backend).reasons]))
    if len({source.model for source in answered.sources}) > 1:
        tell("More than one model answered, so these answers should not be measured together.")
    elif backend.name == LIVE and answered.measured_model not in (None, model_for(answered.battery)):
        tell(f"Name {answered.measured_model} as the battery's model to keep shipping what you measured.")
    return DONE if whole == len(answered) else FELL_SHORT
