"""A System One endpoint on loopback that writes down what a program asks, and what it is told.

with Capture(Path("capture.jsonl"), tell=print) as capture:
    code = capture.run(["node", "triage.js"], os.environ)
"""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import urlsplit

from batteries.backends.base import Backend
from batteries.backends.endpoint import environment_url
from batteries.backends.replay import Replay
from batteries.base.errors import BadInput
from batteries.formats.capture_file import CaptureFile
from batteries.formats.load import file_and_name, open_log
from batteries.formats.recording import log_lines
from batteries.formats.recording.wordings import in_wording
from batteries.formats.text import undecoded_lines
from batteries.workflows.capture import program
from batteries.workflows.capture.forwarding import LOOP, Forwarder
from batteries.workflows.capture.messages import Answerer
from batteries.workflows.capture.offline import Offline
from batteries.workflows.capture.recorder import Recorder
from batteries.workflows.capture.server import serving

_HOST = "127.0.0.1"

T = TypeVar("T")


def replay_of(script: Path) -> Replay:
    """Make a backend that answers from a recording, a log or an earlier capture, or from LOG:NUMBER."""
    path, number = file_and_name(script)
    with open_log(path) as stream:
        texts = undecoded_lines(stream)
        return Replay(line for _, _, line in log_lines(in_wording(texts, number) if number else texts))


class Capture:
    """Listens on a port, by default a free one. Without a backend, it forwards to the environment's endpoint."""

    def __init__(
        self, out: Path, port: int = 0, backend: Backend | None = None, *, tell: Callable[[str], None]
    ) -> None:
        #: Where requests go on to, unless they are answered here.
        self.upstream = None if backend else environment_url()
        self._answerer: Answerer = Offline(backend) if backend else Forwarder(environment_url())
        with ExitStack() as opened:
            self._listener = opened.enter_context(_listen(port))
            port = self._listener.getsockname()[1]
            if urlsplit(self.upstream or "").netloc in (f"{_HOST}:{port}", f"localhost:{port}"):
                raise BadInput(LOOP)
            self.url = f"http://{_HOST}:{port}"
            self.recorder = Recorder(opened.enter_context(closing(CaptureFile(out))), self._answerer.source, tell)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.recorder.flush()
        self._opened.close()

    def run(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        """Serve for as long as a command runs, and give its exit code."""
        pointed = program.environment_for(environment, self.url, offline=self.upstream is None)
        return asyncio.run(self.serve_during(lambda: program.run(command, pointed)))

    def serve(self, on_ready: Callable[[], None]) -> None:
        """Serve until a signal says to stop."""
        asyncio.run(self.serve_during(lambda: program.until_stopped(on_ready)))

    async def serve_during(self, work: Callable[[], Awaitable[T]]) -> T:
        """Serve until some work is done, and give its result."""
        async with serving(self._listener, self._answerer, self.recorder):
            return await work()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        raise BadInput(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Choose another.") from None
