"""The sentences that say what an exported module's code does not.

The shapes that are written, and that `python_in.exported` reads back:

    enums       class E(enum.Enum | enum.IntEnum) with docstrings, in which an odd name is vars()["1mo"] = "1mo"; or
                E = enum.Enum("E", {"1mo": "1mo"}) and the same with IntEnum. A member is E.A or E["1mo"]. A member
                without a description has None, in a Score too, and a value equal to its name is None.
    fields      q: Noul | Choice[E] | Score[E], with field(metadata={"question": ..., "criteria": {...}}) for what
                docstrings do not say. Criteria are always a mapping, and may cover only some members.
    decision    def route(t: Triage, earlier: str, amount: float, tier: str, vip: bool, note: object), returning
                "outcome" or ("outcome", reason). A parameter named after an earlier function is that decision's
                outcome, which may be one that only the docstring lists. Any other parameter is a record's field.
    only_when   A first `if TEST: return "not applicable"`. It is X if TEST reads as Not(X), and otherwise Not(TEST).
    operands    t.q.value, abs(2 * t.q.value - 1), t.q.confidence, t.q.position, t.q.probabilities["A"],
                probability_at_least(t.q, E.A), most_probable(t.q), max(t.q.probabilities.values()), min(a, b), a
                parameter, a threshold's constant, and a literal, which stays a Constant.
    comparisons .at(x), .certain(x) and .at_least(E.A) are `>=`; `is` is `==`; `!=`, `is not` and `not in` are Not of
                `==` and `in`; a bare `vip` is `== True`. Sides are never swapped, `not` is never folded away, and
                parentheses keep the nesting of `and` and `or`. An and, or or minimum of one part is that part.
    reasons     A string, or an f-string of operands with an optional format. An option shows as t.q.value.name or
                most_probable(t.q).name. An operand may be a local alias, assigned at the top of the function.
"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from batteries.design.battery import Battery
from batteries.design.policy import Decision, Threshold
from batteries.design.questions import Noul
from batteries.formats.python.write.layout import WIDTH
from batteries.formats.python.write.names import Names
from batteries.formats.saving import MARK

THRESHOLDS = "# Thresholds. Moving one changes what is done with an answer, not what is asked."

_WORD = r'(?:[A-Za-z0-9_]+|"(?:[^"\\\n]|\\.)*")'


class _Sentence:
    """A template in which each `{}` is a name, or several with commas between them."""

    def __init__(self, template: str) -> None:
        self._template = template
        self._pattern = "^ *" + re.escape(template).replace(r"\{\}", rf"({_WORD}(?:,\s+{_WORD})*)") + " *$"

    def write(self, *slots: str | Iterable[str]) -> list[str]:
        filled = self._template.format(*(",\n".join(map(_word, [s] if isinstance(s, str) else s)) for s in slots))
        rows: list[str] = []
        for piece in filled.split("\n"):
            if rows and len(rows[-1]) + len(piece) < WIDTH - 8:
                rows[-1] += f" {piece}"
            else:
                rows.append(piece)
        return rows

    def read(self, text: str) -> dict[int, list[list[str]]]:
        """The names in each slot of every occurrence, by its place in the text."""
        found = {}
        for match in re.finditer(self._pattern, text, re.MULTILINE):
            with suppress(ValueError):  # a sentence that was edited into something else
                found[match.start()] = [list(map(_unquoted, re.findall(_WORD, slot))) for slot in match.groups()]
        return found


def _word(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else json.dumps(name, ensure_ascii=not name.isprintable())


def _unquoted(word: str) -> str:
    return str(json.loads(word)) if word.startswith('"') else word


TITLE = _Sentence(f"The battery {{}}, {MARK}.")
UNNAMED_ENUMS = _Sentence("Enums that are named after their question: {}.")
RENAMED_ENUM = _Sentence("The enum {} stands for {}, a name that cannot be used here.")
DECISION = _Sentence("Decide {}. The first rule that holds gives the outcome.")
HANDED_OVER = _Sentence("{}: handed to a person.")
AUTOMATIC = _Sentence("{}: automatic.")
ACTING = _Sentence("{}: automatic, acting on {}.")
FIELD = _Sentence("{} is the record's field {}.")
NAMED, REFERENCE = "named ", "labels are judged at "


def title(battery: Battery) -> str:
    return TITLE.write(battery.name)[0]


def about_enums(names: Names) -> list[str]:
    given = {names.enums[q.id]: q.enum for q in names.battery.questions if not isinstance(q, Noul)}
    unnamed = [written for written, name in given.items() if not name]
    rows = UNNAMED_ENUMS.write(unnamed) if unnamed else []
    return rows + [RENAMED_ENUM.write(written, name)[0] for written, name in given.items() if name not in ("", written)]


def about_threshold(threshold: Threshold, constant: str) -> str:
    """The comment at the end of its line, if it needs one."""
    parts = [f"{NAMED}{threshold.name}"] if threshold.name != constant.lower() else []
    parts += [f"{REFERENCE}{threshold.reference!r}"] if threshold.reference != threshold.value else []
    return f"  # {'; '.join(parts)}" if parts else ""


def about_decision(battery: Battery, decision: Decision, paths: Mapping[str, str]) -> list[str]:
    """The rows of its function's docstring. `paths` gives the field that each parameter stands for."""
    rows = [*DECISION.write(decision.name), ""]
    for outcome in decision.outcomes:
        if keys := [battery.by_id[question].key for question in battery.acts_on(decision, outcome)]:
            rows += ACTING.write(outcome.name, keys)
        else:
            rows += (AUTOMATIC if outcome.automatic else HANDED_OVER).write(outcome.name)
    mapped = [FIELD.write(variable, path)[0] for variable, path in paths.items() if variable != path]
    return [*rows, "", *mapped] if mapped else rows
