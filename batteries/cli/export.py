"""`batteries export`: a battery as code or in another format, and a recording's results as a table."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import add_records_argument, check_out, open_battery, recording_for, tell
from batteries.formats.load import file_and_name, reading
from batteries.formats.original import open_original
from batteries.formats.saving import save
from batteries.formats.text import parse_json
from batteries.workflows.export import TABLES, TARGETS, Exported, export
from batteries.workflows.study import load_run

#: The options that only one target reads.
_ONLY_FOR = {"state": "curl", "record": "pytest", "module": "pytest", "original": "diff"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("--to", required=True, choices=TARGETS)
    parser.add_argument("--out", type=Path, metavar="PATH", help="a file, or for siftline a folder")
    parser.add_argument(
        "--recording",
        type=Path,
        help="the measured run, whose model and server are pinned; pytest and the tables need one",
    )
    add_records_argument(parser)
    parser.add_argument("--experiment", type=Path, metavar="FILE", help="the experiment that the module's log names")
    parser.add_argument("--state", metavar="JSON", help="curl: the state to send, in place of a placeholder")
    parser.add_argument(
        "--record", action="append", metavar="ID", help="pytest: a record to pin (repeatable); else one for each rule"
    )
    parser.add_argument("--module", metavar="NAME", help="pytest: the exported module, as it is imported")
    parser.add_argument("--level", metavar="NAME", help="tables: for a battery that has levels, such as items")
    parser.add_argument("--original", type=Path, metavar="FILE", help="diff: the file to patch, or FILE.py:NAME")


def run(options: Namespace) -> int:
    for name, target in _ONLY_FOR.items():
        if getattr(options, name) is not None and options.to != target:
            raise BadInput(f"--{name} goes with --to {target}.")
    if options.recording is None and options.to in ("pytest", *TABLES):
        raise BadInput(f"--to {options.to} needs answers. Give them with --recording FILE.")
    if options.to == "diff" and options.original is None:
        raise BadInput("--to diff needs the module to change. Give it with --original FILE.")
    if options.to == "parquet" and options.out is None and sys.stdout.isatty():
        raise BadInput("Parquet is not text. Name a file with --out.")
    check_out(options.out, options.battery, options.recording, options.records, options.original, options.experiment)
    battery = open_battery(options.battery)
    recording = options.recording and recording_for(options.battery, options.recording)
    answers = load_run(battery, recording, records=options.records) if recording else None
    state, backing = _state(options.state), None
    if options.experiment:
        from batteries.workflows.shipping import file_backing  # only an experiment needs the statistics

        backing = file_backing(options.experiment, battery, answers)
    path, identifier = file_and_name(options.original or "")
    original = open_original(path, identifier) if options.original else None
    with reading(path) if original else nullcontext():
        exported = export(
            battery,
            options.to,
            answers,
            state=state,
            ids=options.record or (),
            module=options.module,
            original=original,
            level=options.level,
            backing=backing,
        )
    if options.to == "siftline":
        _write_folder(exported, options.out, options.battery, options.recording)
    elif options.out:
        save(options.out, exported.content())
    else:
        sys.stdout.buffer.writelines(exported.content())  # as bytes, so that no system changes the line ends
    for note in exported.notes:
        tell(note)
    return DONE if exported.is_whole else FELL_SHORT


def _state(typed: str | None) -> object:
    try:
        return None if typed is None else parse_json(typed)
    except BadInput as error:
        raise BadInput(f"--state: {error}") from None


def _write_folder(exported: Exported, folder: Path | None, *inputs: Path | None) -> None:
    """Write an archive's files into a folder, or without one print the first."""
    first, names = next(iter(exported.files)), ", ".join(exported.files)
    if folder is None:
        sys.stdout.buffer.write(exported.text.encode())
        tell(f"This is {first} alone. With --out FOLDER, the export is {names}.")
        return
    for name in exported.files:
        check_out(folder / name, *inputs)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in exported.files.items():
        save(folder / name, [text])
    tell(f"Wrote {names} in {folder}.")
