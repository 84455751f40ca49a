"""Labelling records, taking labels back, and unsealing them.

Each edit has an id, by which it is undone:

    edit = label(workspace, saved, record_set.id, [Edit(7, "team", "billing")], "random")
    undo(workspace, record_set.id, edit)
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.base.errors import BadInput
from batteries.base.ids import new_id, unused_name
from batteries.base.jsontext import to_json
from batteries.data.field_values import is_blank
from batteries.data.label_rows import LabelRows
from batteries.data.labels import Binding, Bindings, bind, plain_label
from batteries.data.provenance import EARLIER, Chosen, Provenance, design, label_key
from batteries.data.provenance import How as How
from batteries.data.records import Record, Records
from batteries.data.split import MIN_TO_SEAL, Split, held_out
from batteries.design.battery import Battery
from batteries.design.subjects import Subject, member_ids, member_names, subject_name
from batteries.engine.pattern import labels_of, levels_of
from batteries.store import bindings, label_edits, record_sets, seals, versions
from batteries.store.label_edits import Replaced, StoredRecord
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace


class Edit(NamedTuple):
    """One label to set or remove. It is named by ids, so it means the same after a rename or a move."""

    #: The record's row in its set.
    row: int
    #: A question or a decision, at any level.
    subject: str
    #: One of the subject's `member_ids`, or None to remove the label.
    member: str | None
    #: Which of the record's rows it is for, at a level that has a row for each item.
    position: int = 0


class Known(NamedTuple):
    """What a row already has for the subject of a new label, in whichever column."""

    has_label: bool
    is_same: bool


class Skipping(NamedTuple):
    """The records that the random queue is leaving out."""

    #: The queue's `sample_order`.
    order: Rows
    skipped: Mask


def label(
    workspace: Workspace,
    saved: Saved,
    record_set: str,
    edits: Sequence[Edit],
    how: How,
    *,
    edit_id: str | None = None,
    answer_shown: bool = False,
    within: str | None = None,
    skipping: Skipping | None = None,
) -> str:
    """Save labels as one edit, and give its id for `undo`. An edit whose id is known is not made again.

    A changed label keeps its place in the sample, and its seal. With `answer_shown` it is marked as corrected, since
    people mend the labels that disagree with the model and leave the others. `within` is the column, if picked labels
    were drawn at random from one slice of it.
    """
    edit_id = edit_id or new_id()
    with workspace.writing():
        if edits and not label_edits.was_made(workspace, record_set, edit_id):
            writer = Writer(workspace, saved, record_set, how, edit_id, {edit.row for edit in edits})
            for edit in {edit._replace(member=None): edit for edit in edits}.values():
                writer.write(edit, within, answer_shown=answer_shown)
            writer.finish()
            if how == "random" and skipping is not None:
                order, skipped = skipping
                reached = order[: np.flatnonzero(np.isin(order, [edit.row for edit in edits])).max(initial=0)]
                seals.pass_over(workspace, record_set, reached[skipped[reached]])
    return edit_id


def undo(workspace: Workspace, record_set: str, edit_id: str | None = None) -> list[int]:
    """Take back an edit, by default the last that stands, and give the rows whose labels that changed.

    Later edits stay, even of the same label. What has been seen stays seen. A second call does nothing more.
    """
    with workspace.writing():
        edit_id = edit_id or next((edit.id for edit in label_edits.latest(workspace, record_set, 1)), "")
        to_restore = label_edits.withdraw(workspace, record_set, edit_id)
        if to_restore:
            stored = label_edits.read(workspace, record_set, {replaced.row for replaced in to_restore})
            for replaced in to_restore:
                stored[replaced.row] = _restored(stored[replaced.row], replaced)
            label_edits.put(workspace, record_set, stored, seals.next_revision(workspace, record_set))
    return sorted({replaced.row for replaced in to_restore})


def unseal(workspace: Workspace, battery: Battery, record_set: str, rows: Rows | None = None) -> None:
    """Bring the labels of some records, or of all, into view. They can certify this design, but no later one."""
    chosen = np.arange(record_sets.named(workspace, record_set).size) if rows is None else rows
    seals.see(workspace, record_set, chosen, design(battery))


def unseal_copies(workspace: Workspace, battery: Battery, records: Records) -> None:
    """Unseal, in every set, the copies of some records whose labels have been used outside the workspace."""
    with workspace.writing():
        for record_set, rows in seals.rows_of_twins(workspace, Split.of(records).twins).items():
            unseal(workspace, battery, record_set, rows)


def can_seal_again(workspace: Workspace, battery: Battery, record_set: str) -> bool:
    """Tell whether unsealed labels can still be a fair test, which they are until they may have met an answer."""
    labelled, resealable = seals.count_resealable(workspace, record_set, design(battery))
    return labelled >= MIN_TO_SEAL and resealable > 0 and not seals.has_been_run(workspace, record_set)


def seal_again(workspace: Workspace, battery: Battery, record_set: str) -> None:
    """Seal the held-out half again, if `can_seal_again`."""
    with workspace.writing():
        if can_seal_again(workspace, battery, record_set):
            seals.reseal(workspace, record_set, design(battery))


class Writer:
    """Writes the labels of one edit to some rows. Use it within one transaction, and end with `finish`."""

    def __init__(
        self, workspace: Workspace, saved: Saved, record_set: str, how: How, edit_id: str, rows: Collection[int]
    ) -> None:
        self._workspace, self._saved, self._how, self._edit_id = workspace, saved, how, edit_id
        self._set, self._design = record_sets.named(workspace, record_set), design(saved.battery)
        self._stored = label_edits.read(workspace, record_set, rows)
        self._values = record_sets.label_values(workspace, record_set)
        self._in_use = {column: set(map(to_json, values)) for column, values in self._values.items()}
        self._values_changed = False
        self._bindings = bind(saved.battery, self._values, bindings.load(workspace, saved.id, record_set))
        self._replaced: list[Replaced] = []
        self._displaced: list[int] = []

    def write(self, edit: Edit, within: str | None, *, answer_shown: bool) -> None:
        """Set or remove one label, given by ids."""
        record = self._stored[edit.row].record
        rows, subject = _rows_with(self._saved.battery, record, self._set.fields, self._bindings, edit)
        column, item = self.column(subject), rows.item(edit.position)
        own_options = rows.options(edit.position, subject)
        if edit.member is None:
            new = None
        elif edit.member not in (member_ids(subject) if own_options is None else own_options):
            raise BadInput(f"That option of “{subject_name(subject)}” has been deleted.")
        else:
            new = self.spelling(subject, edit.member) if own_options is None else own_options[edit.member].label
        if item is not None:
            record.expect[column] = rows.by_item(edit.position, subject, record.expect.get(column))
        code = rows.labels.codes[subject.id][edit.position]
        held = member_ids(subject)[code] if code >= 0 else None
        known = Known(has_label=held is not None, is_same=held is not None and held == edit.member)
        self.put(edit.row, column, item, new, known, within, answer_shown=answer_shown)

    def put(
        self, row: int, column: str, item: str | None, new: Any, known: Known, within: str | None, *, answer_shown: bool
    ) -> None:
        """Set one label as it is stored, or remove it with None, and log what it replaces."""
        stored = self._stored[row]
        record, before = stored.record, stored.provenance
        is_bare = all(label == {} for label in record.expect.values())
        old, key = _swap(record.expect, column, item, new), label_key(column, item)
        typed = None if old is None else to_json(old)
        self._replaced.append(Replaced(row, column, item, typed, before.chosen.get(key), before.sealed))

        how: How = self._how
        if before.added_as == "picked":  # however it is reached, it is no sample of anything
            how, within = "picked", None
        # One label may stand for several, as a whole call does, so a blank column alone does not make this one new.
        is_new, was = is_blank(old) and not known.has_label, before.how_chosen(column, item)
        chosen: Chosen | None
        if answer_shown and not is_new and not known.is_same and was != "picked":
            if new is None:
                raise BadInput("Removing it would take its record out of the sample. Correct it instead.")
            chosen = "corrected"
        elif new is None:
            chosen = None
        elif is_new or (how == "random" and was and not (known.is_same and was == "corrected")):
            chosen = how
        else:
            chosen = before.chosen.get(key)
        seal = self._first_seal(row, how) if is_bare and not before.seen and new is not None else before
        if is_new and new is not None:
            # A record is a sample of its slice only if every one of its picked labels is.
            is_alone = "picked" not in before.chosen.values()
            within = within if is_alone or within == before.within else None
        else:
            within = before.within
        sealed, all_chosen = seal.sealed and bool(record.expect), _with_chosen(before, key, chosen)
        after = Provenance(sealed, seal.seen, all_chosen, within=within, added_as=before.added_as)
        self._stored[row] = stored._replace(provenance=after)
        # It would have been sealed but for a pick, even one that was undone, and the sealed half must not lose its
        # doubtful records.
        was_shown = was == "picked" or (is_bare and before.seen and new is not None)
        if not sealed and how == "random" and was_shown and self._is_held_out(stored):
            self._displaced.append(row)

    def finish(self) -> None:
        """Save the labels and what they mean, and mark those that are not sealed as seen."""
        workspace, record_set = self._workspace, self._set.id
        changed = {replaced.row: self._stored[replaced.row] for replaced in self._replaced}
        if changed:
            revision = seals.next_revision(workspace, record_set)
            label_edits.put(workspace, record_set, changed, revision)
            label_edits.log(workspace, record_set, self._edit_id, revision, self._replaced)
        seals.mark_displaced(workspace, record_set, self._displaced)
        bindings.save(workspace, self._saved.id, record_set, self._bindings)
        if self._values_changed:
            record_sets.save_label_values(workspace, record_set, self._values)
            for battery_id in bindings.batteries_of(workspace, record_set):
                bindings.refresh(workspace, battery_id, versions.load(workspace, battery_id).battery)
        if in_view := [row for row, stored in changed.items() if not stored.provenance.sealed]:
            seals.see(workspace, record_set, np.array(in_view), self._design)

    def column(self, subject: Subject) -> str:
        """Find the column of a subject's labels, or start one."""
        if subject.id not in self._bindings:
            taken = {*self._values, *(binding.column for binding in self._bindings.values())}
            self._bindings[subject.id] = Binding(column=unused_name(subject_name(subject), taken))
        return self._bindings[subject.id].column

    def spelling(self, subject: Subject, member: str) -> Any:
        """Give a label as it is stored. Its meaning is bound at once, so that it follows later renames and moves."""
        column = self.column(subject)
        binding = self._bindings[subject.id]
        typed = _free_spelling(subject, member, binding, self._in_use.get(column, ()))
        self.note(column, [typed])
        self._bindings[subject.id] = binding.replace(meanings={**binding.meanings, to_json(typed): member})
        return typed

    def note(self, column: str, labels: Iterable[Any]) -> None:
        """Add to a column's distinct labels, by which every battery binds it."""
        in_use = self._in_use.setdefault(column, set())
        for typed in labels:
            if to_json(typed) not in in_use:
                in_use.add(to_json(typed))
                self._values.setdefault(column, []).append(typed)
                self._values_changed = True

    def _is_held_out(self, stored: StoredRecord) -> bool:
        return self._set.size >= MIN_TO_SEAL and bool(held_out(np.array([stored.family], np.uint64))[0])

    @cached_property
    def _kin(self) -> Mapping[int, set[str | None]]:
        twins, families = zip(*((each.twin, each.family) for each in self._stored.values()), strict=True)
        return dict(zip(self._stored, seals.among_kin(self._workspace, self._set.id, twins, families), strict=True))

    @cached_property
    def _has_spent_picks(self) -> bool:
        return seals.has_spent_picks(self._workspace, self._set.id, self._design)

    def _first_seal(self, row: int, how: How) -> Provenance:
        """Decide whether a record's first label is sealed, and if not, whether it can still certify."""
        if seen := self._kin[row] - {None}:
            return Provenance(False, self._design if seen == {self._design} else EARLIER)
        # Showing a label would unseal those of its conversation and its copies.
        if self._kin[row] or (how == "random" and self._is_held_out(self._stored[row])):
            return Provenance(True)
        # Once the doubtful records of the open half are used up, the rest of it is no longer a random sample.
        return Provenance(False, EARLIER if self._has_spent_picks else self._design)


def _rows_with(
    battery: Battery, record: Record, fields: Sequence[str], known: Bindings, edit: Edit
) -> tuple[LabelRows, Subject]:
    """Give one record's rows at the level where an edit's subject is labelled, and the subject as it is there."""
    records = replace(Records.of([record]), fields=tuple(fields))
    labels = labels_of(battery, records, known)
    for level in levels_of(battery):
        rows = level.label_rows(records, labels)
        subject = next((each for each in rows.subjects if each.id == edit.subject), None)
        if subject is not None and edit.position < len(rows):
            return rows, subject
    raise BadInput("What that label is for is no longer in the battery.")


def _free_spelling(subject: Subject, member: str, binding: Binding, in_use: Collection[str]) -> Any:
    """Spell a label plainly, unless that already means something else, as after two options have swapped names."""
    code = member_ids(subject).index(member)
    plain = plain_label(subject, code)
    if binding.meanings.get(to_json(plain), None if to_json(plain) in in_use else member) == member:
        return plain
    return {"name": member_names(subject)[code], "id": member}


def _swap(expect: dict[str, Any], column: str, item: str | None, typed: Any) -> Any:
    """Put a label in its place, or remove it if it is None, and give the one that was there."""
    if item is not None:
        by_item = expect.get(column)
        by_item = by_item if isinstance(by_item, dict) else {}
        old = _swap(by_item, item, None, typed)
        _swap(expect, column, None, by_item or None)
        return old
    old = expect.get(column)
    if typed is None:
        expect.pop(column, None)
    else:
        expect[column] = typed
    return old


def _with_chosen(known: Provenance, key: str, how: Chosen | None) -> dict[str, Chosen]:
    if how is None:
        return {other: chosen for other, chosen in known.chosen.items() if other != key}
    return known.chosen | {key: how}


def _restored(stored: StoredRecord, replaced: Replaced) -> StoredRecord:
    record, now = stored.record, stored.provenance
    _swap(record.expect, replaced.column, replaced.item, msgspec.json.decode(replaced.label or "null"))
    chosen = _with_chosen(now, label_key(replaced.column, replaced.item), replaced.chosen)
    sealed: bool | None = False
    if not now.seen:
        sealed = (now.sealed or replaced.sealed) if record.expect else None
    restored = Provenance(sealed, now.seen, chosen, within=now.within if "picked" in chosen.values() else None)
    return stored._replace(provenance=restored)
