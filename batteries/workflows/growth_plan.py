"""What a file of records or labels would do to a saved set. Nothing is changed until `growing.save` is given the plan.

plan = plan_records(workspace, saved, record_set.id, records)
plan = plan_labels(workspace, saved, record_set.id, table)
print(plan.counts())
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.base.ids import new_id, unused_name
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.field_values import is_blank
from batteries.data.labels import Binding, Bindings, Labels, bind, counting_notes, typed_labels
from batteries.data.records import Record, Records
from batteries.data.spellings import Numbering, whole_numbers
from batteries.data.split import Hashes, twins_of
from batteries.design.battery import Battery
from batteries.design.questions import Score
from batteries.design.subjects import Subject, member_ids, member_names, subject_name, subjects
from batteries.engine.pattern import labels_of, record_form
from batteries.formats.records.by_id import LabelTable, batch_named, ids_in, label_roles, labels_from
from batteries.formats.records.options import ReadOptions, Unclear, check_shape
from batteries.formats.records.resolve import stated_meanings
from batteries.formats.records.roles import Role, Roles
from batteries.formats.records.table import Table, quoted
from batteries.formats.sheet import row_code
from batteries.store import batches, bindings, certificates, label_edits, record_sets
from batteries.store.batches import Batch
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.labelling import Known

#: What a label does. One for a sealed record is not compared in view, since that would give the sealed one away.
Kind = Literal["new", "changed", "same", "sealed"]

_DEFAULTS = ReadOptions()
#: What a spreadsheet drops from or adds to an id that it takes for a number, and the apostrophe that prevents that.
_ID_PADDING = r"^'?0*"
#: Fewer texts in a row than this may have come again by chance.
_MIN_REPEATED = 5


class Label(NamedTuple):
    """One label of a file, matched to the battery."""

    #: Its name in the file's records.
    column: str
    typed: Any
    #: None for a pattern's own column, or one that labels no question yet.
    subject: Subject | None
    #: None if it is kept as typed.
    member: str | None


class Change(NamedTuple):
    """One label for a record that the set has."""

    row: int
    record: str
    label: Label
    kind: Kind
    known: Known
    #: In words, unless it is sealed.
    before: str = ""
    #: Whether the label that it replaces was picked.
    was_picked: bool = False

    @property
    def cells(self) -> tuple[str, str, str, str]:
        column, typed, subject, member = self.label
        after = member_names(subject)[member_ids(subject).index(member)] if subject and member else as_text(typed)
        return self.record, column, self.before, after


class LeftOut(NamedTuple):
    """A row or label of the file that cannot be used."""

    record: str
    reason: str


@dataclass(frozen=True, eq=False)
class Plan:
    """The records and labels that would be added to a set, as it was at one revision."""

    record_set: RecordSet
    #: The records that are new, with ids that the set does not have, and each one's labels.
    records: Records = field(default_factory=Records)
    labels: Sequence[Sequence[Label]] = ()
    #: How many of the file's records the set has already. None for a file of labels.
    known_records: int | None = None
    changes: Sequence[Change] = ()
    left_out: Sequence[LeftOut] = ()
    #: The batch that the file is, which says how its labels were chosen.
    batch: Batch | None = None
    #: How many of its records are left without a label, though a later one has one.
    skipped: int = 0
    #: The decisions whose certificates were made on this set, and stand as far as the battery shows.
    certified: Sequence[str] = ()
    #: What was skipped, changed or guessed, as sentences for the user.
    notes: Sequence[str] = ()
    id: str = field(default_factory=new_id)

    @property
    def has_labels(self) -> bool:
        return bool(self.to_write(None)) or any(self.labels)

    def of_kind(self, *kinds: Kind) -> list[Change]:
        """List the changes of some kinds."""
        return [change for change in self.changes if change.kind in kinds]

    def adding_only(self) -> "Plan":
        """Leave the labels that records have as they are."""
        return replace(self, changes=self.of_kind("new", "same"))

    def to_write(self, labels_chosen: provenance.How | None) -> list[Change]:
        """List the changes that do anything. The same label again does only if a random draw confirms a picked one."""
        return [each for each in self.changes if each.kind != "same" or (each.was_picked and labels_chosen != "picked")]

    @property
    def is_empty(self) -> bool:
        return not (len(self.records) or self.to_write(self.batch.chosen if self.batch else None))

    def counts(self) -> dict[str, int]:
        """Count what is new, changed and unmatched, under the names that the user sees."""
        kinds = Counter(change.kind for change in self.changes)
        if self.known_records is not None:
            return {
                "New records": len(self.records),
                "Records already there": self.known_records,
                "New labels": kinds["new"] + sum(map(len, self.labels)),
                "Unmatched": len(self.left_out),
            }
        return {
            "New labels": kinds["new"],
            "Changed labels": kinds["changed"],
            **({"Sealed labels, replaced unseen": kinds["sealed"]} if kinds["sealed"] else {}),
            "Unchanged labels": kinds["same"],
            "Unmatched": len(self.left_out),
        }

    def tables(self, limit: int) -> dict[str, list[Sequence[str]]]:
        """List the first changed labels and unmatched rows, by title, each under its headings."""
        changed = self.of_kind("changed")
        tables: dict[str, tuple[int, list[Sequence[str]]]] = {
            "Changed labels": (
                len(changed),
                [("Id", "Label", "Now", "From the file"), *(each.cells for each in changed[:limit])],
            ),
            "Unmatched": (len(self.left_out), [("Id", "Why"), *self.left_out[:limit]]),
        }
        return {
            title + (f", the first {limit}" if size > limit else ""): rows
            for title, (size, rows) in tables.items()
            if size
        }

    def warnings(self, labels_chosen: provenance.How | None) -> list[str]:
        """Say what saving would do to the labels that certificates rest on."""
        found = []
        if replaced := self.of_kind("changed", "sealed"):
            if labels_chosen == "picked" and not self.batch:
                found.append(
                    f"{counted(len(replaced), 'label')} would replace earlier ones. Figures use a corrected label, but "
                    "the next certificate counts its record as wrong if it is automated: people mend the model's "
                    "apparent mistakes and leave the rest."
                )
            if self.certified:
                found.append(
                    f"The certificate for {quoted(self.certified)} lapses if a label that it was made with changes. "
                    "Undo brings it back."
                )
        if labels_chosen == "random" and self.skipped:
            found.append(
                f"{counted(self.skipped, 'row')} of the batch had no usable label. Hard records must not drop out of "
                "the sample, so until they are labelled, a certificate counts those that are automated as wrong."
            )
        return found


def plan_records(
    workspace: Workspace, saved: Saved, record_set: str, records: Records, options: ReadOptions = _DEFAULTS
) -> Plan:
    """Plan adding records. One that the set has, by its id and its text, is not added again.

    It gains the labels that it lacks. Its others stay: they may have been corrected since the file was first read.
    """
    with workspace.reading():
        target = record_sets.named(workspace, record_set)
        records = _in_form_of(target, saved.battery, records)
        rows, ids, notes = _identified(workspace, target, records)
        labels, unmatched, label_notes = _matched(workspace, saved, target, records, options)
        new = [at for at, row in enumerate(rows) if row is None]
        check_shape(target.size + len(new))
        known = [(row, labels[at]) for at, row in enumerate(rows) if row is not None]
        if unmatched and new:
            notes.append("A new record keeps a label that matches nothing. Give it a meaning under Label columns.")
        changes, left_out = _compared(workspace, saved, target, [(row, _usable(each)) for row, each in known])
        if differing := sum(change.kind == "changed" for change in changes):
            notes.append(
                f"The set keeps {counted(differing, 'label')} that the file differs on. Labels by id replace them."
            )
        return Plan(
            target,
            replace(records, ids=ids).take(new),
            [[label for label, _ in labels[at]] for at in new],
            len(known),
            [change for change in changes if change.kind == "new"],
            [*unmatched, *left_out],
            notes=notes + label_notes,
        )


def suggested_roles(
    workspace: Workspace, saved: Saved, record_set: str, table: Table, options: ReadOptions = _DEFAULTS
) -> dict[str, Role]:
    """Find a table's ids and labels. A column may also have the name that it has in the set."""
    known = bindings.load(workspace, saved.id, record_set)
    names = {loose(known[each.id].column): subject_name(each) for each in subjects(saved.battery) if each.id in known}
    return label_roles(table, saved.battery, options, names)


def batch_in(workspace: Workspace, record_set: str, table: Table) -> tuple[Batch, str] | None:
    """Find the batch that a table is, and its column of codes."""
    batch_id, column = batch_named(table) or (None, "")
    if (batch := batches.find(workspace, batch_id)) is None:
        return None
    if batch.record_set != record_set:
        other = record_sets.named(workspace, batch.record_set).name
        raise BadInput(f"This batch is of the set “{other}”. Add it to that one.")
    return batch, column


def plan_labels(
    workspace: Workspace,
    saved: Saved,
    record_set: str,
    table: Table,
    options: ReadOptions = _DEFAULTS,
    roles: Roles | None = None,
) -> Plan:
    """Plan adding the labels of a table, by id or as a batch that has come back. A blank cell changes nothing."""
    with workspace.reading():
        target, battery = record_sets.named(workspace, record_set), saved.battery
        batch, code_column = batch_in(workspace, record_set, table) or (None, "")
        if batch:
            found, rows, spelled = _batch_labels(batch, battery, table, ids_in(table, code_column))
        else:
            roles = suggested_roles(workspace, saved, record_set, table, options) if roles is None else roles
            found, spelled = labels_from(table, roles, battery), {}
            rows = _rows_of(workspace, record_set, found.ids)
        cells = zip(*found.columns.values(), strict=True)
        typed = [
            {name: cell for name, cell in zip(found.columns, row, strict=True) if not is_blank(cell)} for row in cells
        ]
        named = list(zip(found.ids, rows, typed, strict=True))
        unknown = [LeftOut(name, _no_record(name, batch)) for name, row, expect in named if row is None and expect]
        wanted = [(row, expect) for _, row, expect in named if row is not None and expect]
        # A pattern may need the record to read its label, as for the items of a list.
        stored = label_edits.read(workspace, record_set, {row for row, _ in wanted})
        records = Records.of(msgspec.structs.replace(stored[row].record, expect=expect) for row, expect in wanted)
        labels, unmatched, notes = _matched(workspace, saved, target, records, options, spelled)
        by_row = [(row, _usable(each)) for (row, _), each in zip(wanted, labels, strict=True)]
        changes, conflicts = _compared(workspace, saved, target, by_row, stored)
        return Plan(
            target,
            changes=changes,
            left_out=[*unknown, *unmatched, *conflicts],
            batch=batch,
            skipped=len(batches.skipped(workspace, batch, [change.row for change in changes])) if batch else 0,
            certified=_certified(workspace, saved, target),
            notes=found.notes + notes,
        )


def _no_record(name: str, batch: Batch | None) -> str:
    if batch:
        return "Its row code is not one of this batch's."
    return "No record has this id." if name else "The row has no id."


def _batch_labels(
    batch: Batch, battery: Battery, table: Table, codes: Sequence[str]
) -> tuple[LabelTable, list[int | None], Bindings]:
    """Read the columns that a batch was handed out with. Also gives each row's record, and what its options meant."""
    columns, spelled, notes = {}, {}, list(table.notes)
    present = {subject.id: subject_name(subject) for subject in subjects(battery)}
    for subject, binding in batch.bindings.items():
        if subject in present and binding.column in table.columns:
            columns[present[subject]] = table.columns[binding.column]
            spelled[subject] = binding.replace(column=present[subject])
        else:
            notes.append(f"“{binding.column}” is no longer in the {'file' if subject in present else 'battery'}.")
    if not columns:
        raise BadInput(" ".join(["The batch has no labels left to read.", *notes]))
    rows = {row_code(batch.id, number): row for number, row in enumerate(batch.rows, 1)}
    ids = ids_in(table, "id") if "id" in table.columns else list(codes)
    return LabelTable(ids, columns, notes), [rows.get(code) for code in codes], spelled


def _rows_of(workspace: Workspace, record_set: str, ids: Sequence[str]) -> list[int | None]:
    """Find each id's row. Failing that, take the one record whose id a spreadsheet would have turned into it."""
    found = record_sets.rows_by_id(workspace, record_set, ids)
    bare = {name: re.sub(rf"{_ID_PADDING}|(?<=\d)\.0$", "", name) for name in ids if name and name not in found}
    alike = record_sets.rows_by_id(workspace, record_set, list(bare.values()), _ID_PADDING) if bare else {}
    found |= {name: alike[spelling] for name, spelling in bare.items() if spelling in alike}
    return [found[name][0] if len(found.get(name, ())) == 1 else None for name in ids]


def _in_form_of(target: RecordSet, battery: Battery, records: Records) -> Records:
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


def _identified(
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


def _matched(
    workspace: Workspace,
    saved: Saved,
    target: RecordSet,
    records: Records,
    options: ReadOptions,
    spelled: Bindings | None = None,
) -> tuple[list[list[tuple[Label, bool]]], list[LeftOut], list[str]]:
    """Give each record's labels with whether they mean anything, those that do not, and notes."""
    battery = saved.battery
    known = dict(spelled or stated_meanings(battery, records, options))
    own, values = bindings.load(workspace, saved.id, target.id), record_sets.label_values(workspace, target.id)
    found = _read_labels(battery, records, known, own, values, options.numbering)
    if ambiguous := next((label for label in found.unmatched if label.ambiguous), None):
        raise Unclear(str(ambiguous), "numbering", "--score-numbers names, from-0 or from-1")
    columns = {name: column.at(range(len(records))) for name, column in records.labels.items()}
    by_column: dict[str, Subject] = {}
    for subject in subjects(battery):
        if subject.id in found.bindings:
            by_column.setdefault(found.bindings[subject.id].column, subject)
    whole = [name for name in columns if loose(name) in map(loose, record_form(battery).label_columns)]
    unmatched, faulty = [], set()
    for label in found.unmatched:
        binding = found.bindings.get(label.subject.id)
        names = [binding.column] if binding and binding.column in columns else whole
        faulty |= {(at, name) for at in label.rows.tolist() for name in names}
        unmatched += [LeftOut(records.ids[at], str(label)) for at in label.rows.tolist()]
    labels: list[list[tuple[Label, bool]]] = [[] for _ in range(len(records))]
    for name, typed in columns.items():
        about = by_column.get(name)
        members = [*member_ids(about), None] if about else [None]
        # A pattern may read more from such a label than the one subject's member, so it stays as typed.
        codes = found.codes[about.id].tolist() if about else [-1] * len(typed)
        meanings = found.bindings[about.id].meanings if about else {}
        for at, (value, code) in enumerate(zip(typed, codes, strict=True)):
            if value is not None:
                member = members[code] if meanings.get(to_json(value)) else None
                labels[at].append((Label(name, value, about, member), (at, name) not in faulty))
    return labels, unmatched, [] if options.numbering or spelled else counting_notes(battery, records, found.bindings)


def _read_labels(
    battery: Battery,
    records: Records,
    known: dict[str, Binding],
    own: Bindings,
    own_values: Mapping[str, Sequence[Any]],
    numbering: Numbering | None,
) -> Labels:
    """Match labels by what is `known`, then by today's names, then by what the set's `own` labels mean."""
    typed = typed_labels(records)
    for subject in subjects(battery):
        if subject.id in own and own[subject.id].column in typed and subject_name(subject) not in typed:
            known.setdefault(subject.id, Binding(column=own[subject.id].column))
    guessed = bind(battery, typed, known, numbering)
    for subject in subjects(battery):
        if subject.id not in guessed or subject.id not in own:
            continue
        binding, kept = guessed[subject.id], own[subject.id]
        meanings = {**kept.meanings, **binding.meanings}
        if isinstance(subject, Score) and not numbering:
            meanings |= _numbers_as_in_set(kept, own_values.get(kept.column, ()), typed.get(binding.column, ()))
        stated = known[subject.id].meanings if subject.id in known else {}
        guessed[subject.id] = binding.replace(meanings={**meanings, **stated})
    return labels_of(battery, records, guessed)


def _numbers_as_in_set(binding: Binding, stored: Sequence[Any], labels: Sequence[Any]) -> dict[str, str]:
    """Read a Score's numbers as the set reads them. Unless that has none, one that it lacks is ambiguous."""
    meant = {int(float(number)): binding.meanings.get(to_json(number), "") for number in whole_numbers(stored)}
    return {to_json(number): meant.get(int(float(number)), "") for number in whole_numbers(labels)} if meant else {}


def _usable(labels: Sequence[tuple[Label, bool]]) -> list[Label]:
    return [label for label, is_matched in labels if is_matched]


def _compared(
    workspace: Workspace,
    saved: Saved,
    target: RecordSet,
    by_row: Sequence[tuple[int, Sequence[Label]]],
    stored: Mapping[int, label_edits.StoredRecord] | None = None,
) -> tuple[list[Change], list[LeftOut]]:
    """Compare labels with those that their rows have. Two for one place that disagree are left out."""
    wanted: dict[tuple[int, str], Label] = {}
    conflicts = set()
    for row, labels in by_row:
        for label in labels:
            first = wanted.setdefault((row, label.column), label)
            if (first.member or first.typed) != (label.member or label.typed):
                conflicts.add((row, label.column))
    places = {row: place for place, row in enumerate(dict.fromkeys(row for row, _ in wanted))}
    stored = stored or label_edits.read(workspace, target.id, places)
    present = replace(Records.of(stored[row].record for row in places), fields=tuple(target.fields))
    held = labels_of(saved.battery, present, bindings.load(workspace, saved.id, target.id))
    changes, left_out = [], []
    for (row, name), label in wanted.items():
        record, subject = stored[row].record, label.subject
        if (row, name) in conflicts:
            left_out.append(LeftOut(record.id, f"The file gives it different labels for “{name}”."))
            continue
        code = held.codes[subject.id][places[row]] if subject else -1
        binding = held.bindings.get(subject.id) if subject else None
        old = record.expect.get(binding.column if binding else name)
        if subject and code >= 0:
            before, is_same = member_names(subject)[code], member_ids(subject)[code] == label.member
        else:
            before, is_same = as_text(old), False
        is_same = is_same or (label.member is None and old == label.typed)
        known = Known(has_label=bool(code >= 0) or not is_blank(old), is_same=is_same)
        picked = stored[row].provenance.how_chosen(binding.column if binding else name) == "picked"
        if not known.has_label:
            changes.append(Change(row, record.id, label, "new", known))
        elif stored[row].provenance.sealed:
            changes.append(Change(row, record.id, label, "sealed", known))
        else:
            changes.append(Change(row, record.id, label, "same" if is_same else "changed", known, before, picked))
    return changes, left_out


def _certified(workspace: Workspace, saved: Saved, target: RecordSet) -> list[str]:
    issued = (each.certificate for each in certificates.history(workspace, saved.id) if each.record_set == target.id)
    return list(dict.fromkeys(each.decision for each in issued if each and not each.lapsed_by(saved.battery)))
