"""What the commands share."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.paths import workspace_path
from batteries.cli.layout import tell as tell
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.formats.load import file_and_name, import_battery
from batteries.formats.saving import MARK, save


def open_battery(path: Path) -> Battery:
    """Read the battery at FILE, FILE.py:NAME or LOG:NUMBER, and tell what was left out or guessed."""
    return open_import(path).battery


def open_import(path: Path) -> Imported:
    imported = import_battery(path)
    for note in imported.notes:
        tell(f"{path.name}: {note}")
    return imported


def add_records_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--records", type=Path, metavar="FILE", help="the text and labels for a log's answers, found by id or by text"
    )


def recording_for(battery: Path, recording: Path | None) -> Path:
    """Name the recording to read. A log that gives the battery gives the answers too, in the same wording."""
    file = file_and_name(battery)[0]
    if recording is None and file.suffix.lower() in (".py", ".json", ".yaml", ".yml"):
        raise BadInput(f"Name a recording or a log after {battery}.")
    return battery if recording is None or recording == file else recording


def is_among(out: Path, *places: Path | None) -> bool:
    """Tell whether writing `out` would replace one of these files, under whatever name."""
    paths = [file_and_name(place)[0] for place in places if place]
    if not out.exists():
        return out.resolve() in [path.resolve() for path in paths]
    return out.is_file() and any(path.exists() and out.samefile(path) for path in paths)


def check_out(out: Path | None, *others: Path | None) -> None:
    """Refuse an `out` that would replace another of the command's files, or code that a person wrote."""
    if out is None:
        return
    if is_among(out, *others):
        raise BadInput(f"Writing {out} would overwrite another file of this command. Choose another name.")
    if is_among(out, workspace_path()):
        raise BadInput(f"Writing {out} would overwrite the workspace. Choose another name.")
    code = out.read_bytes() if out.suffix.lower() == ".py" and out.is_file() else b""
    if code.strip() and MARK.encode() not in b" ".join(code.split()):
        raise BadInput(f"Writing {out} would overwrite code that is not an export. Choose another name, or delete it.")


def write_out(path: Path | None, parts: Iterable[str]) -> None:
    """Write to a file, or else to standard output."""
    if path is None:
        sys.stdout.writelines(parts)
    else:
        save(path, parts)
