"""What a docstring says about its function and about each argument, in the Google, NumPy and Sphinx styles."""

import re
from collections.abc import Collection

_SECTION = re.compile(
    r"(Args|Arguments|Parameters|Params|Keyword Arg(ument)?s|Other Parameters|Returns?|Yields?|Raises|Examples?|Notes?"
    r"|See Also):?\s*$|:\w+.*:|(Args|Returns?|Raises):|>>>"
)
_ENTRY = re.compile(r"(\s*)(?::param (?:[^:]* )?(\w+):(.*)|(\w+) :.*|(?:- )?`?(\w+)`?(?: \(.*?\))?(?::| --? |$)(.*))")


def read_docstring(text: str, arguments: Collection[str]) -> tuple[str, dict[str, str]]:
    summary: list[str] = []
    described: dict[str, list[str]] = {}
    target, depth, begun = summary, -1, False
    for line in text.splitlines():
        entry, indent = _ENTRY.match(line), len(line) - len(line.lstrip())
        name = entry and (entry[2] or entry[4] or entry[5])
        continues = depth >= 0 and (indent > depth or not line.strip())
        if entry and name in arguments and name not in described and not continues:
            target = described[str(name)] = [entry[3] or entry[6] or ""]
            depth, begun = indent, True
        elif continues or not (begun or _SECTION.match(line.strip())):
            target.append(line)
        else:
            target, depth, begun = [], -1, True
    return _joined(summary), {name: _joined(lines) for name, lines in described.items()}


def _joined(lines: list[str]) -> str:
    return " ".join(" ".join(lines).split())
