"""Whole copies of the workspace: backing it up, restoring it, and writing it afresh."""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import duckdb

from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.store import drafts, file
from batteries.store.file import DiskFull, Unusable
from batteries.store.workspace import Workspace

#: A preference that changes whenever what a program has read may no longer be in the workspace.
GENERATION = "generation"

_CONTENTS = """
    SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns
    UNION SELECT schema_name, view_name, 'view', '' FROM duckdb_views() WHERE NOT internal
    UNION SELECT schema_name, function_name, 'macro', '' FROM duckdb_functions() WHERE NOT internal
"""


def back_up(workspace: Workspace, target: Path) -> None:
    """Copy the workspace to a new file, which is itself a workspace. Runs may go on meanwhile."""
    if target.exists() or target.is_symlink():
        raise BadInput(f"{target} already exists. Choose another name for the backup.")
    if not target.parent.is_dir():
        raise BadInput(f"There is no folder {target.parent}.")
    try:
        with drafts.draft_for(target.resolve()) as draft:
            with workspace.reading() as cursor:
                drafts.copy(cursor, draft)
            drafts.place(draft, target)
    except DiskFull:
        raise DiskFull(f"There is no room on the disk for a backup in {target.resolve().parent}.") from None


def restore(workspace: Workspace, backup: Path) -> Path | None:
    """Replace the workspace, even a damaged one, once the backup has proved sound. Gives where the old one is kept."""
    if not backup.is_file():
        raise BadInput(f"There is no file {backup}.")
    if workspace.path.exists() and backup.samefile(workspace.path):
        raise BadInput(f"{backup} is the workspace itself.")
    workspace.make_folder()
    with drafts.draft_for(workspace.path) as draft:
        try:
            _take_in(backup.resolve(), draft)
        except Unusable as error:
            raise BadInput(f"{error} Nothing was restored.") from None
        return _swap(workspace, draft)


def start_afresh(workspace: Workspace) -> Path | None:
    """Put an empty workspace in this one's place. Gives where the old one is kept."""
    with drafts.draft_for(workspace.path) as draft:
        drafts.build_empty(draft)
        return _swap(workspace, draft)


def replaced(workspace: Workspace) -> list[Path]:
    """List the workspaces that restoring has set aside, newest first."""
    start = f"{workspace.path.name}.replaced-"
    found = [path for path in workspace.path.parent.glob("*.duckdb") if path.name.startswith(start)]
    return sorted(found, key=lambda path: path.stem, reverse=True)


def discard(kept: Path) -> None:
    """Delete a workspace that was set aside."""
    for path in (kept, file.log_of(kept)):
        path.unlink(missing_ok=True)


def compact(workspace: Workspace) -> None:
    """Write the workspace afresh, which erases the bytes of deleted rows and gives their room back."""
    mark_deletion(workspace)
    with workspace.alone():
        drafts.rewrite(workspace.path)


def mark_deletion(workspace: Workspace) -> None:
    """Note that rows are deleted. If this program does not get to `compact`, the next one does."""
    with workspace.writing():
        workspace.prefer(GENERATION, new_id())
        workspace.prefer(drafts.UNERASED, "")


def _take_in(backup: Path, draft: Path) -> None:
    """Copy a backup, which reads all of it, and bring the copy up to this release."""
    file.check(backup, whole=True)
    with file.connect(backup, read_only=True) as source:
        drafts.copy(source, draft)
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
    """Put a draft in the workspace's place. The old file first gets a second name, so there is always a workspace."""
    path, kept = workspace.path, None
    with workspace.alone():
        if path.exists():
            if not path.is_file():
                raise BadInput(f"{path} is not a file, so it cannot be replaced with a workspace.")
            _fold_log_in(path)
            kept = path.with_name(f"{path.name}.replaced-{datetime.now():%Y%m%d-%H%M%S-%f}.duckdb")
            if file.log_of(path).exists():
                shutil.copy2(file.log_of(path), file.log_of(kept))
            try:
                kept.hardlink_to(path)
            except OSError:  # some file systems give a file only one name
                shutil.copy2(path, kept)
        drafts.place(draft, path)
    return kept


def _fold_log_in(path: Path) -> None:
    """Move the latest changes into a sound file, since its log goes first. This also waits for other programs."""
    with suppress(Unusable), file.explained(path):
        file.check(path, whole=file.log_of(path).exists())
        if file.log_of(path).exists():
            with file.connect(path) as connection:
                connection.execute("CHECKPOINT")
