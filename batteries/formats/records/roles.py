"""What each column of a table is for. Only a column that is known to be state is sent to the model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.typed import loose
from batteries.data.field_values import as_number, read_number
from batteries.data.labels import bind
from batteries.data.spellings import listed
from batteries.design.battery import Battery
from batteries.design.subjects import subject_name, subjects
from batteries.engine.leaks import without_label_affix
from batteries.formats.records.hints import ID_SHAPE, ColumnHints, filled, is_free_text, names_label, repeats
from batteries.formats.records.options import ReadOptions, Unclear
from batteries.formats.records.table import Table, quoted, unnamed


class Role(NamedTuple):
    """What a column is for. A key of another column's objects may stay "inside" them, and shares their role."""

    kind: Literal["id", "state", "label", "nouls", "meta", "inside"]
    #: The question or decision of a label. Without one, the labels are kept under the column's name.
    subject: str = ""


ID, STATE, LABEL, NOULS, META = Role("id"), Role("state"), Role("label"), Role("nouls"), Role("meta")
INSIDE = Role("inside")

#: By column.
Roles = Mapping[str, Role]


def assign_roles(table: Table, battery: Battery | None, options: ReadOptions) -> dict[str, Role]:
    """Give the roles that the user named or that are certain. Raises Unclear if that leaves the state open."""
    hints = ColumnHints(battery)
    roles = _clear_roles(table, hints, options)
    if STATE not in roles.values():
        likely = _likely_state(table, _left(table, roles), hints) or ["NAME"]
        wanted = f"The battery sends {quoted(hints.fields)}. " if hints.fields else ""
        raise Unclear(
            f"{wanted}Say which of the columns {quoted(table.columns)} the model should see, so that no label is sent.",
            "state_columns",
            f'--state-columns "{",".join(likely)}"',
        )
    return _with_nested(table, roles | dict.fromkeys(_left(table, roles), META), hints)


def suggest_roles(table: Table, battery: Battery | None, chosen: Roles | None = None) -> dict[str, Role]:
    """Give roles for a user to look over, besides those `chosen`: free text is the state, and labels go by name."""
    hints = ColumnHints(battery)
    roles = _clear_roles(table, hints, ReadOptions())
    if STATE not in roles.values():
        roles |= dict.fromkeys(_likely_state(table, _left(table, roles), hints), STATE)
    roles |= {name: LABEL if looks_like_labels(table, name) else META for name in _left(table, roles)}
    roles = _with_nested(table, {**roles, **(chosen or {})}, hints)
    return {name: roles[name] for name in table.columns}


def looks_like_labels(table: Table, name: str) -> bool:
    """Tell whether a column is named as labels are or, if it has no name, repeats as they do."""
    return names_label(name) or (not table.named and repeats(filled(table.columns[name])))


def find_subject(name: str, hints: ColumnHints) -> str:
    """Find the question or decision that a user named."""
    if hints.battery and not hints.subject(name):
        raise BadInput(f"The battery has no question or decision “{name}”. It has {quoted(hints.subjects)}.")
    return hints.subject(name) or name


def _left(table: Table, roles: Roles) -> list[str]:
    """List the columns that have no role yet, leaving out the keys inside other columns."""
    return [name for name in table.columns if name not in roles and name not in table.nested]


def _offer(roles: dict[str, Role], name: str, role: Role | None) -> None:
    """Give a column a role, unless another has it and only one can."""
    if role and (role == NOULS or role not in roles.values()):
        roles[name] = role


def _clear_roles(table: Table, hints: ColumnHints, options: ReadOptions) -> dict[str, Role]:
    given = [(column, STATE) for column in options.state_columns] + [(column, NOULS) for column in options.noul_lists]
    given += [(column, Role("label", find_subject(name, hints))) for column, name in options.labels]
    given += [(options.id_column, ID)] if options.id_column else []
    roles: dict[str, Role] = {}
    for column, role in given:
        if roles.setdefault(table.find(column), role) != role:
            raise BadInput(f"The column “{column}” is given two roles.")
    for name in sorted(_left(table, roles), key=lambda name: name not in hints.subjects):
        if subject := hints.subject(name):
            _offer(roles, name, Role("label", subject))
    if not options.state_columns:
        roles |= dict.fromkeys(_declared_state(table, roles, hints), STATE)
    headerless = not table.named and len(table.columns) > 1
    for name in _left(table, roles):
        values = table.columns[name]
        if hints.is_pattern_label(name):
            roles[name] = LABEL
        elif hints.pattern_meta(name):
            roles[name] = META
        elif loose(name) == "id" or (headerless and name == unnamed(1) and _are_ids(values)):
            _offer(roles, name, ID)
        elif may_label(name) or headerless or _holds_lists(values):
            _offer(roles, name, role_by_values(name, values, hints))
    if STATE not in roles.values() and len(hints.fields) <= 1:
        roles |= dict.fromkeys(_only_state(table, _left(table, roles), hints), STATE)
    return roles


def may_label(name: str) -> bool:
    """Tell whether a name says that it holds labels, as `category` and `correct team` do, but not for what."""
    return names_label(name) or without_label_affix(name) != loose(name)


def _declared_state(table: Table, roles: Roles, hints: ColumnHints) -> list[str]:
    """Find a column, or else a key inside one, for each of the battery's fields. Give none unless all have one."""
    declared = []
    for field in map(loose, hints.fields):
        named = [name for name in _left(table, roles) if loose(name) == field]
        named = named or [name for name, path in table.nested.items() if loose(path[-1]) == field and name not in roles]
        if len(named) != 1:
            return []
        declared += named
    return declared


def _with_nested(table: Table, given: Roles, hints: ColumnHints) -> dict[str, Role]:
    """Add roles for the keys inside objects. Those that look like labels are taken out of an object that is sent."""
    roles = dict(given)
    sent = {table.nested.get(name, (name,))[0] for name, role in roles.items() if role == STATE}
    for name, path in table.nested.items():
        if name not in roles and path[0] in sent:
            key, values = path[-1], table.columns[name]
            if subject := hints.subject(key):
                _offer(roles, name, Role("label", subject))
            elif may_label(key):
                _offer(roles, name, role_by_values(key, values, hints))
            if subject or any(map(names_label, path[1:])):
                roles.setdefault(name, LABEL)
        roles.setdefault(name, INSIDE)
    return roles


def _only_state(table: Table, left: Sequence[str], hints: ColumnHints) -> list[str]:
    """Find the one column that can be the state, if there is just one."""
    found = [name for name in left if filled(table.columns[name]) and not _is_row_number(name, table.columns[name])]
    if not table.named and len(found) > 1:
        found = [name for name in found if not repeats(filled(table.columns[name]))]
        if not all(is_free_text(table.columns[name]) for name in found):
            return []
    if len(found) != 1 or names_label(found[0]) or hints.subject(found[0]):
        return []
    # Numbers under a heading of their own are what is left when the column of texts is missing.
    numeric = all(read_number(text) is not None for text in filled(table.columns[found[0]]))
    return [] if numeric and table.named and not hints.names_text(found[0]) else found


def _likely_state(table: Table, left: Sequence[str], hints: ColumnHints) -> list[str]:
    """Guess which columns are the state: free text, and those that are named as text is."""
    # An annotator's reasons give the label away as surely as the label does.
    telling = re.compile(r"\b(label|reason|rationale|explanation|answer|resolution|note)s?\b")
    left = [name for name in left if not (names_label(name) or hints.subject(name) or telling.search(loose(name)))]
    texts = [name for name in left if is_free_text(table.columns[name])]
    texts = texts or [path[0] for name, path in table.nested.items() if is_free_text(table.columns[name])]
    named = [name for name in left if hints.names_text(name) and loose(name) != "state"]
    likely = [name for name in left if name in texts or name in named]
    if len(hints.fields) == 1 and likely:
        return [max(likely, key=lambda name: (name in named, sum(map(len, filled(table.columns[name])))))]
    return likely


def _are_ids(values: Sequence[Any]) -> bool:
    texts = filled(values)
    return len(set(texts)) == len(texts) > 2 and all(map(ID_SHAPE.fullmatch, texts))


def _is_row_number(name: str, values: Sequence[Any]) -> bool:
    """Tell whether a column is the index that pandas writes."""
    return (
        name in (unnamed(1), "Unnamed: 0", "__index_level_0__")
        and len(values) > 1
        and all(map(str.isdigit, filled(values)))
    )


def _holds_lists(values: Sequence[Any]) -> bool:
    return isinstance(next((value for value in values if value is not None), None), list)


def role_by_values(name: str, values: Sequence[Any], hints: ColumnHints) -> Role | None:
    """Give a label's role, if the values fit just one question or decision, or name the battery's Nouls."""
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
