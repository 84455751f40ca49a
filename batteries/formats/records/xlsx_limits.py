"""Keeping the memory for an xlsx file in step with what it holds.

The reader takes memory for every cell up to the furthest that is filled, so one stray cell can cost gigabytes. It also
copies a shared text into each cell that refers to it.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable

from batteries.base.errors import BadInput
from batteries.formats.records.options import MAX_BYTES, check_shape, check_size

#: A sheet is left as it is if it spans no more cells than this, or than its XML has bytes.
_SMALL_AREA = 2_000_000
_MAX_CELLS_PER_FILLED = 100
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_CELL = re.compile(rb'(<(?:\w+:)?c\s(?:[^>]*?\s)?r=")([A-Z]{1,3})(\d{1,9})(?=")')
_FILLED_CELL = re.compile(_CELL.pattern + rb"[^>]*(?<!/)>(?!</)")
_SHARED_TEXTS = "xl/sharedStrings.xml"
_SHARED_CELL = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_MIN_CELL_BYTES = len('<c t="s"><v>0</v></c>')


def check_unpacked_size(data: bytes) -> None:
    """Refuse a workbook that is too large once it is unpacked and its shared texts are in their cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        check_size(sum(part.file_size for part in book.infolist()))
        if _SHARED_TEXTS not in book.namelist():
            return
        sizes = dict(enumerate(map(len, book.read(_SHARED_TEXTS).split(b"si>")[1::2])))
        for sheet in _sheets(book):
            if max(sizes.values(), default=0) * sheet.file_size // _MIN_CELL_BYTES > MAX_BYTES:
                uses = Counter(_SHARED_CELL.findall(book.read(sheet)))
                check_size(sum(sizes.get(int(text), 0) * count for text, count in uses.items()))


def without_gaps(data: bytes) -> bytes:
    """Give the same workbook, in which a mostly empty sheet has one empty row or column for each run of them."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        closed = {part.filename: xml for part in _sheets(book) if (xml := _closed(book, part))}
        if not closed:
            return data
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
            for name in book.namelist():
                copy.writestr(name, closed.get(name) or book.read(name))
    return stream.getvalue()


def _sheets(book: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [part for part in book.infolist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename)]


def _closed(book: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes | None:
    allowed = max(_SMALL_AREA, part.file_size)
    with book.open(part) as stream:
        declared = _DIMENSION.search(stream.read(4096))
    if declared and _column_number(declared[1]) * int(declared[2]) <= allowed:
        return None
    xml = book.read(part)
    letters, numbers, filled = set(), set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[2])
        numbers.add(int(cell[3]))
        filled += 1
    if not filled or max(map(_column_number, letters)) * max(numbers) <= allowed:
        return None
    rows, columns = _renumbered(numbers), _renumbered(map(_column_number, letters))
    check_shape(len(rows), len(columns))
    if max(rows.values()) * max(columns.values()) > max(_SMALL_AREA, _MAX_CELLS_PER_FILLED * filled):
        raise BadInput("A sheet's cells are scattered too widely to be a table. Copy the table to a new workbook.")
    names = {name: _column_name(columns[_column_number(name)]) for name in letters}
    # A cell without a value is not read, so it does not matter where it goes.
    return _CELL.sub(lambda cell: b"%s%s%d" % (cell[1], names.get(cell[2], b"A"), rows.get(int(cell[3]), 1)), xml)


def _renumbered(used: Iterable[int]) -> dict[int, int]:
    numbers, before, new = {}, 0, 0
    for number in sorted(used):
        new += min(number - before, 2)
        numbers[number], before = new, number
    return numbers


def _column_number(name: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(name)))


def _column_name(number: int) -> bytes:
    rest, letter = divmod(number - 1, 26)
    return (_column_name(rest) if rest else b"") + bytes([ord("A") + letter])
