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
from batteries.data.records import Record, Records
from batteries.data.split import twins_of
from batteries.design.subjects import member_ids, subject_name
from batteries.engine.pattern import labels_of
from batteries.review.audit import Audit
from batteries.review.counting import SAMPLE, Kept, run_of, study_of
from batteries.review.periods import Reference
from batteries.store import additions, experiments, monitors, record_sets, runs, versions
from batteries.store.workspace import Workspace
from batteries.workflows import adding, growing, growth_plan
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


def add_to_set(workspace: Workspace, reference: Reference) -> tuple[str, str]:
    """Add the labelled draws to the experiment's set, and their logged answers to a copy of its run.

    Only automated records were drawn, so they are picked ones, and never certify. Gives the ids of the set and the run.
    """
    audit = load(workspace, reference)
    if not audit or not (rows := [row for row in audit.firsts.tolist() if audit.records.expect[row] != "{}"]):
        raise BadInput("No audited record has a label yet.")
    audited = _with_distinct_ids(_one_per_line(audit, rows))
    with workspace.writing():
        info = experiments.listing(workspace)[reference.fingerprint]
        head, name = versions.load(workspace, info.battery), f"With the audit of {reference.name}"
        own = runs.listing(workspace, info.battery).values()
        earlier = next((each.id for each in own if (each.name, each.record_set) == (name, info.record_set)), None)
        plan = growth_plan.plan_records(workspace, head, info.record_set, audited.records)
        if not plan.is_empty:
            growing.save(workspace, head, plan, "the audit", records_chosen="picked", labels_chosen="picked")
        if not (run_id := earlier):
            frozen = versions.load(workspace, info.battery, info.version)
            run_id = runs.start(workspace, frozen, info.record_set, audited.sources[0].backend)
            runs.rename(workspace, run_id, name)
            additions.copy_replies(workspace, info.run, run_id)
        if len(plan.records):
            by_twin = {twin: row for row, twin in enumerate(twins_of(audited.records).tolist())}
            new = audited.take(np.array([by_twin[twin] for twin in twins_of(plan.records).tolist()]))
            runs.add_columns(workspace, run_id, new, plan.record_set.size + np.arange(len(new)))
    return info.record_set, run_id


def _one_per_line(audit: Audit, rows: Sequence[int]) -> Run:
    """Take some draws' records. Items that were drawn from one list give one record, with the labels of all."""
    firsts, merged = dict[str, int](), dict[int, Record]()
    for row in rows:
        record = audit.records[row]
        expect = merged.setdefault(firsts.setdefault(audit.draws[row].line, row), record).expect
        for name, typed in record.expect.items():
            expect[name] = expect.get(name, {}) | typed if isinstance(typed, dict) else typed
    records = replace(Records.of(merged.values()), fields=audit.records.fields)
    return replace(audit.study.whole_run.take(np.array(list(merged))), records=records)


def save_sample(workspace: Workspace, reference: Reference) -> tuple[str, str]:
    """Make a set and a run of a random sample of recent production, to label and certify on. Gives their ids.

    It has none of the audit's records, since the wording may have been mended to suit those.
    """
    by_line = {each.line: each for each in monitors.sample(workspace, reference.fingerprint, _RECENT, SAMPLE)}
    run = run_of(reference, by_line.values()) if by_line else None
    if not run or not (rows := [row for row, state in enumerate(run.records.states) if state != NO_STATE]):
        raise BadInput("The latest logs have no records with text beyond the audit's. Add a newer log.")
    run = _with_distinct_ids(run.take(np.array(rows)))
    with workspace.writing():
        info = experiments.listing(workspace)[reference.fingerprint]
        taken = [each.name for each in record_sets.listing(workspace).values()]
        record_set = record_sets.save(workspace, unused_name(f"Production of {reference.name}", taken), run.records)
        adding.use_records(workspace, versions.load(workspace, info.battery), record_set.id)
        frozen = versions.load(workspace, info.battery, info.version)
        return record_set.id, runs.save(workspace, frozen, record_set.id, run)


def _with_distinct_ids(run: Run) -> Run:
    """Number any ids that a log has on several lines."""
    ids = dict[str, None]()
    for wanted in run.records.ids:
        ids[unused_name(wanted, ids)] = None
    return replace(run, records=replace(run.records, ids=list(ids)))
