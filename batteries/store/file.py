"""The workspace as a file: making one, checking it before anything is written, and saying what is wrong with it."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

from batteries.base.errors import BatteriesError

Cursor = duckdb.DuckDBPyConnection

WAIT_SECONDS = 60
PRIVATE = 0o600
_MIGRATIONS = Path(__file__).with_name("migrations")
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "384MB"}

# DuckDB tells these apart by its messages alone.
_FULL = ("No space left", "File too large", "quota exceeded", "not enough space")
_DAMAGED = ("Corrupt", "checksum", "Could not read enough bytes", "Serialization Error", "replaying WAL")
_NEWER = ("newer version of DuckDB", "version number", "storage version")
_STORAGE_ERRORS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.TransactionException,
    duckdb.SerializationException,
)


class WorkspaceError(BatteriesError):
    """The workspace cannot be opened or written."""


class DiskFull(WorkspaceError):
    """There is no room for a change."""


class Unusable(WorkspaceError):
    """The file is damaged, newer than this release, or no workspace. It is not written to."""


def now() -> datetime:
    """UTC, without a zone, as the tables hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


def log_of(path: Path) -> Path:
    """Where DuckDB keeps the changes that are saved but not yet in the file itself."""
    return path.with_name(f"{path.name}.wal")


def busy(path: Path) -> WorkspaceError:
    return WorkspaceError(f"Another program is holding the workspace {path}.")


def fault_of(error: Exception, path: Path) -> WorkspaceError | None:
    """A fault of the disk or the file, as a sentence. None for any other, such as one in a query."""
    # Errors that pass through Arrow come as OSError, and a failed checksum as DuckDB's base class.
    if type(error) is not duckdb.Error and not isinstance(error, (*_STORAGE_ERRORS, OSError)):
        return None
    text = str(error)
    if any(sign in text for sign in _FULL):
        return DiskFull(
            f"There is no room on the disk for {path}, so the last change may not be saved. "
            "All that was saved before is intact. Free some space and try again."
        )
    if any(sign in text for sign in _DAMAGED):
        return Unusable(f"{path} is damaged. It has been left as it is.")
    if "not a valid DuckDB" in text:
        return _foreign(path)
    if any(sign in text for sign in _NEWER):
        return _newer(path)
    if isinstance(error, duckdb.IOException | duckdb.FatalException):
        return WorkspaceError(f"{path} cannot be used: {text}")
    return None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if fault := fault_of(error, path):
            raise fault from None
        raise


def _foreign(path: Path) -> Unusable:
    return Unusable(f"{path} is not a Battery Designer workspace, or its start is damaged. It has been left as it is.")


def _newer(path: Path) -> Unusable:
    return Unusable(
        f"{path} is from a newer release of Battery Designer. It has been left as it is; upgrade to use it."
    )


def connect(path: Path, *, read_only: bool = False) -> Cursor:
    """Waits for its turn, since DuckDB locks other processes out."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            # Without the prefix, DuckDB would open a CSV or SQLite file as well. It must not lead to the spill folder.
            return duckdb.connect(f"duckdb:{path}", read_only, _SETTINGS | {"temp_directory": f"{path}.tmp"})
        except duckdb.IOException as error:
            if not any(sign in str(error) for sign in ("Could not set lock", "File is already open in")):
                raise
            if time.monotonic() > deadline:
                raise busy(path) from None
            time.sleep(0.02)


def tables(connection: Cursor) -> list[str]:
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database() AND schema_name = 'main'"
    return [name for (name,) in connection.execute(query).fetchall()]


def check(path: Path, *, whole: bool) -> None:
    """Raises Unusable, and writes nothing. `whole` reads every value, which tests each block's checksum."""
    with explained(path), connect(path, read_only=True) as connection:
        _pending(connection, path)
        for table in tables(connection) if whole else ():
            connection.table('"{}"'.format(table.replace('"', '""'))).aggregate("max(hash(COLUMNS(*)))").fetchall()


def _pending(connection: Cursor, path: Path) -> list[Path]:
    """The migrations that a workspace has yet to have."""
    scripts = {script.stem: script for script in sorted(_MIGRATIONS.glob("*.sql"))}
    try:
        applied = {name for (name,) in connection.execute("SELECT name FROM migrations").fetchall()}
    except (duckdb.CatalogException, duckdb.BinderException):
        raise _foreign(path) from None
    if min(scripts) not in applied:
        raise _foreign(path)
    if applied - scripts.keys():
        raise _newer(path)
    return [script for name, script in scripts.items() if name not in applied]


def migrate(connection: Cursor, path: Path) -> None:
    _apply(connection, _pending(connection, path))


def set_up(connection: Cursor) -> None:
    """Make a workspace of an empty database."""
    connection.execute("CREATE TABLE migrations (name TEXT PRIMARY KEY, applied_at TIMESTAMP NOT NULL)")
    _apply(connection, sorted(_MIGRATIONS.glob("*.sql")))


def _apply(connection: Cursor, scripts: list[Path]) -> None:
    for script in scripts:
        connection.begin()
        connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO migrations VALUES (?, ?)", [script.stem, now()])
        connection.commit()


def abandon(connection: Cursor) -> None:
    """Close without the writing that DuckDB does as it closes."""
    with suppress(duckdb.Error):  # after a fatal error it takes no statement, and writes nothing either
        connection.execute("PRAGMA disable_checkpoint_on_shutdown")
    connection.close()


@contextmanager
def draft_for(path: Path) -> Iterator[Path]:
    """Where to build a file that `place` then moves to `path`. Whatever is left there is removed."""
    with explained(path), tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        yield Path(folder) / "draft.duckdb"


def place(draft: Path, path: Path) -> None:
    draft.chmod(PRIVATE)
    log_of(path).unlink(missing_ok=True)  # it would be replayed into the wrong file
    draft.replace(path)


def build_empty(draft: Path) -> None:
    with connect(draft) as connection:
        set_up(connection)
        connection.execute("CHECKPOINT")  # closing would do it too, but would hide a failure


def keep_private(path: Path) -> None:
    """DuckDB makes its log afresh, readable by all, so this follows every write."""
    for each in (path, log_of(path)):
        with suppress(OSError):  # there is no log just now, or the file system has no owners
            each.chmod(PRIVATE)
