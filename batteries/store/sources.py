"""The Python module that a battery was imported from."""

from batteries.store.workspace import Workspace


def save(workspace: Workspace, battery_id: str, file_name: str, text: str) -> None:
    workspace.execute("INSERT OR REPLACE INTO battery_sources VALUES (?, ?, ?)", battery_id, file_name, text)


def load(workspace: Workspace, battery_id: str) -> tuple[str, str] | None:
    """Give the file's name and its text, with its own line ends."""
    found = workspace.rows("SELECT file_name, text FROM battery_sources WHERE battery = ?", battery_id)
    return (found[0][0], found[0][1]) if found else None
