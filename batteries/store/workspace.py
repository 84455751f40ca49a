"""Opening the workspace file, and sharing it between threads and processes."""

import atexit
import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa

from batteries.base.paths import workspace_path
from batteries.store import drafts, file
from batteries.store.file import Cursor, DiskFull, Unusable, WorkspaceError
from batteries.store.file import now as now

# DuckDB locks other processes out, so an idle file is let go as soon as one waits for it. Otherwise it stays open a
# little, since opening it again would hold up the user's next click.
_LINGER_SECONDS, _LOOK_SECONDS = 5.0, 0.05
# A larger file would hold up every start. Damage in it is found when that part is read.
_MAX_BYTES_CHECKED = 100_000_000

_log = logging.getLogger(__name__)


class Workspace:
    """The DuckDB file, opened on demand. Get it from `Workspace.at`: a process needs a single one for each file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._guard = threading.Condition()
        self._writer = threading.RLock()
        self._thread = threading.local()
        self._connection: Cursor | None = None
        self._users = self._openings = 0
        self._used_at = 0.0
        #: The inode that was last found sound, and the fault that the open connection has met.
        self._sound: int | None = None
        self._fault: WorkspaceError | None = None
        self._was_unusable = False
        self._tidied = False
        atexit.register(self.release)

    @staticmethod
    def at(path: Path | str | None = None) -> "Workspace":
        return _workspace(Path(path or workspace_path()).resolve())

    @contextmanager
    def reading(self) -> Iterator[Cursor]:
        """Give this thread a cursor, which nested uses share. One cursor for all would return other threads' rows."""
        if (cursor := getattr(self._thread, "cursor", None)) is not None:
            yield cursor
            return
        with self._guard:
            if self._fault:
                raise type(self._fault)(*self._fault.args)
            if self._connection is None:
                self._connection = self._connect()
                self._openings += 1
                threading.Thread(target=self._watch, args=(self._openings,), daemon=True).start()
            cursor = self._thread.cursor = self._connection.cursor()
            self._users += 1
        try:
            with self._noting_faults():
                yield cursor
        finally:
            self._thread.cursor = None
            cursor.close()
            with self._guard:
                self._users -= 1
                self._guard.notify_all()
                if self._fault:
                    self.release()
                self._used_at = time.monotonic()

    @contextmanager
    def writing(self) -> Iterator[Cursor]:
        """Run one transaction. Nested uses join it."""
        with self._writer, self.reading() as cursor:
            if getattr(self._thread, "writing", False):
                yield cursor
                return
            cursor.begin()
            self._thread.writing = True
            try:
                yield cursor
            except BaseException:
                cursor.rollback()
                raise
            else:
                cursor.commit()
            finally:
                self._thread.writing = False
                file.keep_private(self.path)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Close the file and keep other threads and processes out, so that it can be replaced."""
        with self._guard:
            if not self._guard.wait_for(lambda: not self._users, file.WAIT_SECONDS):
                raise WorkspaceError("The workspace is in use. Try again in a moment.")
            self.release()
            with self._turn():
                yield

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.reading() as cursor:
            return cursor.execute(query, parameters).fetchall()

    @contextmanager
    def batches(self, query: str, *parameters: object) -> Iterator[pa.RecordBatchReader]:
        """Stream a large result as Arrow batches. Read them all before making another query."""
        with self.reading() as cursor:
            yield cursor.sql(query, params=parameters).to_arrow_reader(100_000)

    def execute(self, statement: str, *parameters: object) -> None:
        with self.writing() as cursor:
            cursor.execute(statement, parameters)

    @contextmanager
    def table(self, name: str, columns: Mapping[str, Any]) -> Iterator[None]:
        """Let this thread's queries read some columns as a table."""
        with self.reading() as cursor:
            cursor.register(name, pa.table(dict(columns)))
            yield
            cursor.unregister(name)

    def append(self, table: str, columns: Mapping[str, Sequence[Any] | Any], **constants: object) -> None:
        """Insert columns through Arrow, which is hundreds of times faster than inserting rows."""
        extra = "".join(f", ? AS {name}" for name in constants)
        with self.writing() as cursor:
            # DuckDB finds it by its name. A registered table would stay in memory until the transaction ends.
            batch = pa.table(dict(columns))  # noqa: F841
            cursor.execute(f"INSERT INTO {table} BY NAME SELECT *{extra} FROM batch", list(constants.values()))

    def preference(self, name: str) -> str | None:
        found = self.rows("SELECT value FROM preferences WHERE name = ?", name)
        return found[0][0] if found else None

    def prefer(self, name: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", name, value)

    def release(self) -> None:
        """Let other processes at the file, unless a thread is using it."""
        with self._guard:
            if self._connection and not self._users:
                if isinstance(self._fault, Unusable):
                    file.abandon(self._connection)
                else:
                    self._connection.close()
                self._connection = self._fault = None

    def _watch(self, opening: int) -> None:
        """Let an idle file go. It must hold no connection: freeing one here as Python exits aborts the program."""
        while True:
            time.sleep(_LOOK_SECONDS)
            with self._guard:
                if self._connection is None or self._openings != opening:
                    return
                if not self._users and (time.monotonic() > self._used_at + _LINGER_SECONDS or self._awaited()):
                    self.release()

    def _awaited(self) -> bool:
        """Tell whether another process wants the file. It holds the turn until it has it."""
        try:
            with filelock.FileLock(f"{self.path}.lock", timeout=0):
                return False
        except OSError:  # filelock.Timeout is one
            return True

    def make_folder(self) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        """Remember a fault of the disk or the file, after which DuckDB serves nothing until it is opened again."""
        try:
            yield
        except Exception as error:
            if not (fault := file.fault_of(error, self.path)):
                raise
            self._fault = fault
            if isinstance(fault, Unusable):
                self._sound, self._was_unusable = None, True
            raise fault from None

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Lock while the file is opened or replaced. DuckDB's own lock stays with a file that is moved away."""
        try:
            with file.explained(self.path):
                self.make_folder()
                with filelock.FileLock(f"{self.path}.lock", file.WAIT_SECONDS):
                    yield
        except filelock.Timeout:
            raise file.busy(self.path) from None
        except OSError as error:
            raise WorkspaceError(f"The workspace {self.path} cannot be opened: {error.strerror}.") from None

    def _connect(self) -> Cursor:
        with self._turn():
            if not self.path.exists():
                with drafts.draft_for(self.path) as draft:
                    drafts.build_empty(draft)
                    drafts.place(draft, self.path)
            elif (found := self.path.stat()).st_ino != self._sound:
                file.check(self.path, whole=self._was_unusable or found.st_size <= _MAX_BYTES_CHECKED)
            connection = file.connect(self.path)
            try:
                file.migrate(connection, self.path)
            except BaseException:
                file.abandon(connection)
                raise
            if not self._tidied:
                self._tidied = True
                connection = self._tidy(connection)
            self._sound, self._was_unusable = self.path.stat().st_ino, False
            file.keep_private(self.path)
            return connection

    def _tidy(self, connection: Cursor) -> Cursor:
        """Finish what a program that was stopped left undone. Gives the connection to go on with."""
        drafts.clear_abandoned(self.path)
        if not connection.execute("SELECT 1 FROM preferences WHERE name = ?", [drafts.UNERASED]).fetchall():
            return connection
        connection.close()
        try:
            drafts.rewrite(self.path)
        except DiskFull:
            _log.warning("Deleted text is still in %s. Erasing it needs room on the disk for one copy.", self.path)
        return file.connect(self.path)


@cache
def _workspace(path: Path) -> Workspace:
    return Workspace(path)
