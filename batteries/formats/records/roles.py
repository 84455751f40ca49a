"""What each column of a table is for. Only a column that is known to be state is sent to the model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.typed import loose
from batteries.data.field_values import as_number
from batteries.data.labels import bind
from batteries.data.spellings import listed
from batteries.design.battery import Battery
from batteries.design.subjects import subject_name, subjects
from batteries.formats.records.hints import ID_SHAPE, ColumnHints, filled, is_free_text, names_label, repeats
from batteries.formats.records.options import ReadOptions, Unclear
from batteries.formats.records.table import Table, quoted, unnamed


class Role(NamedTuple):
    kind: Literal["id", "state", "label", "nouls", "meta"]
    #: The question or decision of a label. Without one, the labels are kept under the column's name.
    subject: str = ""


ID, STATE, LABEL, NOULS, META = Role("id"), Role("state"), Role("label"), Role("nouls"), Role("meta")

#: By column.
Roles = Mapping[str, Role]


def assign_roles(table: Table, battery: Battery | None, options: ReadOptions) -> dict[str, Role]:
    """The roles that the user gave or that are certain. Raises Unclear if that leaves the state open."""
    hints = ColumnHints(battery)
    roles = _clear_roles(table, hints, options)
    if STATE not in roles.values():
        left = [name for name in table.columns if name not in roles]
        likely = _likely_state(table, left, hints) or ["NAME"]
        wanted = f"The battery sends {quoted(hints.fields)}. " if hints.fields else ""
        raise Unclear(
            f"{wanted}Say which of the columns {quoted(table.columns)} the model should see, so that no label is sent.",
            "state_columns",
            f'--state-columns "{",".join(likely)}"',
        )
    return {name: roles.get(name, META) for name in (*roles, *table.columns)}


def suggest_roles(table: Table, battery: Battery | None) -> dict[str, Role]:
    """Roles for a user to look over: free text is the state, and what is named like a label is one."""
    hints = ColumnHints(battery)
    roles = _clear_roles(table, hints, ReadOptions())
    left = [name for name in table.columns if name not in roles]
    if STATE not in roles.values():
        roles |= dict.fromkeys(_likely_state(table, left, hints), STATE)
    for name in left:
        if name not in roles and looks_like_labels(table, name):
            roles[name] = LABEL
    return {name: roles.get(name, META) for name in table.columns}


def looks_like_labels(table: Table, name: str) -> bool:
    return names_label(name) or (not table.named and repeats(filled(table.columns[name])))


def find_subject(name: str, hints: ColumnHints) -> str:
    if hints.battery and not hints.subject(name):
        raise BadInput(f"The battery has no question or decision “{name}”. It has {quoted(hints.subjects)}.")
    return hints.subject(name) or name


def _clear_roles(table: Table, hints: ColumnHints, options: ReadOptions) -> dict[str, Role]:
    given = [(column, STATE) for column in options.state_columns] + [(column, NOULS) for column in options.noul_lists]
    given += [(column, Role("label", find_subject(name, hints))) for column, name in options.labels]
    given += [(options.id_column, ID)] if options.id_column else []
    roles: dict[str, Role] = {}
    for column, role in given:
        if roles.setdefault(table.find(column), role) != role:
            raise BadInput(f"The column “{column}” is given two roles.")

    def left() -> list[str]:
        return [name for name in table.columns if name not in roles]

    def offer(name: str, role: Role | None) -> None:
        if role and (role == NOULS or role not in roles.values()):
            roles[name] = role

    for name in sorted(left(), key=lambda name: name not in hints.subjects):
        if subject := hints.subject(name):
            offer(name, Role("label", subject))
    fields = {loose(field) for field in hints.fields}
    declared = [name for name in left() if loose(name) in fields]
    if fields and len(declared) == len(fields) and not options.state_columns:
        roles |= dict.fromkeys(declared, STATE)
    for name in left():
        values = table.columns[name]
        if loose(name) == "id" or (
            not table.named and name == unnamed(1) and len(table.columns) > 1 and _are_ids(values)
        ):
            offer(name, ID)
        elif names_label(name) or (not table.named and len(table.columns) > 1) or _holds_lists(values):
            offer(name, _role_by_values(name, values, hints))
    if STATE not in roles.values() and len(fields) <= 1:
        roles |= dict.fromkeys(_only_state(table, left(), hints), STATE)
    return roles


def _only_state(table: Table, left: Sequence[str], hints: ColumnHints) -> list[str]:
    """The one column that can be the state, if there is just one."""
    found = [name for name in left if filled(table.columns[name]) and not _is_row_number(name, table.columns[name])]
    if not table.named and len(found) > 1:
        found = [name for name in found if not repeats(filled(table.columns[name]))]
        if not all(is_free_text(table.columns[name]) for name in found):
            return []
    if len(found) != 1:
        return []
    first = next(value for value in table.columns[found[0]] if value is not None)
    names = [found[0], *(first if isinstance(first, dict) else ())]
    return [] if any(names_label(name) or hints.subject(name) for name in names) else found


def _likely_state(table: Table, left: Sequence[str], hints: ColumnHints) -> list[str]:
    # An annotator's reasons give the label away as surely as the label does.
    telling = re.compile(r"\b(label|reason|rationale|explanation|answer|resolution|note)s?\b")
    left = [name for name in left if not (names_label(name) or hints.subject(name) or telling.search(loose(name)))]
    texts = [name for name in left if is_free_text(table.columns[name])]
    named = [name for name in left if hints.names_text(name) and loose(name) != "state"]
    likely = [name for name in left if name in texts or name in named]
    if len(hints.fields) == 1 and likely:
        return [max(likely, key=lambda name: (name in named, sum(map(len, filled(table.columns[name])))))]
    return likely


def _are_ids(values: Sequence[Any]) -> bool:
    texts = filled(values)
    return len(set(texts)) == len(texts) > 2 and all(map(ID_SHAPE.fullmatch, texts))


def _is_row_number(name: str, values: Sequence[Any]) -> bool:
    """The index that pandas writes."""
    return (
        name in (unnamed(1), "Unnamed: 0", "__index_level_0__")
        and len(values) > 1
        and all(map(str.isdigit, filled(values)))
    )


def _holds_lists(values: Sequence[Any]) -> bool:
    return isinstance(next((value for value in values if value is not None), None), list)


def _role_by_values(name: str, values: Sequence[Any], hints: ColumnHints) -> Role | None:
    """A label's role, if the values fit just one question or decision, or name the battery's Nouls."""
    texts = filled(values)
    if not hints.battery or not texts:
        return None
    lists = {listed(text) for text in texts}
    named = {item for items in lists for item in items if item in hints.nouls}
    if (
        named
        and (names_label(name) or not is_free_text(values))
        and (len(named) > 1 or max(map(len, lists)) > 1 or _holds_lists(values))
    ):
        return NOULS
    if _holds_lists(values) or (
        len(hints.battery.questions) > 1 and all(as_number(text) is not None for text in texts)
    ):
        return None  # numbers fit too much to be evidence
    found = bind(hints.battery, dict.fromkeys(hints.subjects, tuple(set(texts))))
    fitting = [
        subject_name(subject)
        for subject in subjects(hints.battery)
        if sum(bool(found[subject.id].meanings.get(to_json(text))) for text in texts) >= 0.8 * len(texts)
    ]
    return Role("label", fitting[0]) if len(fitting) == 1 else None
