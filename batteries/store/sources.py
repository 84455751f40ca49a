"""The file that a battery was imported from."""

import json
from dataclasses import dataclass
from pathlib import Path

from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.formats.original import Original
from batteries.store import versions
from batteries.store.workspace import Workspace


@dataclass(frozen=True)
class Source:
    original: Original
    #: What the file gave when it was last read or written, with the battery's ids. Release 0.2.0 did not keep it.
    common: Battery | None = None
    #: Where it was last seen. This serves to recognise it, and is never read or written.
    path: Path | None = None


def save(workspace: Workspace, battery_id: str, source: Source) -> None:
    original, common, path = source.original, source.common, source.path
    workspace.execute(
        "INSERT OR REPLACE INTO battery_sources (battery, file_name, text, identifier, beside, path, common) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(battery_id, original.name, original.text, original.identifier, to_json(dict(original.beside))),
        *(path and str(path), common and versions.dump(common)),
    )


def load(workspace: Workspace, battery_id: str) -> Source | None:
    query = "SELECT file_name, text, identifier, beside, path, common FROM battery_sources WHERE battery = ?"
    for name, text, identifier, beside, path, common in workspace.rows(query, battery_id):
        original = Original(name, text, identifier or "", json.loads(beside or "{}"))
        return Source(original, common and versions.parse(common), path and Path(path))
    return None
