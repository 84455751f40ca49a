"""Sorting the cells of a table as a reader expects: figures by their value, and "t9" before "t10"."""

import re
from collections.abc import Iterable
from numbers import Real

import numpy as np

from batteries.base.arrays import Rows

_NUMBER = re.compile(r"(^-?\d+(?:,\d{3})*(?:\.\d+)?|\d+(?:,\d{3})*(?:\.\d+)?)")


def order(cells: Iterable[object], *, descending: bool = False) -> Rows:
    """Give the positions of some cells in sorted order. Equal ones keep their order, and blanks come last."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        ranks = cells
    else:
        values = list(cells)
        filled = [value for value in dict.fromkeys(values) if value not in (None, "") and value == value]
        rank_of = {value: rank for rank, value in enumerate(sorted(filled, key=_key))}
        ranks = np.array([rank_of.get(value, np.nan) for value in values], np.float64)
    return np.argsort(-ranks if descending else ranks, kind="stable")


def _key(value: object) -> list[str | float]:
    """Split a cell into texts and numbers, which alternate."""
    if isinstance(value, Real):
        return ["", float(value)]
    parts = _NUMBER.split(str(value).casefold())
    parts[1::2] = [float(part.replace(",", "")) for part in parts[1::2]]
    return parts
