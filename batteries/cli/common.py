"""What the commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path

from batteries.battery import Battery
from batteries.formats.load import import_battery
from batteries.formats.saving import save


def tell(message: object) -> None:
    """Progress and notes go to standard error, so that standard output holds results alone."""
    print(message, file=sys.stderr)


def open_battery(path: Path) -> Battery:
    """`path` may be FILE.py:NAME. What was left out or guessed is told."""
    imported = import_battery(path)
    for note in imported.notes:
        tell(f"{path.name}: {note}")
    return imported.battery


def write_out(path: Path | None, parts: Iterable[str]) -> None:
    """To a file, or else to standard output."""
    if path is None:
        sys.stdout.writelines(parts)
    else:
        save(path, parts)
