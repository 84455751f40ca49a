"""Named settings of a battery's thresholds: saving, renaming and deleting them."""

from collections.abc import Callable, Mapping

from batteries.base.errors import BadInput
from batteries.store import versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

#: What the reference thresholds are called among the saved settings.
REFERENCE = "Reference thresholds"


def save(workspace: Workspace, saved: Saved, name: str) -> None:
    """Keep the thresholds' values under a name. Saving the same values under it again does nothing."""
    _put(workspace, saved, name, saved.battery.policy.values)


def rename(workspace: Workspace, battery_id: str, name: str, new_name: str) -> str:
    """Rename a setting, and give the name as it is stored."""
    with workspace.writing():
        _values(workspace, battery_id, name)
        new_name = _free(new_name, versions.settings(workspace, battery_id).keys() - {name})
        versions.rename_setting(workspace, battery_id, name, new_name)
    return new_name


def delete(workspace: Workspace, battery_id: str, name: str) -> Callable[[], None]:
    """Delete a setting, and give a function that brings it back."""
    with workspace.writing():
        values = _values(workspace, battery_id, name)
        versions.delete_setting(workspace, battery_id, name)
    return lambda: _put(workspace, versions.load(workspace, battery_id), name, values)


def _put(workspace: Workspace, saved: Saved, name: str, values: Mapping[str, float]) -> None:
    with workspace.writing():
        others = {each for each, held in versions.settings(workspace, saved.id).items() if held != values}
        versions.save_setting(workspace, saved, _free(name, others), values)


def _free(name: str, taken: set[str]) -> str:
    if not (name := name.strip()):
        raise BadInput("A setting needs a name.")
    if name == REFERENCE or name in taken:
        raise BadInput(f"There is already a setting named “{name}”.")
    return name


def _values(workspace: Workspace, battery_id: str, name: str) -> dict[str, float]:
    if (values := versions.settings(workspace, battery_id).get(name)) is None:
        raise BadInput("That setting has been renamed or deleted in the meantime.")
    return values
