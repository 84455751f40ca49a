"""The file that a battery came from, as it was when it was last read."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from batteries.analysis.differences import BEHAVIOUR, Difference, differences
from batteries.analysis.matching import likeness
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.formats.load import MAX_BYTES, RULES_FILE, read_batteries, reading
from batteries.formats.text import parse_json, unfenced

if TYPE_CHECKING:
    from batteries.formats.python.read.reader import Contents

#: The kinds of difference that change what a program does.
SAID = (*BEHAVIOUR, "pattern")
_DATA = (".json", ".yaml", ".yml")
_SUFFIXES = (".py", *_DATA)


@dataclass(frozen=True)
class Original:
    name: str
    #: With its own line ends and byte order mark.
    text: str
    #: What the code calls the battery. Left empty, it is the file's only one, or the one most like a known battery.
    identifier: str = ""
    #: The text of each file that it was read with, by its path from the file's folder.
    beside: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_python(self) -> bool:
        return Path(self.name).suffix.lower() not in _DATA

    @property
    def texts(self) -> dict[str, str]:
        """The text of all its files. The file itself goes by the name ""."""
        return {"": self.text, **self.beside}

    def with_texts(self, texts: Mapping[str, str]) -> "Original":
        return replace(self, text=texts[""], beside={name: text for name, text in texts.items() if name})

    @cached_property
    def module(self) -> "Contents":
        from batteries.formats.python.read import among, read_module  # only Python needs the reader

        return read_module(self.text, among({name: text.encode() for name, text in self.beside.items()}))

    @cached_property
    def batteries(self) -> list[Imported]:
        if self.is_python:
            return [Imported(each.battery, each.notes, self.text, each.identifier) for each in self.module.batteries]
        rules = self.beside.get(RULES_FILE)
        return read_batteries(self.text.encode(), self.name, None if rules is None else rules.encode())

    def read(self, known: Battery) -> Imported:
        """Read the battery that has the identifier. If none has, as after a rename, take the one most like `known`."""
        if named := [each for each in self.batteries if each.identifier == self.identifier]:
            return named[0]
        if self.is_python and self.identifier in self.module.unread:
            raise BadInput(self.module.unread[self.identifier])
        best = max(self.batteries, key=lambda each: likeness(each.battery, known))
        if not likeness(best.battery, known):
            raise BadInput(f"It has none of the questions of “{known.name}”.")
        return best


def unwritten(in_file: Battery, battery: Battery) -> list[Difference]:
    """List how a battery differs from its file's, apart from what the file leaves open or has no room for."""
    is_open = not in_file.fields and not in_file.text_state  # it sends whatever state it is given
    unsaid = {"(name)", "(thresholds)", *(["(state)"] if is_open else [])}
    return [each for each in differences(in_file, battery) if each.part not in unsaid]


def is_original(path: Path, found: Imported) -> bool:
    """Tell whether the file that a battery was read from can be followed and patched. A log or a pipe cannot."""
    if found.wording or path.suffix.lower() not in _SUFFIXES or not path.is_file():
        return False
    with suppress(BadInput):
        return unfenced(data := text_at(path).encode()) == data
    return False


def open_original(path: Path, identifier: str = "") -> Original:
    """Read a file from the disk, with the modules or the rules beside it that it needs."""
    with reading(path):
        original = Original(path.name, text_at(path), identifier)
        if original.is_python:
            from batteries.formats.python.read import decode, in_folder, read_module

            return replace(original, beside=read_module(decode(original.text.encode()), in_folder(path)).files)
        if original.batteries[0].takes_rules and (rules := path.with_name(RULES_FILE)).exists():
            return replace(original, beside={RULES_FILE: text_at(rules)})
        return original


def original_of(
    found: Imported, data: bytes, name: str, rules: bytes | None, beside: Mapping[str, bytes]
) -> Original | None:
    """Give an upload or a pasted text as a file to keep, unless it is a log or something else that is not patched."""
    suffix = Path(name).suffix.lower()
    if found.source is not None:
        from batteries.formats.python.read import among, read_module

        needed = read_module(found.source, among(beside)).files if beside else {}
        return Original(name if suffix else f"{name}.py", found.source, beside=needed)
    with suppress(BadInput):
        if not suffix and parse_json(data := unfenced(data)):
            name, suffix = f"{name}.json", ".json"
        if suffix in _DATA:
            return Original(name, _decoded(data), beside={} if rules is None else {RULES_FILE: _decoded(rules)})
    return None


def text_at(path: Path) -> str:
    with path.open("rb") as stream:
        return _decoded(stream.read(MAX_BYTES + 1))


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise BadInput("It is not UTF-8 text. Save it as UTF-8.") from None
