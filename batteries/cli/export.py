"""`batteries export`: a battery as code or in another format, and a recording's results as a table."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.cli import DONE
from batteries.cli.common import check_out, open_battery, tell, write_out
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.engine.study import Study
from batteries.formats.exports import TARGETS, export
from batteries.formats.load import reading
from batteries.formats.saving import save
from batteries.formats.text import parse_json
from batteries.workflows.study import load_run, open_study

_TABLES = ("csv", "jsonl", "parquet")
#: The options that only one target reads.
_ONLY_FOR = {"state": "curl", "record": "pytest", "module": "pytest", "original": "diff"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("--to", required=True, choices=(*TARGETS, "siftline", "diff", *_TABLES))
    parser.add_argument("--out", type=Path, metavar="PATH", help="a file, or for siftline a folder")
    parser.add_argument(
        "--recording", type=Path, help="the measured run, whose model is pinned; pytest and the tables need one"
    )
    parser.add_argument("--state", metavar="JSON", help="curl: the state to send, in place of a placeholder")
    parser.add_argument(
        "--record", action="append", metavar="ID", help="pytest: a record to pin (repeatable); else one for each rule"
    )
    parser.add_argument("--module", metavar="NAME", help="pytest: the exported module, as it is imported")
    parser.add_argument("--level", metavar="NAME", help="tables: for a battery that has levels, such as items")
    parser.add_argument("--original", type=Path, metavar="FILE", help="diff: the module that the battery came from")


def run(options: Namespace) -> int:
    for name, target in _ONLY_FOR.items():
        if getattr(options, name) is not None and options.to != target:
            raise BadInput(f"--{name} goes with --to {target}.")
    if options.recording is None and options.to in ("pytest", *_TABLES):
        raise BadInput(f"--to {options.to} needs answers. Give them with --recording FILE.")
    check_out(options.out, options.battery, options.recording, options.original)
    battery = open_battery(options.battery)
    measured = load_run(battery, options.recording) if options.recording else None
    if options.to == "siftline":
        _siftline(battery, measured, options.out, options.battery, options.recording)
    elif options.to == "diff":
        _diff(battery, options.original, options.out)
    elif measured is not None and options.to in _TABLES:
        _table(open_study(battery, measured, options.level), options.to, options.out)
    else:
        _text(battery, measured, options)
    return DONE


def _text(battery: Battery, measured: Run | None, options: Namespace) -> None:
    try:
        state = None if options.state is None else parse_json(options.state)
    except BadInput as error:
        raise BadInput(f"--state: {error}") from None
    exported = export(battery, options.to, measured, state=state, ids=options.record or (), module=options.module)
    write_out(options.out, [exported.text])
    for note in exported.notes:
        tell(note)


# The remaining writers are imported when they are asked for, which keeps them out of the start-up of the others.


def _siftline(battery: Battery, measured: Run | None, folder: Path | None, *inputs: Path | None) -> None:
    from batteries.formats.siftline import write_siftline

    exported = write_siftline(battery, measured)
    if folder is None:
        write_out(None, [exported.files["recipe.json"]])
        tell(f"This is the recipe alone. With --out FOLDER, the export is {', '.join(exported.files)}.")
    else:
        for name in exported.files:
            check_out(folder / name, *inputs)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in exported.files.items():
            write_out(folder / name, [text])
        tell(f"Wrote {', '.join(exported.files)} in {folder}.")
    for note in exported.notes:
        tell(note)


def _diff(battery: Battery, original: Path | None, out: Path | None) -> None:
    from batteries.formats.python.read import decode, threshold_diff

    if original is None:
        raise BadInput("--to diff needs the module to change. Give it with --original FILE.")
    with reading(original):
        diff = threshold_diff(decode(original.read_bytes()), original.name, battery)
    write_out(out, [diff])
    if not diff:
        tell(f"{original.name} already has these thresholds.")


def _table(study: Study, kind: str, out: Path | None) -> None:
    from batteries.formats.results import stream_results

    if out is None and kind == "parquet" and sys.stdout.isatty():
        raise BadInput("Parquet is not text. Name a file with --out.")
    if out:
        save(out, stream_results(study, kind))
    else:
        sys.stdout.buffer.writelines(stream_results(study, kind))
