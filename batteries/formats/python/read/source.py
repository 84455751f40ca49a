"""A module's text as a syntax tree, and the limits on reading it."""

import ast
import copy
import io
import itertools
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from batteries.base.errors import BadInput

#: Three times the largest request that the service takes.
MAX_BYTES = 1_000_000
#: A step is about the work of visiting one node. A few lines can describe billions.
MAX_STEPS = 2_000_000
CHARACTERS_PER_STEP = 20
MAX_CHARACTERS = 300_000
MAX_DEPTH = 32
BYTE_ORDER_MARK = "\ufeff"

T = TypeVar("T")
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


class _Line(int):
    """A line of a module beside the one that is imported. In a message it names its file."""

    file: str

    def __format__(self, spec: str) -> str:
        return f"{int(self)} of {self.file}"


def file_of(node: ast.AST) -> str:
    """Give the path of the module that some code is in, or "" for the one that is imported."""
    return getattr(getattr(node, "lineno", None), "file", "")


class Unreadable(Exception):
    """Something whose meaning is not certain without running it. `why` is a clause, with no full stop."""

    def __init__(self, line: int, why: str, code: ast.AST | None = None) -> None:
        self._line, self._why, self._code = line, why, code

    def __str__(self) -> str:
        # Worded late, since most of what cannot be read is never needed.
        if self._code is None:
            return f"on line {self._line}, {self._why}"
        return f"on line {self._line}, {quoted(self._code)} {self._why}"


def quoted(node: ast.AST) -> str:
    """Quote the first line of some code."""
    head = copy.copy(node)
    if isinstance(node, ast.stmt):
        vars(head).update({block: [] for block in ("body", "orelse", "finalbody", "handlers", "cases")})
    if next(itertools.islice(ast.walk(head), 150, None), None):
        return "a long expression"
    code = ast.unparse(head).partition("\n")[0].removesuffix(":")
    return f"“{code if len(code) <= 60 else code[:59] + '…'}”"


def unreadable(node: ast.expr | ast.stmt, why: str = "cannot be read without running it") -> Unreadable:
    return Unreadable(node.lineno, why, node)


def refused(line: int, error: Exception) -> Unreadable:
    """Turn a sentence about a battery's own limits into a clause."""
    return Unreadable(line, f"{str(error)[0].lower()}{str(error)[1:].removesuffix('.')}")


class Exhausted(Exception):
    """The whole module is refused. It is not a BadInput, so that no reader of a part takes it for its own."""


class Budget:
    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise Exhausted

    def grant(self, steps: int) -> None:
        self._left += steps

    @contextmanager
    def share(self, line: int) -> Iterator[None]:
        """Let one function or sibling use half of what is left, so that it cannot cost the module its other parts."""
        kept = self._left // 2
        self._left -= kept
        try:
            yield
        except Exhausted:
            raise Unreadable(line, "it takes too many steps to read") from None
        finally:
            self._left = kept + max(self._left, 0)

    def spend_text(self, characters: int) -> None:
        self.spend(1 + (characters // CHARACTERS_PER_STEP if characters <= MAX_CHARACTERS else MAX_STEPS))

    def each(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            self.spend()
            yield item

    def walk(self, tree: ast.AST) -> Iterator[ast.AST]:
        return self.each(ast.walk(tree))


def decode(data: bytes) -> str:
    """Decode a module. Line ends and a byte order mark are kept, so that a diff fits the file."""
    if len(data) > MAX_BYTES:
        raise BadInput(f"A Python module may have up to {MAX_BYTES:,} bytes; this has {len(data):,}.")
    try:
        if data.isascii() or tokenize.detect_encoding(io.BytesIO(data).readline)[0].startswith("utf-8"):
            return data.decode()
    except (SyntaxError, UnicodeDecodeError):
        pass
    raise BadInput("The module is not UTF-8 text. Save it as UTF-8.")


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # about the user's own escapes
            return ast.parse(text.removeprefix(BYTE_ORDER_MARK))
    except SyntaxError as error:
        place = f" at line {error.lineno}" if error.lineno else ""
        raise BadInput(f"Not valid Python{place}: {error.msg.rstrip('.')}.") from None
    except ValueError as error:
        raise BadInput(f"Not valid Python: {error}.") from None


def parse_sibling(text: str, path: str) -> ast.Module:
    tree = parse(text)
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            node.lineno = line = _Line(node.lineno)
            line.file = path
    return tree


def last_word(node: ast.expr) -> str:
    """Give the `c` of `c` or `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def text_of(statement: ast.stmt) -> str | None:
    """Give the text of a string that stands alone, as a docstring does."""
    match statement:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return text
    return None
