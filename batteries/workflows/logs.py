"""Starting from a log that holds its requests, which gives a battery, its records and a run.

imported, *other_wordings = read_batteries(data, "capture.jsonl")
logged = read_log(data, "capture.jsonl", imported)
saved = add_log(workspace, imported.battery, "capture.jsonl", logged.run)
"""

import io
from dataclasses import replace
from pathlib import PurePath

from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.leaks import find_leaks
from batteries.formats.recording import read_recording
from batteries.formats.recording.joining import Joined, labelled_run
from batteries.formats.recording.wordings import in_wording
from batteries.formats.text import undecoded_lines, unfenced, unzipped
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.adding import add_battery
from batteries.workflows.records import read_records


def read_log(data: bytes, name: str, imported: Imported, records: tuple[bytes, str] | None = None) -> Joined:
    """Read the requests in one of a log's wordings as a run. `records` is a file, with its name, that has labels."""
    battery, notes = imported.battery, list[str]()
    lines = undecoded_lines(io.BytesIO(unfenced(unzipped(data, name))))
    run = read_recording(battery, in_wording(lines, imported.identifier))
    if records:
        read = read_records(*records, battery)
        run, unmatched = labelled_run(run, read.records)
        notes = read.notes + unmatched
    return Joined(run, [*notes, *map(str, find_leaks(battery, run.records))])


def add_log(workspace: Workspace, battery: Battery, file_name: str, run: Run) -> Saved:
    """Save a log's battery, which may have been renamed since `run` was read, with the records and the run."""
    content = replace(run, battery=battery)
    return add_battery(workspace, battery, f"Imported from {file_name}", PurePath(file_name).stem, content)[0]
