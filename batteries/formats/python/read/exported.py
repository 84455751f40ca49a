"""Reading a module that we exported.

`recognise` takes the fixed code out of the module. What is left is read like any other, under its Python names, and
`ExportedModule.restore` brings back the battery's own names, its model and state, its thresholds, and its outcomes.
"""

import ast
import copy
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Field, Outcome, Threshold, ThresholdRef, rewrite
from batteries.design.questions import Noul, Question
from batteries.formats.python.facts import CONSTANT, Facts
from batteries.formats.python.read.facts_in_prose import HOW_TO_LIST, facts_in_prose
from batteries.formats.python.write.carrying import helpers

#: The calls that check a record's field. Release 0.2.0 wrote the last three.
_FIELD_CHECKS = ("require_number", "require_text", "require_truth", "as_number", "as_text", "as_truth")


@dataclass
class ExportedModule:
    """An exported module without its fixed code, and what it says about its battery."""

    tree: ast.Module
    facts: Facts
    #: What to tell a user whose facts lack an outcome.
    how_to_list: str
    model: str | None = None
    fields: tuple[str, ...] = ()
    text_state: bool = False
    #: Each question's key, by its field's name.
    keys: dict[str, str] = field(default_factory=dict)
    #: Each threshold, by its constant's name in upper case.
    thresholds: dict[str, Threshold] = field(default_factory=dict)

    def restore(self, battery: Battery) -> Battery:
        """Apply the facts to the battery that the code gives. Facts that do not fit it raise BadInput."""
        questions = [self._question(question) for question in battery.questions]
        ids = {question.key: question.id for question in questions}
        added = [threshold for threshold in battery.policy.thresholds if threshold.name.upper() not in self.thresholds]
        # A constant may be assigned again further down, and the rules were read with its last value.
        last = {name.upper(): value for name, value in battery.policy.values.items()}
        listed = [each.replace(value=last.get(name, each.value)) for name, each in self.thresholds.items()]
        policy = battery.policy.replace(
            thresholds=[*listed, *added],
            decisions=[self._decision(decision, ids) for decision in battery.policy.decisions],
        )
        return battery.replace(
            name=self.facts.name or battery.name,
            model=self.model,
            fields=self.fields,
            text_state=self.text_state,
            questions=questions,
            policy=policy,
            learned_from=self.facts.learned_from,
        )

    def _question(self, question: Question) -> Question:
        keyed = question.replace(key=self.keys.get(question.key, question.key))
        if isinstance(keyed, Noul):
            return keyed
        return keyed.replace(
            enum="" if keyed.enum in self.facts.unnamed_enums else self.facts.names.get(keyed.enum, keyed.enum)
        )

    def _decision(self, decision: Decision, question_ids: Mapping[str, str]) -> Decision:
        facts = self.facts.decisions.get(decision.name)
        paths = facts.fields if facts else {}

        def renamed(node: Value) -> Value:
            if isinstance(node, ThresholdRef) and node.name.upper() in self.thresholds:
                return ThresholdRef(name=self.thresholds[node.name.upper()].name)
            return Field(path=paths.get(node.path, node.path)) if isinstance(node, Field) else node

        decision = rewrite(decision, renamed)
        if facts is None:  # a function of the user's own
            return decision
        outcome_ids = {outcome.name: outcome.id for outcome in decision.outcomes}
        if unlisted := [name for name in outcome_ids if name not in facts.outcomes]:
            raise BadInput(
                f"{decision.name}() gives “{unlisted[0]}”, but nothing says if that is automatic. {self.how_to_list}"
            )
        outcomes = []
        for name, outcome in facts.outcomes.items():
            if unknown := [key for key in outcome.acts_on if key not in question_ids]:
                raise BadInput(
                    f"The outcome “{name}” of {decision.name}() is said to act on “{unknown[0]}”, which is not a "
                    "question. Correct the key there, or remove it."
                )
            acts_on = tuple(question_ids[key] for key in outcome.acts_on)
            outcomes.append(
                Outcome(id=outcome_ids.get(name) or new_id(), name=name, automatic=outcome.automatic, acts_on=acts_on)
            )
        return decision.replace(name=self.facts.names.get(decision.name, decision.name), outcomes=outcomes)


def recognise(text: str, tree: ast.Module) -> ExportedModule | None:
    """Take a module as one of our exports, if it is. `tree` is left as it is, and its copy keeps the line numbers."""
    if facts := _facts_as_data(tree):
        exported = ExportedModule(copy.deepcopy(tree), facts, f"Add it to the outcomes in {CONSTANT}.")
    elif facts := facts_in_prose(text, tree):
        exported = ExportedModule(copy.deepcopy(tree), facts, HOW_TO_LIST)
    else:
        return None
    fixed_code = {*helpers().definitions, *_FIELD_CHECKS}
    kept: list[ast.stmt] = []
    for node in exported.tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                _read_constant(exported, name, _literal(value))
            case ast.Expr(ast.Call(ast.Name("rename_member"), [ast.Subscript(ast.Name(enum), stand_in), wanted])):
                _rename_member(kept, enum, _literal(stand_in), wanted)
                continue
            case ast.FunctionDef(name) if name in facts.decisions:
                _remove_helper_calls(node)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) if name in fixed_code:
                continue
            case ast.FunctionDef("decide") if _only_collects(node):
                continue
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name.startswith("ask_"):
                if _read_state(exported, node):
                    continue
        kept.append(node)
    exported.tree.body = kept
    return exported


def _facts_as_data(tree: ast.Module) -> Facts | None:
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == CONSTANT]
    if not any(isinstance(use.ctx, ast.Store) for use in uses):
        return None
    place = f"{CONSTANT} on line {uses[0].lineno}"
    values = [
        _literal(node.value)
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and uses[0] in ast.iter_child_nodes(node)
    ]
    if len(uses) > 1 or not values or not isinstance(values[0], dict):
        raise BadInput(f"{place} must be a dict that is written out in full, and used nowhere else.")
    try:
        facts = Facts.parse(values[0])
    except BadInput as error:
        raise BadInput(f"{place} cannot be read: {error}") from None
    functions = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    stored = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    absent = [name for name in facts.decisions if name not in functions]
    absent += [name for name in facts.references if name not in stored or name not in facts.thresholds]
    if absent:
        raise BadInput(f"{place} names {absent[0]}, which the module lacks. Rename it there too, or remove it.")
    return facts


def _literal(node: ast.expr | None) -> Any:
    with suppress(ValueError, TypeError):
        return node and ast.literal_eval(node)
    return None


def _read_constant(exported: ExportedModule, name: str, value: object) -> None:
    facts = exported.facts
    if name == "MODEL" and isinstance(value, str):
        exported.model = value
    elif name == "FIELDS" and isinstance(value, list):
        exported.fields = tuple(map(str, value))
    elif name == "KEYS" and isinstance(value, dict):
        exported.keys = value
    elif name in facts.thresholds and isinstance(value, int | float) and name.upper() not in exported.thresholds:
        exported.thresholds[name.upper()] = Threshold.parse(
            {
                "name": facts.names.get(name, name.lower()),
                "value": value,
                "reference": facts.references.get(name, value),
            }
        )


def _rename_member(statements: list[ast.stmt], enum: str, stand_in: object, name: ast.expr) -> None:
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], ast.Call(args=[_, ast.Dict() as members])) if target == enum:
                members.keys = [name if _literal(key) == stand_in else key for key in members.keys]


def _only_collects(decide: ast.FunctionDef) -> bool:
    """Tell whether it just hands the answers on. One that looks into them has rules of the user's own."""
    answers = [each.arg for each in decide.args.args[:1]]
    return not any(isinstance(n, ast.Attribute) and getattr(n.value, "id", "") in answers for n in ast.walk(decide))


def _read_state(exported: ExportedModule, function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Note the state that a function sends, and tell whether it is the one that asks."""
    texts = [each.arg for each in function.args.args if getattr(each.annotation, "id", "") == "str"]
    assigned = {ast.unparse(each.targets[0]): each.value for each in function.body if isinstance(each, ast.Assign)}
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name("ask"), [_, state]) | ast.Call(
                ast.Name("send_checked" | "send_in_parts" | "LogEntry") | ast.Attribute(_, "system_one"), [state, *_]
            ):
                if isinstance(built := assigned.get(ast.unparse(state), state), ast.Dict):
                    exported.fields = tuple(str(_literal(key)) for key in built.keys)
                names = {each.id for each in ast.walk(function) if isinstance(each, ast.Name)}
                exported.text_state = ast.unparse(state) in texts or "text_to_send" in names  # the Flyte task's
                return True
    return False


def _remove_helper_calls(function: ast.FunctionDef) -> None:
    """Leave a decision's function with its rules alone."""
    function.body = [statement for statement in function.body if not _checks_a_field(statement)]
    for node in ast.walk(function):
        match node:
            case ast.FormattedValue(ast.Call(ast.Name("shown"), [value, spec])):
                node.value, node.format_spec = value, ast.copy_location(ast.JoinedStr([spec]), spec)


def _checks_a_field(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)], ast.Call(ast.Name(check), [ast.Name(read), _])):
            return check in _FIELD_CHECKS and target == read
    return False


def code_of(definition: ast.stmt) -> str:
    """Dump a function or class without its docstring, to tell whether its code has been edited."""
    bare = copy.copy(definition)
    if isinstance(bare, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(bare) is not None:
        bare.body = bare.body[1:]
    return ast.dump(bare)
