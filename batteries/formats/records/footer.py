"""The rows that spreadsheets and reports put under a table: totals, dates of export and the like."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise, zip_longest

from batteries.base.words import counted
from batteries.data.field_values import as_number
from batteries.formats.records.hints import is_prose
from batteries.formats.records.options import MAX_FOOTER_ROWS, Unclear

#: A row that is not empty, with its number in the file.
Numbered = tuple[int, Sequence[str]]

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = rf"(\d+[-/.:]\d | \d\d\d\d | \d+\ {_MONTH} | {_MONTH}\ \d)"
_WORDING = re.compile(
    r"""\W*(
        (grand\ |sub)?(totals?|sum|count|average|summe|gesamt|totale|totaal)((\ \w+)?\W*\d[\d.,\ ]*\w*)?
        | [\d.,]+\ (rows?|records?|results?)(\ \w+)?
        | (report\ |data\ |last\ )?(exported|generated|printed|downloaded|updated)\b(?!.*\b(i|my|it|and|but)\b)
            (: | :?\ (\w+[,:]?\ ){0,4}DATE.* | \ (by|(?<=exported\ )from)(\ \S+){1,5})
        | page\ \d+(\ of\ \d+)? | end\ of\ (report|file|data) | source:.{0,60} | (©|copyright\ [(©\d]).{0,80}
    )\W* | [-=_+|\ ]{3,}""".replace("DATE", _DATE),
    re.IGNORECASE | re.VERBOSE,
)


def footer_size(rows: Sequence[Numbered], found: int = 0) -> int:
    """Count the last rows that are plainly a footer. Raises Unclear for rows that could be either."""
    rest = rows[: len(rows) - found]
    filled = [{at for at, cell in enumerate(row) if cell.strip()} for _, row in rest]
    worded = [_is_worded(row) for _, row in rest]
    steps = [after - before for (before, _), (after, _) in pairwise(rest)]
    for start in range(max(1, len(rows) - MAX_FOOTER_ROWS), len(rest)):
        counts = Counter(chain.from_iterable(filled[:start]))
        always, common = ({at for at, count in counts.items() if count >= least} for least in (start, start / 2))
        sparse = all(always - cells for cells in filled[start:])
        announced = worded[start] and sum(worded[:start]) * 2 < start
        if announced and all(worded[start:]) and all(common - cells for cells in filled[start:]):
            return footer_size(rows, len(rows) - start)
        last = start == len(rest) - 1
        after_gap = steps[start - 1] > min(steps)
        cut_short = len(rest[start][1]) < min(len(row) for _, row in rest[:start])
        # A row with a sentence in the column of texts, or with that and its id, is a record that awaits its labels.
        cells, text = rest[start][1], _longest_column(rest[:start])
        awaits_labels = text in filled[start] and (is_prose(cells[text]) or (text > 0 and 0 in filled[start]))
        bare = start >= 5 and len(always & filled[start]) * 2 <= len(always) and not awaits_labels
        if (sparse and (announced or after_gap or (last and (cut_short or bare)))) or (last and announced):
            number, row = rest[start]
            raise Unclear(
                f"Row {number:,}, “{first_cell(row)[:60]}”, is unlike the rows above it, and could be a footer or a "
                "record.",
                "footer",
                f"--footer {len(rows) - start} to leave out {counted(len(rows) - start, 'row')} at the end, "
                "or --footer 0 to keep every row",
            )
    return found


def _longest_column(rows: Sequence[Numbered]) -> int:
    columns = zip_longest(*(row for _, row in rows[-20:]), fillvalue="")
    lengths = [sum(map(len, column)) for column in columns]
    return lengths.index(max(lengths))


def _is_worded(row: Sequence[str]) -> bool:
    """Tell whether a row reads as a footer does."""
    # It takes a number to tell “Total tickets” from “Total rubbish”, and that may be in the next cell.
    first, *rest = filter(None, map(str.strip, row))
    texts = [first, *(f"{first} {cell}" for cell in rest[:1] if as_number(cell) is not None)]
    return len(first) < 120 and any(map(_WORDING.fullmatch, texts))


def first_cell(row: Sequence[str]) -> str:
    """Give the first cell that is filled."""
    return next(filter(None, map(str.strip, row)))
