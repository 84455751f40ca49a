"""Experiments in the workspace, under their fingerprints, and the replies to them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from batteries.base.errors import BatteriesError
from batteries.base.jsontext import to_json
from batteries.review.experiment import Experiment
from batteries.review.files import from_document, to_document
from batteries.review.reply import Reply
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace, now


@dataclass(frozen=True)
class ExperimentInfo:
    """An experiment's place in the workspace."""

    fingerprint: str
    name: str
    battery: str
    version: int
    record_set: str
    #: It may since have been deleted.
    run: str
    #: When its body was last written.
    saved_at: datetime
    #: Empty unless it is about one level of its battery.
    level: str
    #: The address behind each of its sources, if it was frozen here.
    endpoints: list[str]


def listing(workspace: Workspace) -> dict[str, ExperimentInfo]:
    """List the experiments of every battery by fingerprint, newest first."""
    query = (
        "SELECT fingerprint, name, battery, version, record_set, run, saved_at, level, endpoints FROM experiments "
        "ORDER BY saved_at DESC"
    )
    return {row[0]: ExperimentInfo(*row) for row in workspace.rows(query)}


def save(
    workspace: Workspace, experiment: Experiment, saved: Saved, record_set: str, run: str, endpoints: Sequence[str] = ()
) -> ExperimentInfo:
    """Store an experiment without its replies, in place of any that has its fingerprint."""
    key, body = experiment.fingerprint, to_json(to_document(experiment) | {"replies": []})
    level = experiment.level.name if experiment.level.detached else ""
    with workspace.writing():
        workspace.execute(
            "INSERT OR REPLACE INTO experiments "
            "(fingerprint, name, battery, version, record_set, run, body, saved_at, level, endpoints) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(key, experiment.name, saved.id, saved.version, record_set, run, body, now(), level, list(endpoints)),
        )
        return listing(workspace)[key]


def load(workspace: Workspace, fingerprint: str) -> Experiment:
    """Read an experiment without its replies."""
    found = workspace.rows("SELECT body FROM experiments WHERE fingerprint = ?", fingerprint)
    if not found:
        raise BatteriesError("That experiment is no longer in the workspace.")
    return from_document(json.loads(found[0][0]))


def set_run(workspace: Workspace, fingerprint: str, run: str) -> None:
    """Note which run has an experiment's answers."""
    workspace.execute("UPDATE experiments SET run = ? WHERE fingerprint = ?", run, fingerprint)


def replies(workspace: Workspace, fingerprint: str) -> list[Reply]:
    """List the replies to an experiment, oldest first."""
    found = workspace.rows("SELECT body FROM verdicts WHERE experiment = ?", fingerprint)
    return sorted((Reply.model_validate_json(body) for (body,) in found), key=lambda reply: reply.made_at)


def set_replies(workspace: Workspace, fingerprint: str, all_replies: Sequence[Reply]) -> None:
    """Replace the replies to an experiment."""
    with workspace.writing():
        workspace.execute("DELETE FROM verdicts WHERE experiment = ?", fingerprint)
        for reply in all_replies:
            workspace.execute("INSERT INTO verdicts VALUES (?, ?)", fingerprint, reply.model_dump_json())


def delete(workspace: Workspace, fingerprint: str) -> None:
    """Delete an experiment with its replies and its monitor. Its battery, records and run stay."""
    with workspace.writing():
        workspace.execute("DELETE FROM experiments WHERE fingerprint = ?", fingerprint)
        delete_orphans(workspace)


def delete_orphans(workspace: Workspace) -> None:
    """Delete, from every table with a column `experiment`, the rows of experiments that are gone."""
    query = "SELECT table_name FROM duckdb_columns() WHERE database_name = current_database() AND column_name = ?"
    for (table,) in workspace.rows(query, "experiment"):
        workspace.execute(f'DELETE FROM "{table}" WHERE experiment NOT IN (SELECT fingerprint FROM experiments)')
