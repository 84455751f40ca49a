"""The journal of unfinished runs' answers that cannot be cached. It holds no record's text."""

from array import array
from collections.abc import Mapping, Sequence
from datetime import timedelta

import numpy as np
import pyarrow as pa

from batteries.backends.cached import is_cacheable
from batteries.backends.journal import RESUMABLE_FOR, Entry
from batteries.data.answers import Reply, Source
from batteries.store.workspace import Workspace, now

#: How long a finished run's answers stay, so that its failed records can be asked again by themselves.
RETRY_FOR = timedelta(days=1)

_OWN = "place = $1 AND record_set IS NOT DISTINCT FROM $2"


class StoredJournal:
    """One endpoint's journal for a set of records, or with none, for the command line and the API."""

    def __init__(self, workspace: Workspace, place: str, record_set: str | None = None) -> None:
        self._workspace, self.place, self._record_set = workspace, place, record_set
        #: The keys that were found or added, which tell this run's entries from those of other commands.
        self._used = array("Q")

    def size(self) -> int:
        query = f"SELECT count(*) FROM journal WHERE {_OWN} AND expires_at > $3"
        return int(self._workspace.rows(query, self.place, self._record_set, now())[0][0])

    def takes(self, reply: Reply) -> bool:
        return not is_cacheable(reply)

    def find(self, keys: Sequence[int]) -> dict[int, Entry]:
        query = (
            "SELECT key, backend, model, endpoint, answers, truncation FROM journal "
            f"WHERE {_OWN} AND expires_at > $3 AND key IN (SELECT key FROM wanted)"
        )
        with self._workspace.table("wanted", {"key": np.array(keys, np.uint64)}):
            rows = self._workspace.rows(query, self.place, self._record_set, now())
        found = {
            key: Entry(Source(*source), list(map(tuple, answers)), truncation)
            for key, *source, answers, truncation in rows
        }
        self._used.extend(found)
        return found

    def add(self, entries: Mapping[int, Entry]) -> None:
        columns = {
            "key": np.fromiter(entries, np.uint64),
            **{part: [getattr(entry.source, part) for entry in entries.values()] for part in Source._fields},
            "answers": pa.array([entry.answers for entry in entries.values()], pa.list_(pa.list_(pa.float64()))),
            "truncation": [entry.truncation for entry in entries.values()],
        }
        owner = {"place": self.place, "record_set": self._record_set, "expires_at": now() + RESUMABLE_FOR}
        self._workspace.append("journal", columns, **owner)
        self._used.extend(entries)

    def close(self, *, failures: bool) -> None:
        # A stored run may have been resumed, so a set's entries are all its own, whether or not they were used here.
        statement = (
            "UPDATE journal SET expires_at = least(expires_at, $3) "
            f"WHERE {_OWN} AND (record_set NOT NULL OR key IN (SELECT key FROM used))"
        )
        if not (self._used or self._record_set):
            return
        workspace, end = self._workspace, now() + RETRY_FOR if failures else now()
        with workspace.writing(), workspace.table("used", {"key": np.array(self._used, np.uint64)}):
            workspace.execute(statement, self.place, self._record_set, end)
            workspace.execute("DELETE FROM journal WHERE expires_at <= ?", now())
