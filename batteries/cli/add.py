"""`batteries add`: put a battery and its recording in the workspace, however large, for the app to open."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base.names import distinct_names
from batteries.base.words import counted
from batteries.cli import DONE, interrupts
from batteries.cli.common import add_records_argument, open_battery, recording_for, tell
from batteries.engine.leaks import find_leaks
from batteries.store import record_sets, versions
from batteries.store.workspace import Workspace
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


def run(options: Namespace) -> int:
    interrupts.report_with(lambda: "Nothing was added.")
    battery, workspace = open_battery(options.battery), Workspace.at()
    recording = recording_for(options.battery, options.recording)
    answers = load_run(battery, recording, records=options.records, same_wording=options.same_wording)
    for note in *find_leaks(battery, answers.records), *field_notes(battery, answers.records):
        tell(note)
    interrupts.report_change(
        lambda: len(versions.names(workspace)), "The battery and its records were added.", "Nothing was added."
    )
    with workspace.writing():
        change = f"Added from {options.battery.name}"
        saved, record_set = add_battery(workspace, battery, change, recording.stem, answers)
        workspace.prefer("battery", saved.id)
    battery_name = distinct_names(versions.names(workspace))[saved.id]
    set_name = distinct_names({each.id: each.name for each in record_sets.listing(workspace).values()})[record_set.id]
    tell(
        f"Added “{battery_name}” with {counted(len(answers), 'record')} ({answers.origin}), as the set “{set_name}”. "
        "Open it with: batteries app"
    )
    return DONE
