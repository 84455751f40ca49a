"""A pytest file that holds an exported module to the outcomes that some records have now."""

from collections.abc import Sequence

import numpy as np

from batteries.base.arrays import Mask
from batteries.base.errors import BadInput
from batteries.design.policy import Field, find
from batteries.design.questions import Noul, Question, Score
from batteries.engine.evaluate import Inputs, Routed, outcome_names
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import INDENT, Code, Group, around, call, docstring, lines, literal, wrapped
from batteries.formats.python.write.names import Names, is_plain
from batteries.formats.saving import MARK

MAX_RECORDS = 1000


def _answered(inputs: Inputs) -> Mask:
    answered: Mask = np.logical_and.reduce([column.answered for column in inputs.columns.values()])
    return answered


def rows_for_each_rule(inputs: Inputs) -> list[int]:
    """Find the first record for each way in which a decision can go."""
    rows = np.flatnonzero(_answered(inputs))
    firsts = (np.unique(routed.rule[rows], return_index=True)[1] for routed in inputs.route().values())
    return sorted({int(rows[first]) for each in firsts for first in each})


def rows_named(inputs: Inputs, ids: Sequence[str]) -> list[int]:
    """Find the records with these ids, each of which must be answered."""
    if len(ids) > MAX_RECORDS:
        raise BadInput(f"A test file pins up to {MAX_RECORDS:,} records. `batteries check` holds a whole run.")
    wanted, answered = set(ids), _answered(inputs)
    rows = {name: row for row, name in enumerate(inputs.records.ids) if name in wanted}
    for name in ids:
        if name not in rows:
            raise BadInput(f"There is no record “{name}”.")
        if not answered[rows[name]]:
            raise BadInput(f"The record “{name}” lacks a current answer, so its outcome cannot be pinned.")
    return [rows[name] for name in dict.fromkeys(ids)]


def write_tests(inputs: Inputs, rows: Sequence[int], module: str, remarks: Sequence[str] = ()) -> str:
    """Write the tests of `module`, the dataclass or SDK export. Of a record, only the fields that rules read go in."""
    battery, names = inputs.battery, Names(inputs.battery)
    if not all(map(is_plain, module.split("."))):
        raise BadInput(f"“{module}” is not the name of a module. Give it as you would import it, without “.py”.")
    if not battery.policy.decisions:
        raise BadInput("The battery has no rules yet, so there are no outcomes to pin.")
    if not rows:
        raise BadInput("No record has a current answer to every question, so there are no outcomes to pin.")
    with_fields = reads_fields(battery.policy)
    parameters = {"answers": f"battery.{names.dataclass}", "fields": "dict[str, object]", "expected": "dict[str, str]"}
    if not with_fields:
        del parameters["fields"]
    arguments = "answers, state={}, meta=fields" if with_fields else "answers"
    routed = list(inputs.route().values())
    cases = Group("CASES = [", tuple(_case(inputs, names, routed, row, with_fields=with_fields) for row in rows), "]")
    summary = f"Recorded answers, and the outcomes that {module} must give for them, {MARK}. No request is made."
    blocks = [
        [
            *docstring([*wrapped(summary), "", *(row for remark in remarks for row in wrapped(remark))]),
            "",
            '# mypy: disable-error-code="attr-defined"',  # the answer types are reached through either module
            "",
            "import pytest",
            "",
            "import battery" if module == "battery" else f"import {module} as battery",
            "",
            *lines(cases),
        ],
        [
            f'@pytest.mark.parametrize("{", ".join(parameters)}", CASES)',
            *lines(around("", call("def test_outcomes", map(": ".join, parameters.items())), " -> None:")),
            f"{INDENT}assert battery.decide({arguments}) == expected",
        ],
    ]
    if battery.model:
        blocks.append(["def test_model() -> None:", f"{INDENT}assert battery.MODEL == {literal(battery.model)}"])
    return "\n\n\n".join("\n".join(block) for block in blocks) + "\n"


def _case(inputs: Inputs, names: Names, routed: Sequence[Routed], row: int, *, with_fields: bool) -> Code:
    battery, records = inputs.battery, inputs.records
    answers = [around(f"{names.attributes[q.id]}=", _answer(inputs, names, q, row)) for q in battery.questions]
    parts: list[Code] = [call(f"battery.{names.dataclass}", answers)]
    if with_fields:
        columns = {
            field.path: records.column(field.path)
            for field in find(Field, tuple(r.decision.conditions for r in routed))
        }
        parts.append(literal({path: c.values[c.codes[row]] for path, c in columns.items() if c.codes[row] >= 0}))
    outcomes = {r.decision.name: outcome_names(r.decision)[r.outcome[row]] for r in routed}
    return call("pytest.param", [*parts, literal(outcomes), f"id={literal(records.ids[row])}"])


def _answer(inputs: Inputs, names: Names, question: Question, row: int) -> Code:
    column = inputs.columns[question.id]
    value, confidence, *probabilities = column.matrix[row].tolist()
    if isinstance(question, Noul):
        return f"battery.Noul({literal(value)})"
    return call(
        f"battery.{type(question).__name__}",
        [
            f"battery.{names.member(question, question.options[column.picked[row]].id)}",
            *([f"position={literal(value)}"] if isinstance(question, Score) else []),
            f"confidence={literal(confidence)}",
            around("probabilities=", literal(dict(zip(question.names, probabilities, strict=True)))),
        ],
    )
