"""Batteries in the workspace: every saved edit is a new version, and none is ever changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.design.merge import EditConflict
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
def parse(body: str) -> Battery:
    return from_document(json.loads(body))


def dump(battery: Battery) -> str:
    """Write a battery's document, with the ids of rules and thresholds, which a file leaves out."""
    document, policy = to_document(battery), battery.policy
    for written, threshold in zip(document["policy"]["thresholds"], policy.thresholds, strict=True):
        written["id"] = threshold.id
    for written_decision, decision in zip(document["policy"]["decisions"], policy.decisions, strict=True):
        for written, rule in zip(written_decision["rules"], decision.rules, strict=True):
            written["id"] = rule.id
    return to_json(document)


def names(workspace: Workspace) -> dict[str, str]:
    """List each battery's present name by its id, oldest first."""
    query = "SELECT battery, arg_max(name, version) FROM battery_versions GROUP BY battery ORDER BY min(saved_at)"
    return dict(workspace.rows(query))


def load(workspace: Workspace, battery_id: str, version: int | None = None) -> Saved:
    """Load a battery's newest version, unless another is named."""
    found = workspace.rows(
        "SELECT version, body FROM battery_versions WHERE battery = $1 "
        "AND version = coalesce($2, (SELECT max(version) FROM battery_versions WHERE battery = $1))",
        battery_id,
        version,
    )
    if not found:
        raise BatteriesError("That battery is no longer in the workspace.")
    return Saved(battery_id, found[0][0], parse(found[0][1]))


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
            _follow_renames(workspace, base, battery)
    return saved


def _follow_renames(workspace: Workspace, base: Saved, battery: Battery) -> None:
    """Rename thresholds in the saved settings, which hold values by name."""
    new_names = {threshold.id: threshold.name for threshold in battery.policy.thresholds}
    renamed = {t.name: new_names[t.id] for t in base.battery.policy.thresholds if new_names.get(t.id, t.name) != t.name}
    if not renamed:
        return
    for setting, values in settings(workspace, base.id).items():
        kept = {name: value for name, value in values.items() if name not in renamed}
        kept |= {new: values[old] for old, new in renamed.items() if old in values}
        query = "UPDATE threshold_settings SET thresholds = ? WHERE battery = ? AND name = ?"
        workspace.execute(query, to_json(kept), base.id, setting)


def _insert(workspace: Workspace, saved: Saved, change: str) -> Saved:
    row = saved.id, saved.version, saved.battery.name, dump(saved.battery), change, now()
    workspace.execute("INSERT INTO battery_versions VALUES (?, ?, ?, ?, ?, ?)", *row)
    return saved


def history(workspace: Workspace, battery_id: str) -> list[Change]:
    query = "SELECT version, change, saved_at FROM battery_versions WHERE battery = ? ORDER BY version DESC"
    return [Change(*row) for row in workspace.rows(query, battery_id)]


def settings(workspace: Workspace, battery_id: str) -> dict[str, dict[str, float]]:
    """List the named settings of the thresholds, newest first."""
    query = "SELECT name, thresholds FROM threshold_settings WHERE battery = ? ORDER BY saved_at DESC"
    return {name: json.loads(values) for name, values in workspace.rows(query, battery_id)}


def save_setting(workspace: Workspace, saved: Saved, name: str, values: Mapping[str, float] | None = None) -> None:
    """Keep some values of the thresholds under a name, by default the version's own."""
    row = saved.id, name, to_json(saved.battery.policy.values if values is None else values), now()
    workspace.execute("INSERT OR REPLACE INTO threshold_settings VALUES (?, ?, ?, ?)", *row)


def delete_setting(workspace: Workspace, battery_id: str, name: str) -> None:
    workspace.execute("DELETE FROM threshold_settings WHERE battery = ? AND name = ?", battery_id, name)


def rename_setting(workspace: Workspace, battery_id: str, name: str, new_name: str) -> None:
    query = "UPDATE threshold_settings SET name = ? WHERE battery = ? AND name = ?"
    workspace.execute(query, new_name, battery_id, name)
