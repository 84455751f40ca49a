"""A change to a file as a unified diff."""

import difflib
import re
from collections.abc import Iterable

from batteries.base.jsontext import to_json


def _lines(text: str) -> list[str]:
    """Split text into lines as `patch` counts them, which `str.splitlines` does not."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def unified(before: str, after: str, file_name: str) -> str:
    """Write a diff for `git apply` or `patch -p1`."""

    def path(side: str) -> str:
        plain = f"{side}/{file_name}"
        # Both tools read a quoted name with C escapes, and take a tab as the end of one that has spaces.
        if re.search(r'["\\\x00-\x1f]', plain):
            return to_json(plain)
        return f"{plain}\t" if " " in plain else plain

    lines: Iterable[str] = difflib.unified_diff(_lines(before), _lines(after), path("a"), path("b"))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
