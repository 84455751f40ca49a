"""Experiments in the workspace, under their fingerprints. Only their replies ever change."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

from batteries.base.errors import BadInput, BatteriesError
from batteries.base.jsontext import to_json
from batteries.data.answers import Run
from batteries.data.labels import plain_label
from batteries.data.provenance import EARLIER
from batteries.data.records import Record, Records
from batteries.design.subjects import subject_name, subjects
from batteries.review.experiment import Detail, Experiment
from batteries.review.files import from_document, to_document
from batteries.review.reply import Reply
from batteries.store import adding, runs
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace, now


@dataclass(frozen=True)
class Kept:
    """An experiment's place in the workspace."""

    fingerprint: str
    name: str
    battery: str
    version: int
    record_set: str
    run: str
    saved_at: datetime


def listing(workspace: Workspace) -> dict[str, Kept]:
    """Of every battery, by fingerprint, newest first."""
    query = "SELECT fingerprint, name, battery, version, record_set, run, saved_at FROM experiments"
    return {row[0]: Kept(*row) for row in workspace.rows(f"{query} ORDER BY saved_at DESC")}


def check_name(workspace: Workspace, battery_id: str, name: str) -> None:
    if any((kept.battery, kept.name) == (battery_id, name) for kept in listing(workspace).values()):
        raise BadInput(f"There is already an experiment named “{name}”. Choose another name.")


def save(workspace: Workspace, experiment: Experiment, saved: Saved, record_set: str, run: str) -> Kept:
    with workspace.writing():
        check_name(workspace, saved.id, experiment.name)
        if experiment.fingerprint in listing(workspace):
            raise BadInput(f"Another battery already has the experiment “{experiment.name}”. Choose another name.")
        body = to_json(to_document(experiment) | {"replies": []})
        row = experiment.fingerprint, experiment.name, saved.id, saved.version, record_set, run, body, now()
        workspace.execute("INSERT INTO experiments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)
        return listing(workspace)[experiment.fingerprint]


def load(workspace: Workspace, fingerprint: str) -> Experiment:
    """As it was frozen. Its replies are kept apart: see `replies`."""
    found = workspace.rows("SELECT body FROM experiments WHERE fingerprint = ?", fingerprint)
    if not found:
        raise BatteriesError("That experiment is no longer in the workspace.")
    return from_document(json.loads(found[0][0]))


def replies(workspace: Workspace, fingerprint: str) -> list[Reply]:
    """Oldest first."""
    found = workspace.rows("SELECT body FROM verdicts WHERE experiment = ?", fingerprint)
    return sorted((Reply.model_validate_json(body) for (body,) in found), key=lambda reply: reply.made_at)


def add_reply(workspace: Workspace, experiment: Experiment, reply: Reply) -> None:
    """A reply to another experiment is refused, and one that is already there is kept once."""
    key = experiment.fingerprint
    with workspace.writing():
        answered = experiment.beside(replies=replies(workspace, key)).with_reply(reply)
        workspace.execute("DELETE FROM verdicts WHERE experiment = ?", key)
        for each in answered.replies:
            workspace.execute("INSERT INTO verdicts VALUES (?, ?)", key, each.model_dump_json())


def delete(workspace: Workspace, fingerprint: str) -> None:
    with workspace.writing():
        workspace.execute("DELETE FROM verdicts WHERE experiment = ?", fingerprint)
        workspace.execute("DELETE FROM experiments WHERE fingerprint = ?", fingerprint)


def install(workspace: Workspace, experiment: Experiment) -> Kept:
    """A colleague's experiment, with a new battery, records and run to work on. Known ones only gain their replies."""
    with workspace.writing():
        if not (kept := listing(workspace).get(experiment.fingerprint)):
            run = _usable(experiment)
            change = f"Imported with the experiment “{experiment.name}”"
            saved, record_set = adding.add(workspace, run.battery, change, experiment.name, run.records)
            kept = save(workspace, experiment, saved, record_set.id, runs.save(workspace, saved, record_set.id, run))
        for reply in experiment.replies:
            add_reply(workspace, experiment, reply)
    return kept


def _usable(experiment: Experiment) -> Run:
    """The rules read precomputed fields, unless the file has the text and columns of every record."""
    study, included = experiment.study, experiment.included
    details = {detail.row: detail for detail in experiment.details}
    whole = included.text and included.columns and len(details) == experiment.size
    battery = experiment.battery if whole else study.battery
    labels = [(subject, study.labels.codes[subject.id].tolist()) for subject in subjects(battery)]

    def record(row: int, bare: Record) -> Record:
        detail, name = details.get(row) or Detail(row=row), experiment.opaque_id(row)
        # Distinct, or the workspace would take all such records for copies of one.
        absent = f"(text left out: {name} of {experiment.fingerprint[:8]})"
        state = dict.fromkeys(battery.fields or ["text"], absent) if detail.state is None else detail.state
        expect = {subject_name(s): plain_label(s, codes[row]) for s, codes in labels if codes[row] >= 0}
        meta = dict(detail.meta or {}) | ({} if whole else bare.meta)
        # The author has seen these labels, and how each was chosen is not known, so they certify nothing here.
        return Record(detail.id or name, state, expect, meta, {"sealed": False, "seen": EARLIER} if expect else {})

    records = Records.of(record(row, bare) for row, bare in enumerate(study.run.records))
    return replace(study.run, battery=battery, records=records)
