"""Bytes of any supported kind, read as far as they can be before the columns have roles."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import PurePath

from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.formats.records import binary
from batteries.formats.records.clues import SAMPLE, Clues
from batteries.formats.records.delimited import Lines, read_text
from batteries.formats.records.objects import LOOKS_LIKE_JSON, TOO_DEEP, RecordLines, json_items, read_items
from batteries.formats.records.options import ReadOptions, Unclear, check_size
from batteries.formats.records.table import Table

#: French, Spanish and Catalan, Portuguese, Italian, German, Nordic and Dutch.
_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "áàçéèíïñóòúü", "áàâãçéêíóôõúü", "àéèìóòù", "äéöüß", "äåæéöøü", "áéèëïóöü")
_SIGNS = "\xa0\xad‘’‚“”„«»‹›–—…•·´€£¥¢§©®™°±×÷²½¼¾µªº¿¡"
_GARBLED = re.compile("[a-z][À-ÖØ-Þ]|â€|Â[£\xa0]")
_CONTROLS = re.compile("[\0-\x08]")
_NOT_TEXT = "The file is not a spreadsheet, Parquet, or text in an encoding that it names."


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
    if suffix == ".py":
        raise BadInput("This is a Python module, not a file of records.")
    if binary.is_workbook(data):
        table, sheets = binary.read_workbook(data, clues, options)
        return Source(table, sheets=sheets)
    if binary.is_parquet(data):
        return Source(read_items(binary.parquet_items(data), clues, options.header))
    if data.startswith((b"%PDF-", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff")):
        raise BadInput("The file is a PDF, a picture or an archive. Give a spreadsheet, Parquet or text.")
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
        if len(_CONTROLS.findall(start)) * 10 > len(start):
            raise Unclear(_NOT_TEXT, "--encoding NAME, such as utf-16-le, if it is text")
        is_json = suffix in (".json", ".jsonl", ".ndjson") or LOOKS_LIKE_JSON.match(start)
        if options.layout == "json" or (options.layout is None and is_json):
            return Source(read_items(json_items(lines), clues, options.header), lines, notes=notes)
        return Source(read_text(lines, clues, options, tabular=suffix in (".csv", ".tsv")), lines, notes=notes)
    except RecursionError:
        raise BadInput(f"The JSON {TOO_DEEP}") from None
    except (UnicodeError, LookupError) as error:
        raise BadInput(f"The file cannot be read as {encoding}: {error}.") from None


def _encoding(data: bytes) -> str:
    """Unicode, or the Western text that Excel saves. Nothing in a file tells other code pages apart."""
    if (marked := json.detect_encoding(data)) in ("utf-16", "utf-32"):
        return marked
    try:
        data.decode()
    except UnicodeDecodeError as error:
        lines = list(islice(filterfalse(bytes.isascii, io.BytesIO(data)), SAMPLE))
        if sum(_is_western(line.decode("cp1252", "replace")) for line in lines) >= 0.9 * len(lines):
            return "cp1252"
        number = data.count(b"\n", 0, error.start) + 1
        raise Unclear(
            f"Line {number} is not UTF-8, and the file does not say which encoding it has.",
            "--encoding NAME, such as cp1252 (Western), cp1250 (Central European) or cp1251 (Cyrillic)",
        ) from None
    return "utf-8"


def _is_western(line: str) -> bool:
    """Any bytes decode as cp1252, but those of another encoding seldom spell one Western language."""
    letters = {letter for letter in line.lower() if not letter.isascii()} - set(_SIGNS)
    return any(letters <= set(alphabet) for alphabet in _ALPHABETS) and not _GARBLED.search(line)
