"""A log's text as JSON values, whether they are one to a line, among other words, or spread over lines."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from batteries.base.errors import BadInput
from batteries.data.wire import decode

_ANY = msgspec.json.Decoder()
_PART = json.JSONDecoder()
_OPENS = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|$))')
_OBJECT = re.compile(r'\{\s*"')
#: JSON as Python shows bytes, which is how the SDK's debug log has each body.
_QUOTED = re.compile(r"""\bb'\{"(?:[^'\\]++|\\.)*+'""")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?")
_JSON_KEY = re.compile(r'"\s*:')
_ANSWERS = re.compile(r'"(answers|questions)"\s*:\s*\{')


def entries(texts: Iterable[str | bytes]) -> Iterator[tuple[int, Any]]:
    """Give each value with the number of its first line. A line that holds none gives None."""
    lines = enumerate((text.decode() if isinstance(text, bytes) else text for text in texts), 1)
    for number, text in lines:
        try:
            if not _OPENS.match(text):
                yield number, _among_words(text)
            elif text.rstrip().endswith(("{", "[", ",")):
                yield number, _spread(text, lines)
            else:
                yield number, _one_line(text)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(f"Line {number} is not a line of a recording or a log: {error}.") from None


def _one_line(text: str) -> Any:
    """Read a line that begins with JSON. Words may follow it, but no more JSON, which shows a lost line end."""
    try:
        return decode(_ANY, text)
    except msgspec.DecodeError:
        with suppress(ValueError):
            _, end = _PART.raw_decode(text := text.lstrip())
            if '"' not in text[end:]:
                return decode(_ANY, text[:end])
        raise


def _among_words(text: str) -> dict[str, Any] | None:
    if (found := objects_in(_QUOTED.sub(_unquoted, text, count=2))) is None and _ANSWERS.search(text):
        raise msgspec.DecodeError("its JSON is cut short or broken")
    return found


def _unquoted(found: re.Match[str]) -> str:
    with suppress(ValueError, SyntaxError):
        return str(ast.literal_eval(found[0]).decode())
    return found[0]


def _spread(first: str, lines: Iterator[tuple[int, str]]) -> Any:
    """Read on to the end of an indented value, which closes at the start of a line."""
    parts = [first]
    for _, text in lines:
        parts.append(text)
        if text.strip() in ("}", "]") and not text[0].isspace():
            break
    # Node's console.log spreads an object too, with no quotes around its keys.
    return _ANY.decode_lines("\n".join(parts)) if any(map(_JSON_KEY.search, parts)) else None


def objects_in(text: str) -> dict[str, Any] | None:
    """Find the JSON objects among a message's words, and the time that it begins with."""
    found, end = list[Any](), 0
    while start := _OBJECT.search(text, end):
        try:
            value, end = _PART.raw_decode(text, start.start())
        except ValueError:
            break
        found.append(value)
    if not found:
        return None
    whole: dict[str, Any] = found[0] if len(found) == 1 else {str(place): each for place, each in enumerate(found)}
    stamp = _STAMP.search(text, 0, text.index("{"))
    return {"time": stamp[0]} | whole if stamp else whole
