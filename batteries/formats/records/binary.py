"""Spreadsheets and Parquet. Their libraries are imported only when such a file is read."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from typing import Any

import msgspec

from batteries.errors import BadInput
from batteries.formats.records.clues import Clues
from batteries.formats.records.options import ReadOptions, check_shape, check_size
from batteries.formats.records.table import Table, from_rows, quoted

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")


def read_workbook(data: bytes, clues: Clues, options: ReadOptions) -> tuple[Table, tuple[str, ...]]:
    """The chosen sheet, or else the visible one with the most rows; and the names of all sheets."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(_ZIP):
            check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise BadInput(f"There is no sheet “{options.sheet}”. The sheets are {quoted(book.sheet_names)}.")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = [options.sheet] if options.sheet else visible or book.sheet_names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadInput(f"The file cannot be read as a spreadsheet: {error}.") from None
    check_shape(sheet.height, sheet.width)
    rows = ([_shown(cell) for cell in row] for row in (sheet.iter_rows() if sheet.height else ()))
    table = from_rows(rows, clues, options.header, ragged=True)
    notes = [f"Read the sheet “{sheet.name}”, the longest of {quoted(names)}."] * (len(names) > 1)
    return replace(table, notes=notes + table.notes), tuple(book.sheet_names)


def _shown(cell: object) -> str:
    """A cell as the sheet's CSV would have it."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def parquet_items(data: bytes) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_shape(about.num_rows, len(file.schema_arrow))
        check_size(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        texts = (pa.types.is_temporal, pa.types.is_binary, pa.types.is_large_binary)
        schema = pa.schema(f.with_type(pa.string()) if any(t(f.type) for t in texts) else f for f in file.schema_arrow)
        for batch in file.iter_batches(10_000):
            rows = batch.cast(schema).to_pylist(maps_as_pydicts="lossy")
            # Through JSON, so that decimals and NaN are what they would be in any other file.
            yield from msgspec.json.decode(msgspec.json.encode(rows, enc_hook=str))
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"The file cannot be read as Parquet: {error}") from None
