"""What has been added to each set of records, and keeping the set's runs in step with its size."""

from dataclasses import astuple, dataclass
from datetime import datetime

from batteries.data.provenance import How
from batteries.store.workspace import Workspace

_RUNS = "SELECT id FROM runs WHERE record_set = $1"


@dataclass(frozen=True)
class Addition:
    """Records and labels that joined a set together, and that one undo takes out."""

    id: str
    record_set: str
    #: Where they came from, such as a file's name.
    name: str
    #: The set's size before it, which is the row of its first record.
    first_row: int
    records: int
    #: The labels that it gave to records that the set already had.
    labels: int
    chosen: How
    #: The id of the batch that it brought back, if any.
    batch: str | None
    added_at: datetime


def listing(workspace: Workspace, record_set: str) -> dict[str, Addition]:
    """List a set's additions by id, newest first."""
    query = "SELECT * FROM additions WHERE record_set = ? ORDER BY added_at DESC"
    return {row[0]: Addition(*row) for row in workspace.rows(query, record_set)}


def add(workspace: Workspace, addition: Addition) -> None:
    """Keep an addition whose records and labels have been saved."""
    workspace.execute("INSERT INTO additions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(addition))
    if addition.records:
        workspace.execute("UPDATE runs SET revision = revision + 1 WHERE record_set = ?", addition.record_set)


def delete(workspace: Workspace, addition: Addition) -> None:
    """Forget an addition, and the answers to its records. A job that is running on the set stops."""
    workspace.execute("DELETE FROM additions WHERE id = ?", addition.id)
    if not addition.records:
        return
    place = addition.record_set, addition.first_row
    for table in ("answers", "replies"):
        workspace.execute(f"DELETE FROM {table} WHERE row >= $2 AND run IN ({_RUNS})", *place)
    workspace.execute(
        "UPDATE runs SET revision = revision + 1, job = NULL, scope_rows = list_filter(scope_rows, lambda r: r < $2) "
        "WHERE record_set = $1",
        *place,
    )
    # What is left of a run of these records alone would only hide the results of the one before.
    workspace.execute("DELETE FROM runs WHERE record_set = ? AND id NOT IN (SELECT run FROM replies)", place[0])


def is_evidence(workspace: Workspace, addition: Addition) -> bool:
    """Tell whether a certificate has been attempted, or an experiment frozen, on the set since an addition."""
    query = (
        "SELECT 1 FROM attempts WHERE record_set = $1 AND made_at > $2 "
        "UNION ALL SELECT 1 FROM experiments WHERE record_set = $1 AND saved_at > $2"
    )
    return bool(workspace.rows(query, addition.record_set, addition.added_at))


def labelled_since(workspace: Workspace, addition: Addition) -> int:
    """Count an addition's records whose labels have been edited since."""
    query = "SELECT count(DISTINCT row) FROM label_edits WHERE record_set = ? AND row >= ? AND NOT undone"
    return int(workspace.rows(query, addition.record_set, addition.first_row)[0][0])


def copy_replies(workspace: Workspace, source: str, target: str) -> None:
    """Give one run the replies of another."""
    for table in ("answers", "replies"):
        statement = f"INSERT INTO {table} SELECT * REPLACE (? AS run) FROM {table} WHERE run = ?"
        workspace.execute(statement, target, source)
