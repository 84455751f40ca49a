"""Text that is not JSON: cells between separators, or a record for each line or block of lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse, islice, pairwise

from batteries.base.errors import BadInput
from batteries.base.typed import loose
from batteries.formats.records.header import asks_the_reader, find_header
from batteries.formats.records.hints import SAMPLE, ColumnHints, repeats
from batteries.formats.records.options import MAX_CELL_CHARACTERS, SEPARATORS, ReadOptions, Unclear
from batteries.formats.records.paragraphs import BLOCK_LAYOUTS, Division, divide, find_division
from batteries.formats.records.table import Table, from_rows

#: Gives the lines of a text from its start, each with its line end.
Lines = Callable[[], Iterable[str]]

_NO_SEPARATOR = "\uffff"
_EXCEL_HINT = re.compile(r"sep=.\s*$")
_MARKDOWN_RULE = re.compile(r"\|[ :]*-{3}[ :|-]*$")
_LABEL_SHAPE = re.compile(r"[\w/&-]+( [\w/&-]+){0,2}")
#: Words of what a comma sets off in a sentence. However often that comes, it is no label.
_ASIDES = re.compile(
    r"\b(hi|hello|hey|dear|good|ok|okay|well|so|also|and|but|sorry|please|thanks?|again|yes|no|however|i|me|my|you|it)\b"
)

csv.field_size_limit(MAX_CELL_CHARACTERS)


class _BadQuotes(BadInput):
    pass


def read_text(lines: Lines, hints: ColumnHints, options: ReadOptions, *, tabular: bool) -> Table:
    """Read text as a table. `tabular` says that the file's name promises one, so a single column may be quoted too."""
    if options.separator_line or options.layout in BLOCK_LAYOUTS:
        return _blocks(lines, Division(options.layout, options.separator_line), hints, options)
    top = [line[:10_000] for line in islice(lines(), SAMPLE)]
    first = next((line.strip().strip('"') for line in top if line.strip()), "")
    layout = options.layout or _separator(top, hints)
    if layout is None and not hints.names_text(first):
        layout = _set_off(top, hints, tabular=tabular)
    if layout in SEPARATORS:
        return _cells(lines, top, SEPARATORS[layout], hints, options)
    header = True if options.header is None and hints.names_text(first) else options.header
    # A list of messages seldom has a header, so none is sought unless a form's question stands where it would.
    listed = replace(options, header=header if asks_the_reader(first) else bool(header))
    if layout is None and (tabular or header or _has_quoted_break(top)):
        with suppress(_BadQuotes):  # then the quotes belong to the text
            return from_rows(
                _rows(lines(), _NO_SEPARATOR), hints, replace(options, header=header) if tabular else listed
            )
    if layout is None and not tabular and (division := find_division(top)):
        return _blocks(lines, division, hints, listed)
    return from_rows(([line.strip()] for line in lines()), hints, listed)


def _blocks(lines: Lines, division: Division, hints: ColumnHints, options: ReadOptions) -> Table:
    rows = ([text] for text in divide(lines(), division))
    table = from_rows(rows, hints, replace(options, header=bool(options.header)))
    return replace(table, notes=[division.note, *table.notes])


def _rows(lines: Iterable[str], separator: str, *, spaced: bool = False) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    done = 0
    try:
        for row in reader:
            done = reader.line_num
            yield row
    except csv.Error as error:
        if "limit" in str(error):
            raise BadInput(f"Line {done + 1} has a cell of more than {MAX_CELL_CHARACTERS:,} characters.") from None
        raise _BadQuotes(
            f"Line {done + 1} opens a quoted cell that does not end in a quote. Inside a quoted cell, write a quote "
            'as two ("").'
        ) from None


def _cells(lines: Lines, top: list[str], separator: str, hints: ColumnHints, options: ReadOptions) -> Table:
    def body() -> Iterable[str]:
        rest = islice(lines(), 1 if top and _EXCEL_HINT.match(top[0]) else 0, None)
        return filterfalse(_MARKDOWN_RULE.match, rest) if separator == "|" else rest

    def even() -> bool:
        return len({line.count(separator) for line in body() if line.strip()}) == 1

    def unquoted() -> Table:
        return from_rows((line.rstrip("\r\n").split(separator) for line in body()), hints, options)

    first = next((line.strip() for line in top if separator in line), "")
    spaced = first.count(separator) == first.count(f"{separator} ")
    try:
        table = from_rows(_rows(body(), separator, spaced=spaced), hints, options)
    except _BadQuotes:
        if separator == "\t" or even():
            return unquoted()
        raise
    # Two stray quotes can pair up and swallow the rows between them.
    swallowed = separator == "\t" and any("\t" in cell for column in table.columns.values() for cell in column)
    return unquoted() if swallowed and even() and len(unquoted()) > len(table) else table


def _separator(top: list[str], hints: ColumnHints) -> str | None:
    """Name the separator that makes a table of these lines, if any does."""
    evidence = {name: _evidence(top, separator, hints) for name, separator in SEPARATORS.items()}
    best = max(evidence, key=evidence.__getitem__)
    return best if evidence[best][0] else None


def _set_off(top: list[str], hints: ColumnHints, *, tabular: bool) -> str | None:
    """Name the separator before labels that were typed as in a sentence, with a space after it."""
    for name, separator in SEPARATORS.items():
        for end, edge in _edges(top, separator).items():
            words = set(edge)
            # Labels need not repeat in a short file. Many sentences start with a word set off, but few end with one.
            last = tabular and end == -1 and len(edge) > 2 and all(word[:1].isalpha() for word in words)
            likely = repeats(edge) or last or any("_" in word for word in words)
            if sum(word in hints.members or word in hints.nouls for word in map(loose, edge)) * 2 > len(edge):
                return name
            if (
                len(words) > 1
                and likely
                and all(_LABEL_SHAPE.fullmatch(w) and not _ASIDES.search(w.lower()) for w in words)
            ):
                raise Unclear(
                    f"Each line has a word or two, such as “{edge[0]}”, set off by a {name}. Say whether that is "
                    "a column of labels or a part of the text.",
                    "layout",
                    f"--layout {name}, or --layout lines",
                )
    return None


def _evidence(top: list[str], separator: str, hints: ColumnHints) -> tuple[int, float]:
    """Rate a separator: 2 for a header that we know, 1 for rows that it divides, or 0; then how even they are."""
    rows = [row for row in csv.reader(top, delimiter=separator) if "".join(row).strip()]
    if not any(len(row) > 1 for row in rows):
        return 0, 0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    evenness = count / len(rows) if width > 1 else 0
    at = find_header(rows, hints)
    if at is not None and len(rows[at]) > 1 and any(map(hints.names_column, rows[at])):
        return 2, evenness
    body = rows[at or 0 :]
    if separator in ",;" and not any(line.startswith('"') for line in top) and _are_sentences(body, hints):
        return 0, evenness
    return int(sum(_divided(row, separator) for row in body) * 2 > len(body)), evenness


def _are_sentences(rows: list[list[str]], hints: ColumnHints) -> bool:
    """Tell whether rows are sentences typed without a space after the comma: no column could be ids or labels."""

    def are_clauses(cells: list[str]) -> bool:
        phrases = [cell.lower() for cell in cells if " " in cell.strip() and loose(cell) not in hints.members]
        asides = any(map(_ASIDES.search, phrases))
        wordy = asides or (not repeats(cells) and any(len(phrase.split()) > 2 for phrase in phrases))
        return wordy and len(phrases) * 2 > len(cells)

    firsts, lasts = [row[0] for row in rows], [row[-1] for row in rows if len(row) > 1]
    runs_on = sum(cell[:1].islower() for cell in lasts) * 2 > len(lasts)
    return runs_on and are_clauses(firsts) and are_clauses(lasts)


def _divided(row: list[str], separator: str) -> bool:
    """Tell cells from a sentence, where a space or the end follows a comma or semicolon that is in no number."""
    if separator in "\t|":
        return len(row) > 2 or (len(row) == 2 and bool(row[0]))
    return any(after[:1].strip() and not _in_number(before, after) for before, after in pairwise(row))


def _in_number(before: str, after: str) -> bool:
    return bool(re.search(r"(^|\s)\W?\d+$", before[-20:]) and re.match(r"\d{2,3}(\W|$)", after))


def _edges(top: list[str], separator: str) -> dict[int, list[str]]:
    """Give what comes after the last separator and before the first, if nearly every line has one."""
    lines = [line for line in top if line.strip()]
    parts = [line.split(separator) for line in lines if separator in line]
    ends = (-1, 0) if len(parts) > 0.8 * len(lines) else ()
    return {end: [part[end].strip().strip('"') for part in parts] for end in ends}


def _has_quoted_break(top: list[str]) -> bool:
    """Tell whether a quoted cell runs over lines, as one with a line break does when copied from a spreadsheet."""
    return any(line.startswith('"') and line.count('"') % 2 for line in top)
