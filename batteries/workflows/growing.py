"""Adding records and labels to a saved set, taking them out again, and asking about the new records.

plan = growth_plan.plan_records(workspace, saved, record_set.id, records)
added = save(workspace, saved, plan, "week-3.csv", records_chosen="random", labels_chosen="picked")
undo(workspace, record_set.id, added.id)
"""

from collections.abc import Sequence
from dataclasses import replace
from sys import intern
from typing import Any

import msgspec

from batteries.backends.base import Backend
from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.answers import LIVE, RECORDED, SCRIPTED
from batteries.data.provenance import How, Provenance
from batteries.data.records import Records
from batteries.store import additions, batches, record_sets, run_status, runs, seals, versions
from batteries.store.additions import Addition
from batteries.store.backup import GENERATION
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace, now
from batteries.workflows import jobs, labelling
from batteries.workflows.growth_plan import Plan
from batteries.workflows.label_matching import Label
from batteries.workflows.labelling import Writer

#: What each answer means, for the user who is asked.
RECORDS_CHOSEN: dict[How, str] = {
    "random": "All of some period's traffic, or a random sample of it.",
    "picked": "Mistakes, complaints, reviewed tickets or hard cases. They help to find faults, but never certify.",
}
LABELS_CHOSEN: dict[How, str] = {
    "random": "All the records or a random sample, labelled without seeing the model's answers.",
    "picked": "Corrections, reviewed tickets or hard cases. They help to find faults, but never certify.",
}


def labels_chosen_in(plan: Plan, records_chosen: How | None) -> How | None:
    """Say how a plan's labels were chosen, or give None if the user has to."""
    if plan.batch:
        return plan.batch.chosen
    return "picked" if not plan.has_labels or (len(plan.records) and records_chosen == "picked") else None


def save(
    workspace: Workspace,
    saved: Saved,
    plan: Plan,
    name: str,
    *,
    records_chosen: How | None = None,
    labels_chosen: How | None = None,
) -> Addition:
    """Carry out a plan, whole or not at all, and only once.

    Picked records and labels never certify. A label that a picked one changes is marked as corrected.
    """
    record_set, size = plan.record_set.id, plan.record_set.size
    how = labels_chosen_in(plan, records_chosen) or labels_chosen
    if plan.is_empty:
        raise BadInput("There is nothing to add.")
    if how is None or (len(plan.records) and records_chosen is None):
        raise BadInput(f"Say how the {'labels' if how is None else 'records'} were chosen.")
    with workspace.writing():
        if done := additions.listing(workspace, record_set).get(plan.id):
            return done
        if record_sets.named(workspace, record_set).revision != plan.record_set.revision:
            raise BadInput("Nothing was added: the set has just changed. Look again first.")
        changes = plan.to_write(how)
        writer = Writer(workspace, saved, record_set, how, plan.id, {change.row for change in changes})
        for change in changes:
            column, typed = _stored(writer, change.label)
            # Whoever filled in a batch had no answer in view.
            writer.put(
                change.row, column, None, typed, change.known, None, answer_shown=how == "picked" and not plan.batch
            )
        records = _to_store(writer, plan, records_chosen, how)
        writer.finish()
        if len(records):
            record_sets.extend(workspace, plan.record_set, records)
            seals.see_unsealed(workspace, record_set, provenance.design(saved.battery))
        labels, batch = len(changes), plan.batch.id if plan.batch else None
        chosen = records_chosen if len(records) and records_chosen else how
        addition = Addition(plan.id, record_set, name, size, len(records), labels, chosen, batch, now())
        additions.add(workspace, addition)
        batches.mark_skipped(workspace, batch)
    return addition


def _stored(writer: Writer, label: Label) -> tuple[str, Any]:
    """Give a label's column and spelling in the set."""
    column = writer.column(label.subject) if label.subject else label.column
    if label.subject and label.member:
        return column, writer.spelling(label.subject, label.member)
    writer.note(column, [label.typed])
    return column, label.typed


def _to_store(writer: Writer, plan: Plan, records_chosen: How | None, labels_chosen: How) -> Records:
    """Give the new records their labels as the set spells them, and their provenance."""
    written: dict[tuple[str, str], tuple[str, str]] = {}

    def write(labels: Sequence[Label], text: str) -> tuple[str, str]:
        stored = {label.column: _stored(writer, label) for label in labels}
        own = msgspec.json.decode(text, type=Provenance)
        chosen = {stored[key][0] if key in stored else key: how for key, how in own.chosen.items()}
        if "picked" in (labels_chosen, own.added_as):
            chosen = dict.fromkeys([*chosen, *(column for column, _ in stored.values())], "picked")
        added_as = "picked" if own.added_as == "picked" else records_chosen
        within = own.within if labels_chosen == "random" else None
        known = msgspec.structs.replace(own, chosen=chosen, within=within, added_as=added_as)
        return intern(to_json(dict(stored.values()))), intern(known.as_json(provenance.own_keys(text)))

    records = plan.records
    provenance.column_of(records)  # which refuses any that cannot be read
    keys = list(zip(records.expect, records.provenance, strict=True))
    for labels, key in zip(plan.labels, keys, strict=True):
        if key not in written:
            written[key] = write(labels, key[1])
    return replace(records, expect=[written[key][0] for key in keys], provenance=[written[key][1] for key in keys])


def undo(workspace: Workspace, record_set: str, addition_id: str | None = None) -> Addition:
    """Take back an addition, by default the last. Later edits of its labels stay, and what was seen stays seen."""
    with workspace.writing():
        listed = additions.listing(workspace, record_set)
        if (addition := listed.get(addition_id or next(iter(listed), ""))) is None:
            raise BadInput("There is no addition to undo.")
        if addition.records:
            _check_removable(workspace, addition)
        labelling.undo(workspace, record_set, addition.id)
        additions.delete(workspace, addition)
        batches.mark_skipped(workspace, addition.batch)
        if addition.records:
            record_sets.truncate(workspace, record_set, addition.first_row)
            workspace.prefer(GENERATION, new_id())  # other records may come to have these rows
    return addition


def _check_removable(workspace: Workspace, addition: Addition) -> None:
    if record_sets.named(workspace, addition.record_set).size > addition.first_row + addition.records:
        raise BadInput("Other records have been added since. Undo that first.")
    if additions.is_evidence(workspace, addition):
        raise BadInput("These records stay: a certificate has been attempted or an experiment frozen with them.")
    if labelled := additions.labelled_since(workspace, addition):
        raise BadInput(f"That would lose the labels given to {counted(labelled, 'record')} since. Undo those first.")


def describe(addition: Addition) -> str:
    """Say what an addition holds, as in "40 records from week-3.csv"."""
    parts = [counted(addition.records, "record")] if addition.records else []
    if addition.labels or not parts:
        parts.append(counted(addition.labels, "label"))
    return f"{' and '.join(parts)} from {addition.name}"


def added_since(workspace: Workspace, info: RunInfo, size: int) -> int:
    """Count the records that have joined a set since a run had asked about all of it. It is 0 for any other run."""
    earlier_sizes = {each.first_row for each in additions.listing(workspace, info.record_set).values() if each.records}
    if info.scope or not earlier_sizes:
        return 0
    asked = run_status.status(workspace, info.id).counts.total
    return size - asked if asked in earlier_sizes else 0


def can_continue(workspace: Workspace, info: RunInfo, saved: Saved, backend_name: str) -> bool:
    """Tell whether a run of a whole set has today's wording and model, and goes with this backend's answers."""
    then, now = info.asking(versions.load(workspace, info.battery, info.version).battery), saved.battery
    models = [then.model, *run_status.status(workspace, info.id).models]
    is_alike = then.wording_fingerprint == now.wording_fingerprint and then.questions == now.questions
    is_imported = info.place is None and (backend_name == SCRIPTED or info.backend == RECORDED)
    return is_alike and not info.scope and now.model in models and (info.backend == backend_name or is_imported)


def is_elsewhere(info: RunInfo, backend: Backend) -> bool:
    """Tell whether a run came from another server or local model. Any script may follow another."""
    return backend.name != SCRIPTED and info.place not in (None, backend.place)


def ask_added(workspace: Workspace, saved: Saved, info: RunInfo, records: Records, backend: Backend) -> jobs.Job:
    """Ask about the records that a run lacks or failed on, if it `can_continue`.

    They join the run if the same source answers them. Otherwise they join a copy, so that its certificate stands.
    """
    if is_elsewhere(info, backend):
        raise BadInput(f"The run's answers came from {info.place}. Choose that again, or ask about all the records.")
    asked = info.asking(versions.load(workspace, info.battery, info.version).battery)
    # A live run that began without a model's name would now ask for the newest, not for the one that was pinned.
    is_pinned_since = backend.name == LIVE and asked.model != saved.battery.model
    if (backend.name, backend.place) == (info.backend, info.place) and not is_pinned_since:
        return jobs.resume(workspace, info, records, backend, retry=True)
    with workspace.writing():
        copy = runs.start(workspace, saved, info.record_set, backend.name, backend.place)
        additions.copy_replies(workspace, info.id, copy)
    try:
        return jobs.resume(workspace, runs.listing(workspace, info.battery)[copy], records, backend, retry=True)
    except BaseException:
        runs.delete(workspace, copy)
        raise
