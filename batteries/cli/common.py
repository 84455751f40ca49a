"""What the commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path

from batteries.battery import Battery
from batteries.formats.load import import_battery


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
    """To standard output, or to a file that is replaced only once the new one is whole."""
    if path is None:
        sys.stdout.writelines(parts)
        return
    if path.exists() and not path.is_file():  # a pipe or a device must be written to, not replaced
        with path.open("w", encoding="utf-8") as stream:
            stream.writelines(parts)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(parts)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
