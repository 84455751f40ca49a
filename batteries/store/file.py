"""The workspace as a file: making one, checking it before anything is written, and saying what is wrong with it."""

import errno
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
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "memory_limit": "384MB",
    # Left alone, DuckDB writes its newest format, which the lowest version that we declare could not open.
    "storage_compatibility_version": "v2.0.0",
}

# DuckDB tells these apart by its messages alone. The words are its own: the system's are in the user's language.
_LOCKED = ("Could not set lock", "File is already open in")
_FULL = ("Could not write file", "Could not fsync file", "Could not truncate file")
_FULL_CODES = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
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
    """Give the time as the tables hold it: UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def log_of(path: Path) -> Path:
    """Name the file in which DuckDB keeps the changes that are saved but not yet in the file itself."""
    return path.with_name(f"{path.name}.wal")


def busy(path: Path) -> WorkspaceError:
    return WorkspaceError(f"Another program is holding the workspace {path}.")


def fault_of(error: Exception, path: Path) -> WorkspaceError | None:
    """Explain a fault of the disk or the file. None for any other, such as one in a query."""
    # Errors that pass through Arrow come as OSError, and a failed checksum as DuckDB's base class.
    if type(error) is not duckdb.Error and not isinstance(error, (*_STORAGE_ERRORS, OSError)):
        return None
    text = str(error)
    if any(sign in text for sign in _FULL) or getattr(error, "errno", None) in _FULL_CODES:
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
    """Raise a fault of the disk or the file as a WorkspaceError."""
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
    """Open a database file, waiting while another process holds it."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            # Without the prefix, DuckDB would open a CSV or SQLite file as well. It must not lead to the spill folder.
            return duckdb.connect(f"duckdb:{path}", read_only, _SETTINGS | {"temp_directory": f"{path}.tmp"})
        except duckdb.IOException as error:
            if not any(sign in str(error) for sign in _LOCKED):
                raise
            if time.monotonic() > deadline:
                raise busy(path) from None
            time.sleep(0.02)


def tables(connection: Cursor) -> list[str]:
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database() AND schema_name = 'main'"
    return [name for (name,) in connection.execute(query).fetchall()]


def check(path: Path, *, whole: bool) -> None:
    """Raise Unusable unless the file is a sound workspace. `whole` reads every value, and so every checksum."""
    with explained(path), connect(path, read_only=True) as connection:
        _pending(connection, path)
        for table in tables(connection) if whole else ():
            connection.table('"{}"'.format(table.replace('"', '""'))).aggregate("max(hash(COLUMNS(*)))").fetchall()


def _pending(connection: Cursor, path: Path) -> list[Path]:
    """List the migrations that a workspace has yet to have."""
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
    """Bring a workspace up to this release."""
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


def keep_private(path: Path) -> None:
    """Keep other users out. DuckDB makes its log afresh, readable by all, so this follows every write."""
    for each in (path, log_of(path)):
        with suppress(OSError):  # there is no log just now, or the file system has no owners
            each.chmod(PRIVATE)
