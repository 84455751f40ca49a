"""What a workspace holds, and what its batteries and sets of records are called."""

from batteries.base.errors import BadInput
from batteries.store import file, versions
from batteries.store.workspace import Workspace

_MAX_NAME = 200


def size(workspace: Workspace) -> str:
    total = sum(path.stat().st_size for path in (workspace.path, file.log_of(workspace.path)) if path.exists())
    return f"{total / 1e6:,.1f} MB"


def cached_answers(workspace: Workspace) -> int:
    return int(workspace.rows("SELECT count(*) FROM cache")[0][0])


def labelled_records(workspace: Workspace, set_id: str) -> int:
    """Count a set's records that have any label, sealed or not."""
    return int(workspace.rows("SELECT count(*) FROM records WHERE record_set = ? AND expect != '{}'", set_id)[0][0])


def run_counts(workspace: Workspace) -> dict[str, int]:
    """Count the runs, by the id of a battery or of a set of records."""
    return dict(workspace.rows("SELECT owner, count(*) FROM runs, unnest([battery, record_set]) t(owner) GROUP BY ALL"))


def rename_records(workspace: Workspace, set_id: str, name: str) -> None:
    workspace.execute("UPDATE record_sets SET name = ? WHERE id = ?", _checked(name), set_id)


def rename_battery(workspace: Workspace, battery_id: str, name: str) -> None:
    head = versions.load(workspace, battery_id)
    versions.save(workspace, head, head.battery.replace(name=_checked(name)), "Renamed the battery")


def _checked(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= _MAX_NAME:
        raise BadInput(f"Give a name of 1 to {_MAX_NAME} characters.")
    return name
