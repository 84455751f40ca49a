"""Reading one field of a record, as rules do.

Exported modules carry the source of these functions, so they use nothing but the standard library and each other.
"""

import math
import re
from typing import Any


def is_blank(value: object) -> bool:
    """Tell whether a value is missing, or is text with nothing in it."""
    return value is None or (isinstance(value, str) and not value.strip())


def loose_key(key: object) -> str:
    """Spell a key so that `Order Amount` and `order_amount` are the same."""
    return "".join(str(key).replace("_", " ").replace("-", " ").split()).casefold()


def lookup(path: str, *sources: Any) -> Any:
    """Find the first value under a key or dotted path, or None. An exact key goes before one spelled loosely."""
    for loosely in (False, True):
        for value in sources:
            steps = [path] if isinstance(value, dict) and path in value else path.split(".")
            for step in steps:
                if not isinstance(value, dict):
                    value = None
                elif loosely and step not in value:
                    value = next((value[key] for key in value if loose_key(key) == loose_key(step)), None)
                else:
                    value = value.get(step)
            if not is_blank(value):
                return value
    return None


def as_number(value: object) -> float | None:
    """Read a finite number as a program writes it, or give None."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def read_number(value: object) -> float | None:
    """Read a number as people write it too (1,250.00, 1.250,00, $900, (900)), or give None.

    The text 1,250 gives None, since it is 1250 in some countries and 1.25 in others. 1.250 is as a program means it.
    """
    if (plain := as_number(value)) is not None or not isinstance(value, str):
        return plain
    text = value.strip().translate(str.maketrans("−－．，￥", "--.,¥"))  # a true minus, and full-width marks
    text = re.sub(r"^\((.+)\)$|^([^-]+)-$", r"-\1\2", text)  # as accounts write a negative
    text = re.sub(r"^(-?[$£¥₹]\d{1,3}),(\d{3})$", r"\1\2", text)  # these currencies take no decimal comma
    text = re.sub(r"^([-+]?)[$€£¥₹]\s?|(?<=\d)\s?[$€£¥₹]$", r"\1", text)
    if re.fullmatch(r"[-+]?(?!0)\d{1,3}[.,]\d{3}", text):
        return None
    if re.fullmatch(r"[-+]?(?!0)\d{1,3}([,'’\s]\d{3})+(\.\d+)?", text):
        return as_number(re.sub(r"[,'’\s]", "", text))
    if re.fullmatch(r"[-+]?(\d+|(?!0)\d{1,3}([.\s]\d{3})+)(,\d+)?", text):
        return as_number(re.sub(r"[.\s]", "", text).replace(",", "."))
    return as_number(text)
