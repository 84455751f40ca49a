"""Adding whole lines to a capture, whoever else is adding to it."""

import mmap
import os
import stat
from io import FileIO
from pathlib import Path
from typing import Any

import msgspec
from filelock import lock_descriptor, unlock_descriptor

from batteries.base.errors import BadInput

_OPENING = b'{"id":"'
_MAX_LINE = 2**27


class _Captured(msgspec.Struct):
    """What tells a capture's line from that of another recording or log."""

    id: str
    time: str
    state: Any
    questions: Any
    backend: str


class CaptureFile:
    """A capture that is open for appending. A new one can be read by its owner alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_block_device() or (path.is_file() and not _is_capture(path)):
            raise BadInput(f"{path} is not a capture, so nothing is added to it. Choose another name.")
        self._file = self._open()

    def _open(self) -> FileIO:
        # Whoever holds a pipe open for reading never learns that its reader has gone.
        mode = "a" if self.path.is_fifo() else "a+"
        return FileIO(self.path, mode, opener=lambda path, flags: os.open(path, flags, 0o600))

    def close(self) -> None:
        self._file.close()

    def append(self, line: bytes) -> None:
        """Hand a line to the system, where it outlives this process. An OSError leaves no part of it in a file."""
        opened = os.fstat(self._file.fileno())
        if not stat.S_ISREG(opened.st_mode):
            self._write(line)
            return
        if not (self.path.exists() and os.path.samestat(opened, self.path.stat())):  # rotated or deleted
            self._file, old = self._open(), self._file
            old.close()
        lock_descriptor(self._file.fileno(), poll_interval=0.001)
        try:
            end = self._mend_last_line()
            try:
                self._write(line)
            except OSError:
                self._file.truncate(end)
                raise
        finally:
            unlock_descriptor(self._file.fileno())

    def _write(self, data: bytes) -> None:
        while data:
            data = data[self._file.write(data) :]

    def _mend_last_line(self) -> int:
        """End a last line that lacks its newline, or drop the piece that a killed writer left. Give the file's size."""
        file = self._file
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read(1) in (b"", b"\n"):
            return size
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            last = whole[whole.rfind(b"\n") + 1 :]
        if _is_torn(last):
            return file.truncate(size - len(last))
        self._write(b"\n")
        return size + 1


def _is_capture(path: Path) -> bool:
    with path.open("rb") as stream:
        first = stream.readline(_MAX_LINE)
    try:
        msgspec.json.decode(first, type=_Captured)
    except (ValueError, RecursionError):
        # Other files begin with an id too, so a torn first line must get as far as its time.
        return not first or (_is_torn(first) and b'","time":"' in first[:40])
    return True


def _is_torn(text: bytes) -> bool:
    """Tell whether some text is the beginning of a capture's line, and not all of it."""
    try:
        msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return _OPENING.startswith(text[: len(_OPENING)]) and not text.endswith(b"\n")
    return False
