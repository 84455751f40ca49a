"""Bytes of any supported kind, read as far as they can be before the columns have roles."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import filterfalse, islice
from pathlib import PurePath
from typing import cast

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.formats.recording.logs import first_result, recording_lines
from batteries.formats.records.delimited import Lines, read_text
from batteries.formats.records.hints import SAMPLE, ColumnHints
from batteries.formats.records.objects import LOOKS_LIKE_JSON, TOO_DEEP, RecordLines, json_items, read_items
from batteries.formats.records.options import ReadOptions, Unclear, check_size
from batteries.formats.records.parquet import is_parquet, read_parquet
from batteries.formats.records.table import Table
from batteries.formats.records.workbook import is_workbook, read_workbook
from batteries.formats.text import unfenced

Source = Table | RecordLines

_WITHOUT_TEXT = (
    "This is a log of answers with no “state”. To use them, add the records that have their ids, and then give the log "
    "as a script: on the Run page, or with --script."
)
_CONTROLS = re.compile("[\0-\x08]")


def read_source(data: bytes, name: str, battery: Battery | None, options: ReadOptions) -> Source:
    """Read a file's bytes as a table or as record lines.

    `name` is the file's, and is empty for pasted text. The content counts for more than the extension.
    """
    check_size(len(data))
    suffix, hints = PurePath(name).suffix.lower(), ColumnHints(battery)
    if suffix == ".py":
        raise BadInput("This is a Python module, not a file of records.")
    if data.startswith((b"%PDF-", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff")):
        raise BadInput("The file is a PDF, a picture or an archive. Give a spreadsheet, Parquet or text.")
    source: Source
    if is_workbook(data):
        source = read_workbook(data, hints, options)
    elif is_parquet(data):
        source = read_parquet(data, hints)
    else:
        source = _from_bytes(unfenced(data), suffix, hints, options)
    if isinstance(source, Table) and not len(source):
        raise BadInput("There are no records in it.")
    return source


def detect_encoding(data: bytes) -> str | None:
    """Name the encoding of text that is not Unicode, or give None."""
    if data.isascii() or json.detect_encoding(data) != "utf-8":
        return None
    # Only these lines tell encodings apart, and among many others chardet overlooks them.
    telling = list(islice(filterfalse(bytes.isascii, io.BytesIO(data)), SAMPLE))
    try:
        telling[0].decode()
    except UnicodeDecodeError:
        import chardet

        return chardet.detect(b"".join(telling), prefer_superset=True, compat_names=False)["encoding"]
    return None


def lines_of(data: bytes, encoding: str | None) -> Iterable[str]:
    """Decode text line by line, in the given encoding or else as Unicode."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data))
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def _from_bytes(data: bytes, suffix: str, hints: ColumnHints, options: ReadOptions) -> Source:
    encoding = options.encoding or detect_encoding(data)
    lines = partial(lines_of, data, encoding)
    try:
        source = _from_text(lines, suffix, hints, options)
    except RecursionError:
        raise BadInput(f"The JSON {TOO_DEEP}") from None
    except UnicodeDecodeError as error:
        before = data[: data.find(error.object) + error.start + 1]  # the error holds only the piece being decoded
        raise Unclear(
            f"Line {len(before.splitlines()):,} is not {encoding or 'UTF-8'} text. Save the file as UTF-8 "
            "(“CSV UTF-8” in Excel), or say which encoding it has.",
            "encoding",
            "--encoding cp1252 for a CSV from Excel in Western Europe and the Americas, cp1250 in Central Europe, "
            "or cp1251 for Cyrillic",
        ) from None
    except (UnicodeError, LookupError) as error:
        raise BadInput(f"The file cannot be read as {encoding}: {error}.") from None
    if encoding and not re.match(r"(?i)utf|ascii", encoding):
        note = f"Read as {encoding}, so check that the letters are right: “{_beyond_ascii(lines())}”."
        return replace(source, notes=[note, *source.notes])
    return source


def _from_text(lines: Lines, suffix: str, hints: ColumnHints, options: ReadOptions) -> Source:
    start = "".join(line[:1000] for line in islice(lines(), 100))
    if len(_CONTROLS.findall(start)) * 10 > len(start):
        raise Unclear(
            "The file is not a spreadsheet, Parquet or UTF-8 text.",
            "encoding",
            "--encoding NAME, such as utf-16-le, if it is other text",
        )
    automatic, tabular = options.layout is None and not options.separator_line, suffix in (".csv", ".tsv")
    logged = first_result(lines()) if options.layout == "json" or (automatic and not tabular) else None
    if logged and logged.state is not None:
        return read_items(json_items(partial(_recording, lines), hints), hints, options)
    if logged and logged.questions:
        raise BadInput(_WITHOUT_TEXT)
    is_json = suffix in (".json", ".jsonl", ".ndjson") or LOOKS_LIKE_JSON.match(start)
    if options.layout == "json" or (automatic and is_json):
        source = read_items(json_items(lines, hints), hints, options)
        return replace(source, notes=[_WITHOUT_TEXT, *source.notes]) if logged else source
    if automatic and not tabular and hints.form.one_record and (cells := hints.form.one_record("".join(lines()))):
        return Table({name: [value] for name, value in cells.items()})
    return read_text(lines, hints, options, tabular=tabular)


def _recording(log: Lines) -> Iterable[str]:
    return cast(Iterable[str], recording_lines(log(), times=False))


def _beyond_ascii(lines: Iterable[str]) -> str:
    """Quote the place where the encoding first makes a difference, which may be far down the file."""
    line = next(filterfalse(str.isascii, lines), "")
    first = next((at for at, character in enumerate(line) if not character.isascii()), 0)
    return line[max(0, first - 30) : first + 50].strip()
