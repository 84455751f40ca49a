"""A battery's thresholds as a patch for the module that it was imported from."""

import ast
import difflib
import re
from collections.abc import Iterable, Mapping

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Decision, Earlier, ThresholdRef, find, rewrite
from batteries.formats.python.read.reader import InFile, read_module
from batteries.formats.python.read.rules import spelled
from batteries.formats.python.read.source import BYTE_ORDER_MARK


def threshold_diff(text: str, file_name: str, battery: Battery) -> str:
    """Write a unified diff for `git apply` or `patch -p1`, which is empty if no threshold differs."""
    return _unified(text, with_thresholds(text, file_name, battery), file_name)


def with_thresholds(text: str, file_name: str, battery: Battery) -> str:
    """Give the module with the battery's thresholds, and otherwise as it was.

    Raises BadInput if the file's rules, or the questions that they read, are no longer the battery's.
    """
    contents = read_module(text).batteries
    fitting = [(index, w) for index, each in enumerate(contents) if (w := _wanted(each.battery, battery)) is not None]
    if not fitting:
        raise BadInput(
            f"The battery's rules are no longer those of {file_name}, so its thresholds alone would not make that file "
            "decide the same. Export the whole module instead."
        )
    index, wanted = next(((i, w) for i, w in fitting if not _reworded(contents[i].battery, battery)), fitting[0])
    original = contents[index]
    if keys := _reworded(original.battery, battery):
        raise BadInput(
            f"“{keys[0]}” is worded differently in {file_name}, and thresholds hold only for the wording that was "
            "measured. Export the whole module instead."
        )
    changed: dict[str, float] = {}
    patched, now = text, original.battery
    # A number that is computed from a threshold moves with it, and so has to be written out in a second round.
    for _ in range(2):
        if off := {name: value for name, value in wanted.items() if now.policy.values.get(name) != value}:
            changed |= off
            patched = _patched(text, original, changed)
            now = read_module(patched).batteries[index].battery
    check = _wanted(now, battery)
    if (
        check is None
        or any(now.policy.values[name] != value for name, value in check.items())
        or _reworded(now, battery)
    ):
        raise BadInput(f"{file_name} also uses a threshold for something else. Export the whole module instead.")
    return patched


def _logic(battery: Battery) -> tuple[list[object], list[str]]:
    """Give the rules without their reasons or their thresholds' names, and those names in reading order."""
    decisions = battery.canonical.policy.decisions
    order = {decision.name: str(position) for position, decision in enumerate(decisions)}

    def nameless(node: Value) -> Value:
        if isinstance(node, Earlier):
            return Earlier(decision=order[node.decision])
        return ThresholdRef(name="") if isinstance(node, ThresholdRef) else node

    def logic(d: Decision) -> object:
        return rewrite(d.conditions, nameless), d.only_when is None, [rule.outcome for rule in d.rules], d.default

    conditions = tuple(decision.conditions for decision in decisions)
    return [logic(decision) for decision in decisions], [each.name for each in find(ThresholdRef, conditions)]


def _wanted(in_file: Battery, battery: Battery) -> dict[str, float] | None:
    """Give the battery's values under the file's names, if it has the same rules."""
    (theirs, their_names), (ours, our_names) = _logic(in_file), _logic(battery)
    if theirs != ours:
        return None
    values = battery.policy.values
    pairs = {(name, values[our_name]) for name, our_name in zip(their_names, our_names, strict=True)}
    return dict(pairs) if len(dict(pairs)) == len(pairs) else None


def _reworded(in_file: Battery, battery: Battery) -> list[str]:
    read = (in_file.by_id[answer.question] for d in in_file.policy.decisions for answer in find(Answer, d.conditions))
    return [question.key for question in read if battery.by_key[question.key].fingerprint != question.fingerprint]


def _patched(text: str, original: InFile, values: Mapping[str, float]) -> str:
    mark = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
    data = text.removeprefix(mark).encode()  # a node's columns count bytes
    starts = [0, *(end.end() for end in re.finditer(rb"\r\n?|\n", data))]

    def span(node: ast.expr | ast.stmt) -> tuple[int, int]:
        assert node.end_lineno and node.end_col_offset is not None
        return starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset

    edits: dict[tuple[int, int], bytes] = {}
    for name, value in values.items():
        number = original.places[name]
        whole = isinstance(number, int) and value.is_integer()
        edits[span(number.node)] = new = repr(int(value) if whole else value).encode()
        for statement in original.mentions.get(name, ()):
            pattern = re.compile(spelled(repr(original.battery.policy.values[name])).encode())
            if len(matches := list(pattern.finditer(data, *span(statement)))) == 1:
                edits[matches[0].span()] = new
    pieces, position = [], 0
    for (start, end), new in sorted(edits.items(), key=lambda edit: (edit[0][0], -edit[0][1])):
        if start >= position:
            pieces += [data[position:start], new]
            position = end
    return mark + b"".join([*pieces, data[position:]]).decode()


def _lines(text: str) -> list[str]:
    """Split text into lines as `patch` counts them, which `str.splitlines` does not."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _unified(before: str, after: str, file_name: str) -> str:
    def path(side: str) -> str:
        plain = f"{side}/{file_name}"
        # Both tools read a quoted name with C escapes, and take a tab as the end of one that has spaces.
        if re.search(r'["\\\x00-\x1f]', plain):
            return to_json(plain)
        return f"{plain}\t" if " " in plain else plain

    lines: Iterable[str] = difflib.unified_diff(_lines(before), _lines(after), path("a"), path("b"))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
