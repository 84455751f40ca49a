"""What a file that is appended to has and a finished recording has not: retries, and a last line in mid-write."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any

import msgspec

#: Stands for a line that is left out, so that the others keep their numbers.
BLANK = "\n"
#: A retry is looked for in at least this many lines after a failure.
_WINDOW = 4096
_LOG = logging.getLogger(__name__)


class _Attempt(msgspec.Struct, gc=False):
    id: str | int | None = None
    state: msgspec.Raw = msgspec.Raw()
    answers: dict[str, msgspec.Raw] | None = None
    error: Any = None


_ATTEMPT = msgspec.json.Decoder(_Attempt)


def without_torn_end(texts: Iterable[str | bytes]) -> Iterator[str | bytes]:
    """Leave out a last line that stops within its JSON, as when its program was killed or is still writing."""
    for number, (texts_now, later) in enumerate(_windows(texts)):
        if not later and (number or len(texts_now) > 1) and is_torn(texts_now[-1]):
            _LOG.warning("The log's last line is unfinished, so it is left out.")
            texts_now.pop()
        yield from texts_now


def without_retried(texts: Iterable[str | bytes]) -> Iterator[str | bytes]:
    """Blank each line that failed and is followed by another with its id and state."""
    for now, later in _windows(texts):
        if any((b'"error"' in text) if isinstance(text, bytes) else ('"error"' in text) for text in now):
            attempts = list(map(_attempt, now + later))
            last = {(each.id, bytes(each.state)): place for place, each in enumerate(attempts)}
            for place, each in enumerate(attempts[: len(now)]):
                if each.error and not each.answers and each.id is not None and last[each.id, bytes(each.state)] > place:
                    now[place] = BLANK
        yield from now


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text


def _windows(texts: Iterable[str | bytes]) -> Iterator[tuple[list[str | bytes], list[str | bytes]]]:
    """Give some lines at a time, with those that follow them."""
    rest = iter(texts)
    return pairwise(chain(iter(lambda: list(islice(rest, _WINDOW)), []), [[]]))


def _attempt(text: str | bytes) -> _Attempt:
    try:
        return _ATTEMPT.decode(text)
    except (ValueError, RecursionError):  # it is blank, or its fault is told when it is read
        return _Attempt()


def is_torn(text: str | bytes) -> bool:
    data = as_bytes(text)
    if data.endswith(b"\n") or (start := data.find(b"{")) < 0:
        return False
    try:
        msgspec.json.decode(data[start:], type=msgspec.Raw)
    except (ValueError, RecursionError) as error:
        return "truncated" in str(error)
    return False
