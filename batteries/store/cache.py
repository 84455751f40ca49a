"""Answers that have been paid for, by endpoint, model version, state and question. It holds no record's text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from batteries.data.answers import Numbers
from batteries.store.workspace import Workspace


@dataclass(frozen=True)
class Cache:
    """One endpoint's answers. What is added belongs to `record_set`, and is deleted with it."""

    workspace: Workspace
    place: str
    record_set: str | None = None

    def size(self, model: str | None = None) -> int:
        query = "SELECT count(*) FROM cache WHERE place = $1 AND ($2 IS NULL OR model = $2)"
        return int(self.workspace.rows(query, self.place, model)[0][0])

    def version_of(self, name: str) -> str:
        """Give the version that answered when this name was last asked for."""
        found = self.workspace.rows("SELECT version FROM model_versions WHERE place = ? AND name = ?", self.place, name)
        return found[0][0] if found else name

    def note_version(self, name: str, version: str) -> None:
        self.workspace.execute("INSERT OR REPLACE INTO model_versions VALUES (?, ?, ?)", self.place, name, version)

    def find(self, model: str, keys: Iterable[int]) -> dict[int, Numbers]:
        """Give the stored answers with these keys. If two runs at once both paid for one, the first stands."""
        query = (
            "SELECT key, numbers FROM cache WHERE place = ? AND model = ? AND key IN (SELECT key FROM wanted) "
            "ORDER BY rowid DESC"
        )
        with self.workspace.table("wanted", {"key": np.fromiter(keys, np.uint64)}):
            return {key: tuple(numbers) for key, numbers in self.workspace.rows(query, self.place, model)}

    def add(self, model: str, answers: Mapping[int, Numbers]) -> None:
        columns = {
            "key": np.fromiter(answers, np.uint64),
            "numbers": pa.array(answers.values(), pa.list_(pa.float64())),
        }
        self.workspace.append("cache", columns, record_set=self.record_set, place=self.place, model=model)

    def clear(self) -> None:
        """Forget the endpoint's answers, with those that are kept to resume a run."""
        with self.workspace.writing():
            for table in ("cache", "journal"):
                self.workspace.execute(f"DELETE FROM {table} WHERE place = ?", self.place)
