"""Reading a recording from a file or an upload, with the wording that it answers.

A recording from elsewhere has no fingerprints. The workspace ties it to the wording that it is first read for, so that
its answers are stale after a rewording. A recording that has fingerprints never touches the workspace.
"""

import hashlib
import io
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from batteries.backends.scripted import FileLines, Script
from batteries.base.errors import BadInput, BatteriesError
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.formats.load import reading
from batteries.formats.recording import Line, LineReader, Ties, parse_lines, read_recording
from batteries.formats.recording.ties import Wording, without_stale
from batteries.formats.text import json_lines, undecoded_lines

if TYPE_CHECKING:
    from batteries.store.versions import Saved
    from batteries.store.workspace import Workspace

#: A recording is known by the lines at its start, so a log that has grown, or been cut or labelled, is the same one.
_OPENING_BYTES, _OPENING_LINES = 2**20, 500
#: Stands for a fingerprint where the answers may be to any earlier wording.
_EARLIER = "earlier"
_LOG = logging.getLogger(__name__)


def load_run(battery: Battery, path: Path | str, *, same_wording: bool = False) -> Run:
    """Read a recording as a run of a battery.

    Args:
        battery: The battery whose questions the recording answers. Answers to other wording are stale.
        path: A recording, with a record and its answers on each line. One without fingerprints is tied to the wording
            that it is first read for, and a warning is logged to say so.
        same_wording: Take a recording without fingerprints to answer this wording, whatever it was first read for.

    Returns:
        The run, for `report`, `tune` and `export`.
    """
    with _opened(battery, Path(path), same_wording) as (stream, ties):
        return read_recording(battery, undecoded_lines(stream), ties)


def load_script(battery: Battery, path: Path | str, *, same_wording: bool = False) -> Script:
    """Read a recording as a script, which is tied to its wording as in `load_run`."""
    file = Path(path)
    with _opened(battery, file, same_wording) as (stream, ties):
        # A pipe can be read only once.
        script = Script(FileLines(lambda: file.open("rb")) if file.is_file() else json_lines(stream), ties)
        script.read(battery.questions)
    return script


def read_upload(
    workspace: "Workspace",
    saved: "Saved",
    data: bytes,
    lines: Iterable[str],
    *,
    battery: Battery | None = None,
    same_wording: bool = False,
) -> Run:
    """Read an uploaded recording as a run, and tie it to the wording that it is taken to answer.

    Args:
        data: The file, and `lines` its text.
        battery: The battery to read it for, if that is an edit of `saved` which is not stored yet.
        same_wording: Whether the user says that it answers the present wording. Otherwise its answers to a question
            that has been reworded are stale, unless it has been read for that wording before.
    """
    battery = battery or saved.battery
    memory = _Memory(battery, data[:_OPENING_BYTES], same_wording, workspace, saved)
    run = read_recording(battery, lines, memory.ties)
    memory.keep()
    return run


def upload_wording(workspace: "Workspace", saved: "Saved", data: bytes, lines: Iterable[str]) -> Wording:
    """Say, from an upload's first lines, what `read_upload` would assume. No tie is made."""
    ties = _Memory(saved.battery, data[:_OPENING_BYTES], False, workspace, saved).ties
    reader = LineReader(saved.battery.questions, ties)
    for line in _first_lines(lines):
        reader.plan(line)
    return ties.wording(saved.battery.questions)


def save_script(workspace: "Workspace", saved: "Saved", name: str, data: bytes, record_set: str | None) -> str:
    """Store an uploaded recording as a script, tied to its wording as in `read_upload`, and give its id."""
    from batteries.store import scripts

    memory = _Memory(saved.battery, data[:_OPENING_BYTES], False, workspace, saved)
    script = Script(FileLines(lambda: io.BytesIO(data)), memory.ties)
    script_id = scripts.save(workspace, saved, name, script, record_set)
    memory.keep()
    return script_id


class _Memory:
    """What the workspace knows of one recording's wording. The store is imported at need, since DuckDB loads slowly."""

    def __init__(
        self,
        battery: Battery,
        opening: bytes,
        same_wording: bool,
        workspace: "Workspace | None" = None,
        saved: "Saved | None" = None,
    ) -> None:
        self.ties = Ties(self._recall)
        #: Why the workspace could not be used, if it could not.
        self.fault: BatteriesError | None = None
        self._battery, self._opening, self._same_wording = battery, opening, same_wording
        self._workspace, self._saved = workspace, saved
        self._known_by, self._stored = "", dict[str, str]()

    def _recall(self) -> dict[str, str]:
        """Give the stored ties, and for an upload, a doubt about each question that has been reworded."""
        from batteries.store import ties
        from batteries.store.workspace import Workspace

        self._workspace = self._workspace or Workspace.at()
        lines = [line for line in _first_lines(json_lines(io.BytesIO(self._opening))) if line.answers]
        self._known_by = "".join(_line_hash(line)[: ties.HASH_LENGTH] for line in lines)
        self._known_by = self._known_by or hashlib.sha256(self._opening).hexdigest()
        try:
            self._stored = ties.find(self._workspace, self._known_by, self._opening)
        except BatteriesError as error:  # a read-only home must not stop a report
            self.fault = error
        if self._same_wording:
            return without_stale(self._stored, self._battery.questions)
        doubted = ties.reworded_keys(self._workspace, self._saved) if self._saved else set()
        if lines:
            doubted &= {key for line in lines for key in line.answers or ()}
        return dict.fromkeys(doubted, _EARLIER) | self._stored

    def keep(self) -> None:
        """Store the ties that the reading has made. A guess from a battery's history is not one."""
        if self.ties.recalled is None or self._workspace is None or self.fault:
            return
        from batteries.store import ties

        made = {key: each for key, each in self.ties.recalled.items() if each != _EARLIER}
        if made != self._stored:
            try:
                ties.save(self._workspace, self._known_by, made)
            except BatteriesError as error:
                self.fault = error


def _first_lines(texts: Iterable[str]) -> Iterator[Line]:
    with suppress(BadInput):  # the opening may end within a line, and any real fault is told when all is read
        yield from (line for _, _, line in islice(parse_lines(texts), _OPENING_LINES))


def _line_hash(line: Line) -> str:
    """Hash what was asked and answered, however it is spaced, and whatever its labels are."""
    answers = {key: b"".join(bytes(answer).split()).decode() for key, answer in (line.answers or {}).items()}
    return hashlib.sha256(msgspec.json.encode([line.state, answers])).hexdigest()


@contextmanager
def _opened(battery: Battery, path: Path, same_wording: bool) -> Iterator[tuple[BinaryIO, Ties]]:
    """Open a recording with its ties. Those that the reading makes are kept, and what is assumed is told."""
    with reading(path), path.open("rb", buffering=2**18) as file:
        memory = _Memory(battery, opening := file.read(_OPENING_BYTES), same_wording)
        if file.seekable():
            file.seek(0)
            yield file, memory.ties
        else:
            yield io.BufferedReader(_Rewound(opening, file), 2**18), memory.ties
    memory.keep()
    wording = memory.ties.wording(battery.questions)
    notes = wording.notes
    if wording.stale:
        notes.append(
            "If it does answer this wording, say so with: "
            f"batteries run BATTERY {path} --script {path} --same-wording --out NEW.jsonl"
        )
    if memory.fault:
        notes.append(f"A rewording would go unnoticed, since the workspace cannot be used. {memory.fault}")
    if notes:
        _LOG.warning(f"{path.name}: {' '.join(notes)}")


class _Rewound(io.RawIOBase):
    """A pipe from its start, after its opening has been read."""

    def __init__(self, opening: bytes, rest: Any) -> None:
        self._opening, self._rest = io.BytesIO(opening), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._opening.readinto(buffer) or self._rest.readinto(buffer)
