"""Spreadsheets. Their library is imported only when one is read."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, time
from typing import TYPE_CHECKING

from batteries.base.errors import BadInput
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.options import ReadOptions, check_shape
from batteries.formats.records.table import Table, from_rows, quoted
from batteries.formats.records.xlsx_limits import check_unpacked_size, without_gaps

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Tell whether a file starts as a spreadsheet does."""
    return data.startswith((_ZIP, _OLD_EXCEL))


@contextmanager
def _workbook(data: bytes) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(_ZIP):
            check_unpacked_size(data)
            data = without_gaps(data)
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BadInput(f"The file cannot be read as a spreadsheet: {error}.") from None


def sheet_names(data: bytes) -> list[str]:
    """List a workbook's sheets, the hidden ones included."""
    with _workbook(data) as book:
        return book.sheet_names


def read_workbook(data: bytes, hints: ColumnHints, options: ReadOptions) -> Table:
    """Read the chosen sheet, or else the visible one with the most rows."""
    from python_calamine import SheetVisibleEnum

    with _workbook(data) as book:
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise BadInput(f"There is no sheet “{options.sheet}”. The sheets are {quoted(book.sheet_names)}.")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = [options.sheet] if options.sheet else visible or book.sheet_names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height)
    check_shape(sheet.height, sheet.width)
    rows = ([_as_csv_cell(cell) for cell in row] for row in (sheet.iter_rows() if sheet.height else ()))
    table = from_rows(rows, hints, options, ragged=True)
    notes = [f"Read the sheet “{sheet.name}”, the longest of {quoted(names)}."] if len(names) > 1 else []
    return replace(table, notes=notes + table.notes, decimal_mark="point")


def _as_csv_cell(cell: object) -> str:
    """Write a cell as the sheet's CSV would have it."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)
