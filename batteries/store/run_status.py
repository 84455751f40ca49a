"""How far a stored run has got, what it cost, and which job may add to it."""

from dataclasses import dataclass

import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.data.answers import LIVE, Source
from batteries.data.counts import Counts, Result
from batteries.store.workspace import Workspace


@dataclass(frozen=True)
class Status:
    #: What became of the records that have a reply.
    counts: Counts
    #: Answered records that needed no request.
    from_cache: int
    input_tokens: int
    output_tokens: int
    #: The median and the 95th percentile of the requests' seconds.
    latency: list[float] | None
    sources: list[Source]

    @property
    def answered(self) -> int:
        return self.counts.answered

    @property
    def models(self) -> list[str]:
        return sorted({source.model for source in self.sources if source.model})


def status(workspace: Workspace, run_id: str) -> Status:
    """Sum up a run without reading its answers."""
    usage = """
        SELECT count(*) FILTER (answered AND backend = $2 AND seconds IS NULL AND input_tokens = 0),
            coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0), quantile_cont(seconds, [0.5, 0.95])
        FROM replies WHERE run = $1
    """
    groups = "SELECT result, answered, backend, model, endpoint, count(*) FROM replies WHERE run = ? GROUP BY ALL"
    counts, sources = [0] * len(Result), set()
    for result, answered, *source, count in workspace.rows(groups, run_id):
        counts[result] += count
        if answered:
            sources.add(Source(*source))
    [(from_cache, input_tokens, output_tokens, latency)] = workspace.rows(usage, run_id, LIVE)
    return Status(Counts(*counts), from_cache, input_tokens, output_tokens, latency, sorted(sources))


def failures(workspace: Workspace, run_id: str) -> dict[int, str]:
    """Give each failed record's error, by row."""
    return dict(workspace.rows("SELECT row, error FROM replies WHERE run = ? AND error NOT NULL ORDER BY row", run_id))


def without_reply(workspace: Workspace, run_id: str, size: int, *, or_failed: bool = False) -> Mask:
    """Find the rows of a set that have no reply."""
    query = "SELECT row FROM replies WHERE run = ? AND (error IS NULL OR NOT ?)"
    return ~_among(workspace, size, query, run_id, or_failed)


def rows_left(workspace: Workspace, run_id: str, size: int, *, retry: bool = False) -> Rows:
    """Give the rows in a run's scope that have no reply, and with `retry` those that failed too."""
    left = without_reply(workspace, run_id, size, or_failed=retry)
    scope = _among(workspace, size, "SELECT unnest(scope_rows) AS row FROM runs WHERE id = ?", run_id)
    return np.flatnonzero(left & scope if scope.any() else left)


def _among(workspace: Workspace, size: int, query: str, *values: object) -> Mask:
    found = np.zeros(size, bool)
    with workspace.batches(query, *values) as batches:
        for batch in batches:
            found[batch["row"].to_numpy()] = True
    return found


def delete_failures(workspace: Workspace, run_id: str, rows: Rows) -> None:
    """Delete the failed replies among some rows, to make room for the replies to a retry."""
    with workspace.writing(), workspace.table("retried", {"row": rows}):
        workspace.execute("DELETE FROM replies WHERE run = ? AND error NOT NULL AND row IN (FROM retried)", run_id)
        workspace.execute("DELETE FROM answers WHERE run = ? AND row IN (FROM retried)", run_id)


def claim(workspace: Workspace, run_id: str, job: str) -> None:
    """Make a job the run's only writer, even if another process is still working on it."""
    workspace.execute("UPDATE runs SET job = ?, stopped = NULL WHERE id = ?", job, run_id)


def is_claimed(workspace: Workspace, run_id: str, job: str) -> bool:
    return bool(workspace.rows("SELECT 1 FROM runs WHERE id = ? AND job = ?", run_id, job))


def note_stop(workspace: Workspace, run_id: str, reason: str) -> None:
    workspace.execute("UPDATE runs SET stopped = ? WHERE id = ?", reason, run_id)
