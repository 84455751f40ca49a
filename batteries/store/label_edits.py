"""Writing labels into a set of records, and taking them back."""

import json
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.jsontext import to_json
from batteries.data.labels import Binding, bind, plain_label
from batteries.data.provenance import EARLIER, Provenance, design, parse
from batteries.data.records import Record, Records
from batteries.data.split import MIN_TO_SEAL, held_out
from batteries.design.subjects import Subject, member_ids, member_names, subject_name
from batteries.engine.pattern import labels_of
from batteries.store import bindings, seals, versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

#: How the records came to be labelled: drawn by the random queue with the model's answer hidden, or in any other way.
How = Literal["random", "picked"]
#: A subject, its column, and the label as it is stored, or None.
_Spelled = tuple[Subject, str, Any]


class Edit(NamedTuple):
    row: int
    subject: Subject
    #: A position in `member_names`, or None to remove the label.
    code: int | None


def write(workspace: Workspace, saved: Saved, record_set: str, edits: Sequence[Edit], how: How) -> None:
    """One step for `undo`. A corrected label keeps its place in the sample, and its seal."""
    if not edits:
        return
    now = design(saved.battery)
    with workspace.writing():
        spelled = _spell(workspace, saved, record_set, edits)
        revision = seals.next_revision(workspace, record_set)
        in_view = []
        for row, changes in spelled.items():
            expect, stamp = _read(workspace, record_set, row)
            workspace.execute(
                "INSERT INTO label_edits VALUES (?, ?, ?, ?, ?)", record_set, revision, row, expect, stamp
            )
            labels, before = json.loads(expect), parse(stamp)
            chosen = dict(before.chosen)
            implied = _implied(workspace, saved, record_set, row, labels)
            for subject, column, label in changes:
                if label is None:
                    labels.pop(column, None)
                    chosen.pop(column, None)
                    continue
                new = labels.get(column) in (None, "") and subject.id not in implied
                if new or (how == "random" and column in chosen):
                    chosen[column] = how
                labels[column] = label
            first = expect == "{}" and not before.seen
            state = _first_labels(workspace, record_set, row, how, now) if first else before
            after = Provenance(state.sealed and bool(labels), state.seen, chosen)
            _put(workspace, record_set, row, to_json(labels), after.over(stamp), revision)
            in_view += [row] * (not after.sealed)
        if in_view:
            seals.see(workspace, record_set, np.array(in_view), now)


def undo(workspace: Workspace, record_set: str) -> list[int]:
    """Take back the last edit that stands, and return its rows. What has been seen stays seen."""
    last = "record_set = $1 AND revision = (SELECT max(revision) FROM label_edits WHERE record_set = $1)"
    with workspace.writing():
        undone = workspace.rows(f"SELECT row, expect, provenance FROM label_edits WHERE {last}", record_set)
        if undone:
            workspace.execute(f"DELETE FROM label_edits WHERE {last}", record_set)
            revision = seals.next_revision(workspace, record_set)
        for row, expect, stamp in undone:
            before, seen = parse(stamp), parse(_read(workspace, record_set, row)[1]).seen
            restored = (
                Provenance(False, seen, before.chosen) if seen else Provenance(before.sealed, None, before.chosen)
            )
            _put(workspace, record_set, row, expect, restored.over(stamp), revision)
    return [row for row, _, _ in undone]


def can_undo(workspace: Workspace, record_set: str) -> bool:
    return bool(workspace.rows("SELECT 1 FROM label_edits WHERE record_set = ? LIMIT 1", record_set))


def _read(workspace: Workspace, record_set: str, row: int) -> tuple[str, str]:
    found = workspace.rows("SELECT expect, provenance FROM records WHERE record_set = ? AND row = ?", record_set, row)
    if not found:
        raise BadInput("That record is no longer in the workspace.")
    return found[0]


def _implied(workspace: Workspace, saved: Saved, record_set: str, row: int, labels: dict[str, Any]) -> set[str]:
    """The subjects that a record has labels for, if one label can stand for several, as a whole call does."""
    if not saved.battery.pattern:
        return set()
    [(state,)] = workspace.rows("SELECT state FROM records WHERE record_set = ? AND row = ?", record_set, row)
    record = Records.of([Record("", json.loads(state), labels)])
    found = labels_of(saved.battery, record, bindings.load(workspace, saved.id, record_set))
    return {subject for subject, codes in found.codes.items() if codes[0] >= 0}


def _put(workspace: Workspace, record_set: str, row: int, expect: str, stamp: str, revision: int) -> None:
    statement = "UPDATE records SET expect = ?, provenance = ?, revised = ? WHERE record_set = ? AND row = ?"
    workspace.execute(statement, expect, stamp, revision, record_set, row)


def _first_labels(workspace: Workspace, record_set: str, row: int, how: How, now: str) -> Provenance:
    """Whether a record's first labels are sealed, and if not, whether they can still certify."""
    query = "SELECT twin, family, size FROM records JOIN record_sets s ON s.id = record_set WHERE s.id = ? AND row = ?"
    [(twin, family, size)] = workspace.rows(query, record_set, row)
    if seen := seals.seen_among_kin(workspace, record_set, twin, family):
        return Provenance(False, now if seen == {now} else EARLIER)
    if how == "random" and size >= MIN_TO_SEAL and held_out(np.array([family], np.uint64))[0]:
        return Provenance(True)
    # Once the doubtful records of the open half are used up, the rest of it is no longer a random sample.
    return Provenance(False, EARLIER if seals.has_spent_picks(workspace, record_set, now) else now)


def _spell(workspace: Workspace, saved: Saved, record_set: str, edits: Sequence[Edit]) -> dict[int, list[_Spelled]]:
    """The edits by row. A label's meaning is bound at once, so that it follows later renames and moves."""
    [(text,)] = workspace.rows("SELECT label_values FROM record_sets WHERE id = ?", record_set)
    typed: dict[str, list[Any]] = json.loads(text)
    known = bind(saved.battery, typed, bindings.load(workspace, saved.id, record_set))
    spelled: dict[int, list[_Spelled]] = {}
    for row, subject, code in edits:
        taken = {*typed, *(binding.column for binding in known.values())}
        binding = known.get(subject.id) or Binding(column=unused_name(subject_name(subject), taken))
        label = None
        if code is not None:
            values = typed.setdefault(binding.column, [])
            spellings = set(map(to_json, values))
            label = _label(subject, code, binding, spellings)
            values += [label] * (to_json(label) not in spellings)
            meanings = {**binding.meanings, to_json(label): member_ids(subject)[code]}
            known[subject.id] = binding.replace(meanings=meanings)
        spelled.setdefault(row, []).append((subject, binding.column, label))
    bindings.save(workspace, saved.id, record_set, known)
    if to_json(typed) != text:
        workspace.execute("UPDATE record_sets SET label_values = ? WHERE id = ?", to_json(typed), record_set)
        for (other,) in workspace.rows("SELECT battery FROM label_bindings WHERE record_set = ?", record_set):
            bindings.refresh(workspace, other, versions.load(workspace, other).battery)
    return spelled


def _label(subject: Subject, code: int, binding: Binding, in_use: Collection[str]) -> Any:
    """The plain spelling, unless it already means something else, as after two options have swapped names."""
    plain, member = plain_label(subject, code), member_ids(subject)[code]
    if binding.meanings.get(to_json(plain), None if to_json(plain) in in_use else member) == member:
        return plain
    return {"name": member_names(subject)[code], "id": member}
