"""What an exported module says of itself, beyond its code.

`read_notes` takes the plumbing out of the module. What is left is read like any other, under its Python names, and
`Notes.restore` brings back the battery's own names, its model and state, its thresholds, and each decision's outcomes.
"""

import ast
import copy
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from batteries.base.ids import new_id
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Field, Outcome, Threshold, ThresholdRef, rewrite
from batteries.design.questions import Noul, Question
from batteries.formats.python.write import notes as said
from batteries.formats.python.write.helpers import HELPERS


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
        # A constant may be assigned again further down, and the rules were read with its last value.
        last = {name.upper(): value for name, value in battery.policy.values.items()}
        noted = [each.replace(value=last.get(name, each.value)) for name, each in self.thresholds.items()]
        policy = battery.policy.replace(
            thresholds=[*noted, *added],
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
    if 0 not in (titles := said.TITLE.read(doc)):
        return None
    notes = Notes(copy.deepcopy(tree), titles[0][0][0])
    notes.enums = {name: "" for (names,) in said.UNNAMED_ENUMS.read(doc).values() for name in names}
    notes.enums |= {written[0]: name[0] for written, name in said.RENAMED_ENUM.read(doc).values()}
    rows = re.split(r"\r\n?|\n", text)
    in_thresholds = False
    kept: list[ast.stmt] = []
    for node in notes.tree.body:
        above = rows[node.lineno - 2]
        in_thresholds = above == said.THRESHOLDS or (in_thresholds and isinstance(node, ast.Assign | ast.AnnAssign))
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                _read_constant(notes, name, _literal(value), rows[node.lineno - 1] if in_thresholds else None)
            case ast.Expr(ast.Call(ast.Name("rename_member"), [ast.Subscript(ast.Name(enum), held), wanted])):
                _rename_member(kept, enum, _literal(held), wanted)
                continue
            case ast.FunctionDef(name) | ast.ClassDef(name) if name in HELPERS:
                continue
            case ast.FunctionDef("decide") if _only_collects(node):
                continue
            case ast.FunctionDef() if said.DECISION.read(ast.get_docstring(node) or ""):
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
        named = re.search(rf"# {said.NAMED}(\w+)", threshold_row)
        reference = re.search(rf"{said.REFERENCE}(-?\d+(\.\d+)?(e[+-]\d+)?)", threshold_row)
        notes.thresholds[name.upper()] = Threshold.parse(
            {"name": named[1] if named else name.lower(), "value": value}
            | ({"reference": float(reference[1])} if reference else {})
        )


def _rename_member(statements: list[ast.stmt], enum: str, held: object, name: ast.expr) -> None:
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], ast.Call(args=[_, ast.Dict() as members])) if target == enum:
                members.keys = [name if _literal(key) == held else key for key in members.keys]


def _only_collects(decide: ast.FunctionDef) -> bool:
    """Whether it just hands the answers on. One that looks into them has rules of the user's own."""
    answers = [each.arg for each in decide.args.args[:1]]
    return not any(isinstance(n, ast.Attribute) and getattr(n.value, "id", "") in answers for n in ast.walk(decide))


def _state_of(function: ast.AsyncFunctionDef) -> ast.expr | None:
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name("ask"), [_, state]):
                return state
    return None


def _read_decision(notes: Notes, function: ast.FunctionDef) -> None:
    doc = ast.get_docstring(function) or ""
    notes.decisions[function.name] = next(iter(said.DECISION.read(doc).values()))[0][0]
    notes.paths[function.name] = {variable[0]: path[0] for variable, path in said.FIELD.read(doc).values()}
    outcomes = {
        place: Outcome(name=name[0], automatic=sentence is not said.HANDED_OVER, acts_on=tuple(keys[0]) if keys else ())
        for sentence in (said.HANDED_OVER, said.AUTOMATIC, said.ACTING)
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
