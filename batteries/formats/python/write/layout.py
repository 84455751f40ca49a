"""Python source laid out as ruff would, without running it. Users' text enters code only through this module."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

WIDTH = 120
INDENT = "    "


@dataclass(frozen=True)
class Group:
    """Items that stand on one line if they fit, and otherwise on a line each."""

    opening: str
    items: tuple["Code", ...]
    closing: str
    #: `and`, `or`, or a space if the items bring their own. Without one, commas separate the items.
    operator: str = ""

    @property
    def lead(self) -> str:
        """What stands before each item but the first."""
        return f"{self.operator} ".lstrip()

    def __str__(self) -> str:
        separator = f" {self.lead}" if self.operator else ", "
        return f"{self.opening}{separator.join(map(str, self.items))}{self.closing}"


#: An expression or a statement. `str(code)` is its one-line form.
Code = str | Group


def around(before: str, code: Code, after: str = "") -> Code:
    """Put text on either side of code, which can still be broken into lines."""
    if isinstance(code, str):
        return f"{before}{code}{after}"
    return replace(code, opening=before + code.opening, closing=code.closing + after)


def call(function: str, arguments: Iterable[Code]) -> Group:
    return Group(f"{function}(", tuple(arguments), ")")


def tuple_of(items: Iterable[Code]) -> Code:
    group = call("", items)
    return around("(", group.items[0], ",)") if len(group.items) == 1 else group


def dict_of(entries: Mapping[str, Code]) -> Group:
    return Group("{", tuple(around(f"{literal(key)}: ", entry) for key, entry in entries.items()), "}")


def literal(value: object) -> Code:
    """Write a JSON value."""
    if isinstance(value, dict):
        return dict_of({key: literal(entry) for key, entry in value.items()})
    if isinstance(value, list):
        return Group("[", tuple(map(literal, value)), "]")
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value).replace("e+", "e") if isinstance(value, float) else repr(value)


def lines(code: Code, depth: int = 0) -> list[str]:
    """Lay out code at a depth of indentation, within the width."""
    indent = INDENT * depth
    flat = f"{indent}{code}"
    if isinstance(code, str) or len(flat) <= WIDTH or not code.items:
        return [flat]
    if code.operator:
        joined = f"{indent}{INDENT}{replace(code, opening='', closing='')}"
        first, *rest = code.items
        items = [joined.lstrip()] if len(joined) <= WIDTH else [first, *(around(code.lead, item) for item in rest)]
    elif len(code.items) == 1 and code.opening.endswith("(") and not code.opening.startswith(("def ", "async ")):
        items = list(code.items)
    else:
        items = [around("", item, ",") for item in code.items]
    return [indent + code.opening, *(line for item in items for line in lines(item, depth + 1)), indent + code.closing]


def bare(before: str, code: Code, after: str = "", depth: int = 0) -> list[str]:
    """Lay out a statement whose expression, such as `a or b`, takes parentheses only if it spans lines."""
    if isinstance(code, Group) and not code.opening and len(f"{INDENT * depth}{before}{code}{after}") > WIDTH:
        code = around("(", code, ")")
    return lines(around(before, code, after), depth)


def escaped(text: str) -> str:
    """Escape text for a place between quotes. The caller escapes the quotes themselves."""
    return text.replace("\\", "\\\\") if text.isprintable() else "".join(repr(c)[1:-1] for c in text)


def docstring(rows: Iterable[str], depth: int = 0) -> list[str]:
    """Write rows of any text as a docstring."""
    indent = INDENT * depth
    first, *rest = (escaped(row).replace('"""', r"\"\"\"") for row in rows)
    if rest:
        return [f'{indent}"""{first}', *(f"{indent}{row}" if row else "" for row in rest), f'{indent}"""']
    if first.endswith('"'):  # it would run into the closing quotes
        first += " "
    return [f'{indent}"""{first}"""']


def wrapped(text: str, depth: int = 0) -> list[str]:
    """Break text into rows for a docstring, at spaces only."""
    return textwrap.wrap(text, WIDTH - len(INDENT) * depth - 6, break_long_words=False, break_on_hyphens=False)
