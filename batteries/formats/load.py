"""Opening a battery file of any kind, or a recording."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from batteries.base.errors import BadInput
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.formats.battery_json import from_document
from batteries.formats.recording import read_recording
from batteries.formats.recording.logs import first_result
from batteries.formats.recording.wordings import MAX_LISTED, log_batteries
from batteries.formats.text import GZIP, MAX_DEPTH, parse_json, too_deep, undecoded_lines, unfenced, unzipped, unzipping

if TYPE_CHECKING:
    from batteries.formats.python.read.siblings import Beside

MAX_BYTES = 20_000_000
RULES_FILE = "rules.json"
LOG_SUFFIXES = (".jsonl", ".ndjson", ".jevl", ".log", GZIP)
_YAML_SUFFIXES = (".yaml", ".yml")
#: Neither JSON nor Python has a question's type under a key without quotes.
_YAML_QUESTION = re.compile(rb"""(^|[{,-])[ \t]*(type|kind): +["']?(noul|choice|score)\b""", re.MULTILINE)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


@contextmanager
def open_log(path: Path) -> Iterator[BinaryIO]:
    """Open a recording or a log, which may be gzipped, and name it in whatever goes wrong."""
    with reading(path), path.open("rb", buffering=2**18) as file, unzipping(file, path.name) as stream:
        yield stream


def read_batteries(
    data: bytes, name: str, rules: bytes | None = None, beside: "Beside | None" = None
) -> list[Imported]:
    """Read every battery in a file called `name`, with or without an extension.

    `rules` go with a Siftline recipe, and `beside` finds the modules that Python imports.
    """
    log = unfenced(unzipped(data, name))
    return _from_log(partial(io.BytesIO, log), name) or _from_file(data, name, rules, beside)


def _from_log(opened: Callable[[], AbstractContextManager[BinaryIO]], name: str, wanted: str = "") -> list[Imported]:
    """Read a log's batteries, or give none if the file is something else. A log may be of any size."""
    if (suffix := Path(name).suffix.lower()) in (".py", *_YAML_SUFFIXES):
        return []
    with opened() as stream:
        if suffix not in LOG_SUFFIXES and not ((first := first_result(undecoded_lines(stream))) and first.questions):
            return []
    with opened() as stream:
        return log_batteries(undecoded_lines(stream), Path(name.removesuffix(GZIP)).stem, wanted)


def _from_file(data: bytes, name: str, rules: bytes | None, beside: "Beside | None") -> list[Imported]:
    if len(data) > MAX_BYTES:
        raise BadInput(f"A battery file may have up to {MAX_BYTES:,} bytes. Is this a file of records?")
    data, suffix = unfenced(data), Path(name).suffix.lower()
    if suffix in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise BadInput(f"A battery is Python, JSON, YAML or a log, and a {suffix} file holds records.")
    if suffix == ".py":
        return _from_python(data, beside)
    if suffix in _YAML_SUFFIXES:
        return [_from_yaml(data, Path(name).stem, rules)]
    try:
        document = parse_json(data)
    except BadInput:
        if suffix != ".json" and _YAML_QUESTION.search(data):
            return [_from_yaml(data, Path(name).stem, rules)]
        # Code may begin as JSON does, with a dict, but then it names a question type.
        if suffix == ".json" or (re.match(rb"\W*?[{\[]", data) and not re.search(rb"\b(Choice|Score|Noul)\b", data)):
            raise
        return _from_python(data, beside)
    return [_from_json(document, Path(name).stem, rules)]


# The readers are imported when a file needs them, which keeps them out of the start-up of other commands.


def _from_yaml(data: bytes, name: str, rules: bytes | None) -> Imported:
    from batteries.formats.yaml_text import parse_yaml

    return _from_json(parse_yaml(data), name, rules)


def _in_folder(path: Path) -> "Beside | None":
    if path.suffix.lower() != ".py":
        return None
    from batteries.formats.python.read.siblings import in_folder

    return in_folder(path)


def _from_python(data: bytes, beside: "Beside | None") -> list[Imported]:
    from batteries.formats.python.read import decode, read_module

    text = decode(data)
    contents = read_module(text, beside)
    return [Imported(each.battery, each.notes, text, each.identifier, contents.unread) for each in contents.batteries]


def _from_json(document: object, name: str, rules: bytes | None) -> Imported:
    if too_deep([document]):  # Python could not compile its export
        raise BadInput(f"The battery is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(document, dict) and isinstance(document.get("questions"), dict):
        from batteries.formats.siftline import is_recipe, read_recipe

        if is_recipe(document):
            try:
                rules_document = None if rules is None else parse_json(rules)
            except BadInput as error:
                raise BadInput(f"In the rules: {error}") from None
            return Imported(*read_recipe(document, rules_document), takes_rules=True)
    return Imported(from_document(document, name))


def file_and_name(place: Path | str) -> tuple[Path, str]:
    """Split FILE.py:NAME, or LOG:NUMBER. Any other place is a file alone."""
    named = re.fullmatch(r"(.*\.py):([^/\\]+)", str(place)) or re.fullmatch(r"(..+):([0-9]+)", str(place))
    return (Path(named[1]), named[2]) if named and not Path(place).exists() else (Path(place), "")


def import_battery(place: Path | str) -> Imported:
    """Read the battery at FILE, FILE.py:NAME or LOG:NUMBER. A Siftline recipe gets the rules that lie beside it."""
    path, wanted = file_and_name(place)
    with reading(path):
        data = _bytes(path)

        @contextmanager
        def whole() -> Iterator[BinaryIO]:
            file = io.BytesIO(unfenced(data)) if len(data) <= MAX_BYTES else path.open("rb")
            with file, unzipping(file, path.name) as stream:
                yield stream

        found = _from_log(whole, path.name, wanted) or _from_file(data, path.name, None, _in_folder(path))
        imported = _chosen(found, wanted, path.name)
    if not imported.takes_rules or not (rules := path.with_name(RULES_FILE)).exists():
        return imported
    with reading(rules):
        [imported] = read_batteries(data, path.name, _bytes(rules))
    return replace(imported, notes=[f"The rules are those of {rules}, beside the recipe.", *imported.notes])


def _bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def _chosen(found: list[Imported], wanted: str, file_name: str) -> Imported:
    by_name, unread = {each.identifier: each for each in found}, found[0].unread
    if wanted in unread:
        raise BadInput(unread[wanted])
    if wanted in by_name or (not wanted and len(found) + len(unread) == 1):
        return by_name.get(wanted, found[0])
    if found[0].wording:
        fault = f"There is no wording {wanted}." if wanted else "The log holds several wordings."
        choice = f"Name one by its number, as in {file_name}:{found[0].identifier}."
        more = f" These are the {MAX_LISTED} commonest." if len(found) + len(unread) == MAX_LISTED else ""
        raise BadInput(" ".join([f"{fault} {choice}{more}", *(f"{each.wording}." for each in found), *unread.values()]))
    fault = f"There is no battery “{wanted}”." if wanted else "There are several batteries."
    choice = f"Name one of {', '.join(by_name)}, as in {file_name}:{found[0].identifier}."
    raise BadInput(" ".join([fault, choice, *unread.values()]))


def load_battery(path: Path | str) -> Battery:
    """Read a battery from a file. Python is parsed, and never run.

    Args:
        path: A module, a battery's JSON, the service's questions or request as JSON or YAML, a Siftline recipe, or a
            log that holds its requests. `"file.py:Name"` picks one of a module's several batteries, and
            `"log.jsonl:2"` one of a log's wordings.

    Returns:
        The battery, with its rules and thresholds.

    Raises:
        BadInput: The file cannot be read, or holds no battery.
    """
    return import_battery(path).battery


def load_run(battery: Battery, path: Path | str) -> Run:
    """Read a recording with no memory of its wording, as suits one that has fingerprints."""
    with open_log(Path(path)) as stream:
        return read_recording(battery, undecoded_lines(stream))
