"""The records of a stored run that the model read only in part."""

from batteries.store.workspace import Workspace

_TRUNCATED = "FROM replies WHERE run = ? AND truncation NOT NULL"


def count(workspace: Workspace, run_id: str) -> int:
    """Count the run's truncated records."""
    return int(workspace.rows(f"SELECT count(DISTINCT row) {_TRUNCATED}", run_id)[0][0])


def listing(workspace: Workspace, run_id: str, page: slice) -> dict[int, str]:
    """List what was left unread of a page of them, by row."""
    query = f"SELECT DISTINCT ON (row) row, truncation {_TRUNCATED} ORDER BY row LIMIT ? OFFSET ?"
    return dict(workspace.rows(query, run_id, page.stop - page.start, page.start))


def of_record(workspace: Workspace, run_id: str, row: int) -> str | None:
    """Say what was left unread of one record, if anything was."""
    found = workspace.rows(f"SELECT truncation {_TRUNCATED} AND row = ?", run_id, row)
    return found[0][0] if found else None
