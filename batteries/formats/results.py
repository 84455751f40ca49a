"""A study's results as a table with a row for each record: CSV, JSON Lines or Parquet."""

import codecs
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from batteries.analysis.study import Study
from batteries.arrays import Codes, Floats, Rows
from batteries.describe import reason_words, rule_names
from batteries.errors import BadInput
from batteries.evaluate import UNDECIDED, outcome_names
from batteries.policy import Decision, Field, Operand, Reason, Shown, find, gives_name
from batteries.questions import Choice, Noul, Question
from batteries.request import state_for
from batteries.values import as_text, unused_name

Columns = Iterator[tuple[str, Any]]


def write_results(study: Study, kind: str) -> bytes:
    """`kind` is one of KINDS."""
    if kind not in _WRITERS:
        raise BadInput(f"Results cannot be written as “{kind}”. Choose from {', '.join(_WRITERS)}.")
    stream = io.BytesIO()
    _WRITERS[kind](results_table(study), stream)
    return stream.getvalue()


def results_table(study: Study) -> pa.Table:
    columns: dict[str, Any] = {}
    parts = [
        _records(study),
        *(_answers(study, question) for question in study.battery.questions),
        *(_outcomes(study, decision) for decision in study.battery.policy.decisions),
        _origins(study),
    ]
    for part in parts:
        for name, values in part:
            columns[unused_name(name, columns)] = values
    return pa.table(columns)


def _records(study: Study) -> Columns:
    """The state as it was sent, with a column for each field."""
    records = study.run.records
    yield "id", pa.array(records.ids, pa.large_string())
    fields: dict[str, list[str | None]] = {}
    for row in range(len(records)):
        try:
            state = msgspec.json.decode(state_for(study.run.battery, records, row))
        except BadInput:  # it lacks a field, as its error says
            state = records[row].state
        for name, value in state.items() if isinstance(state, dict) else [("", state)]:
            if name not in fields:
                fields[name] = [None] * len(records)
            fields[name][row] = None if value is None else as_text(value)
    for name, values in fields.items():
        yield f"state.{name}" if name else "state", pa.array(values, pa.large_string())


def _answers(study: Study, question: Question) -> Columns:
    column = study.columns[question.id]
    names = (False, True) if isinstance(question, Noul) else question.names
    yield f"{question.key}.answer", _named(names, column.picked)
    if not isinstance(question, Choice):
        yield f"{question.key}.{'value' if isinstance(question, Noul) else 'position'}", _numbers(column.value)
    yield f"{question.key}.confidence", _numbers(column.confidence)
    yield f"{question.key}.label", _named(names, study.labels.codes[question.id])
    yield f"{question.key}.stale", pa.array(column.stale)


def _outcomes(study: Study, decision: Decision) -> Columns:
    routed, truth = study.routed[decision.id], study.truth[decision.id]
    names = outcome_names(decision)
    yield f"{decision.name}.outcome", _named(names, routed.outcome % len(names))
    yield f"{decision.name}.automated", pa.array(routed.automated)
    yield f"{decision.name}.rule", _named(rule_names(decision), routed.rule)
    reasons = np.full(len(study), None, object)
    for position, reason in enumerate((*(rule.reason for rule in decision.rules), decision.default_reason)):
        rows = np.flatnonzero(routed.rule == position)
        reasons[rows] = _reasons(study, reason, rows)
    yield f"{decision.name}.reason", pa.array(reasons, pa.large_string())
    yield f"{decision.name}.right", _named(names, np.where(truth.right == UNDECIDED, -1, truth.right % len(names)))
    yield f"{decision.name}.wrong", pa.array(truth.wrong(routed), mask=~truth.scorable)


def _reasons(study: Study, reason: Reason, rows: Rows) -> str | list[str] | None:
    """With each record's own values filled in."""
    operands = list(dict.fromkeys(shown.operand for shown in find(Shown, reason)))
    if not operands:
        return reason_words(study.battery, reason) or None
    each = list(zip(*(_values(study, operand, rows) for operand in operands), strict=True))
    worded: dict[str, str] = {}
    for key, values in zip(keys := list(map(repr, each)), each, strict=True):
        if key not in worded:
            worded[key] = reason_words(study.battery, reason, dict(zip(operands, values, strict=True)).__getitem__)
    return [worded[key] for key in keys]


def _values(study: Study, operand: Operand, rows: Rows) -> list[Any]:
    if isinstance(operand, Field):
        return study.run.records.column(operand.path).at(rows)
    measured = study.inputs.operand(operand, "number", study.battery.policy.values, study.routed)
    values: list[Any] = np.broadcast_to(measured, len(study))[rows].tolist()
    if not gives_name(operand):
        return values
    owner = study.battery.named_by(operand)
    names = outcome_names(owner) if isinstance(owner, Decision) else (*owner.names, "unanswered")
    return [names[code] for code in values]


def _origins(study: Study) -> Columns:
    run = study.run
    yield "backend", _named([source.backend for source in run.sources], run.source_codes)
    yield "model", _named([source.model for source in run.sources], run.source_codes)
    errors = np.full(len(run), None, object)
    errors[list(run.errors)] = list(run.errors.values())
    yield "error", pa.array(errors, pa.large_string())


def _named(names: Sequence[str | bool], codes: Codes) -> pa.Array:
    """Null where the code is negative."""
    kind = pa.bool_() if names and isinstance(names[0], bool) else pa.large_string()
    return pa.array(names, kind).take(pa.array(codes, mask=codes < 0))


def _numbers(values: Floats) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def _inert(texts: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return pc.replace_substring_regex(texts, r"^(\s*[=+@＝＋－＠-]|[\t\r])", r"'\1", max_replacements=1)


def _csv(table: pa.Table, stream: io.BytesIO) -> None:
    names = _inert(pa.array(table.column_names))
    columns = [_inert(column) if pa.types.is_large_string(column.type) else column for column in table.columns]
    texts = [names, *(column for column in columns if pa.types.is_large_string(column.type))]
    if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
        stream.write(codecs.BOM_UTF8)  # without it, Excel reads the local code page
    pyarrow.csv.write_csv(pa.table(columns, names.to_pylist()), stream)


def _json_lines(table: pa.Table, stream: io.BytesIO) -> None:
    encoder = msgspec.json.Encoder()
    for batch in table.to_batches(10_000):
        stream.write(encoder.encode_lines(batch.to_pylist()))


_WRITERS: Mapping[str, Callable[[pa.Table, io.BytesIO], None]] = {
    "csv": _csv,
    "jsonl": _json_lines,
    "parquet": pyarrow.parquet.write_table,
}
KINDS = tuple(_WRITERS)
