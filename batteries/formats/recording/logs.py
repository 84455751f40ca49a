"""Any log of requests and answers as the lines of a recording."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import msgspec

from batteries.base.errors import BadInput
from batteries.formats.recording.appended import BLANK, as_bytes, without_retried, without_torn_end
from batteries.formats.recording.entries import entries
from batteries.formats.recording.lines import NOT_UNICODE, Line, parse_lines
from batteries.formats.recording.secrets import without_secrets
from batteries.formats.recording.shapes import Entry, Hints, Object

NO_HINTS = Hints()
_OPENING_LINES, _SNIFFED_BYTES = 50, 2**20
_KIND = re.compile(rb'"(noul|choice|score)\\*"')
_KEYS = frozenset(Line.__struct_fields__)
_encode = msgspec.json.Encoder().encode


class RecordingLines(chain[str | bytes]):
    """Lines that are known to be a recording's, so that no later reader looks through them again."""


def recording_lines(
    texts: Iterable[str | bytes], hints: Hints = NO_HINTS, *, times: bool = True
) -> Iterator[str | bytes]:
    """Turn a log's lines into a recording's. Those of a recording are given as they are, at no cost.

    Without `times`, a timestamp under another name than `time` is no reason to rewrite a line.
    """
    if isinstance(texts, RecordingLines):
        return texts
    rest = iter(texts)
    try:
        opening = list(islice(rest, _OPENING_LINES))
    except UnicodeDecodeError:
        raise BadInput(NOT_UNICODE) from None
    whole = chain(opening, rest)
    if not _is_recording(opening, hints, _KEYS if times else _KEYS - {"time"}):
        return RecordingLines(without_retried(_Log(hints).lines(without_torn_end(whole))))
    first = next(parse_lines(opening))[2]
    return RecordingLines(without_retried(without_torn_end(whole)) if first.time or first.questions else whole)


def log_lines(texts: Iterable[str | bytes]) -> Iterator[tuple[int, str, Line]]:
    """Parse a recording or a log, as `parse_lines` does a recording."""
    return parse_lines(recording_lines(texts, times=False))


def first_result(texts: Iterable[str | bytes]) -> Line | None:
    """Give the first line that has answers, or a request that failed, if the text begins as a log or recording does."""
    rest, opening, size = iter(texts), list[str | bytes](), 0
    with suppress(BadInput, UnicodeDecodeError):
        while size < _SNIFFED_BYTES and (text := next(rest, None)) is not None:
            opening.append(text)
            size += len(text)
        # A large document of records would otherwise be searched to its end.
        if any(_KIND.search(as_bytes(text[:_SNIFFED_BYTES])) for text in opening):
            lines = islice(log_lines(chain(opening, rest)), 1000)
            return next((line for _, _, line in lines if line.answers or (line.questions and line.error)), None)
    return None


def lines_to_keep(texts: Iterable[str | bytes]) -> Iterator[str]:
    """Give a recording's or a log's lines with nothing but a recording's own parts, so that no key is stored."""
    for _, _, line in log_lines(texts):
        line.meta, line.error = without_secrets(line.meta), line.failure
        yield _text(line)


def _is_recording(opening: list[str | bytes], hints: Hints, keys: frozenset[str]) -> bool:
    """Tell whether the first line is a recording's, and a search of the first few finds nothing more."""
    try:
        next(parse_lines(opening))
    except (BadInput, StopIteration):
        return False
    with suppress(BadInput, UnicodeDecodeError, RecursionError):  # which are told when the line is read
        for top in (top for _, top in entries(opening) if isinstance(top, dict)):
            if type(top.get("format")) is int:
                break
            line = Entry(top).line(hints)
            if _awaits_answers(line) or any(top.get(key) != line.get(key) for key in keys if _matters(key, top, line)):
                return False
    return True


def _matters(key: str, top: Object, line: Object) -> bool:
    """Tell whether a part was found, or is one from which secrets are taken."""
    return bool(line.get(key)) or (key in ("meta", "endpoint") and bool(top.get(key)))


def _awaits_answers(line: Object) -> bool:
    return "questions" in line and not line.keys() & {"answers", "error", "format"}


def _text(line: Object | Line) -> str:
    return f"{_encode(line).decode()}\n"


class _Log:
    """Reads a log's entries in order, joining each response that is logged apart to its request."""

    def __init__(self, hints: Hints) -> None:
        self._hints = hints
        #: The requests without a response so far, by their ids, and the names of those ids.
        self._waiting: dict[str, list[Object]] = {}
        self._id_names: tuple[str, ...] = ()
        #: The spans that a request was made within. They end after it, and may repeat it as their own output.
        self._callers: set[str] = set()
        self._has_requests = False

    def lines(self, texts: Iterable[str | bytes]) -> Iterator[str]:
        number = 0
        try:
            for number, value in entries(texts):
                found = list(map(_text, self._found(value, number)))
                # An indented value has no one line, so such logs number their records in order.
                yield from found or ([] if isinstance(value, list) else [BLANK])
        except UnicodeDecodeError:
            raise BadInput(NOT_UNICODE) from None
        except (RecursionError, UnicodeEncodeError):
            raise BadInput(f"Line {number} is nested too deeply, or holds something that is not text.") from None
        yield from map(_text, chain.from_iterable(self._waiting.values()))

    def _found(self, value: Any, number: int) -> Iterator[Object]:
        if not isinstance(value, dict):
            for item in value if isinstance(value, list) else ():
                yield from self._found(item, number)
            return
        entry, within = Entry(value), False
        for inner in entry.inner():
            for found in self._found(inner, number):
                within = True
                yield found
        if not within and (line := self._line(entry, number)):
            yield line

    def _line(self, entry: Entry, number: int) -> Object | None:
        line, span = entry.line(self._hints), str(entry.first("span"))
        is_caller, is_exchange = span in self._callers, bool(entry.requests or entry.responses)
        if (is_caller or is_exchange) and (parent := entry.first("parent")):
            self._callers.add(str(parent))
        if is_caller:
            self._callers.remove(span)
            return None
        if entry.requests:
            self._has_requests = True
            if "state" not in line and not entry.responses:
                return None  # such as the questions, logged once at the start
            if not _awaits_answers(line):
                return line
            ids = entry.ids()
            self._id_names = tuple(ids)
            self._waiting.setdefault(str(list(ids.values())), []).append(line)
            return None
        if "state" not in line and (entry.responses or "error" in line) and (request := self._request(entry, number)):
            return request | line | {key: request[key] for key in ("id", "time") if key in request}
        if not (entry.responses or "format" in line or self._is_record(entry, line)):
            return None
        # Beside a recording's own keys, the others are a record's columns.
        others = {key: part for key, part in entry.top.items() if key not in _KEYS} if "state" in entry.top else {}
        return line | without_secrets(others) if others else line

    def _request(self, response: Entry, number: int) -> Object | None:
        """Take the request that a response answers from those that wait."""
        if not self._waiting:
            return None
        given = dict(response.named.get("id", ())) | response.ids()
        key = str([given.get(name) for name in self._id_names])
        if not response.responses and not self._id_names and len(self._waiting.get(key, ())) > 1:
            return None
        requests = self._waiting.pop(key, [])
        if any(other["state"] != requests[0]["state"] for other in requests[1:]):
            raise BadInput(
                f"Line {number} is a response, and could answer any of {len(requests):,} requests before it. "
                "Log each request and its response on one line, or with the same id."
            )
        return requests[-1] if requests else None

    def _is_record(self, entry: Entry, line: Object) -> bool:
        """Tell a record that failed or has no answers from a program's other messages."""
        if "state" in line:
            keys = entry.top.keys()
            return "state" in keys and bool(keys <= _KEYS or keys & {"id", "expect", "answers", "error"})
        return "error" in line and ("answers" in entry.top or ("id" in entry.named and not self._has_requests))
