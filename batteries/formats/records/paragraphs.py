"""Plain text as records: one for each line, paragraph or section, or one for all of it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from batteries.formats.records.options import Layout, Unclear

_RULE = re.compile(r"([-=_*~#])\1{2,}")
#: A paragraph that opens a letter and is no message by itself: a greeting, or the headers of an email.
_OPENING = re.compile(r"(\S+ ){0,4}\S+,|(?i:(hi|hello|hey|dear)( \w+){0,2}[!:.]?|((from|to|cc|date|subject): .*\n?)+)")
_MAX_PARAGRAPH_LINES = 30
_MIN_WRAPPED_LENGTH = 50


class Division(NamedTuple):
    """How a text is divided. A `separator_line` goes before the layout."""

    layout: Layout | None
    separator_line: str | None = None

    @property
    def note(self) -> str:
        if self.separator_line:
            return f"The line “{self.separator_line}” separates the records."
        return _NOTES[self.layout]


_NOTES: dict[Layout | None, str] = {
    "paragraphs": "Blank lines separate the records.",
    "sections": "Two or more blank lines separate the records.",
    "whole": "All of the text is one record.",
}
BLOCK_LAYOUTS = tuple(_NOTES)


def divide(lines: Iterable[str], division: Division) -> Iterator[str]:
    """Give each record's text, without the blank lines around it."""
    blank_lines = 0

    def separates(line: str) -> bool:
        nonlocal blank_lines
        if division.separator_line:
            return line.strip() == division.separator_line.strip()
        blank_lines = 0 if line.strip() else blank_lines + 1
        return division.layout != "whole" and blank_lines > (1 if division.layout == "sections" else 0)

    return filter(None, ("\n".join(block).strip("\n") for block in _blocks(lines, separates)))


def find_division(top: list[str]) -> Division | None:
    """Work out from a text's first lines how its records are divided. None means that each line is one."""
    paragraphs = [text.split("\n") for text in divide(top, Division("paragraphs"))]
    openings = _openings(top)
    if rule := next((line.strip() for line in top if _RULE.fullmatch(line.strip())), None):
        parts = list(divide(top, Division(None, rule)))
        if len(parts) > 1 and not (openings and _are_one_letter(parts)):
            if len(parts) > 2 or all("\n\n" in part for part in parts) or not any("\n" in part for part in parts):
                return Division(None, rule)
            raise _unclear(f"The line “{rule}” could separate two records, or two lists of them.", rule)
    sections = list(divide(top, Division("sections")))
    if openings:
        if len(sections) > 1 and all(_openings(section.split("\n")) <= 1 for section in sections):
            return Division("sections")
        # A bare “Hello” may be the first of several messages.
        first = "\n".join(paragraphs[0])
        if openings == 1 and len(sections) == 1 and _OPENING.fullmatch(first) and re.search("[,:]", first):
            return Division("whole")
        raise _unclear("The text has greetings that stand alone, so a record may have several paragraphs.")
    if len(sections) > 2 and sum("\n\n" in section for section in sections) * 2 > len(sections):
        raise _unclear("Some paragraphs are one blank line apart, and others more.")
    return Division("paragraphs") if _are_paragraphs(paragraphs) else None


def _blocks(lines: Iterable[str], separates: Callable[[str], bool]) -> Iterator[list[str]]:
    return ([line.rstrip() for line in block] for between, block in groupby(lines, separates) if not between)


def _openings(lines: list[str]) -> int:
    """Count the letters that start in these lines. A greeting under an email's headers starts no other."""
    opens = [bool(_OPENING.fullmatch(text)) for text in divide(lines, Division("paragraphs"))]
    return sum(opening and not following for opening, following in pairwise(opens))


def _are_one_letter(parts: list[str]) -> bool:
    """Tell whether only the first part opens a letter, as when the rule is above a signature."""
    return not any(_openings(part.split("\n")) for part in parts[1:])


def _are_paragraphs(blocks: list[list[str]]) -> bool:
    """Tell paragraphs from a list with stray blank lines: they come regularly, or a line runs on to the next."""
    sizes = [len(block) for block in blocks]
    if len(sizes) < 2 or max(sizes) == 1 or median(sizes) > min(2 * len(sizes), _MAX_PARAGRAPH_LINES):
        return False
    runs_on = any(_runs_on(line, following) for block in blocks for line, following in pairwise(block))
    return runs_on or (len(sizes) > 2 and median(sizes) <= len(sizes))


def _runs_on(line: str, following: str) -> bool:
    wrapped = len(line) >= _MIN_WRAPPED_LENGTH and line[0].isupper() and line[-1].isalnum() and following[0].islower()
    return wrapped or line.endswith((",", ":")) or line.lower().startswith(("subject:", "from:"))


def _unclear(doubt: str, rule: str = "LINE") -> Unclear:
    return Unclear(
        f"{doubt} Say what separates the records.",
        "layout",
        f'--layout lines, paragraphs, sections (two blank lines) or whole, or --separator-line="{rule}"',
    )
