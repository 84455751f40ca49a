"""Labels for records that are stored already: a table with a column of ids, and one for each thing labelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.design.battery import Battery
from batteries.formats.records.build import noul_labels
from batteries.formats.records.hints import ColumnHints, filled, is_free_text
from batteries.formats.records.options import ReadOptions
from batteries.formats.records.roles import ID, LABEL, NOULS, Role, Roles, find_subject, may_label, role_by_values
from batteries.formats.records.source import Source, read_source
from batteries.formats.records.table import Table, quoted
from batteries.formats.records.workbook import is_workbook, sheet_names
from batteries.formats.sheet import CODE, LABELS_SHEET


@dataclass(frozen=True, eq=False)
class LabelTable:
    """Labels as typed, row by row."""

    ids: list[str]
    #: By the name of a question or decision, or of a pattern's own column.
    columns: Mapping[str, list[Any]]
    #: What was skipped or guessed, as sentences for the user.
    notes: list[str]


def read_table(data: bytes, name: str, battery: Battery, options: ReadOptions) -> Table:
    """Read a file of labels in any format that records may have."""
    if options.sheet is None and is_workbook(data) and LABELS_SHEET in sheet_names(data):
        options = replace(options, sheet=LABELS_SHEET)  # the list of options may be longer
    # A footer has no record's id, and is listed as such. A last row without a label would be taken for one.
    return _as_table(read_source(data, name, battery, replace(options, footer=options.footer or 0)))


def _as_table(source: Source) -> Table:
    if isinstance(source, Table):
        return source
    records = source.records
    labels = {name: column.at(range(len(records))) for name, column in records.labels.items()}
    return Table({**labels, "id": records.ids}, notes=source.notes)


def batch_named(table: Table) -> tuple[str, str] | None:
    """Give the id of the batch that a table says it is, and the column that says so."""
    for name, values in table.columns.items():
        if code := CODE.fullmatch(next(iter(filled(values)), "")):
            return code[1], name
    return None


def has_only_labels(table: Table, battery: Battery) -> bool:
    """Tell whether a table is a batch, or has ids and labels but nothing that a record could send."""
    roles, hints = label_roles(table, battery, ReadOptions(), {}), ColumnHints(battery)
    others = [name for name in table.columns if roles.get(name, ID) == ID]
    has_text = any(hints.names_text(name) or is_free_text(table.columns[name]) for name in others)
    return bool(batch_named(table)) or (ID in roles.values() and len(set(roles.values())) > 1 and not has_text)


def label_roles(table: Table, battery: Battery, options: ReadOptions, known: Mapping[str, str]) -> dict[str, Role]:
    """Find the column of ids and those of labels. `known` names what the set's own label columns stand for."""
    hints = ColumnHints(battery)
    roles = {table.find(column): Role("label", find_subject(name, hints)) for column, name in options.labels}
    roles |= {table.find(column): NOULS for column in options.noul_lists}
    stated = set(roles.values())
    roles |= dict.fromkeys([table.find(options.id_column)] if options.id_column else _id_columns(table), ID)
    left = [name for name in table.columns if name not in roles]
    for name in left:
        role = None
        if subject := hints.subject(name) or known.get(loose(name)):
            role = Role("label", subject)
        elif hints.is_pattern_label(name):
            role = LABEL
        elif len(left) == 1 or not table.named or may_label(name) or _mentions(name, hints):
            role = role_by_values(name, table.columns[name], hints)
            is_text = hints.names_text(name) or is_free_text(table.columns[name])
            if role is None and len(left) == len(battery.questions) == 1 and not is_text:
                role = Role("label", battery.questions[0].key)
        if role and role not in stated:
            roles[name] = role
    return roles


def _id_columns(table: Table) -> list[str]:
    exact = [name for name in table.columns if loose(name) == "id"]
    named = [
        name for name in table.columns if re.search(r"\b(id|key|number|no)\b|[a-z]I[Dd]$", f"{loose(name)} {name}")
    ]
    return exact or named or ([] if table.named else list(table.columns)[:1])


def _mentions(column: str, hints: ColumnHints) -> bool:
    """Tell whether a column has a subject's name in its own, as `new intent` has."""
    return any(f" {loose(name)} " in f" {loose(column)} " for name in hints.subjects)


def labels_from(table: Table, roles: Roles, battery: Battery) -> LabelTable:
    """Take the ids and labels out of a table whose columns have roles."""
    hints, notes = ColumnHints(battery), list(table.notes)
    id_columns = [name for name, role in roles.items() if role == ID]
    if len(id_columns) != 1:
        raise BadInput(f"Say which of the columns {quoted(id_columns or table.columns)} has the records' ids.")
    columns: dict[str, list[Any]] = {}
    sources: dict[str, str] = {}
    for name, role in roles.items():
        if role == NOULS:
            columns = noul_labels(name, table.columns[name], hints, notes) | columns
        elif role.kind == "label":
            subject = role.subject or name
            # One of two may be the model's answer, or the label that the other corrects.
            if sources.setdefault(subject, name) != name:
                raise BadInput(f"Both “{sources[subject]}” and “{name}” could label “{subject}”. Say which does.")
            columns[subject] = table.columns[name]
            if loose(subject) != loose(name):
                notes.append(f"The column “{name}” labels “{subject}”.")
    if not columns:
        raise BadInput(
            f"None of the columns {quoted(table.columns)} is named after {quoted(hints.subjects)}. "
            "Say which has the labels."
        )
    return LabelTable(ids_in(table, id_columns[0]), columns, notes)


def ids_in(table: Table, column: str) -> list[str]:
    """Spell a column's cells as ids are."""
    return ["" if value is None else as_text(value).strip() for value in table.columns[column]]
