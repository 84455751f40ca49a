"""A study's results as a table with a row for each record: CSV, JSON Lines or Parquet."""

import codecs
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from batteries.base.arrays import Codes, Floats, Rows
from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.jsontext import as_text
from batteries.data.answers import Run
from batteries.data.field_values import read_number
from batteries.data.request import state_for
from batteries.design.policy import Decision, Field, Operand, Reason, Shown, find, gives_name
from batteries.design.questions import Choice, Noul, Question
from batteries.engine.describe import numeric_fields, reason_words, rule_names
from batteries.engine.evaluate import UNDECIDED, outcome_names
from batteries.engine.study import Study

Columns = Iterator[tuple[str, Any]]

#: Rows that are held as Python objects or as text at a time.
_BATCH = 10_000


def stream_results(study: Study, kind: str) -> Iterator[bytes]:
    """Write the results a part at a time. `kind` is csv, jsonl or parquet."""
    if kind not in _WRITERS:
        raise BadInput(f"Results cannot be written as “{kind}”. Choose from {', '.join(_WRITERS)}.")
    return _WRITERS[kind](results_table(study))


def results_table(study: Study) -> pa.Table:
    """Make the table of results. Columns of names, such as options and outcomes, are dictionary-encoded."""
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
    rows = range(len(study))
    batches = [_states(study.run, rows[start : start + _BATCH]) for start in range(0, len(rows) or 1, _BATCH)]
    table = pa.concat_tables(batches, promote_options="default")
    return zip(table.column_names, table.columns, strict=True)


def _states(run: Run, rows: range) -> pa.Table:
    """Make the columns for the id and for each field of the state as it was sent."""
    columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows), id=run.records.ids[rows.start : rows.stop])
    for offset, row in enumerate(rows):
        try:
            # Decoding the text itself would leave a UTF-8 copy in each record that is not ASCII.
            state = msgspec.json.decode(state_for(run.battery, run.records, row).encode())
        except BadInput:  # it lacks a field, as its error says
            state = run.records[row].state
        for name, value in state.items() if isinstance(state, dict) else [("", state)]:
            columns[f"state.{name}" if name else "state"][offset] = None if value is None else as_text(value)
    return pa.table({name: pa.array(values, pa.large_string()) for name, values in columns.items()})


def _answers(study: Study, question: Question) -> Columns:
    column = study.columns[question.id]
    names = (False, True) if isinstance(question, Noul) else question.names
    yield f"{question.key}.answer", _coded_names(names, column.picked)
    if not isinstance(question, Choice):
        yield f"{question.key}.{'value' if isinstance(question, Noul) else 'position'}", _numbers(column.value)
    yield f"{question.key}.confidence", _numbers(column.confidence)
    yield f"{question.key}.label", _coded_names(names, study.labels.codes[question.id])
    yield f"{question.key}.stale", pa.array(column.stale)


def _outcomes(study: Study, decision: Decision) -> Columns:
    routed, truth = study.routed[decision.id], study.truth[decision.id]
    names = outcome_names(decision)
    yield f"{decision.name}.outcome", _coded_names(names, routed.outcome % len(names))
    yield f"{decision.name}.automated", pa.array(routed.automated)
    yield f"{decision.name}.rule", _coded_names(rule_names(decision), routed.rule)
    reasons = np.full(len(study), None, object)
    for position, reason in enumerate((*(rule.reason for rule in decision.rules), decision.default_reason)):
        rows = np.flatnonzero(routed.rule == position)
        reasons[rows] = _reasons(study, decision, reason, rows)
    yield f"{decision.name}.reason", pa.array(reasons, pa.large_string())
    yield (
        f"{decision.name}.right",
        _coded_names(names, np.where(truth.right == UNDECIDED, -1, truth.right % len(names))),
    )
    yield f"{decision.name}.wrong", pa.array(truth.wrong(routed), mask=~truth.scorable)


def _reasons(study: Study, decision: Decision, reason: Reason, rows: Rows) -> str | list[str] | None:
    """Word a reason for some rows, with each record's own values filled in."""
    operands = list(dict.fromkeys(shown.operand for shown in find(Shown, reason)))
    if not operands:
        return reason_words(study.battery, reason) or None
    each = list(zip(*(_values(study, decision, operand, rows) for operand in operands), strict=True))
    worded: dict[str, str] = {}
    for key, values in zip(keys := list(map(repr, each)), each, strict=True):
        if key not in worded:
            worded[key] = reason_words(study.battery, reason, dict(zip(operands, values, strict=True)).__getitem__)
    return [worded[key] for key in keys]


def _values(study: Study, decision: Decision, operand: Operand, rows: Rows) -> list[Any]:
    if isinstance(operand, Field):
        typed = study.run.records.column(operand.path).at(rows)
        return list(map(read_number, typed)) if operand in numeric_fields(decision) else typed
    measured = study.inputs.operand(operand, "number", study.battery.policy.values, study.routed)
    values: list[Any] = np.broadcast_to(measured, len(study))[rows].tolist()
    if not gives_name(operand):
        return values
    owner = study.battery.named_by(operand)
    names = outcome_names(owner) if isinstance(owner, Decision) else (*owner.names, "unanswered")
    return [names[code] for code in values]


def _origins(study: Study) -> Columns:
    run = study.run
    yield "backend", _coded_names([source.backend for source in run.sources], run.source_codes)
    yield "model", _coded_names([source.model for source in run.sources], run.source_codes)
    errors = np.full(len(run), None, object)
    errors[list(run.errors)] = list(run.errors.values())
    yield "error", pa.array(errors, pa.large_string())


def _coded_names(names: Sequence[str | bool], codes: Codes) -> pa.Array:
    """Make a column of names from their codes, with null where the code is negative."""
    indices = pa.array(codes, pa.int16(), mask=codes < 0)
    if names and isinstance(names[0], bool):
        return pa.array(names).take(indices)
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.large_string()))


def _numbers(values: Floats) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def _without_formulas(column: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""
    if pa.types.is_dictionary(column.type):
        return _without_formulas(column.dictionary).take(column.indices)
    if pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, r"^(\s*[=+@＝＋－＠-]|[\t\r])", r"'\1", max_replacements=1)
    return column


def _is_ascii(column: pa.Array) -> bool:
    texts = column.dictionary if pa.types.is_dictionary(column.type) else column
    return not pa.types.is_large_string(texts.type) or pc.all(pc.string_is_ascii(texts), min_count=0).as_py()


def _csv(table: pa.Table) -> Iterator[bytes]:
    names = _without_formulas(pa.array(table.column_names, pa.large_string()))
    if not all(map(_is_ascii, [names, *(chunk for column in table.columns for chunk in column.chunks)])):
        yield codecs.BOM_UTF8  # without it, Excel reads the local code page
    for start in range(0, len(table) or 1, _BATCH):
        columns = [_without_formulas(column.combine_chunks()) for column in table.slice(start, _BATCH).columns]
        stream, options = io.BytesIO(), pyarrow.csv.WriteOptions(include_header=not start)
        pyarrow.csv.write_csv(pa.table(columns, names.to_pylist()), stream, options)
        yield stream.getvalue()


def _json_lines(table: pa.Table) -> Iterator[bytes]:
    encoder, names = msgspec.json.Encoder(), table.column_names
    for batch in table.to_batches(_BATCH):
        plain = (c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in batch.columns)
        # Several times faster than to_pylist. A missing number becomes NaN, which is written as null.
        columns = [column.to_numpy(zero_copy_only=False).tolist() for column in plain]
        yield encoder.encode_lines(dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _parquet(table: pa.Table) -> Iterator[bytes]:
    stream = io.BytesIO()
    # Without Arrow's own schema, readers get names as plain text.
    pyarrow.parquet.write_table(table, stream, row_group_size=10 * _BATCH, store_schema=False)
    yield stream.getvalue()


_WRITERS: Mapping[str, Callable[[pa.Table], Iterator[bytes]]] = {"csv": _csv, "jsonl": _json_lines, "parquet": _parquet}
