"""`batteries run`: ask a battery about records, and write a recording."""

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from batteries.backends.base import RunStopped, truncation_notice
from batteries.backends.coverage import coverage
from batteries.backends.endpoint import environment_url
from batteries.backends.pacing import CONCURRENCY, PATIENT
from batteries.backends.scripted import Scripted
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.words import counted, dollars, listed
from batteries.cli import DONE, FELL_SHORT, local
from batteries.cli.common import check_out, open_battery, tell, write_out
from batteries.cli.numbers import positive
from batteries.cli.records import add_reading_arguments, open_records
from batteries.data.answers import rows_by_cause
from batteries.data.records import Records
from batteries.data.request import DOLLARS_PER_TOKEN, model_for
from batteries.design.battery import Battery
from batteries.formats.recording import write_recording
from batteries.workflows.live import live_backend
from batteries.workflows.pinning import model_warning
from batteries.workflows.recordings import load_script
from batteries.workflows.run import Ended, journal_for, run_through, save_recording
from batteries.workflows.scope import Scope

#: How many causes of failure, and how many truncated records, are named.
_MAX_NAMED = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("records", type=Path, metavar="RECORDS")
    parser.add_argument("--out", type=Path, metavar="RECORDING", help="default: standard output")
    backends = parser.add_mutually_exclusive_group()
    backends.add_argument("--script", type=Path, metavar="RECORDING", help="replay these answers, and send nothing")
    local.add_argument(backends)
    backends.add_argument("--estimate", action="store_true", help="print what a live run would cost, and send nothing")
    parser.add_argument(
        "--same-wording",
        action="store_true",
        help="take a script without fingerprints to answer the present wording, whatever it was first read for",
    )
    parser.add_argument("--labelled", action="store_true", help="ask only about the records that have a label")
    parser.add_argument("--sample", type=int, metavar="N", help="ask only about N records, the same ones every time")
    add = parser.add_argument_group(
        "live runs", "They read TYPESAFE_API_KEY, TYPESAFE_BASE_URL and TYPESAFE_DEFAULT_MODEL."
    ).add_argument
    add("--model", metavar="NAME", help="ask this model, whichever the battery names")
    add("--concurrency", type=int, default=CONCURRENCY, metavar="N", help="most requests in flight (%(default)s)")
    add("--max-cost", type=positive, metavar="DOLLARS", help="stop before spending more than this")
    add("--timeout", type=positive, default=PATIENT.timeout, metavar="SECONDS", help="for a first try (%(default)s)")
    add("--no-cache", action="store_true", help="ask everything afresh, and keep nothing in the workspace")
    add_reading_arguments(parser)


def run(options: Namespace) -> int:
    if options.same_wording and not options.script:
        raise BadInput("--same-wording goes with --script.")
    if options.model and (options.script or options.local is not None):
        raise BadInput("--model is for a live run. A local model is named after --local.")
    battery = open_battery(options.battery)
    battery = battery.replace(model=options.model or battery.model)
    records = open_records(options.records, battery, options)
    rows = Scope(options.labelled, options.sample).rows(records)
    asked = records if rows is None else records.take(rows)
    if options.estimate:
        print(_estimate(options, battery, asked))
        return DONE
    _check_out(options)
    script = None
    if options.script:
        script = Scripted(load_script(battery, options.script, same_wording=options.same_wording))
        ended = run_through(battery, records, script, rows=rows)
    elif options.local is not None:
        backend = local.backend(options.local, battery)
        ended = run_through(battery, records, backend, None, lambda done: tell(f"Done {done}"), rows=rows)
    else:
        ended = _ask_live(options, battery, records, rows)
    if isinstance(ended.stopped, RunStopped):
        tell(f"Stopped: {ended.stopped}")
    _write(ended, options.out)
    _summarise(ended)
    if ended.finished and not options.model and (warning := model_warning(battery, ended.run.sources)):
        tell(warning)
    if script and ended.finished and ended.progress.counts.answered + ended.progress.failed < len(asked):
        tell(" ".join(["The script falls short.", *coverage(battery, asked, script).reasons]))
    if isinstance(ended.stopped, KeyboardInterrupt):
        raise ended.stopped
    return DONE if ended.whole else FELL_SHORT


def _check_out(options: Namespace) -> None:
    """Refuse an --out that cannot be written, before anything is paid for."""
    out: Path | None = options.out
    if out is None:
        return
    # A file is replaced by a draft from its own folder. A pipe or a device is written in place.
    needed = [out] if out.exists() else []
    if out.is_file() or not out.exists():
        needed.append(out.resolve().parent)
    if out.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise BadInput(f"--out: {out} cannot be written.")
    check_out(out, options.battery, options.records, options.script)


def _ask_live(options: Namespace, battery: Battery, records: Records, rows: Rows | None) -> Ended:
    backend = live_backend(
        concurrency=options.concurrency,
        patience=replace(PATIENT, timeout=options.timeout),
        max_cost=options.max_cost,
        cache=not options.no_cache,
        on_move=tell,
    )
    asked = records if rows is None else records.take(rows)
    tell(f"Asking {model_for(battery)} at {backend.place}: {_estimate(options, battery, asked)}")
    journal = journal_for(backend.place, cache=not options.no_cache, out=options.out)
    return run_through(
        battery, records, backend, journal, lambda done: tell(f"{'Saved' if journal else 'Done'} {done}"), rows=rows
    )


def _estimate(options: Namespace, battery: Battery, records: Records) -> str:
    # Imported here, so that a scripted run does not load DuckDB.
    from batteries.store.cache import Cache
    from batteries.store.workspace import Workspace
    from batteries.workflows.estimate import estimate

    place = environment_url()
    cache = None if options.no_cache else Cache(Workspace.at(), place)
    return str(estimate(battery, records, cache, journal_for(place, cache=not options.no_cache, out=options.out)))


def _write(ended: Ended, out: Path | None) -> None:
    if out is None and (ended.finished or ended.run.sources):
        write_out(None, write_recording(ended.run))
        sys.stdout.flush()  # the journal must outlast a failure to write
        ended.close_journal()
    elif out is None or (written := save_recording(ended, out)) != out:
        cause = "it answers more records" if ended.whole else "this run fell short"
        kept = f"{out} is left as it was, since {cause}. " if out and out.is_file() else ""
        tell(kept + (f"Its answers are in {written}." if out and written else "No recording was written."))


def _summarise(ended: Ended) -> None:
    answers, progress, ids = ended.run, ended.progress, ended.run.records.ids
    causes = rows_by_cause(answers.errors)
    for rows in list(causes.values())[:_MAX_NAMED]:
        alike = f" So did {len(rows) - 1:,} more{listed([ids[row] for row in rows[1:7]])}." if rows[1:] else ""
        tell(f"Record {ids[rows[0]]} failed: {answers.errors[rows[0]]}{alike}")
    if len(causes) > _MAX_NAMED:
        tell(f"In all there were {len(causes):,} causes.")
    if progress.truncations:
        tell(truncation_notice(len(progress.truncations)))
    for row in sorted(progress.truncations)[:_MAX_NAMED]:
        tell(f"Record {ids[row]}: {progress.truncations[row]}")
    parts = [f"{progress.counts.answered:,} of {counted(len(answers), 'record')} answered ({answers.origin})"]
    parts += progress.counts.shortfalls()
    if not_asked := len(answers) - progress.done:
        parts.append(f"{not_asked:,} not asked")
    if progress.input_tokens or ended.journal:
        parts.append(f"{progress.input_tokens:,} input tokens, {dollars(progress.input_tokens * DOLLARS_PER_TOKEN)}")
    tell(f"{'; '.join(parts)}.")
    if not ended.finished and ended.journal and progress.done:
        tell("Run the command again to resume.")
