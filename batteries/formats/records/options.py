"""What a user may say about a file of records, and the limits on one."""

from dataclasses import dataclass
from typing import Literal

from batteries.base.errors import BadInput
from batteries.data.spellings import Numbering

MAX_BYTES = 2**30
MAX_RECORDS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_FOOTER_ROWS = 10

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ","}
#: How text is divided: into a record for each line or paragraph, or into cells by one of SEPARATORS.
Layout = Literal["lines", "paragraphs", "json", "tab", "semicolon", "bar", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """What is left out is worked out from the file. A column is given by its name, or its number from 1."""

    layout: Layout | None = None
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

    def __post_init__(self) -> None:
        if (self.footer or 0) < 0:
            raise BadInput("A footer cannot have fewer than 0 rows.")


class Unclear(BadInput):
    """The user has to choose. `option` is the one of ReadOptions that settles it, and `flags` how to give it."""

    def __init__(self, message: str, option: str, flags: str) -> None:
        super().__init__(message)
        self.option, self.flags = option, flags


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadInput(f"The file holds more than {MAX_BYTES >> 30} GB, which is the limit. Split it.")


def check_shape(rows: int, columns: int = 1) -> None:
    limits = (rows, MAX_RECORDS, "records"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for found, most, noun in limits:
        if found > most:
            raise BadInput(f"The file has more than {most:,} {noun}, which is the limit. Split it.")
