"""Batteries in the workspace: every saved edit is a new version, and none is ever changed."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.design.merge import EditConflict as EditConflict
from batteries.formats.battery_json import from_document, to_document
from batteries.store import bindings
from batteries.store.workspace import Workspace, now


@dataclass(frozen=True)
class Saved:
    """One version of a battery."""

    id: str
    version: int
    battery: Battery


@dataclass(frozen=True)
class Change:
    version: int
    summary: str
    saved_at: datetime


@lru_cache(maxsize=32)
def _parse(body: str) -> Battery:
    return from_document(json.loads(body))


def names(workspace: Workspace) -> dict[str, str]:
    """Each battery's present name by its id, oldest first."""
    query = "SELECT battery, arg_max(name, version) FROM battery_versions GROUP BY battery ORDER BY min(saved_at)"
    return dict(workspace.rows(query))


def load(workspace: Workspace, battery_id: str, version: int | None = None) -> Saved:
    """The newest version, unless another is named."""
    found = workspace.rows(
        "SELECT version, body FROM battery_versions WHERE battery = $1 "
        "AND version = coalesce($2, (SELECT max(version) FROM battery_versions WHERE battery = $1))",
        battery_id,
        version,
    )
    if not found:
        raise BatteriesError("That battery is no longer in the workspace.")
    return Saved(battery_id, found[0][0], _parse(found[0][1]))


def create(workspace: Workspace, battery: Battery, change: str = "Created") -> Saved:
    return _insert(workspace, Saved(new_id(), 1, battery), change)


def save(workspace: Workspace, base: Saved, battery: Battery, change: str) -> Saved:
    """Store an edit of `base`, which must still be the newest version."""
    # Compared as text, because dictionaries in another order are equal in Python but not to the model.
    if battery.model_dump_json() == base.battery.model_dump_json():
        return base
    with workspace.writing():
        if load(workspace, base.id).version != base.version:
            raise EditConflict("The battery has just been changed elsewhere. Look at it again, then repeat the edit.")
        saved = _insert(workspace, Saved(base.id, base.version + 1, battery), change)
        if battery.design_json != base.battery.design_json:  # a slider should not wait for this
            bindings.refresh(workspace, base.id, battery)
    return saved


def _insert(workspace: Workspace, saved: Saved, change: str) -> Saved:
    row = saved.id, saved.version, saved.battery.name, to_json(to_document(saved.battery)), change, now()
    workspace.execute("INSERT INTO battery_versions VALUES (?, ?, ?, ?, ?, ?)", *row)
    return saved


def history(workspace: Workspace, battery_id: str) -> list[Change]:
    query = "SELECT version, change, saved_at FROM battery_versions WHERE battery = ? ORDER BY version DESC"
    return [Change(*row) for row in workspace.rows(query, battery_id)]


def settings(workspace: Workspace, battery_id: str) -> dict[str, dict[str, float]]:
    """Named settings of the thresholds, newest first."""
    query = "SELECT name, thresholds FROM threshold_settings WHERE battery = ? ORDER BY saved_at DESC"
    return {name: json.loads(values) for name, values in workspace.rows(query, battery_id)}


def save_setting(workspace: Workspace, saved: Saved, name: str) -> None:
    values = to_json(saved.battery.policy.values)
    workspace.execute("INSERT OR REPLACE INTO threshold_settings VALUES (?, ?, ?, ?)", saved.id, name, values, now())
