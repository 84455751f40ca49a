"""Whole copies of the workspace: backing it up, restoring it, and writing it afresh."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import duckdb

from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.store import file
from batteries.store.file import Cursor, DiskFull, Unusable
from batteries.store.workspace import Workspace

#: A preference that changes whenever what a program has read may no longer be in the workspace.
GENERATION = "generation"

_CONTENTS = """
    SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns
    UNION SELECT schema_name, view_name, 'view', '' FROM duckdb_views() WHERE NOT internal
    UNION SELECT schema_name, function_name, 'macro', '' FROM duckdb_functions() WHERE NOT internal
"""


def back_up(workspace: Workspace, target: Path) -> None:
    """The backup is itself a workspace. Runs may go on meanwhile."""
    if target.exists() or target.is_symlink():
        raise BadInput(f"{target} already exists. Choose another name for the backup.")
    if not target.parent.is_dir():
        raise BadInput(f"There is no folder {target.parent}.")
    try:
        with file.draft_for(target.resolve()) as draft:
            with workspace.reading() as cursor:
                _copy(cursor, draft)
            file.place(draft, target)
    except DiskFull:
        raise DiskFull(f"There is no room on the disk for a backup in {target.resolve().parent}.") from None


def restore(workspace: Workspace, backup: Path) -> Path | None:
    """Replace the workspace, even a damaged one, once the backup has proved sound. Gives where the old one is kept."""
    if not backup.is_file():
        raise BadInput(f"There is no file {backup}.")
    if workspace.path.exists() and backup.samefile(workspace.path):
        raise BadInput(f"{backup} is the workspace itself.")
    workspace.make_folder()
    with file.draft_for(workspace.path) as draft:
        try:
            _take_in(backup.resolve(), draft)
        except Unusable as error:
            raise BadInput(f"{error} Nothing was restored.") from None
        return _swap(workspace, draft)


def start_afresh(workspace: Workspace) -> Path | None:
    """Put an empty workspace in this one's place. Gives where the old one is kept."""
    with file.draft_for(workspace.path) as draft:
        file.build_empty(draft)
        return _swap(workspace, draft)


def replaced(workspace: Workspace) -> list[Path]:
    """The workspaces that restoring has set aside, newest first."""
    start = f"{workspace.path.name}.replaced-"
    found = [path for path in workspace.path.parent.glob("*.duckdb") if path.name.startswith(start)]
    return sorted(found, key=lambda path: path.stem, reverse=True)


def discard(kept: Path) -> None:
    for path in (kept, file.log_of(kept)):
        path.unlink(missing_ok=True)


def compact(workspace: Workspace) -> None:
    """DuckDB only marks deleted rows as gone. A fresh copy holds none of their bytes, and gives their room back."""
    workspace.prefer(GENERATION, new_id())
    with file.draft_for(workspace.path) as draft, workspace.alone():
        with file.connect(workspace.path) as connection:
            connection.execute("CHECKPOINT")
            _copy(connection, draft)
        file.place(draft, workspace.path)


def _copy(source: Cursor, draft: Path) -> None:
    """One transaction, so the copy is of one moment."""
    [(database,)] = source.execute("SELECT current_database()").fetchall()
    alias, quoted, name = f"copy_{new_id()}", str(draft).replace("'", "''"), database.replace('"', '""')
    source.execute(f"ATTACH '{quoted}' AS {alias} (READ_WRITE)")
    try:
        source.execute(f'COPY FROM DATABASE "{name}" TO {alias}')
        source.execute(f"CHECKPOINT {alias}")
    finally:
        with suppress(duckdb.Error):  # the error that matters is already on its way
            source.execute(f"DETACH {alias}")


def _take_in(backup: Path, draft: Path) -> None:
    """Copy a backup, which reads all of it, and bring the copy up to this release."""
    file.check(backup, whole=True)
    with file.connect(backup, read_only=True) as source:
        _copy(source, draft)
    altered = Unusable(f"{backup} does not have a workspace's tables.")
    with file.connect(draft) as connection, duckdb.connect() as fresh:
        file.set_up(fresh)
        try:
            file.migrate(connection, backup)
        except (duckdb.CatalogException, duckdb.BinderException):
            raise altered from None
        if set(connection.execute(_CONTENTS).fetchall()) != set(fresh.execute(_CONTENTS).fetchall()):
            raise altered
        connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", [GENERATION, new_id()])
        connection.execute("CHECKPOINT")


def _swap(workspace: Workspace, draft: Path) -> Path | None:
    path, kept = workspace.path, None
    with workspace.alone():
        if path.exists():
            if not path.is_file():
                raise BadInput(f"{path} is not a file, so it cannot be replaced with a workspace.")
            with suppress(Unusable), file.explained(path):
                file.connect(path, read_only=True).close()  # waits for another program to finish with it
            kept = path.with_name(f"{path.name}.replaced-{datetime.now():%Y%m%d-%H%M%S-%f}.duckdb")
            path.rename(kept)
            if file.log_of(path).exists():
                file.log_of(path).rename(file.log_of(kept))
        file.place(draft, path)
    return kept
