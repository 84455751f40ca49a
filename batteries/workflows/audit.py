"""Auditing production: drawing automated records at random, labelling them, and taking them on to improve a battery.

draw(workspace, fingerprint)
label(workspace, fingerprint, Edit(0, "team", "billing"))
results = load(workspace, reference).results
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from batteries.base.errors import BadInput
from batteries.base.ids import new_id, unused_name
from batteries.data.answers import Run
from batteries.data.labels import plain_label
from batteries.data.logged import NO_STATE
from batteries.data.provenance import Provenance, design
from batteries.data.records import Records
from batteries.design.subjects import member_ids, subject_name
from batteries.engine.pattern import labels_of
from batteries.review.audit import Audit
from batteries.review.counting import SAMPLE, Kept, run_of, study_of
from batteries.review.periods import Reference
from batteries.store import experiments, monitors, record_sets, runs, versions
from batteries.store.workspace import Workspace
from batteries.workflows import adding
from batteries.workflows.labelling import Edit

#: Records are drawn this many at a time, from this many of the latest periods.
DRAWN_AT_ONCE, _RECENT = 25, 7


def draw(workspace: Workspace, fingerprint: str, size: int = DRAWN_AT_ONCE) -> int:
    """Add records to the audit's queue, and give how many."""
    if not (drawn := monitors.draw(workspace, fingerprint, _RECENT, size)):
        raise BadInput(
            "The logs have no more automated records with text to draw. Add a newer log that has their text."
        )
    return drawn


def label(workspace: Workspace, fingerprint: str, edit: Edit, edit_id: str | None = None) -> str:
    """Save a label, whose `row` is a draw, and give its id for `undo`. One whose id is known is not saved again."""
    edit_id = edit_id or new_id()
    monitors.add_label(workspace, fingerprint, edit_id, edit.row, edit.subject, edit.member)
    return edit_id


def undo(workspace: Workspace, fingerprint: str, edit_id: str) -> None:
    """Take back a label."""
    monitors.undo_label(workspace, fingerprint, edit_id)


def load(workspace: Workspace, reference: Reference) -> Audit | None:
    """Read an audit, if any record has been drawn. A message's labels hold for each of its copies."""
    given = monitors.labels(workspace, reference.fingerprint)  # first, so that each one's draw is among those read
    if not (draws := monitors.draws(workspace, reference.fingerprint)):
        return None
    by_twin = defaultdict[int, dict[str, str | None]](dict)
    for number, subject, member in given:
        by_twin[draws[number].twin][subject] = member
    run = run_of(reference, draws)
    run = replace(run, records=_labelled(reference, run.records, draws, by_twin))
    return Audit(reference, draws, *study_of(reference, draws, run))


def _labelled(
    reference: Reference, records: Records, draws: Sequence[Kept], by_twin: Mapping[int, Mapping[str, str | None]]
) -> Records:
    """Write labels into the drawn records."""
    rows = reference.level.label_rows(records, labels_of(reference.battery, records))
    starts, written = np.searchsorted(rows.record_rows, np.arange(len(records))).tolist(), list(records)
    for record, start, drawn in zip(written, starts, draws, strict=True):
        row, members = start + drawn.position, by_twin.get(drawn.twin, {})
        for subject in rows.subjects:
            if (member := members.get(subject.id)) is not None:
                own, item = rows.options(row, subject), rows.item(row)
                typed = own[member].label if own else plain_label(subject, member_ids(subject).index(member))
                record.expect[subject_name(subject)] = typed if item is None else {item: typed}
    return replace(Records.of(written), fields=records.fields)


def save_audited(workspace: Workspace, reference: Reference) -> tuple[str, str]:
    """Make a set and a run of the labelled draws, to study and learn from. Gives their ids."""
    audit = load(workspace, reference)
    if not audit or not (rows := [row for row in audit.firsts.tolist() if audit.records.expect[row] != "{}"]):
        raise BadInput("No audited record has a label yet.")
    run, seen = audit.study.whole_run.take(np.array(rows)), design(reference.battery)
    # Only automated records were drawn, so these are no sample of the traffic, and must not certify.
    picked = [
        Provenance(False, seen, dict.fromkeys(record.expect, "picked"), added_as="picked").as_json()
        for record in run.records
    ]
    run = replace(run, records=run.records.with_labels(run.records.expect, picked))
    return _save(workspace, reference, f"Audit of {reference.name}", run)


def save_sample(workspace: Workspace, reference: Reference) -> tuple[str, str]:
    """Make a set and a run of a random sample of recent production, to label and certify on. Gives their ids."""
    by_line = {each.line: each for each in monitors.sample(workspace, reference.fingerprint, _RECENT, SAMPLE)}
    run = run_of(reference, by_line.values()) if by_line else None
    rows = [row for row, state in enumerate(run.records.states) if state != NO_STATE] if run else []
    if not run or not rows:
        raise BadInput("The latest logs have no records with text.")
    return _save(workspace, reference, f"Production of {reference.name}", run.take(np.array(rows)))


def _save(workspace: Workspace, reference: Reference, name: str, run: Run) -> tuple[str, str]:
    taken = set[str]()
    for row, wanted in enumerate(run.records.ids):  # a log may have one id on several lines
        run.records.ids[row] = unused_name(wanted, taken)
        taken.add(run.records.ids[row])
    with workspace.writing():
        info = experiments.listing(workspace)[reference.fingerprint]
        name = unused_name(name, [each.name for each in record_sets.listing(workspace).values()])
        record_set = record_sets.save(workspace, name, run.records)
        adding.use_records(workspace, versions.load(workspace, info.battery), record_set.id)
        return record_set.id, runs.save(
            workspace, versions.load(workspace, info.battery, info.version), record_set.id, run
        )
