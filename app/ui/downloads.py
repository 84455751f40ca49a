"""The content of a download. A large one waits on the disk, and is sent from there a part at a time.

Streamlit keeps every download in memory, and its server copies it once more to send it. It has no other route for a
file, so a large one goes through that route as `_OnDisk`, which Starlette's `Response` is taught to stream.
"""

import tempfile
import threading
from collections.abc import Iterable
from typing import IO, Any

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

Content = str | bytes | Iterable[bytes]

_PART = 2 << 20


def prepared(content: Content) -> str | bytes:
    """Give what `st.download_button` takes."""
    if isinstance(content, str | bytes):
        return content
    file = tempfile.SpooledTemporaryFile(_PART)  # noqa: SIM115 (it is closed with its holder)
    written = _OnDisk()
    written.file, written.lock = file, threading.Lock()
    for part in content:
        file.write(part)
    written.size = file.tell()
    return written if written.size > _PART else written[:]


class _OnDisk(bytes):
    """A temporary file that can be measured and sliced like bytes, which is all that Streamlit does to large ones."""

    file: IO[bytes]
    size: int
    lock: threading.Lock

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: Any) -> Any:
        start, stop, _ = part.indices(self.size)
        with self.lock:
            self.file.seek(start)
            return self.file.read(stop - start)

    def __del__(self) -> None:
        self.file.close()


async def _respond(self: Response, scope: Scope, receive: Receive, send: Send) -> None:
    if isinstance(body := self.body, _OnDisk):
        parts = (body[start : start + _PART] for start in range(0, len(body), _PART))
        await StreamingResponse(parts, self.status_code, self.headers)(scope, receive, send)
    else:
        await _respond_whole(self, scope, receive, send)


_respond_whole = Response.__call__
Response.__call__ = _respond  # type: ignore[method-assign]
