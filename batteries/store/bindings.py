"""What each record set's labels mean for each battery that uses it."""

import json

from batteries.base.jsontext import to_json
from batteries.data.labels import Binding, Bindings, bind
from batteries.data.provenance import design
from batteries.design.battery import Battery
from batteries.store import seals
from batteries.store.workspace import Workspace

_INSERT = "INSERT INTO label_bindings (battery, record_set, bindings) VALUES (?, ?, ?) ON CONFLICT"


def load(workspace: Workspace, battery_id: str, record_set: str) -> dict[str, Binding]:
    """Read what a set's labels mean for a battery."""
    query = "SELECT bindings FROM label_bindings WHERE battery = ? AND record_set = ?"
    found = workspace.rows(query, battery_id, record_set)
    return parse(found[0][0]) if found else {}


def save(workspace: Workspace, battery_id: str, record_set: str, bindings: Bindings) -> None:
    """Replace what a set's labels mean for a battery."""
    workspace.execute(f"{_INSERT} DO UPDATE SET bindings = excluded.bindings", battery_id, record_set, dump(bindings))


def batteries_of(workspace: Workspace, record_set: str) -> list[str]:
    """List the ids of the batteries that use a set."""
    return [name for (name,) in workspace.rows("SELECT battery FROM label_bindings WHERE record_set = ?", record_set)]


def attach(workspace: Workspace, battery_id: str, battery: Battery, record_set: str) -> None:
    """Start keeping a set's labels in step with a battery's edits."""
    with workspace.writing():
        workspace.execute(f"{_INSERT} DO NOTHING", battery_id, record_set, "{}")
        refresh(workspace, battery_id, battery)
        seals.see_unsealed(workspace, record_set, design(battery))


def refresh(workspace: Workspace, battery_id: str, battery: Battery) -> None:
    """Bind whatever matches this version now, before a later edit renames or moves it."""
    query = (
        "SELECT id, label_values, bindings FROM label_bindings JOIN record_sets ON id = record_set WHERE battery = ?"
    )
    for record_set, typed, known in workspace.rows(query, battery_id):
        bindings = bind(battery, json.loads(typed), parse(known))
        if dump(bindings) != known:
            save(workspace, battery_id, record_set, bindings)
    _follow_design(workspace, battery_id, design(battery))


def _follow_design(workspace: Workspace, battery_id: str, now: str) -> None:
    """Spend the labels that were in view when the wording or rules changed, so that they certify nothing."""
    changed = "battery = $1 AND design IS DISTINCT FROM $2"
    for (before,) in workspace.rows(f"SELECT DISTINCT design FROM label_bindings WHERE {changed}", battery_id, now):
        if before:
            seals.spend(workspace, before)
        workspace.execute(f"UPDATE label_bindings SET design = $2 WHERE {changed}", battery_id, now)


def dump(bindings: Bindings) -> str:
    """Write bindings as JSON."""
    return to_json({subject: binding.model_dump() for subject, binding in bindings.items()})


def parse(text: str) -> dict[str, Binding]:
    """Read bindings from JSON."""
    return {subject: Binding.parse(binding) for subject, binding in json.loads(text).items()}
