"""Which of a file's ids and records a saved set has already, and how the others fit in."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.words import counted
from batteries.data.records import Record, Records
from batteries.data.split import Hashes, twins_of
from batteries.design.battery import Battery
from batteries.formats.records.table import quoted
from batteries.store import record_sets
from batteries.store.record_sets import RecordSet
from batteries.store.workspace import Workspace

#: What a spreadsheet drops from or adds to an id that it takes for a number, and the apostrophe that prevents that.
_ID_PADDING = r"^'?0*"
#: Fewer texts in a row than this may have come again by chance.
_MIN_REPEATED = 5


def rows_of_ids(workspace: Workspace, record_set: str, ids: Sequence[str]) -> list[int | None]:
    """Find each id's row. Failing that, take the one record whose id a spreadsheet would have turned into it."""
    found = record_sets.rows_by_id(workspace, record_set, ids)
    bare = {name: re.sub(rf"{_ID_PADDING}|(?<=\d)\.0$", "", name) for name in ids if name and name not in found}
    alike = record_sets.rows_by_id(workspace, record_set, list(bare.values()), _ID_PADDING) if bare else {}
    found |= {name: alike[spelling] for name, spelling in bare.items() if spelling in alike}
    return [found[name][0] if len(found.get(name, ())) == 1 else None for name in ids]


def in_form_of(target: RecordSet, battery: Battery, records: Records) -> Records:
    """Give records the fields of the set, so that the same battery sends the same of both."""
    own, given = set(target.fields), set(records.fields)
    if own == given:
        return records
    if max(len(own), len(given)) == 1:

        def renamed(record: Record) -> Record:
            value = next(iter(record.state.values()), "") if isinstance(record.state, dict) else record.state
            return msgspec.structs.replace(record, state={target.fields[0]: value} if own else value)

        return Records.of(map(renamed, records))
    if not battery.fields or not set(battery.fields) <= own & given:
        raise BadInput(
            f"The set's records have {quoted(target.fields) or 'bare text'}, and these have "
            f"{quoted(records.fields) or 'bare text'}. Save them as a new set."
        )
    return records


def identify(
    workspace: Workspace, target: RecordSet, records: Records
) -> tuple[list[int | None], list[str], list[str]]:
    """Give each record's row if the set has it, an id that is free if not, and notes on that."""
    stored, twins = record_sets.twins(workspace, target.id), twins_of(records)
    taken = record_sets.rows_by_id(workspace, target.id, records.ids)
    if taken:  # an earlier addition may have given one of these a suffix
        suffixed = record_sets.rows_by_id(workspace, target.id, list(taken), r"_\d+$")
        taken = {name: sorted({*rows, *suffixed.get(name, ())}) for name, rows in taken.items()}
    rows: list[int | None] = [
        next((row for row in taken.get(name, ()) if stored[row] == twin), None)
        for name, twin in zip(records.ids, twins, strict=True)
    ]
    # Records without ids have been numbered, so a file that comes again is known by its texts alone.
    is_numbered = all(name == str(number) for number, name in enumerate(records.ids, 1))
    if is_numbered:
        repeated = _repeated_rows(stored, twins)
        rows[: len(repeated)] = [found if row is None else row for row, found in zip(rows, repeated, strict=False)]
    new = [at for at, row in enumerate(rows) if row is None]
    ids, notes = list(records.ids), []
    if clashing := [at for at in new if ids[at] in taken]:
        wanted = dict(zip(new, map(str, range(target.size + 1, target.size + len(new) + 1)), strict=True))
        wanted = wanted if is_numbered else {at: ids[at] for at in clashing}
        used = record_sets.ids_like(workspace, target.id, list(wanted.values()))
        used |= {ids[at] for at in new if at not in wanted}
        for at, name in wanted.items():
            ids[at] = unused_name(name, used)
            used.add(ids[at])
        if not is_numbered:
            notes.append(
                f"{counted(len(clashing), 'record')} had the id of another text in the set, and got a new one, "
                f"such as “{ids[clashing[0]]}”."
            )
    if copies := int(np.isin(twins[new], stored).sum()):
        notes.append(f"Of the new records, {copies:,} repeat a text that the set has under another id.")
    return rows, ids, notes


def _repeated_rows(stored: Hashes, twins: Hashes) -> range:
    """Find the longest stretch of a set that some records start with."""
    starts, length = np.flatnonzero(stored == twins[0]), 1
    while length < len(twins) and len(starts):
        longer = starts[starts + length < len(stored)]
        if not len(longer := longer[stored[longer + length] == twins[length]][:1000]):
            break
        starts, length = longer, length + 1
    return (
        range(starts[0], starts[0] + length) if len(starts) and length >= min(_MIN_REPEATED, len(twins)) else range(0)
    )
