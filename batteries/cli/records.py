"""`batteries records`: a file as record lines. Other commands read records with the same options."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import get_args

from batteries.cli import DONE
from batteries.cli.common import check_out, open_battery, tell, write_out
from batteries.data.records import Records
from batteries.data.spellings import Numbering
from batteries.design.battery import Battery
from batteries.formats.records.options import DecimalMark, LabelsInState, Layout
from batteries.workflows.records import ReadOptions, read_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet or text")
    parser.add_argument("--battery", type=Path, help="says which columns are labels, and which fields are sent")
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: standard output")
    add_reading_arguments(parser)


def add_reading_arguments(parser: ArgumentParser) -> None:
    """Add the options of every command that reads records."""
    add = parser.add_argument_group(
        "reading records", "A column is given by its name, or its number from 1."
    ).add_argument
    add("--state-columns", action="extend", type=_names, metavar="A,B", help="the columns that the model sees")
    add("--id-column", metavar="COLUMN", help="default: the column named id")
    add(
        "--label",
        action="append",
        type=_label,
        metavar="COLUMN=KEY",
        help="a column that labels a question or decision",
    )
    add("--noul-list", action="append", metavar="COLUMN", help="a column that lists the Nouls that hold")
    add(
        "--meaning", action="append", type=_meaning, metavar="KEY:LABEL=NAME", help="the option that a label stands for"
    )
    add("--score-numbers", choices=get_args(Numbering), help="whether numbers are a Score's rung names or positions")
    add("--header", action="store_const", const=True, help="the table has a header")
    add("--no-header", action="store_const", const=False, dest="header", help="the first row is a record")
    add("--footer", type=int, metavar="ROWS", help="how many of the last rows are not records")
    add("--layout", choices=get_args(Layout), help="how plain text is divided, JSON, or the cells' separator")
    add("--separator-line", metavar="TEXT", help="a line that stands between records, as in --separator-line=---")
    add("--decimal-mark", choices=get_args(DecimalMark), help="for numbers such as 1,250 and 1.250")
    add("--labels-in-state", choices=get_args(LabelsInState), help="for a part of the state that gives labels away")
    add("--sheet", metavar="NAME", help="default: the longest")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: Unicode, or else detected)")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _label(text: str) -> tuple[str, ...]:
    return _parts(r"(.+)=(.+)", text, "COLUMN=KEY, such as category=intent")


def _meaning(text: str) -> tuple[str, ...]:
    return _parts(r"(.+?):(.+)=(.+)", text, "KEY:LABEL=NAME, such as queue:invoices=BILLING")


def _parts(pattern: str, text: str, form: str) -> tuple[str, ...]:
    if match := re.fullmatch(pattern, text):
        return match.groups()
    raise ArgumentTypeError(f"write it as {form}")


def reading_options(options: Namespace) -> ReadOptions:
    """Collect the options that `add_reading_arguments` added."""
    return ReadOptions(
        layout=options.layout,
        separator_line=options.separator_line,
        decimal_mark=options.decimal_mark,
        labels_in_state=options.labels_in_state,
        header=options.header,
        footer=options.footer,
        sheet=options.sheet,
        encoding=options.encoding,
        state_columns=tuple(options.state_columns or ()),
        id_column=options.id_column,
        labels=tuple(options.label or ()),
        noul_lists=tuple(options.noul_list or ()),
        numbering=options.score_numbers,
        meanings=tuple(options.meaning or ()),
    )


def open_records(path: Path, battery: Battery | None, options: Namespace, *, resolve: bool = True) -> Records:
    """Read a file as the options say, and tell the user what was skipped, guessed or left unmatched."""
    read = read_file(path, battery, reading_options(options), resolve=resolve)
    for note in read.notes:
        tell(note)
    return read.records


def run(options: Namespace) -> int:
    check_out(options.out, options.file, options.battery)
    battery = open_battery(options.battery) if options.battery else None
    write_out(options.out, open_records(options.file, battery, options).lines())
    return DONE
