"""Reading a recording from a file or an upload, with the wording that it answers.

A recording from elsewhere has no fingerprints. The workspace ties it to the wording that it is first read for, so that
its answers are stale after a rewording. A recording that has fingerprints never touches the workspace.
"""

import hashlib
import io
import logging
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from batteries.backends.scripted import FileLines, Script
from batteries.base.errors import BadInput, BatteriesError
from batteries.data.answers import Run
from batteries.data.logged import NO_STATE
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.formats.load import file_and_name, open_log
from batteries.formats.recording import Line, LineReader, Ties, log_lines, read_recording, recording_lines
from batteries.formats.recording.joining import labelled_run
from batteries.formats.recording.shapes import Hints
from batteries.formats.recording.ties import Wording, without_stale
from batteries.formats.recording.wordings import in_wording
from batteries.formats.text import GZIP, json_lines, undecoded_lines, unzipped

if TYPE_CHECKING:
    from batteries.store.versions import Saved
    from batteries.store.workspace import Workspace

#: A recording is known by the lines at its start, so a log that has grown, or been cut or labelled, is the same one.
_OPENING_BYTES, _OPENING_LINES = 2**20, 500
#: Stands for a fingerprint where the answers may be to any earlier wording.
_EARLIER = "earlier"
_LOG = logging.getLogger(__name__)


def load_run(
    battery: Battery, path: Path | str, *, records: Records | Path | str | None = None, same_wording: bool = False
) -> Run:
    """Read a recording, or another program's log, as a run of a battery.

    Args:
        battery: The battery whose questions the recording answers. Answers to other wording are stale.
        path: A recording or a log. `"log.jsonl:2"` takes just the requests in the log's second wording. A file that
            does not give its wording is tied to the one that it is first read for, and a warning is logged to say so.
        records: Records, or a file of them, to take text and labels from. Answers that were logged without text find
            theirs by id, and the others by their text.
        same_wording: Take a recording without fingerprints to answer this wording, whatever it was first read for.

    Returns:
        The run, for `report`, `tune` and `export`.
    """
    if isinstance(records, Path | str):
        records = read_records_file(Path(records), battery)
    ids = () if records is None else set(records.ids)
    with open_recording(battery, path, ids=ids, same_wording=same_wording, times=False) as (texts, ties):
        run, notes = read_recording(battery, texts, ties), list[str]()
        if records is not None:
            run, notes = labelled_run(run, records)
        elif run.records.states[0] == NO_STATE and not run.records.labels:
            notes = ["It has no text or labels. To add them by id, give the records with --records FILE."]
    for note in notes:
        _LOG.warning(f"{Path(path).name}: {note}")
    return run


def read_records_file(path: Path, battery: Battery) -> Records:
    from batteries.workflows.records import read_file  # a plain report has no use for the readers of tables

    try:
        read = read_file(path, battery)
    except BadInput as error:
        if "Use --" not in str(error):
            raise
        raise BadInput(f"{error} Give that to `batteries records`, and use the file that it writes.") from None
    for note in read.notes:
        _LOG.warning(f"{path.name}: {note}")
    return read.records


def load_script(battery: Battery, path: Path | str, *, same_wording: bool = False) -> Script:
    """Read a recording as a script, which is tied to its wording as in `load_run`."""
    file = Path(path)
    with open_recording(battery, file, same_wording=same_wording, times=False) as (texts, ties):
        # A pipe can be read only once, and a file with a wording's number after its name is no file either.
        is_plain = file.is_file() and file.suffix.lower() != GZIP
        script = Script(FileLines(lambda: file.open("rb")) if is_plain else texts, ties)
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

    data = unzipped(data, name)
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
        yield from (line for _, _, line in islice(log_lines(texts), _OPENING_LINES))


def _line_hash(line: Line) -> str:
    """Hash what was asked and answered, however it is spaced, and whatever its labels are."""
    answers = {key: b"".join(bytes(answer).split()).decode() for key, answer in (line.answers or {}).items()}
    return hashlib.sha256(msgspec.json.encode([line.id if line.state is None else line.state, answers])).hexdigest()


@contextmanager
def open_recording(
    battery: Battery, place: Path | str, *, ids: Container[str] = (), same_wording: bool = False, times: bool = True
) -> Iterator[tuple[Iterator[str | bytes], Ties]]:
    """Open FILE or LOG:NUMBER as a recording's lines, with its ties. New ties are kept, and what is assumed is told.

    `ids` are those of the records that it may refer to, and `times` is as in `recording_lines`.
    """
    path, number = file_and_name(place)
    with open_log(path) as file:
        memory = _Memory(battery, opening := file.read(_OPENING_BYTES), same_wording)
        stream: BinaryIO = file
        if file.seekable():
            file.seek(0)
        else:
            stream = io.BufferedReader(_Rewound(opening, file), 2**18)
        texts = recording_lines(undecoded_lines(stream), Hints.of(battery, ids), times=times)
        yield in_wording(texts, number) if number else texts, memory.ties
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
