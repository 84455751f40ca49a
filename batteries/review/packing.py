"""Columns of numbers as short text, exact to the last bit. policy.js reads the same form.

It is base64 of zlib of: the distinct values as doubles, then each entry's index in 1, 2 or 4 bytes, then the count
of distinct values in 4 bytes. All are little-endian.
"""

import base64
import zlib

import numpy as np
from numpy.typing import ArrayLike

from batteries.base.arrays import Floats
from batteries.base.errors import BadInput


def pack(numbers: ArrayLike) -> str:
    """Write numbers as text. A matrix goes column by column."""
    flat = np.asarray(numbers, "<f8").ravel(order="F")
    distinct = np.unique(flat)
    codes = np.searchsorted(distinct, flat).astype(_code_type(len(distinct)))
    raw = distinct.tobytes() + codes.tobytes() + len(distinct).to_bytes(4, "little")
    return base64.b64encode(zlib.compress(raw, 6 if len(raw) < 1_000_000 else 1)).decode()


def unpack(text: str, size: int, what: str) -> Floats:
    """Read `size` numbers. `what` names them in the error if the text is damaged."""
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text, validate=True), 12 * size + 5)
        count = int.from_bytes(raw[-4:], "little")
        distinct = np.frombuffer(raw, "<f8", count)
        numbers: Floats = distinct[np.frombuffer(raw[8 * count : -4], _code_type(count))].reshape(size)
    except (ValueError, IndexError, zlib.error):
        raise damaged(what) from None
    if np.isinf(distinct).any():
        raise damaged(what)
    return numbers


def damaged(what: str) -> BadInput:
    return BadInput(f"The experiment is damaged: {what} cannot be read.")


def _code_type(count: int) -> str:
    return "<u1" if count <= 2**8 else "<u2" if count <= 2**16 else "<u4"
