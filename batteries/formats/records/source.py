"""Bytes of any supported kind, read as far as they can be before the columns have roles."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath

from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.formats.records import binary
from batteries.formats.records.clues import Clues
from batteries.formats.records.delimited import Lines, read_text
from batteries.formats.records.objects import LOOKS_LIKE_JSON, TOO_DEEP, RecordLines, json_items, read_items
from batteries.formats.records.options import ReadOptions, Unclear, check_size
from batteries.formats.records.table import Table

#: In order of preference: text that is valid UTF-8 is next to never anything else. Among all the code pages that
#: exist, a short Western text is as likely to be taken for Baltic or Urdu.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NOT_TEXT = "The file is not a spreadsheet, Parquet, or text in UTF-8, UTF-16 or a Western encoding."


@dataclass(frozen=True, eq=False)
class Source:
    content: Table | RecordLines
    #: The text, if the file is text.
    lines: Lines | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def read_source(data: bytes, name: str, battery: Battery | None, options: ReadOptions) -> Source:
    """`name` is the file's, and is empty for pasted text. The content counts for more than the extension."""
    check_size(len(data))
    source = _read(data, PurePath(name).suffix.lower(), Clues(battery), options)
    if isinstance(source.content, Table) and not len(source.content):
        raise BadInput("There are no records in it.")
    return source


def _read(data: bytes, suffix: str, clues: Clues, options: ReadOptions) -> Source:
    if binary.is_workbook(data):
        table, sheets = binary.read_workbook(data, clues, options)
        return Source(table, sheets=sheets)
    if binary.is_parquet(data):
        return Source(read_items(binary.parquet_items(data), clues, options.header))
    encoding = options.encoding or _encoding(data)

    notes = ("The file is not Unicode, so it was read as Western text (cp1252).",) * (
        encoding == "cp1252" and not options.encoding
    )

    def lines() -> Iterable[str]:
        text = io.TextIOWrapper(io.BytesIO(data), encoding)
        if text.read(1) != "\ufeff":
            text.seek(0)
        return text

    try:
        start = "".join(line[:1000] for line in islice(lines(), 100))
        if start.count("\0") * 10 > len(start):
            raise Unclear(_NOT_TEXT, "--encoding NAME if it is text")
        is_json = suffix in (".json", ".jsonl", ".ndjson") or LOOKS_LIKE_JSON.match(start)
        if options.layout == "json" or (options.layout is None and is_json):
            return Source(read_items(json_items(lines), clues, options.header), lines, notes=notes)
        return Source(read_text(lines, clues, options, tabular=suffix in (".csv", ".tsv")), lines, notes=notes)
    except RecursionError:
        raise BadInput(f"The JSON {TOO_DEEP}") from None
    except (UnicodeError, LookupError) as error:
        raise BadInput(f"The file cannot be read as {encoding}: {error}.") from None


def _encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    if not matches:
        raise Unclear(_NOT_TEXT, "--encoding NAME if it is text")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)
