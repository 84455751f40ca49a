"""Reading a log that is still being written, from where an earlier reading stopped."""

import hashlib
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from batteries.formats.recording.appended import is_torn
from batteries.formats.text import undecoded_lines

_OPENING_BYTES, _LAST_LINES = 2**16, 20
_RAW = msgspec.json.Decoder(msgspec.Raw)


class Bookmark(msgspec.Struct, frozen=True):
    """A place in a file, and a hash of what lies just before it, which shows whether the file is still the same."""

    lines: int
    offset: int
    length: int
    digest: str


class Tail:
    """The whole lines of a file. A last one that is only half written is left for the next reading."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._offset, self._last = stream, 0, deque[bytes](maxlen=_LAST_LINES)
        #: A name for the file that stays as it grows. It is empty for a pipe, which has no places.
        self.opening = ""
        #: How many lines lie before the present place.
        self.lines = 0
        if stream.seekable():
            self.opening = _digest(stream.readline(_OPENING_BYTES).strip())
            stream.seek(0)

    def resume(self, mark: Bookmark) -> bool:
        """Go to a bookmark, if the file has what it had there."""
        self._stream.seek(mark.offset - mark.length)
        if _digest(before := self._stream.read(mark.length)) != mark.digest:
            self._stream.seek(0)
            return False
        self._offset, self.lines = mark.offset, mark.lines
        self._last.append(before)
        return True

    def __iter__(self) -> Iterator[str | bytes]:
        for text in undecoded_lines(self._stream):
            if is_torn(text):
                return
            self.lines += 1
            if isinstance(text, bytes):
                self._offset += len(text)
                self._last.append(text)
            else:
                self.opening = ""  # decoded text does not say how many bytes it took
            yield text

    @property
    def bookmark(self) -> Bookmark | None:
        before = b"".join(self._last)
        return Bookmark(self.lines, self._offset, len(before), _digest(before)) if self.opening and before else None


def garbled(text: str | bytes) -> bool:
    """Tell whether a line begins as a whole JSON object does, but is none."""
    data = text.encode() if isinstance(text, str) else text
    try:
        if data.startswith(b'{"'):
            _RAW.decode(data)
    except (ValueError, RecursionError):
        return not data.rstrip().endswith((b"{", b"[", b"},"))  # those go on in the next line
    return False


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
