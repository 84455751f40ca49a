"""Users' JSON and code as text. JSON is always Unicode, and its first bytes say which form."""

import gzip
import io
import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.jsontext import to_json

MAX_DEPTH = 100
GZIP = ".gz"
_MAX_UNZIPPED = 2**30
_FENCED = re.compile(rb"(\s*)```\w*[ \t]*(\r?\n(?:.*\n)?)[ \t]*```\s*", re.DOTALL)


def unfenced(data: bytes) -> bytes:
    """Remove the Markdown fence that comes along from a chat or a page. Lines keep their numbers."""
    found = _FENCED.fullmatch(data)
    return found[1] + found[2] if found and b"\n```" not in found[2] else data


@contextmanager
def unzipping(stream: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Read a log through gzip if its name says so, as that of a rotated one does."""
    if not name.lower().endswith(GZIP):
        yield stream
        return
    try:
        yield cast(BinaryIO, gzip.GzipFile(fileobj=stream, mode="rb"))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise BadInput("The file is not a whole gzip file.") from None


def unzipped(data: bytes, name: str) -> bytes:
    """Give an uploaded log's own bytes, as `unzipping` does a file's."""
    if not name.lower().endswith(GZIP):
        return data
    with unzipping(io.BytesIO(data), name) as stream:
        data = stream.read(_MAX_UNZIPPED + 1)
    if len(data) > _MAX_UNZIPPED:
        raise BadInput(f"Unpacked, the file holds more than {_MAX_UNZIPPED >> 30} GB, which is the limit. Split it.")
    return data


def json_lines(stream: BinaryIO) -> io.TextIOWrapper:
    """Decode the lines of a file of any size, as they are needed."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]))


def undecoded_lines(stream: BinaryIO) -> Iterable[str] | Iterable[bytes]:
    """Give a file's lines, as bytes if msgspec can read them so, which saves a tenth of a report's time."""
    lines = json_lines(stream)
    raw: Any = lines.buffer
    return cast(BinaryIO, lines.detach()) if lines.encoding == "utf-8" and b"\n" in raw.peek() else lines


def parse_json(data: str | bytes) -> Any:
    """Parse a small document that a person may have edited. A repeated key is refused, since a value would be lost."""
    try:
        document = json.loads(
            data, object_pairs_hook=_object, parse_constant=_not_a_number, parse_float=_float, parse_int=_int
        )
        to_json(document)  # whatever is read must be fit to send
        return document
    except json.JSONDecodeError as error:
        raise BadInput(f"Not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except UnicodeDecodeError:
        raise BadInput("The file is not Unicode text. Save it as UTF-8.") from None
    except UnicodeEncodeError:
        raise BadInput("The JSON has a string with half a surrogate pair, which is not text.") from None
    except RecursionError:
        raise BadInput("The JSON is nested too deeply.") from None


def too_deep(value: Any) -> bool:
    """Tell whether a list or object is nested more than MAX_DEPTH levels deep."""
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [each for values in inner for each in values if isinstance(each, (dict, list))]):
            return False
    return True


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise BadInput(f"The key “{repeated(key for key, _ in pairs)}” appears twice in one JSON object.")
    return found


def _float(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise BadInput("A number in the JSON is too large.")
    return number


def _int(word: str) -> int:
    _float(word)
    return int(word)


def _not_a_number(word: str) -> None:
    raise BadInput(f"{word} is not a JSON number.")
