"""Spreadsheets and Parquet. Their libraries are imported only when such a file is read."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, time
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec

from batteries.base.errors import BadInput
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import Batch, RecordLines, from_batches, is_record_line, read_items
from batteries.formats.records.options import ReadOptions, check_shape, check_size
from batteries.formats.records.table import Table, from_rows, held_once, quoted

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")


@contextmanager
def _workbook(data: bytes) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(_ZIP):
            check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadInput(f"The file cannot be read as a spreadsheet: {error}.") from None


def sheet_names(data: bytes) -> list[str]:
    with _workbook(data) as book:
        return book.sheet_names


def read_workbook(data: bytes, hints: ColumnHints, options: ReadOptions) -> Table:
    """The chosen sheet, or else the visible one with the most rows."""
    from python_calamine import SheetVisibleEnum

    with _workbook(data) as book:
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise BadInput(f"There is no sheet “{options.sheet}”. The sheets are {quoted(book.sheet_names)}.")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = [options.sheet] if options.sheet else visible or book.sheet_names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height)
    check_shape(sheet.height, sheet.width)
    rows = ([_shown(cell) for cell in row] for row in (sheet.iter_rows() if sheet.height else ()))
    table = from_rows(rows, hints, options, ragged=True)
    notes = [f"Read the sheet “{sheet.name}”, the longest of {quoted(names)}."] * (len(names) > 1)
    return replace(table, notes=notes + table.notes)


def _shown(cell: object) -> str:
    """A cell as the sheet's CSV would have it."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def read_parquet(data: bytes, hints: ColumnHints) -> Table | RecordLines:
    rest = _parquet_batches(data)
    size, first = next(rest, (0, {}))
    batches = chain([(size, first)], rest)
    if size and is_record_line({name: values[0] for name, values in first.items()}):
        rows = (dict(zip(batch, row, strict=True)) for _, batch in batches for row in zip(*batch.values(), strict=True))
        return read_items(rows, hints, ReadOptions())
    return from_batches(batches)


def _parquet_batches(data: bytes) -> Iterator[Batch]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def values(column: Any) -> list[Any]:
        if pa.types.is_temporal(column.type) or column.type in (pa.binary(), pa.large_binary()):
            column = column.cast(pa.string())
        if column.type in (pa.string(), pa.large_string()):
            return held_once(column.to_pylist())
        # Through JSON, so that decimals and NaN are what they would be in any other file.
        found = msgspec.json.encode(column.to_pylist(maps_as_pydicts="lossy"), enc_hook=str)
        return held_once(msgspec.json.decode(found))

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_shape(about.num_rows, len(file.schema_arrow))
        check_size(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        for batch in file.iter_batches(10_000, use_threads=False):
            yield len(batch), dict(zip(batch.schema.names, map(values, batch.columns), strict=True))
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"The file cannot be read as Parquet: {error}") from None
