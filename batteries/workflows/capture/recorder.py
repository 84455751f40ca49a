"""A line of the capture for each request, without the caller's key."""

import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from typing import Any

from batteries.backends.endpoint import redact
from batteries.backends.faults import RETRIED, fault_of, request_id_of
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint, new_id
from batteries.base.jsontext import to_json
from batteries.data.answers import Source
from batteries.formats.capture_file import CaptureFile
from batteries.formats.recording import FORMAT
from batteries.workflows.capture.messages import Call, Response

#: The same request, this soon after a passing failure, is a retry of it.
_RETRY_SECONDS = 300
#: A shorter key may be a placeholder such as "example", so it is left alone in a state, question or answer.
_UNMISTAKABLE_KEY = 16
_MAX_WAITING_BYTES = 200_000_000
_MAX_NOTES = 10


class Recorder:
    """Writes each line before its response goes back, and counts what became of the requests."""

    def __init__(self, file: CaptureFile, source: Source, tell: Callable[[str], None]) -> None:
        #: Requests by outcome: "answered", "failed", or "not recorded". A retried request counts once.
        self.counts = Counter[str]()
        self._file, self._source, self._tell, self._told = file, source, tell, set[str]()
        # Ids differ from those of any other capture, so that labels by id never land on the wrong record.
        prefix = f"c{new_id()[:8]}"  # without the letter, a spreadsheet would take 1234567e-2 for a number
        self._ids = (f"{prefix}-{number}" for number in count(1))
        #: For a request that may be retried: when it last failed, and the id of each copy that did.
        self._failed: OrderedDict[str, tuple[float, list[str]]] = OrderedDict()
        self._waiting, self._waiting_bytes, self._dropped = deque[bytes](), 0, 0

    @property
    def unwritten(self) -> int:
        """How many lines could not be written."""
        return len(self._waiting) + self._dropped

    def record(self, call: Call, response: Response) -> None:
        try:
            call.check()
        except BadInput as error:
            self.counts["not recorded"] += 1
            self.note(f"A request is not recorded. {error}")
            return
        asked, reply, secrets = call.document, response.document, call.secrets
        line: dict[str, Any] = {
            "id": self._retried_id(call) or next(self._ids),
            "time": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "state": asked["state"],
            "questions": asked["questions"],
            "requested_model": asked.get("model"),
            "format": FORMAT,
            "backend": self._source.backend,
            "endpoint": self._source.endpoint or None,
            "request_id": redact(request_id_of(response.headers), secrets) or None,
        }
        if response.status == 200 and reply.get("answers") and isinstance(reply["answers"], dict):
            self.counts["answered"] += 1
            model = redact(str(reply.get("model") or ""), secrets) or None
            line |= {"model": model, "answers": reply["answers"], "usage": reply.get("usage")}
        else:
            self.counts["failed"] += 1
            fault = fault_of(response.status, response.headers, response.content, lambda text: redact(text, secrets))
            line["error"] = redact(response.error or str(fault), secrets)
            if fault.kind in RETRIED:
                self._expect_retry(call, line["id"])
            if response.error:
                self.note(line["error"])
        text = to_json({key: value for key, value in line.items() if value is not None})
        self._add(redact(text, [to_json(key)[1:-1] for key in secrets if _is_unmistakable(key)]) + "\n")

    def _expect_retry(self, call: Call, line_id: str) -> None:
        _, ids = self._failed.pop(request := fingerprint(call.document), (0, []))
        ids.append(line_id)
        self._failed[request] = time.monotonic(), ids

    def _retried_id(self, call: Call) -> str | None:
        """Give the id of the failed request that this one repeats. Readers keep the later line of the two."""
        while self._failed and next(iter(self._failed.values()))[0] < time.monotonic() - _RETRY_SECONDS:
            self._failed.popitem(last=False)
        _, ids = self._failed.get(fingerprint(call.document) if self._failed else "", (0, []))
        if not ids:
            return None
        self.counts["failed"] -= 1
        return ids.pop()

    def _add(self, text: str) -> None:
        if self._waiting_bytes < _MAX_WAITING_BYTES:
            self._waiting.append(line := text.encode())
            self._waiting_bytes += len(line)
        else:
            self._dropped += 1
        self.flush()

    def flush(self) -> None:
        """Write the lines that wait. A full disk must not stop the program, so they are kept for the next try."""
        try:
            while self._waiting:
                self._file.append(self._waiting[0])
                self._waiting_bytes -= len(self._waiting.popleft())
        except OSError as error:
            self._tell_once(f"{self._file.path}: {error.strerror}. Lines wait in memory until they can be written.")

    def note(self, message: str) -> None:
        """Tell the first few things that go wrong, since they share a terminal with the program's own output."""
        if len(self._told) < _MAX_NOTES:
            self._tell_once(message)

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._tell(f"batteries capture: {message}")


def _is_unmistakable(key: str) -> bool:
    return len(key) >= _UNMISTAKABLE_KEY and key.isprintable()
