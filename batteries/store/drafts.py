"""Replacing the workspace file: a draft is built in a hidden folder beside it, and then takes its place at once."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import filelock

from batteries.base.ids import new_id
from batteries.store import file
from batteries.store.file import Cursor

#: A preference that is set while the file still has the bytes of deleted rows. `rewrite` removes both.
UNERASED = "unerased"


@contextmanager
def draft_for(path: Path) -> Iterator[Path]:
    """Give the place to build a file that `place` then moves to `path`. Whatever is left there is removed."""
    with file.explained(path):
        clear_abandoned(path)
        with _claimed(path.with_name(f".{path.name}.{new_id()}")) as folder:
            folder.mkdir(0o700)
            yield folder / "draft.duckdb"


def clear_abandoned(path: Path) -> None:
    """Remove the drafts of programs that were killed. They may hold text that has been deleted since."""
    names = (
        re.fullmatch(rf"(\.{re.escape(path.name)}\.\w{{8,12}})(\.lock)?", each.name) for each in path.parent.iterdir()
    )
    for folder in {path.with_name(name[1]) for name in names if name}:
        with suppress(OSError):  # such as filelock.Timeout, while its program is at work
            if not folder.exists() or all("draft.duckdb" in each.name for each in folder.iterdir()):
                with _claimed(folder):
                    pass


@contextmanager
def _claimed(folder: Path) -> Iterator[Path]:
    """Hold a draft's folder against other programs, and remove it afterwards."""
    lock = folder.with_name(f"{folder.name}.lock")
    acquired = filelock.FileLock(lock).acquire(timeout=0)
    try:
        with acquired:
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        with suppress(OSError):
            lock.unlink()


def place(draft: Path, path: Path) -> None:
    """Move a finished draft to its place, in one step."""
    draft.chmod(file.PRIVATE)
    file.log_of(path).unlink(missing_ok=True)  # it would be replayed into the wrong file
    draft.replace(path)


def build_empty(draft: Path) -> None:
    """Write a workspace with nothing in it."""
    with file.connect(draft) as connection:
        file.set_up(connection)
        connection.execute("CHECKPOINT")  # closing would do it too, but would hide a failure


def rewrite(path: Path) -> None:
    """Replace a closed workspace with a fresh copy, which has none of the bytes that DuckDB only marks as deleted."""
    with draft_for(path) as draft:
        with file.connect(path) as connection:
            connection.execute("CHECKPOINT")
            copy(connection, draft)
        with file.connect(draft) as connection:
            connection.execute("DELETE FROM preferences WHERE name = ?", [UNERASED])
            connection.execute("CHECKPOINT")
        place(draft, path)


def copy(source: Cursor, draft: Path) -> None:
    """Copy a database to a new file, in one transaction so that the copy is of one moment."""
    [(database,)] = source.execute("SELECT current_database()").fetchall()
    alias, quoted, name = f"copy_{new_id()}", str(draft).replace("'", "''"), database.replace('"', '""')
    source.execute(f"ATTACH '{quoted}' AS {alias} (READ_WRITE)")
    try:
        source.execute(f'COPY FROM DATABASE "{name}" TO {alias}')
        source.execute(f"CHECKPOINT {alias}")
    finally:
        with suppress(duckdb.Error):  # the error that matters is already on its way
            source.execute(f"DETACH {alias}")
