"""Opening a battery file of any kind, or a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from batteries.answers import Run
from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.formats.battery_json import from_document
from batteries.formats.recording import read_recording
from batteries.formats.text import json_lines, parse_json


@dataclass(frozen=True)
class Imported:
    battery: Battery
    #: What was left out or guessed, as sentences for the user.
    notes: list[str] = field(default_factory=list)
    #: The text of the Python module that it was read from.
    source: str | None = None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def read_batteries(data: bytes, name: str) -> list[Imported]:
    """Every battery in a file. `name` is the file's name, with or without its extension."""
    return [Imported(from_document(parse_json(data), Path(name).stem))]


def load_battery(path: Path | str) -> Battery:
    path = Path(path)
    with reading(path):
        return read_batteries(path.read_bytes(), path.name)[0].battery


def load_run(battery: Battery, path: Path | str) -> Run:
    path = Path(path)
    with reading(path), path.open("rb") as stream:
        return read_recording(battery, json_lines(stream))
