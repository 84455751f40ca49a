"""Opening the workspace file, and sharing it between threads and processes."""

import atexit
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import platformdirs
import pyarrow as pa

from batteries.errors import BatteriesError

Cursor = duckdb.DuckDBPyConnection

_MIGRATIONS = Path(__file__).with_name("migrations")
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "512MB"}
# DuckDB locks other processes out, so the file is let go soon after each use. Opening it costs about 25 ms.
_LINGER_SECONDS = 0.25
_WAIT_SECONDS = 60


class WorkspaceError(BatteriesError):
    """The workspace cannot be opened or written."""


def default_path() -> Path:
    chosen = os.environ.get("BATTERIES_WORKSPACE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("battery-designer") / "workspace.duckdb"


def now() -> datetime:
    """UTC, without a zone, as the tables hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


class Workspace:
    """Use `Workspace.at`: a process needs a single one for each file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._guard = threading.Lock()
        self._writer = threading.RLock()
        self._thread = threading.local()
        self._connection: Cursor | None = None
        self._users = 0
        self._timer: threading.Timer | None = None
        atexit.register(self.release)

    @staticmethod
    def at(path: Path | str | None = None) -> "Workspace":
        return _workspace(Path(path or default_path()).resolve())

    @contextmanager
    def reading(self) -> Iterator[Cursor]:
        """This thread's own cursor; a shared one returns other threads' rows. Nested uses share it."""
        if (cursor := getattr(self._thread, "cursor", None)) is not None:
            yield cursor
            return
        with self._guard:
            self._connection = self._connection or self._connect()
            cursor = self._thread.cursor = self._connection.cursor()
            self._users += 1
        try:
            yield cursor
        finally:
            self._thread.cursor = None
            cursor.close()
            with self._guard:
                self._users -= 1
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(_LINGER_SECONDS, self.release)
                self._timer.daemon = True
                self._timer.start()

    @contextmanager
    def writing(self) -> Iterator[Cursor]:
        """One transaction. Nested uses join it."""
        with self._writer, self.reading() as cursor:
            if getattr(self._thread, "writing", False):
                yield cursor
                return
            self._thread.writing = True
            cursor.begin()
            try:
                yield cursor
            except BaseException:
                cursor.rollback()
                raise
            else:
                cursor.commit()
            finally:
                self._thread.writing = False

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.reading() as cursor:
            return cursor.execute(query, parameters).fetchall()

    @contextmanager
    def batches(self, query: str, *parameters: object) -> Iterator[pa.RecordBatchReader]:
        """A large result as Arrow batches. Read them all before making another query."""
        with self.reading() as cursor:
            yield cursor.sql(query, params=parameters).to_arrow_reader(100_000)

    def execute(self, statement: str, *parameters: object) -> None:
        with self.writing() as cursor:
            cursor.execute(statement, parameters)

    def append(self, table: str, columns: Mapping[str, Sequence[Any] | Any], **constants: object) -> None:
        """Insert columns through Arrow, which is hundreds of times faster than inserting rows."""
        extra = "".join(f", ? AS {name}" for name in constants)
        with self.writing() as cursor:
            cursor.register("batch", pa.table(dict(columns)))
            cursor.execute(f"INSERT INTO {table} BY NAME SELECT *{extra} FROM batch", list(constants.values()))
            cursor.unregister("batch")

    def preference(self, name: str) -> str | None:
        found = self.rows("SELECT value FROM preferences WHERE name = ?", name)
        return found[0][0] if found else None

    def prefer(self, name: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", name, value)

    def release(self) -> None:
        """Let other processes at the file, unless a thread is using it."""
        with self._guard:
            if self._connection and not self._users:
                self._connection.close()
                self._connection = None

    def _connect(self) -> Cursor:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                connection = duckdb.connect(self.path, config=_SETTINGS)
            except duckdb.IOException as error:
                if "lock" not in str(error):
                    raise WorkspaceError(f"The workspace {self.path} cannot be opened: {error}") from None
                if time.monotonic() > deadline:
                    raise WorkspaceError(f"Another program is holding the workspace {self.path}.") from None
                time.sleep(0.02)
            else:
                _migrate(connection)
                return connection


@cache
def _workspace(path: Path) -> Workspace:
    return Workspace(path)


def _migrate(connection: Cursor) -> None:
    connection.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, applied_at TIMESTAMP NOT NULL)")
    applied = {name for (name,) in connection.execute("SELECT name FROM migrations").fetchall()}
    for script in sorted(_MIGRATIONS.glob("*.sql")):
        if script.stem not in applied:
            connection.begin()
            connection.execute(script.read_text(encoding="utf-8"))
            connection.execute("INSERT INTO migrations VALUES (?, ?)", [script.stem, now()])
            connection.commit()
