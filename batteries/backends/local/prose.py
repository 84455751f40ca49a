"""States and wording as the plain text that a local model reads."""

import re

from batteries.base.jsontext import as_text
from batteries.base.typed import loose


def text_of(content: object) -> str:
    """Write a state as prose, which such models were trained on, rather than as JSON. A lone field needs no name."""
    if isinstance(content, dict) and len(content) == 1 and isinstance(only := next(iter(content.values())), str):
        return only
    return _flat(content, "\n")


def _flat(content: object, between: str = "; ") -> str:
    if isinstance(content, dict):
        return between.join(f"{name.replace('_', ' ')}: {_flat(value)}" for name, value in content.items())
    return between.join(map(_flat, content)) if isinstance(content, list) else as_text(content)


def wording_of(content: object) -> str:
    """Write wording as prose. A field's name in backticks becomes words: `ticket` is “the ticket”."""
    return re.sub(r"(?:\b[Tt]he )?`([\w.]+)`", lambda found: f"the {loose(found[1])}", text_of(content))
