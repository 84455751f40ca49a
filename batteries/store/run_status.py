"""How far a stored run has got, what it cost, and which job may add to it."""

from dataclasses import dataclass

import numpy as np

from batteries.base.arrays import Rows
from batteries.data.answers import LIVE
from batteries.store import runs
from batteries.store.workspace import Workspace


@dataclass(frozen=True)
class Status:
    #: Records that have a reply, and those of them that were answered, failed or needed no request.
    done: int
    answered: int
    failed: int
    from_cache: int
    input_tokens: int
    output_tokens: int
    #: The median and the 95th percentile of the requests' seconds.
    latency: list[float] | None
    models: list[str]


def status(workspace: Workspace, run_id: str) -> Status:
    query = """
        SELECT count(*), count(*) FILTER (answered),
            count(DISTINCT row) FILTER (error NOT NULL),
            count(*) FILTER (answered AND backend = $2 AND seconds IS NULL AND input_tokens = 0),
            coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0), quantile_cont(seconds, [0.5, 0.95]),
            coalesce(list_sort(list(DISTINCT model) FILTER (answered AND model != '')), [])
        FROM replies WHERE run = $1
    """
    return Status(*workspace.rows(query, run_id, LIVE)[0])


def failures(workspace: Workspace, run_id: str, page: slice) -> dict[int, str]:
    """Causes by row."""
    query = "SELECT row, error FROM replies WHERE run = ? AND error NOT NULL ORDER BY row LIMIT ? OFFSET ?"
    return dict(workspace.rows(query, run_id, page.stop - page.start, page.start))


def rows_left(workspace: Workspace, run_id: str, size: int) -> Rows:
    left = np.ones(size, bool)
    with workspace.batches("SELECT row FROM replies WHERE run = ?", run_id) as batches:
        for batch in batches:
            left[batch["row"].to_numpy()] = False
    return np.flatnonzero(left)


def forget_failures(workspace: Workspace, run_id: str) -> None:
    """Failed records count as not yet asked."""
    failed = "run = $1 AND row IN (SELECT row FROM replies WHERE run = $1 AND error NOT NULL)"
    with workspace.writing():
        workspace.execute(f"DELETE FROM answers WHERE {failed}", run_id)
        workspace.execute(f"DELETE FROM replies WHERE {failed}", run_id)
        runs.revise(workspace, run_id)


def claim(workspace: Workspace, run_id: str, job: str) -> None:
    """The last job to claim a run is its only writer, even if another process is still working on it."""
    workspace.execute("UPDATE runs SET job = ?, stopped = NULL WHERE id = ?", job, run_id)


def is_claimed(workspace: Workspace, run_id: str, job: str) -> bool:
    return bool(workspace.rows("SELECT 1 FROM runs WHERE id = ? AND job = ?", run_id, job))


def note_stop(workspace: Workspace, run_id: str, reason: str) -> None:
    workspace.execute("UPDATE runs SET stopped = ? WHERE id = ?", reason, run_id)
