"""Changing the value of an expression by the smallest edit: a word of a string, an entry of a dict."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any

from batteries.formats.patch.source import Files, New, Node, Source, items_of
from batteries.formats.python.write.layout import INDENT, WIDTH, dict_of, docstring, escaped, literal, wrapped


def same(one: object, other: object) -> bool:
    """Compare as the model would, to which a dict in another order is another dict."""
    return repr(one) == repr(other)


def update(files: Files, node: ast.expr, old: Any, new: Any, *, follow: bool = True) -> None:
    """Make an expression that gives `old` give `new`. With `follow`, a constant is changed where it is defined."""
    if same(old, new):
        return
    if follow and type(old) is type(new) and isinstance(defined := files.definition(node), ast.expr):
        node = defined
    source = files[node]
    is_keyed = isinstance(node, ast.Dict) or (isinstance(node, ast.Call) and bool(node.keywords))
    if isinstance(old, dict) and isinstance(new, dict) and is_keyed:
        update_entries(files, node, old, new, follow=follow)
    elif isinstance(old, list) and isinstance(new, list) and _is_list(source, node, len(old)):
        _update_list(files, node, old, new, follow)
    elif isinstance(old, str) and isinstance(new, str) and not source.is_json:
        if not (follow and _reword(source, node, old, new, str)):
            _put_text(source, node, new)
    elif isinstance(node, ast.Name | ast.Attribute) and old and isinstance(new, dict) and old in new.values():
        name = source.code(source.span(node))  # prose that gets examples beside it
        source.put(node, new, dict_of({key: name if part == old else literal(part) for key, part in new.items()}))
    else:
        source.put(node, new)


def update_entries(files: Files, node: ast.expr, old: dict[str, Any], new: dict[str, Any], *, follow: bool) -> None:
    """Change the entries of a dict or the keywords of a call. Those that neither `old` nor `new` names stay."""
    items = items_of(node)
    places = {item.name: place for place, item in enumerate(items) if item.name is not None}
    for name in new.keys() & places.keys():
        update(files, items[places[name]].value, old.get(name), new[name], follow=follow)
    plan: list[int | New] = [place for place, item in enumerate(items) if item.name in new or item.name not in old]
    if [name for name in old if name in new] != [name for name in new if name in old]:
        order = {name: rank for rank, name in enumerate(new)}
        plan.sort(key=lambda place: order.get(items[place].name, -1))  # type: ignore[index, arg-type]
    position = 0 if places.keys() & new.keys() else len(plan)
    for name, value in new.items():
        if name in places:
            position = plan.index(places[name]) + 1
        elif name not in old or not same(old[name], value):  # else it goes without saying
            plan.insert(position, New(name, value))
            position += 1
    files[node].arrange(node, plan)


def _is_list(source: Source, node: ast.expr, size: int) -> bool:
    return (
        isinstance(node, ast.List | ast.Tuple) and len(node.elts) == size and source.text[source.span(node)[0]] in "[("
    )


def _update_list(files: Files, node: ast.expr, old: list[Any], new: list[Any], follow: bool) -> None:
    items, plan = items_of(node), list[int | New]()
    for _, start, end, first, last in SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)], False).get_opcodes():
        for place, value in enumerate(new[first:last], start):
            if place < end:
                update(files, items[place].value, old[place], value, follow=follow)
            plan.append(place if place < end else New(None, value))
    files[node].arrange(node, plan)


def written_as(files: Files, value: object) -> Iterator[ast.expr]:
    """Find the places where a text, list or dict is written out."""
    kind = ast.Constant if isinstance(value, str) else ast.Dict if isinstance(value, dict) else ast.List
    return (node for node in files if value and isinstance(node, kind) and same(value_of(node), value))


def value_of(code: ast.AST | str) -> Any:
    """Give the value of a literal, or None for anything else."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the user's own escapes
            return ast.literal_eval(code)
    except (SyntaxError, ValueError, TypeError):
        return None


def collapsed(text: str) -> str:
    """Give a docstring as the plugin reads it."""
    return " ".join(text.split())


def set_docstring(source: Source, owner: ast.stmt, present: ast.Expr | None, text: str | None) -> None:
    """Change, add or remove the string under an enum's member, or change that of its class."""
    indent = source.indent(present or owner)
    depth = len(indent.expandtabs(4)) // len(INDENT)
    rows = [indent + row.lstrip() for row in docstring(wrapped(text, depth), depth)] if text else []
    if present is None:
        source.add_rows(owner.end_lineno or 1, rows)
    elif not text:
        source.replace((source.rows(1, present.lineno - 1)[1], source.span(present)[1]), "")
    elif not _reword(source, present.value, collapsed(value_of(present.value)), text, collapsed):
        source.replace(source.span(present), source.newline.join(rows).lstrip())


def _reword(source: Source, node: ast.expr, old: str, new: str, meaning: Callable[[str], str]) -> bool:
    """Replace only the words that differ, so that quotes and line breaks stay. Tells whether that could be done."""
    was, now = re.findall(r"\w+|\W", old), re.findall(r"\w+|\W", new)
    head = _common(was, now)
    tail = _common(was[head:][::-1], now[head:][::-1])
    if head + tail == len(was):  # an insertion needs a neighbour to be found by
        head, tail = (head - 1, tail) if head else (0, max(tail - 1, 0))
    gone, come = ("".join(words[head : len(words) - tail]) for words in (was, now))
    span = source.span(node)
    code = source.text[span[0] : span[1]]
    quote = code[-1] if code[-1] in "'\"" else '"'
    come = escaped(come) if code.endswith(quote * 3) else escaped(come).replace(quote, f"\\{quote}")
    if isinstance(node, ast.JoinedStr):
        come = come.replace("{", "{{").replace("}", "}}")
    places = list(re.finditer(re.escape(gone).replace("\\ ", r"\s+"), code)) if gone else []
    room = max(WIDTH, _width(node, code))
    for place in places[:100]:
        edited = code[: place.start()] + come + code[place.end() :]
        if not isinstance(node, ast.Constant):
            fits = len(places) == 1  # what it then gives is seen when the file is read back
        else:
            given = value_of(f"({edited})")
            is_wrapped = node.lineno != node.end_lineno or meaning is collapsed
            fits = isinstance(given, str) and meaning(given) == new
            fits = fits and (not is_wrapped or _width(node, edited) <= room)
        if fits:
            source.replace(span, edited)
            return True
    return False


def _common(one: list[str], other: list[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _width(node: Node, code: str) -> int:
    return max(map(len, (" " * node.col_offset + code).splitlines()))


def _put_text(source: Source, node: ast.expr, text: str) -> None:
    """Write a string afresh. One that stood in pieces on several lines does so again."""
    code = source.text[slice(*source.span(node))]
    quote = "'" if code.endswith("'") and "'" not in text else '"'
    pieces = [text]
    if isinstance(node, ast.Constant) and node.lineno != node.end_lineno and not code.endswith(code[-1] * 3):
        width = max(_width(node, code) - node.col_offset - 2, 60)
        keep = {"drop_whitespace": False, "replace_whitespace": False, "expand_tabs": False}
        pieces = textwrap.wrap(text, width, **keep) or pieces  # type: ignore[arg-type]
    last = source.row(node.end_lineno or 1)
    separator = source.newline + last[: len(last) - len(last.lstrip())]
    quoted = (quote + escaped(piece).replace(quote, f"\\{quote}") + quote for piece in pieces)
    source.replace(source.span(node), separator.join(quoted))
