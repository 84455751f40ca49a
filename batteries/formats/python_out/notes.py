"""The sentences that say what an exported module's code does not: their writer, and their reader.

An importer gets the same battery back in three steps:

    notes = read_notes(text, tree)     # None for a module that was not exported
    battery = ...                      # read `notes.tree`: the module without its plumbing
    battery = notes.restore(battery)

`restore` expects keys, decisions, fields and thresholds (in any case) under their Python names. It brings back their
own names, the battery's name, model and state, unused thresholds, references, and each decision's outcomes.

The shapes in `notes.tree`:

    enums       class E(enum.Enum | enum.IntEnum) with docstrings, or E = enum.Enum("E", {"1mo": "1mo"}) and the same
                with IntEnum. A member is E.A or E["1mo"]. A member without a description has None, in a Score too,
                and a value equal to its name is None.
    fields      q: Noul | Choice[E] | Score[E], with field(metadata={"question": ..., "criteria": {...}}) for what
                docstrings do not say. Criteria are always a mapping, and may cover only some members.
    decision    def route(t: Triage, earlier: str, amount: float, tier: str, vip: bool, note: object), returning
                "outcome" or ("outcome", reason). A parameter named after an earlier function is that decision's
                outcome, which may be one that only `notes.outcomes` lists. Any other parameter is a record's field.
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

import ast
import copy
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from batteries.battery import Battery
from batteries.formats.python_out.helpers import HELPERS
from batteries.formats.python_out.layout import WIDTH
from batteries.formats.python_out.names import Names
from batteries.formats.saving import MARK
from batteries.policy import Decision, Field, Outcome, Threshold, ThresholdRef, rewrite
from batteries.questions import Noul, Question
from batteries.values import Value, new_id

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


_TITLE = _Sentence(f"The battery {{}}, {MARK}.")
_UNNAMED_ENUMS = _Sentence("Enums that are named after their question: {}.")
_RENAMED_ENUM = _Sentence("The enum {} stands for {}, a name that cannot be used here.")
_DECISION = _Sentence("Decide {}. The first rule that holds gives the outcome.")
_HANDED_OVER = _Sentence("{}: handed to a person.")
_AUTOMATIC = _Sentence("{}: automatic.")
_ACTING = _Sentence("{}: automatic, acting on {}.")
_FIELD = _Sentence("{} is the record's field {}.")
_NAMED, _REFERENCE = "named ", "labels are judged at "


def title(battery: Battery) -> str:
    return _TITLE.write(battery.name)[0]


def about_enums(names: Names) -> list[str]:
    given = {names.enums[q.id]: q.enum for q in names.battery.questions if not isinstance(q, Noul)}
    unnamed = [written for written, name in given.items() if not name]
    rows = _UNNAMED_ENUMS.write(unnamed) if unnamed else []
    return rows + [
        _RENAMED_ENUM.write(written, name)[0] for written, name in given.items() if name not in ("", written)
    ]


def about_threshold(threshold: Threshold, constant: str) -> str:
    """The comment at the end of its line, if it needs one."""
    parts = [f"{_NAMED}{threshold.name}"] if threshold.name != constant.lower() else []
    parts += [f"{_REFERENCE}{threshold.reference!r}"] if threshold.reference != threshold.value else []
    return f"  # {'; '.join(parts)}" if parts else ""


def about_decision(battery: Battery, decision: Decision, paths: Mapping[str, str]) -> list[str]:
    """The rows of its function's docstring. `paths` gives the field that each parameter stands for."""
    rows = [*_DECISION.write(decision.name), ""]
    for outcome in decision.outcomes:
        if keys := [battery.by_id[question].key for question in battery.acts_on(decision, outcome)]:
            rows += _ACTING.write(outcome.name, keys)
        else:
            rows += (_AUTOMATIC if outcome.automatic else _HANDED_OVER).write(outcome.name)
    mapped = [_FIELD.write(variable, path)[0] for variable, path in paths.items() if variable != path]
    return [*rows, "", *mapped] if mapped else rows


@dataclass
class Notes:
    """What was read. The module may have been edited since, so a note about something that is gone is passed over."""

    tree: ast.Module
    name: str
    model: str | None = None
    fields: tuple[str, ...] = ()
    #: Each of the following is by Python name.
    keys: dict[str, str] = field(default_factory=dict)
    enums: dict[str, str] = field(default_factory=dict)
    thresholds: dict[str, Threshold] = field(default_factory=dict)
    decisions: dict[str, str] = field(default_factory=dict)
    #: In order. Their `acts_on` holds question keys.
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict)
    paths: dict[str, dict[str, str]] = field(default_factory=dict)

    def restore(self, battery: Battery) -> Battery:
        questions = [self._question(question) for question in battery.questions]
        ids = {question.key: question.id for question in questions}
        added = [threshold for threshold in battery.policy.thresholds if threshold.name.upper() not in self.thresholds]
        policy = battery.policy.replace(
            thresholds=[*self.thresholds.values(), *added],
            decisions=[self._decision(decision, ids) for decision in battery.policy.decisions],
        )
        return battery.replace(name=self.name, model=self.model, fields=self.fields, questions=questions, policy=policy)

    def _question(self, question: Question) -> Question:
        keyed = question.replace(key=self.keys.get(question.key, question.key))
        return keyed if isinstance(keyed, Noul) else keyed.replace(enum=self.enums.get(keyed.enum, keyed.enum))

    def _decision(self, decision: Decision, question_ids: Mapping[str, str]) -> Decision:
        paths = self.paths.get(decision.name, {})

        def renamed(node: Value) -> Value:
            if isinstance(node, ThresholdRef) and node.name.upper() in self.thresholds:
                return ThresholdRef(name=self.thresholds[node.name.upper()].name)
            return Field(path=paths.get(node.path, node.path)) if isinstance(node, Field) else node

        read = {outcome.name: outcome for outcome in decision.outcomes}
        noted = {
            outcome.name: outcome.replace(
                id=read[outcome.name].id if outcome.name in read else new_id(),
                acts_on=[question_ids[key] for key in outcome.acts_on or () if key in question_ids],
            )
            for outcome in self.outcomes.get(decision.name, ())
        }
        outcomes = [*noted.values(), *(outcome for name, outcome in read.items() if name not in noted)]
        return rewrite(decision, renamed).replace(
            name=self.decisions.get(decision.name, decision.name), outcomes=outcomes
        )


def read_notes(text: str, tree: ast.Module) -> Notes | None:
    """`tree` is `text` parsed, and is left as it is. Lines keep their numbers in the copy."""
    doc = ast.get_docstring(tree) or ""
    if 0 not in (titles := _TITLE.read(doc)):
        return None
    notes = Notes(copy.deepcopy(tree), titles[0][0][0])
    notes.enums = {name: "" for (names,) in _UNNAMED_ENUMS.read(doc).values() for name in names}
    notes.enums |= {written[0]: name[0] for written, name in _RENAMED_ENUM.read(doc).values()}
    rows = re.split(r"\r\n?|\n", text)
    in_thresholds = False
    kept: list[ast.stmt] = []
    for node in notes.tree.body:
        above = rows[node.lineno - 2]
        in_thresholds = above == THRESHOLDS or (in_thresholds and isinstance(node, ast.Assign | ast.AnnAssign))
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                _read_constant(notes, name, _literal(value), rows[node.lineno - 1] if in_thresholds else None)
            case ast.Expr(ast.Call(ast.Name("rename_member"), [ast.Subscript(ast.Name(enum), held), wanted])):
                _rename_member(kept, enum, _literal(held), wanted)
                continue
            case ast.FunctionDef(name) if name in HELPERS or name == "decide":
                continue
            case ast.ClassDef(name) if name in HELPERS:
                continue
            case ast.FunctionDef() if _DECISION.read(ast.get_docstring(node) or ""):
                _read_decision(notes, node)
            case ast.AsyncFunctionDef(name) if name.startswith("ask_") and (state := _state_of(node)):
                notes.fields = tuple(str(_literal(key)) for key in state.keys) if isinstance(state, ast.Dict) else ()
                continue
        kept.append(node)
    notes.tree.body = kept
    return notes


def _literal(node: ast.expr | None) -> Any:
    with suppress(ValueError, TypeError):
        return node and ast.literal_eval(node)
    return None


def _read_constant(notes: Notes, name: str, value: object, threshold_row: str | None) -> None:
    if name == "MODEL" and isinstance(value, str):
        notes.model = value
    elif name == "KEYS" and isinstance(value, dict):
        notes.keys = value
    elif threshold_row and isinstance(value, int | float):
        named = re.search(rf"# {_NAMED}(\w+)", threshold_row)
        reference = re.search(rf"{_REFERENCE}(-?\d+(\.\d+)?(e[+-]\d+)?)", threshold_row)
        notes.thresholds[name.upper()] = Threshold.parse(
            {"name": named[1] if named else name.lower(), "value": value}
            | ({"reference": float(reference[1])} if reference else {})
        )


def _rename_member(statements: list[ast.stmt], enum: str, held: object, name: ast.expr) -> None:
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], ast.Call(args=[_, ast.Dict() as members])) if target == enum:
                members.keys = [name if _literal(key) == held else key for key in members.keys]


def _state_of(function: ast.AsyncFunctionDef) -> ast.expr | None:
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name("ask"), [_, state]):
                return state
    return None


def _read_decision(notes: Notes, function: ast.FunctionDef) -> None:
    doc = ast.get_docstring(function) or ""
    notes.decisions[function.name] = next(iter(_DECISION.read(doc).values()))[0][0]
    notes.paths[function.name] = {variable[0]: path[0] for variable, path in _FIELD.read(doc).values()}
    outcomes = {
        place: Outcome(name=name[0], automatic=sentence is not _HANDED_OVER, acts_on=tuple(keys[0]) if keys else ())
        for sentence in (_HANDED_OVER, _AUTOMATIC, _ACTING)
        for place, (name, *keys) in sentence.read(doc).items()
    }
    notes.outcomes[function.name] = [outcomes[place] for place in sorted(outcomes)]
    function.body = [statement for statement in function.body if not _checks_a_field(statement)]
    for node in ast.walk(function):
        match node:
            case ast.FormattedValue(ast.Call(ast.Name("shown"), [value, spec])):
                node.value, node.format_spec = value, ast.copy_location(ast.JoinedStr([spec]), spec)


def _checks_a_field(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(
            [ast.Name(target)], ast.Call(ast.Name("as_number" | "as_text" | "as_truth"), [ast.Name(read), _])
        ):
            return target == read
    return False
