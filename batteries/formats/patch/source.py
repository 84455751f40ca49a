"""The text of a Python or JSON file, with edits to some of its syntax nodes. Every other character stays."""

import ast
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from batteries.formats.python.read.source import BYTE_ORDER_MARK, last_word, parse
from batteries.formats.python.write.layout import INDENT, Code, around, lines, literal

Node = ast.expr | ast.stmt | ast.keyword | ast.alias
Span = tuple[int, int]

_GAP = r"(?:\s|#[^\r\n]*+)*+"
_LEAD, _CLOSERS = re.compile(_GAP), re.compile(rf"(?:{_GAP}\))*")
_TAIL = re.compile(rf"({_GAP},)?([ \t]*#[^\r\n]*)?")
_LINE_END = re.compile(r"\r\n?|\n")


class Item(NamedTuple):
    """An entry of a dict, an element of a list, or an argument."""

    #: None for one that has no key, or one that is not spelled out.
    name: str | None
    key: Node | None
    value: ast.expr


class New(NamedTuple):
    """An item to write: JSON data, or else `code`."""

    name: str | None
    value: object
    code: Code | None = None


def items_of(node: ast.AST) -> list[Item]:
    """List what stands between the brackets of a dict, list, tuple, call or subscript."""
    match node:
        case ast.Dict(keys, values):
            return [Item(_spelled(key), key, value) for key, value in zip(keys, values, strict=True)]
        case ast.Call(_, arguments, keywords):
            return [*(Item(None, None, each) for each in arguments), *(Item(k.arg, k, k.value) for k in keywords)]
        case ast.List(elements) | ast.Tuple(elements) | ast.Subscript(_, ast.Tuple(elements)):
            return [Item(None, None, each) for each in elements]
    return []


def entry(node: ast.AST | None, name: str) -> ast.expr | None:
    """Find the value under a key of a dict, or a keyword of a call."""
    return next((item.value for item in items_of(node) if item.name == name), None) if node else None


def _spelled(key: ast.expr | None) -> str | None:
    return str(key.value) if isinstance(key, ast.Constant) else key.attr if isinstance(key, ast.Attribute) else None


class Source:
    """One file. JSON is read as a Python expression, which it is in form."""

    def __init__(self, text: str, *, is_json: bool = False) -> None:
        self.is_json = is_json
        self.text = text.lstrip(f"{BYTE_ORDER_MARK} \t\r\n") if is_json else text.removeprefix(BYTE_ORDER_MARK)
        self._mark = text[: len(text) - len(self.text)]
        self.tree = parse(self.text)
        ends = list(_LINE_END.finditer(self.text))
        self.newline = ends[0][0] if ends else "\n"
        self._starts = [0, *(end.end() for end in ends), len(self.text)]
        self._rows = [self.text[start:end] for start, end in zip(self._starts, self._starts[1:], strict=False)]
        self._edits: list[tuple[int, int, str]] = []
        self._imported: set[str] = set()

    def span(self, node: Node) -> Span:
        assert node.end_lineno and node.end_col_offset is not None
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def rows(self, first: int, last: int) -> Span:
        """Give the span of whole lines, without the last one's end."""
        return self._starts[first - 1], self._starts[last - 1] + len(self._rows[last - 1].rstrip("\r\n"))

    def row(self, number: int) -> str:
        return self._rows[number - 1]

    def with_comments(self, number: int) -> int:
        """Give the number of the first of the comment lines just above a line, or else its own."""
        while number > 1 and self.row(number - 1).lstrip().startswith("#"):
            number -= 1
        return number

    def indent(self, node: Node) -> str:
        """Give the indentation of the line on which a node starts."""
        row = self.row(node.lineno)
        return row[: len(row) - len(row.lstrip(" \t"))]

    def code(self, span: Span) -> str:
        """Give a span's text, with the edits made inside it."""
        pieces, position = [], span[0]
        for start, end, new in sorted((edit for edit in self._edits if _within(edit, span)), key=lambda e: e[:2]):
            pieces += [self.text[position:start], new]
            position = end
        return "".join([*pieces, self.text[position : span[1]]])

    def replace(self, span: Span, code: str) -> None:
        """Replace a span, along with the edits made inside it. An empty span inserts."""
        if span[0] < span[1]:
            self._edits = [edit for edit in self._edits if not _within(edit, span)]
        self._edits.append((*span, code))

    def add_rows(self, after: int, rows: Sequence[str]) -> None:
        end = self.rows(after, after)[1]
        self.replace((end, end), "".join(self.newline + row for row in rows))

    def is_edited(self, node: Node) -> bool:
        span = self.span(node)
        return any(_within(edit, span) for edit in self._edits)

    def undo(self) -> None:
        self._edits, self._imported = [], set()

    def result(self) -> str:
        text = self._mark + self.code((0, len(self.text)))
        # A module that declares another encoding is read only while it is ASCII. All that we add is in strings.
        declared = re.search(r"coding[:=]\s*(?!utf-?8)\w", "".join(self._rows[:2]), re.IGNORECASE)
        return text.encode("ascii", "backslashreplace").decode() if declared and self.text.isascii() else text

    def put(self, node: ast.expr, value: object, code: Code | None = None) -> None:
        """Write JSON data, or else code, in the place of an expression."""
        indent = self.indent(node)
        self.replace(self.span(node), self.written(value, code, indent, node.col_offset - len(indent)))

    def written(self, value: object, code: Code | None, indent: str, used: int = 0) -> str:
        """Lay out data or code for a line with this indentation, of which `used` more columns are taken."""
        if self.is_json:
            spread = self.unit if len(self._rows) > 2 else None
            return json.dumps(value, ensure_ascii=False, indent=spread).replace("\n", self.newline + indent)
        depth = len(indent.expandtabs(4)) // len(INDENT)
        first, *rest = lines(around(" " * used, literal(value) if code is None else code), depth)
        levels = ((len(row) - len(row.lstrip())) // len(INDENT) - depth for row in rest)
        moved = (indent + self.unit * level + row.lstrip() for level, row in zip(levels, rest, strict=True))
        return self.newline.join([first.lstrip(), *moved])

    def arrange(self, node: ast.expr, plan: Sequence[int | New]) -> None:
        """Make a node's items those of the plan: present ones by their position, with their comments, and new ones."""
        items = items_of(node)
        if list(plan) == list(range(len(items))):
            return
        start, end = self.span(node)
        if isinstance(node, ast.Call | ast.Subscript):
            head = self.span(node.func if isinstance(node, ast.Call) else node.value)[1]
            start = self.text.index("(" if isinstance(node, ast.Call) else "[", head)
        start, end = start + 1, end - 1
        leads, bodies, comments, position, comma = [], [], [], start, None
        for item in items:
            lead = _matched(_LEAD, self.text, position, end)
            closed = _matched(_CLOSERS, self.text, self.span(item.value)[1], end).end()
            tail = _matched(_TAIL, self.text, closed, end)
            leads.append(lead[0])
            bodies.append(self.code((lead.end(), closed)))
            comments.append(tail[2] or "")
            position, comma = tail.end(), tail[1]
        broken = next((lead for lead in reversed(leads) if _LINE_END.search(lead)), "")
        indent = _LINE_END.split(broken)[-1] if broken else self.indent(node)
        is_spread = bool(leads) and bool(_LINE_END.search(leads[-1]))
        closing = self.text[position:end]
        new = (self._new_item(node, step, indent, is_spread) for step in plan if isinstance(step, New))
        if not is_spread and node.lineno == node.end_lineno and any(self.newline in each for each in new):
            # What no longer fits on its line gets a line for each item.
            closing, indent, is_spread = self.newline + indent, indent + self.unit, True
            leads, comma = [self.newline + indent] * max(len(leads), 1), None if self.is_json else ","
        separator = self.newline + indent if is_spread else " "
        pieces = []
        for place, step in enumerate(plan):
            before = separator if place or (leads and _LINE_END.search(leads[0])) else ""
            if isinstance(step, New):
                pieces += [before, self._new_item(node, step, indent, is_spread)]
            else:
                is_own = "#" in leads[step] or bool(place) == bool(step)
                pieces += [leads[step] if is_own else before, bodies[step]]
            is_single = isinstance(node, ast.Tuple) and len(plan) == 1
            pieces.append("," if comma or is_single or place < len(plan) - 1 else "")
            pieces.append("" if isinstance(step, New) else comments[step])
        self.replace((start, end), "".join([*pieces, closing]))

    def _new_item(self, node: ast.expr, new: New, indent: str, is_spread: bool) -> str:
        if new.name is None:
            key = ""
        else:
            key = f"{new.name}=" if isinstance(node, ast.Call) else f"{self.written(new.name, None, '')}: "
        taken = 0 if is_spread else len(self.row(node.end_lineno or 1)) - len(indent)
        return key + self.written(new.value, new.code, indent, len(key) + taken + 1)

    def need(self, module: str, name: str) -> None:
        """Import a name, unless that is done."""
        imports = [each for each in self.tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
        if name in self._imported or any((a.asname or a.name) == name for each in imports for a in each.names):
            return
        self._imported.add(name)
        if same := next((each for each in imports if getattr(each, "module", "") == module), None):
            end = self.span(same.names[-1])[1]
            self.replace((end, end), f", {name}")
        elif imports:
            roots = [(getattr(each, "module", "") or each.names[0].name).partition(".")[0] for each in imports]
            usual = [each for each, root in zip(imports, roots, strict=True) if root in sys.stdlib_module_names]
            self.add_rows((usual or imports)[-1].end_lineno or 1, [f"from {module} import {name}"])

    @cached_property
    def unit(self) -> str:
        """One level of the file's indentation."""
        opened = re.search(r"[:{(\[]\r?\n+([ \t]+)\S", self.text)
        return opened[1] if opened else INDENT

    def _offset(self, line: int, column: int) -> int:
        row = self.row(line)  # a node's columns count bytes
        return self._starts[line - 1] + (column if row.isascii() else len(row.encode()[:column].decode()))


class Files:
    """A file and the modules beside it that it was read with. The file itself goes by the name ""."""

    def __init__(self, texts: Mapping[str, str], *, is_json: bool) -> None:
        self.sources = {name: Source(text, is_json=is_json) for name, text in texts.items()}
        self._homes = {node: source for source in self.sources.values() for node in ast.walk(source.tree)}
        self._definitions: dict[str, list[ast.AST]] = {}
        for node in self._homes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self._definitions.setdefault(name, []).append(value)
                case ast.ClassDef(name):
                    self._definitions.setdefault(name, []).append(node)

    def __getitem__(self, node: ast.AST) -> Source:
        return self._homes[node]

    def __iter__(self) -> Iterator[ast.AST]:
        return iter(self._homes)

    def definition(self, node: ast.AST) -> ast.AST:
        """Follow a name to what it is given, if that is done in one place only."""
        seen = set()
        while node not in seen:
            seen.add(node)
            match node:
                case ast.Name() | ast.Attribute() if len(found := self._definitions.get(last_word(node), [])) == 1:
                    node = found[0]
                case ast.Subscript(owner, ast.Constant(str(key))) if isinstance(owner, ast.Name):
                    node = entry(self._definitions.get(owner.id, [None])[0], key) or node
        return node

    def undo(self) -> None:
        for source in self.sources.values():
            source.undo()

    def result(self) -> dict[str, str]:
        return {name: source.result() for name, source in self.sources.items()}


def _within(edit: tuple[int, int, str], span: Span) -> bool:
    return span[0] <= edit[0] and edit[1] <= span[1]


def _matched(pattern: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str]:
    found = pattern.match(text, start, end)
    assert found  # each of them matches nothing, too
    return found
