"""Reading what people type, whatever its case, spacing or spelling."""

import re

from batteries.base.jsontext import as_text


def loose(text: str) -> str:
    """Give a spelling under which `Delivery status ` and `delivery_status` are the same."""
    return re.sub(r"[\s_-]+", " ", text).strip().casefold()


_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)


def as_truth(value: object) -> bool | None:
    return _TRUTH.get(as_text(value).strip().casefold())
