"""Deleting a set of records or a battery, with everything stored about it.

A table's rows go with whatever its column `record_set`, `battery`, `run` or `experiment` names, so a new table needs
no code here.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.store import backup, certificates, experiments, record_sets, script_lines, scripts, versions
from batteries.store.file import WorkspaceError
from batteries.store.workspace import Workspace


def delete_records(workspace: Workspace, set_id: str) -> None:
    """Delete a set with its labels, runs, cached answers, certificates, experiments and lines in scripts."""
    with _erasing(workspace):
        others = record_sets.listing(workspace)
        if (doomed := others.pop(set_id, None)) is None:
            raise BadInput("Those records are no longer in the workspace.")
        script_lines.release(workspace, doomed, others.values())
        known_by = _known_by(workspace, set_id)
        if copy := next((other for other in others if _known_by(workspace, other) == known_by), None):
            # The copy has the same labels, so the risk that was spent on them stays spent.
            workspace.execute("UPDATE attempts SET record_set = ? WHERE record_set = ?", copy, set_id)
        else:
            # An attempt on a set's items goes by another fingerprint, but its battery may have had no other set.
            only_user = "SELECT battery FROM label_bindings GROUP BY battery HAVING list(record_set) = [?]"
            workspace.execute(f"DELETE FROM attempts WHERE records = ? OR battery IN ({only_user})", known_by, set_id)
        _delete_owned(workspace, "record_set", set_id)
        workspace.execute("DELETE FROM record_sets WHERE id = ?", set_id)
        for script in _ids(workspace, "SELECT id FROM scripts WHERE id NOT IN (SELECT script FROM script_lines)"):
            _delete_script(workspace, script)


def delete_battery(workspace: Workspace, battery_id: str) -> None:
    """Delete a battery with its history, source, scripts, runs, certificates and experiments. Records stay."""
    with _erasing(workspace):
        versions.load(workspace, battery_id)
        for script in scripts.listing(workspace, battery_id):
            _delete_script(workspace, script)
        scripts.forget_by_hand(workspace, battery_id)
        _delete_owned(workspace, "battery", battery_id)


def clear_cache(workspace: Workspace) -> None:
    """Delete every endpoint's cached answers. Runs stay."""
    with _erasing(workspace):
        for table in ("cache", "journal"):
            workspace.execute(f"DELETE FROM {table}")


def _ids(workspace: Workspace, query: str, *parameters: object) -> list[str]:
    return [name for (name,) in workspace.rows(query, *parameters)]


def _delete_owned(workspace: Workspace, column: str, owner: str) -> None:
    if column != "run":
        for run in _ids(workspace, f"SELECT id FROM runs WHERE {column} = ?", owner):
            _delete_owned(workspace, "run", run)
    query = "SELECT table_name FROM duckdb_columns() WHERE database_name = current_database() AND column_name = ?"
    for table in _ids(workspace, query, column):
        workspace.execute(f'DELETE FROM "{table}" WHERE {column} = ?', owner)
    experiments.delete_orphans(workspace)
    _delete_preferences(workspace, owner)


def _delete_script(workspace: Workspace, script_id: str) -> None:
    scripts.delete(workspace, script_id)
    _delete_preferences(workspace, script_id)


def _delete_preferences(workspace: Workspace, about: str) -> None:
    workspace.execute("DELETE FROM preferences WHERE contains(name, $1) OR contains(value, $1)", about)


def _known_by(workspace: Workspace, set_id: str) -> str:
    """Give the fingerprint by which attempts at a certificate know a set."""
    query = "SELECT state FROM records WHERE record_set = ? AND row < ? ORDER BY row"
    return fingerprint(_ids(workspace, query, set_id, certificates.FIRST_RECORDS))


@contextmanager
def _erasing(workspace: Workspace) -> Iterator[None]:
    """Delete in one transaction, and then erase the bytes."""
    with workspace.writing():
        yield
        backup.mark_deletion(workspace)
    try:
        backup.compact(workspace)
    except WorkspaceError as error:
        raise WorkspaceError(f"It is deleted, but its bytes stay in the file until you compact that. {error}") from None
