"""What a file of records or labels would do to a saved set. Nothing is changed until `growing.save` is given the plan.

plan = plan_records(workspace, saved, record_set.id, records)
plan = plan_labels(workspace, saved, record_set.id, table)
print(plan.counts())
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import msgspec

from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.field_values import is_blank
from batteries.data.labels import Bindings
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.subjects import member_ids, member_names, subject_name, subjects
from batteries.engine.pattern import labels_of
from batteries.formats.records.by_id import LabelTable, batch_named, ids_in, label_roles, labels_from
from batteries.formats.records.options import ReadOptions, check_shape
from batteries.formats.records.roles import Role, Roles
from batteries.formats.records.table import Table, quoted
from batteries.formats.sheet import row_code
from batteries.store import batches, bindings, certificates, label_edits, record_sets
from batteries.store.batches import Batch
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.label_matching import Label, LeftOut, match_to_set
from batteries.workflows.labelling import Known
from batteries.workflows.record_identity import identify, in_form_of, rows_of_ids

#: What a label does. One for a sealed record is not compared in view, since that would give the sealed one away.
Kind = Literal["new", "changed", "same", "sealed"]

_DEFAULTS = ReadOptions()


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
        column, typed, subject, member, _ = self.label
        after = member_names(subject)[member_ids(subject).index(member)] if subject and member else as_text(typed)
        return self.record, column, self.before, after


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
                "New labels": kinds["new"] + sum(label.is_matched for labels in self.labels for label in labels),
                "Unmatched": len(self.left_out),
            }
        return {
            "New labels": kinds["new"],
            "Changed labels": kinds["changed"],
            **({"Sealed labels replaced": kinds["sealed"]} if kinds["sealed"] else {}),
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
                    f"{counted(len(replaced), 'label')} would replace earlier ones. Figures use the corrections. "
                    "The next certificate counts those records as wrong if they are automated, since correcting only "
                    "where the model disagrees would flatter it."
                )
            if self.certified:
                found.append(
                    f"The certificate for {quoted(self.certified)} no longer holds if one of its labels changes. "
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
        records = in_form_of(target, saved.battery, records)
        rows, ids, notes = identify(workspace, target, records)
        labels, unmatched, label_notes = match_to_set(workspace, saved, target, records, options)
        new = [at for at, row in enumerate(rows) if row is None]
        check_shape(target.size + len(new))
        known = [(row, labels[at]) for at, row in enumerate(rows) if row is not None]
        if unmatched and new:
            notes.append("A new record keeps a label that matches nothing. Give it a meaning under Label columns.")
        changes, left_out = _compared(workspace, saved, target, known)
        if differing := sum(change.kind == "changed" for change in changes):
            notes.append(
                f"The set keeps {counted(differing, 'label')} that the file differs on. Labels by id replace them."
            )
        return Plan(
            target,
            replace(records, ids=ids).take(new),
            [labels[at] for at in new],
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
            rows = rows_of_ids(workspace, record_set, found.ids)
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
        labels, unmatched, notes = match_to_set(workspace, saved, target, records, options, spelled)
        by_row = [(row, each) for (row, _), each in zip(wanted, labels, strict=True)]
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
        for label in (label for label in labels if label.is_matched):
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
