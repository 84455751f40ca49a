"""The records of a stored run that a local model could read only in part."""

import msgspec

from batteries.backends.local import Cut
from batteries.data.answers import LOCAL
from batteries.store.workspace import Workspace

# A local reply has a body only if something was cut.
_CUT = "FROM replies WHERE run = ? AND backend = ? AND body NOT NULL"


def count(workspace: Workspace, run_id: str) -> int:
    return int(workspace.rows(f"SELECT count(DISTINCT row) {_CUT}", run_id, LOCAL)[0][0])


def listing(workspace: Workspace, run_id: str, page: slice) -> dict[int, Cut]:
    """By row."""
    query = f"SELECT DISTINCT ON (row) row, body ->> 'cut' {_CUT} ORDER BY row LIMIT ? OFFSET ?"
    found = workspace.rows(query, run_id, LOCAL, page.stop - page.start, page.start)
    return {row: msgspec.json.decode(cut, type=Cut) for row, cut in found}


def of_record(workspace: Workspace, run_id: str, row: int) -> Cut | None:
    found = workspace.rows(f"SELECT body ->> 'cut' {_CUT} AND row = ?", run_id, LOCAL, row)
    return msgspec.json.decode(found[0][0], type=Cut) if found else None
