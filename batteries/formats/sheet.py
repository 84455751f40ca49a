"""A spreadsheet in which somebody without the app labels records. Its library is imported only when one is written."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.jsontext import as_text, to_json
from batteries.base.values import Content
from batteries.data.labels import Binding
from batteries.data.records import Record
from batteries.design.examples import prose_in
from batteries.design.policy import Decision
from batteries.design.questions import Noul
from batteries.design.subjects import Subject, member_ids, subject_name

LABELS_SHEET, OPTIONS_SHEET = "To label", "Options"
#: Each row's code names its batch and its place in that. It outlasts sorting, CSV, and ids that get turned into dates.
CODE = re.compile(r"batch-([0-9a-f]{12})-\d+")
MAX_ROWS = 50_000

#: Excel's limits on a cell and on a cell's hint.
_MAX_CELL, _MAX_HINT = 32_767, 255
_TEXT_WIDTH = 70
# What a spreadsheet would run once the sheet is saved as CSV, and what xlsxwriter would take for its own XML.
_ACTIVE = re.compile(r"\s*[=+@＝＋－＠-]|[\t\r]|<r>")
_ADVICE = (
    f"On the sheet “{LABELS_SHEET}”, choose the right answer in each shaded cell. Please leave none out, not even a "
    "hard one. You may sort the rows, but keep the last column. Send the file back as it is, or as CSV."
)


@dataclass(frozen=True)
class Sheet:
    """A workbook, and what its columns and options stand for, by the id of each subject."""

    data: bytes
    bindings: dict[str, Binding]


def row_code(batch_id: str, number: int) -> str:
    """Name a row of a batch, counting from 1."""
    return f"batch-{batch_id}-{number}"


def write_sheet(batch_id: str, records: Sequence[Record], subjects: Sequence[Subject]) -> Sheet:
    """Write each record's id and state beside an empty drop-down for each subject. Labels and meta stay out."""
    import xlsxwriter

    if len(records) > MAX_ROWS:
        raise BadInput(f"A batch has at most {MAX_ROWS:,} records. Hand out several.")
    states = [each.state if isinstance(each.state, dict) else {"text": each.state} for each in records]
    fields = list(dict.fromkeys(name for state in states for name in state))
    headings: list[str] = []
    for name in "id", *map(subject_name, subjects), *fields, "row code":
        headings.append(unused_name(" ".join(_inert(name).split()), headings))
    asked, shown = headings[1 : len(subjects) + 1], headings[len(subjects) + 1 : -1]

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, options = book.add_worksheet(LABELS_SHEET), book.add_worksheet(OPTIONS_SHEET)
        bold, text = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        answer = book.add_format({"num_format": "@", "valign": "top", "bg_color": "#FFF8DC", "border": 4})
        code = book.add_format({"font_color": "#808080", "valign": "top"})
        first, last = len(fields) + 1, len(headings) - 1
        _write_row(sheet, 0, ["id", *shown, *asked, headings[-1]], bold)
        for number, (record, state) in enumerate(zip(records, states, strict=True), 1):
            cells = ["" if state.get(name) is None else as_text(state[name]) for name in fields]
            _write_row(sheet, number, [record.id, *cells], text)
            for column in range(first, last):
                sheet.write_blank(number, column, None, answer)
            sheet.write_string(number, last, row_code(batch_id, number), code)
        sheet.set_column(0, 0, 12)
        for column, name in enumerate(fields, 1):
            longest = max(len(as_text(state.get(name))) for state in states)
            sheet.set_column(column, column, min(max(longest, len(name)) + 4, _TEXT_WIDTH))
        sheet.set_column(first, last, 24)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(records), last)

        options.write_string(0, 0, _ADVICE)
        options.set_column(0, 0, 30)
        options.set_column(1, 1, 100)
        bindings, row = {}, 2
        for column, (subject, heading) in enumerate(zip(subjects, asked, strict=True), first):
            listed, question = _options(subject), _question(subject)
            _write_row(options, row, [heading, question], bold)
            for offset, option in enumerate(listed, row + 1):
                _write_row(options, offset, option, text)
            drop_down = {
                "validate": "list",
                "source": f"={OPTIONS_SHEET}!$A${row + 2}:$A${row + 1 + len(listed)}",
                "input_message": _hint(question, listed),
                "error_message": f"Choose one from the list. The sheet “{OPTIONS_SHEET}” describes them.",
            }
            sheet.data_validation(1, column, len(records), column, drop_down)
            names = (to_json(_inert(name)) for name, _ in listed)
            bindings[subject.id] = Binding(column=heading, meanings=dict(zip(names, member_ids(subject), strict=True)))
            row += len(listed) + 2
    return Sheet(file.getvalue(), bindings)


def _write_row(sheet: Any, row: int, cells: Sequence[str], style: Any) -> None:
    for column, cell in enumerate(cells):
        sheet.write_string(row, column, _cut(_inert(cell), _MAX_CELL), style)


def _inert(text: str) -> str:
    return f"'{text}" if _ACTIVE.match(text) else text


def _cut(text: str, limit: int) -> str:
    """Shorten text to a limit of Excel's, which counts an emoji as two."""
    units = text.encode("utf-16-le")
    return text if len(units) <= 2 * limit else units[: 2 * limit - 2].decode("utf-16-le", "ignore") + "…"


def _question(subject: Subject) -> str:
    return "What should happen to the record?" if isinstance(subject, Decision) else _words(subject.instructions)


def _options(subject: Subject) -> list[tuple[str, str]]:
    """List each member's name and description, without the examples, which are labelled records."""
    if isinstance(subject, Noul):
        return [("no", _words(subject.false)), ("yes", _words(subject.true))]
    if isinstance(subject, Decision):
        return [(each.name, "" if each.automatic else "A person decides.") for each in subject.outcomes]
    return [(option.name, _words(option.description)) for option in subject.options]


def _words(content: Content | None) -> str:
    return as_text(prose_in(content) or "")


def _hint(question: str, options: Sequence[tuple[str, str]]) -> str:
    """Word what a selected cell shows: the question, and the descriptions if they fit."""
    whole = "\n".join([question, *(f"{name}: {meaning}" for name, meaning in options if meaning)]).strip()
    pointer = f"\nSee the sheet “{OPTIONS_SHEET}”."
    hint = whole if _cut(whole, _MAX_HINT) == whole else _cut(question, _MAX_HINT - len(pointer)) + pointer
    return re.sub("[\0-\t\v-\x1f]", " ", hint)  # XML cannot hold them
