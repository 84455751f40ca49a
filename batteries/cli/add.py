"""`batteries add`: put a battery and its recording in the workspace, however large, for the app to open."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.names import distinct_names
from batteries.base.words import counted
from batteries.cli import DONE, interrupts
from batteries.cli.common import add_records_argument, open_import, recording_for, tell
from batteries.design.merge import EditConflict
from batteries.engine.leaks import find_leaks
from batteries.formats.load import file_and_name
from batteries.formats.original import is_original, open_original
from batteries.store import record_sets, sources, versions
from batteries.store.sources import Source
from batteries.store.workspace import Workspace
from batteries.workflows import originals
from batteries.workflows.adding import add_battery
from batteries.workflows.recordings import load_run
from batteries.workflows.records import field_notes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument(
        "recording", type=Path, metavar="RECORDING", nargs="?", help="or a log; default: BATTERY, if that is a log"
    )
    add_records_argument(parser)
    parser.add_argument(
        "--same-wording", action="store_true", help="it answers this wording, whatever it was first read for"
    )
    parser.add_argument("--new", action="store_true", help="add a separate battery, even if the file has one already")


def run(options: Namespace) -> int:
    interrupts.report_with(lambda: "Nothing was added.")
    found, workspace, path = open_import(options.battery), Workspace.at(), file_and_name(options.battery)[0]
    original = open_original(path, found.identifier) if is_original(path, found) else None
    earlier = originals.battery_of(workspace, path, original) if original and not options.new else None
    update = originals.update_from(workspace, earlier, original, path) if earlier and original else None
    battery = update.in_file if update else found.battery
    recording = recording_for(options.battery, options.recording)
    answers = load_run(battery, recording, records=options.records, same_wording=options.same_wording)
    for note in *find_leaks(battery, answers.records), *field_notes(battery, answers.records):
        tell(note)
    interrupts.report_change(
        lambda: len(record_sets.listing(workspace)), "The battery and its records were added.", "Nothing was added."
    )
    with workspace.writing():
        if update:
            try:
                saved, record_set = originals.add_run(workspace, update, recording.stem, answers)
            except EditConflict as error:
                advice = f"Settle that with “batteries app {options.battery}”, or add a separate battery with --new."
                raise BadInput(f"{error} {advice}") from None
        else:
            saved, record_set = add_battery(workspace, battery, f"Added from {path.name}", recording.stem, answers)
            if original:
                sources.save(workspace, saved.id, Source(original, battery, None if options.new else path.resolve()))
        workspace.prefer("battery", saved.id)
    battery_name = distinct_names(versions.names(workspace))[saved.id]
    set_name = distinct_names({each.id: each.name for each in record_sets.listing(workspace).values()})[record_set.id]
    records = f"{counted(len(answers), 'record')} ({answers.origin}), as the set “{set_name}”"
    if update:
        change = "has a new version of" if update.changes else "is"
        tell(f"{path.name} {change} “{battery_name}”. For a separate battery, give --new.")
    added = f"Added {records}." if update else f"Added “{battery_name}” with {records}."
    tell(f"{added} Open it with: batteries app")
    return DONE
