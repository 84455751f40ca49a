"""Adding records to the workspace, with or without their answers and their battery.

addition = Addition()
added = addition.save(workspace, saved, "Week 3", preview, take_fields=True)  # a second call saves nothing more
"""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from batteries.base.ids import unused_name
from batteries.base.jsontext import to_json
from batteries.base.typed import loose
from batteries.data.answers import Run
from batteries.data.binding_edits import meta_as_labels
from batteries.data.labels import Bindings, bind, typed_labels
from batteries.data.records import Records
from batteries.data.request import DEFAULT_FIELD
from batteries.design.battery import Battery
from batteries.engine.requests import main_requests
from batteries.formats.records.objects import RecordLines
from batteries.formats.records.roles import STATE, Roles
from batteries.formats.records.source import Source, detect_encoding, lines_of
from batteries.formats.text import unfenced
from batteries.store import bindings, record_sets, runs, versions
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.recordings import read_upload
from batteries.workflows.records import Preview
from batteries.workflows.turns import check_turns_fit

#: A run of up to this many records is a trial, which is not worth keeping a made-up field's name for.
_MAX_TRIAL_RECORDS = 20


@dataclass(frozen=True)
class Recording:
    """An uploaded file whose answers are to be kept as a run."""

    data: bytes
    encoding: str | None = None
    #: Whether the user says that it answers the present wording, whatever it was first read for.
    same_wording: bool = False

    def lines(self) -> Iterable[str]:
        return lines_of(unfenced(self.data), self.encoding or detect_encoding(self.data))


@dataclass(frozen=True)
class Added:
    """What was saved: the battery's version, the set, and the id of the run if there is one."""

    saved: Saved
    record_set: RecordSet
    run_id: str | None


@dataclass
class Addition:
    """One saving of a preview's records, however often and from however many threads it is asked for."""

    added: Added | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def save(
        self,
        workspace: Workspace,
        saved: Saved,
        name: str,
        preview: Preview,
        *,
        take_fields: bool = False,
        recording: Recording | None = None,
    ) -> Added:
        """Save the records as a set, with a recording's answers as a run. If that fails, nothing is saved.

        With `take_fields`, the battery is changed to send the fields that these records have.
        """
        with self._lock:
            if self.added is None:
                self.added = _save(workspace, saved, name, preview, take_fields, recording)
            return self.added


def add_battery(
    workspace: Workspace, battery: Battery, change: str, name: str, content: Records | Run
) -> tuple[Saved, RecordSet]:
    """Add a battery with a set of records called `name`, on which it opens, and with their run if `content` is one."""
    records, run = (content.records, content) if isinstance(content, Run) else (content, None)
    with workspace.writing():
        added = _store(workspace, versions.create(workspace, battery, change), name, records, run)
    return added.saved, added.record_set


def use_records(workspace: Workspace, saved: Saved, record_set: str) -> None:
    """Tie a set's labels to the battery, which opens on that set from then on."""
    bindings.attach(workspace, saved.id, saved.battery, record_set)
    workspace.prefer(f"records:{saved.id}", record_set)


def change_bindings(
    workspace: Workspace, saved: Saved, record_set: str, records: Records, change: Callable[[Bindings], Bindings]
) -> None:
    """Change what a set's labels mean to a battery, starting from what is stored at that moment."""
    with workspace.writing():
        known = bind(saved.battery, typed_labels(records), bindings.load(workspace, saved.id, record_set))
        bindings.save(workspace, saved.id, record_set, change(known))


def copy_with_labels(
    workspace: Workspace, saved: Saved, record_set: RecordSet, records: Records, column: str
) -> RecordSet:
    """Save a copy of a set in which a column of its meta is labels. Its other labels keep their meanings."""
    relabelled = meta_as_labels(records, column)
    with workspace.writing():
        taken = [each.name for each in record_sets.listing(workspace).values()]
        copy = record_sets.save(workspace, unused_name(f"{record_set.name} by {column}", taken), relabelled)
        bindings.save(workspace, saved.id, copy.id, bindings.load(workspace, saved.id, record_set.id))
    return copy


def takes_fields(workspace: Workspace, saved: Saved, source: Source, roles: Roles) -> bool | None:
    """Say whether, by default, a battery is to send a source's fields in place of its own.

    None means that there is nothing to choose: it sends those fields already, or a bare text.
    """
    battery = saved.battery
    if not battery.fields:
        return None if battery.text_state else True
    return _has_made_up_field(workspace, saved) if _has_other_fields(battery, source, roles) else None


def _has_other_fields(battery: Battery, source: Source, roles: Roles) -> bool:
    if not isinstance(source, RecordLines):
        sent = [source.nested.get(name, (name,))[-1] for name, role in roles.items() if role == STATE]
        if not sent or not source.named:
            return len(sent) not in (0, len(battery.fields))
        return sorted(map(loose, sent)) != sorted(map(loose, battery.fields))
    own, declared = set(source.records.fields), set(battery.fields)
    if own and own != declared and (source.answered or not declared <= own):
        return True
    return next(main_requests(battery, source.records, [0])).problem is not None


def _has_made_up_field(workspace: Workspace, saved: Saved) -> bool:
    """Tell whether the battery's one field only got its name from unnamed text, and little depends on that name."""
    first = versions.load(workspace, saved.id, 1).battery
    if saved.battery.fields != (DEFAULT_FIELD,) or first.fields:
        return False
    if f"`{DEFAULT_FIELD}" in to_json([question.body for question in saved.battery.questions]):
        return False
    sets = record_sets.listing(workspace)
    return all(sets[run.record_set].size <= _MAX_TRIAL_RECORDS for run in runs.listing(workspace, saved.id).values())


def _save(
    workspace: Workspace, saved: Saved, name: str, preview: Preview, take_fields: bool, recording: Recording | None
) -> Added:
    records, run = preview.records(), None
    if not isinstance(records.states, list):  # a pattern makes them at need, and the workspace would hold them all
        check_turns_fit(records)
    battery = saved.battery.replace(fields=records.shared_fields) if take_fields else saved.battery
    if recording and preview.answered:
        data, lines = recording.data, recording.lines()
        run = read_upload(workspace, saved, data, lines, battery=battery, same_wording=recording.same_wording)
        if preview.skipped:
            run = run.take(np.delete(np.arange(len(run)), preview.skipped))
    with workspace.writing():
        # The edit comes first: labels that are in view when the battery changes can no longer certify it.
        if battery.fields != saved.battery.fields:
            saved = versions.save(workspace, saved, battery, "Took the records' fields")
        return _store(workspace, saved, name, records, run)


def _store(workspace: Workspace, saved: Saved, name: str, records: Records, run: Run | None) -> Added:
    record_set = record_sets.save(workspace, name, records)
    use_records(workspace, saved, record_set.id)
    return Added(saved, record_set, None if run is None else runs.save(workspace, saved, record_set.id, run))
