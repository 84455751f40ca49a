"""What a user may say about a file of records, and the limits on one."""

from dataclasses import dataclass
from typing import Literal, get_args

from batteries.base.errors import BadInput
from batteries.data.spellings import Numbering

MAX_BYTES = 2**30
MAX_RECORDS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_FOOTER_ROWS = 10

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ","}
#: How text is divided: into a record for each line, paragraph or section (between two or more blank lines), or one
#: for the whole; or into cells by one of SEPARATORS.
Layout = Literal["lines", "paragraphs", "sections", "whole", "json", "tab", "semicolon", "bar", "comma"]
DECIMAL_MARKS = {"point": ".", "comma": ","}
DecimalMark = Literal["point", "comma"]
LabelsInState = Literal["hold-back", "send"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left out is worked out from the file.

    A column is given by its name or its number from 1, and a key inside a column's objects as `column.key`.
    """

    layout: Layout | None = None
    #: A line of plain text that stands between records, such as `---`.
    separator_line: str | None = None
    header: bool | None = None
    #: How many of the last rows that are not empty are no records.
    footer: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    state_columns: tuple[str, ...] = ()
    id_column: str | None = None
    #: Pairs of a column, and the question or decision that it labels.
    labels: tuple[tuple[str, str], ...] = ()
    #: Columns that list the Nouls that hold.
    noul_lists: tuple[str, ...] = ()
    numbering: Numbering | None = None
    #: A question or decision, one of its labels as typed, and the name of what that label means.
    meanings: tuple[tuple[str, str, str], ...] = ()
    #: What comes before the decimals, for cells such as 1,250 and 1.250.
    decimal_mark: DecimalMark | None = None
    #: What to do with a part of the state that seems to give labels away.
    labels_in_state: LabelsInState | None = None

    def __post_init__(self) -> None:
        if (self.footer or 0) < 0:
            raise BadInput("A footer cannot have fewer than 0 rows.")
        for name, choices in ("layout", Layout), ("decimal_mark", DecimalMark), ("labels_in_state", LabelsInState):
            if getattr(self, name) not in (None, *get_args(choices)):
                raise BadInput(f"{name} is one of {', '.join(get_args(choices))}.")


class Unclear(BadInput):
    """A question for the user. `option` is the one of ReadOptions that settles it, and `flags` how to give it."""

    def __init__(self, message: str, option: str, flags: str) -> None:
        super().__init__(message)
        self.option, self.flags = option, flags


def check_size(size: int) -> None:
    """Refuse a file of too many bytes, as it is or once unpacked."""
    if size > MAX_BYTES:
        raise BadInput(f"The file holds more than {MAX_BYTES >> 30} GB, which is the limit. Split it.")


def check_shape(rows: int, columns: int = 1) -> None:
    """Refuse a table with too many rows, columns or cells."""
    _check(rows, MAX_RECORDS, "records")
    _check(columns, MAX_COLUMNS, "columns")
    check_cells(rows * columns)


def check_cells(cells: int) -> None:
    """Refuse a file with too many values."""
    _check(cells, MAX_CELLS, "cells")


def _check(found: int, limit: int, noun: str) -> None:
    if found > limit:
        raise BadInput(f"The file has more than {limit:,} {noun}, which is the limit. Split it.")
