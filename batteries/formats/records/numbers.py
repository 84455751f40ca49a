"""Numbers such as 1,250 and 1.250, which only the rest of their column or the user can explain."""

import re
from collections.abc import Sequence
from typing import Any

from batteries.data.field_values import as_number, read_number
from batteries.formats.records.hints import filled
from batteries.formats.records.options import DECIMAL_MARKS, DecimalMark, Unclear

_THREE_DIGITS = re.compile(r"([.,])(\d{3})(?!\d)")
_AMBIGUOUS = re.compile(r"\D{0,3}[1-9]\d{0,2}[.,]\d{3}\D{0,3}")
_MARKS = re.compile(r"[.,]")


def clarify_numbers(
    name: str, values: Sequence[Any], stated: DecimalMark | None, default: DecimalMark | None, *, needed: bool
) -> dict[str, float]:
    """Work out what each ambiguous cell of a column of numbers means.

    The decimal mark is the `stated` one, or the one that other cells show, or the `default`. With none of them,
    the user is asked if a rule has `needed` the column, and otherwise the cells are left alone.
    """
    sample = filled(values)[:100]
    if not needed and sum(_read(text, ".") is None for text in sample) * 10 >= len(sample):
        return {}
    texts = list(dict.fromkeys(value for value in values if isinstance(value, str)))
    if not (ambiguous := [text for text in filter(_is_ambiguous, texts) if _read(text, ".") is not None]):
        return {}
    chosen = stated or _shown_mark(texts) or default
    if chosen is None and needed:
        raise Unclear(
            f"The column “{name}” has numbers such as “{ambiguous[0]}”, which could be whole or have three decimals. "
            "Say which mark comes before decimals.",
            "decimal_mark",
            "--decimal-mark point or --decimal-mark comma",
        )
    numbers = {text: _read(text, DECIMAL_MARKS[chosen]) for text in ambiguous} if chosen else {}
    return {text: int(n) if n.is_integer() else n for text, n in numbers.items() if n is not None}


def _is_ambiguous(text: str) -> bool:
    """Tell whether a cell could mean two numbers. In a table even 1.250 could, though a rule would read it."""
    return bool(_AMBIGUOUS.fullmatch(text)) and (read_number(text) is None or as_number(text) is not None)


def _read(text: str, decimal_mark: str) -> float | None:
    if not _AMBIGUOUS.fullmatch(text):
        return read_number(text)
    return read_number(_THREE_DIGITS.sub(lambda found: f"{found[0]}0" if found[1] == decimal_mark else found[2], text))


def _shown_mark(texts: Sequence[str]) -> DecimalMark | None:
    """Find the decimal mark that the clear numbers agree on. A mark in a whole number groups its thousands."""
    shown: set[DecimalMark] = set()
    for text in texts[:10_000]:
        if (marks := _MARKS.findall(text)) and not _is_ambiguous(text) and (number := read_number(text)) is not None:
            groups = bool(re.search(r"[.,]\d{3}\D*$", text)) and abs(number) == int(re.sub(r"\D", "", text)) > 0
            shown.add("point" if (marks[-1] == ".") != groups else "comma")
    return shown.pop() if len(shown) == 1 else None
