"""Bytes of any supported kind, read as far as they can be before the columns have roles."""

import io
import json
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import PurePath

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.formats.records import binary
from batteries.formats.records.delimited import read_text
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import LOOKS_LIKE_JSON, TOO_DEEP, RecordLines, json_items, read_items
from batteries.formats.records.options import ReadOptions, Unclear, check_size
from batteries.formats.records.table import Table
from batteries.formats.text import unfenced

Source = Table | RecordLines

_CONTROLS = re.compile("[\0-\x08]")


def read_source(data: bytes, name: str, battery: Battery | None, options: ReadOptions) -> Source:
    """`name` is the file's, and is empty for pasted text. The content counts for more than the extension."""
    check_size(len(data))
    suffix, hints = PurePath(name).suffix.lower(), ColumnHints(battery)
    if suffix == ".py":
        raise BadInput("This is a Python module, not a file of records.")
    if data.startswith((b"%PDF-", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff")):
        raise BadInput("The file is a PDF, a picture or an archive. Give a spreadsheet, Parquet or text.")
    source: Source
    if binary.is_workbook(data):
        source = binary.read_workbook(data, hints, options)
    elif binary.is_parquet(data):
        source = binary.read_parquet(data, hints)
    else:
        source = _from_text(data, suffix, hints, options)
    if isinstance(source, Table) and not len(source):
        raise BadInput("There are no records in it.")
    return source


def lines_of(data: bytes, encoding: str | None) -> Iterable[str]:
    """In the encoding that the user named, or else as Unicode. Nothing in a file tells other encodings apart."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data))
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def _from_text(data: bytes, suffix: str, hints: ColumnHints, options: ReadOptions) -> Source:
    data = unfenced(data)
    lines = partial(lines_of, data, options.encoding)
    try:
        start = "".join(line[:1000] for line in islice(lines(), 100))
        if len(_CONTROLS.findall(start)) * 10 > len(start):
            raise Unclear(
                "The file is not a spreadsheet, Parquet or UTF-8 text.",
                "encoding",
                "--encoding NAME, such as utf-16-le, if it is other text",
            )
        is_json = suffix in (".json", ".jsonl", ".ndjson") or LOOKS_LIKE_JSON.match(start)
        if options.layout == "json" or (options.layout is None and is_json):
            return read_items(json_items(lines), hints, options)
        return read_text(lines, hints, options, tabular=suffix in (".csv", ".tsv"))
    except RecursionError:
        raise BadInput(f"The JSON {TOO_DEEP}") from None
    except UnicodeDecodeError as error:
        before = data[: data.find(error.object) + error.start + 1]  # the error holds only the piece being decoded
        raise Unclear(
            f"Line {len(before.splitlines()):,} is not {'in that encoding' if options.encoding else 'UTF-8 text'}. "
            "Save the file as UTF-8 (“CSV UTF-8” in Excel), or say which encoding it has.",
            "encoding",
            "--encoding cp1252 for a CSV from Excel in Western Europe and the Americas, cp1250 in Central Europe, "
            "or cp1251 for Cyrillic",
        ) from None
    except (UnicodeError, LookupError) as error:
        raise BadInput(f"The file cannot be read as {options.encoding}: {error}.") from None
