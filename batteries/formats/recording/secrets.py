"""Leaving out the keys and headers that programs log along with their requests."""

import re
from functools import lru_cache
from typing import Any

from batteries.base.jsontext import as_text

_NAME = re.compile(
    r"(authori[sz]ation|api.?key|headers|secret|password|cookies?|credentials?|^auth|^key|(^|access|auth|api|bearer|refresh).?token)$",
    re.IGNORECASE,
)
_BEARER = re.compile(r"\bbearer\s+\S", re.IGNORECASE)
#: An error may quote a whole request, a key that was refused, or an address that holds one.
_IN_PROSE = re.compile(
    r"""\b(headers|authorization)\W{0,3}[:=(].*
    | (\bbearer\s|(key|token)(\sprovided)?\W?\s?[:=])\s*\S+
    | (?<=://)[^\s/@]{1,200}(?=@)
    | \b(sk|ts)[-_][\w-]+
    | (?<![\w-])(?!req_)(?=[\w-]*\d)[\w-]{20,}""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_MAX_ERROR = 1000


@lru_cache(maxsize=4096)
def names_secret(key: str) -> bool:
    return bool(_NAME.search(key))


def without_secrets(value: Any) -> Any:
    """Copy a JSON value without its headers, keys and passwords."""
    if isinstance(value, dict):
        return {key: without_secrets(part) for key, part in value.items() if not names_secret(key)}
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return "…" if isinstance(value, str) and _BEARER.search(value) else value


def error_text(error: Any) -> str:
    """Put another program's error in words, without anything that could be a key."""
    return _IN_PROSE.sub("…", as_text(error if isinstance(error, str) else without_secrets(error))[:_MAX_ERROR])
