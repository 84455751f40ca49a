"""What becomes of scripts' lines, which hold records' text, when a set of records is deleted."""

from collections.abc import Collection

import numpy as np

from batteries.base.jsontext import to_json
from batteries.engine.requests import main_requests
from batteries.formats.recording import parse_line
from batteries.store import record_sets, versions
from batteries.store.record_sets import RecordSet
from batteries.store.scripts import HAND_PREFIX
from batteries.store.workspace import Workspace


def release(workspace: Workspace, doomed: RecordSet, others: Collection[RecordSet]) -> None:
    """Delete the lines whose state only `doomed` has, and hand on the scripts that another set uses.

    What still belongs to `doomed` afterwards is a recording that was loaded for it and serves no other set.
    """
    rows, scripts, states = list[int](), list[str](), list[str]()
    query = """
        SELECT rowid, script, line FROM script_lines
        WHERE ? OR record_set IS DISTINCT FROM ? OR starts_with(script, ?)
    """
    with workspace.batches(query, bool(others), doomed.id, HAND_PREFIX) as batches:
        for batch in batches:
            rows += batch["rowid"].to_pylist()
            scripts += batch["script"].to_pylist()
            states += [to_json(parse_line(line).state) for line in batch["line"].to_pylist()]
    if not rows:
        return
    only_here = _states(workspace, doomed).intersection(states)
    # Answers that were set by hand for other text are not this set's, whichever was chosen at the time.
    heirs: dict[str, str | None] = {script: None for script in set(scripts) if script.startswith(HAND_PREFIX)}
    for other in others:
        theirs = _states(workspace, other)
        only_here -= theirs
        for script in {script for script, state in zip(scripts, states, strict=True) if state in theirs}:
            heirs.setdefault(script, other.id)
    found = np.array([row for row, state in zip(rows, states, strict=True) if state in only_here], np.int64)
    with workspace.writing(), workspace.table("doomed", {"line": found}):
        workspace.execute("DELETE FROM script_lines WHERE rowid IN (SELECT line FROM doomed)")
        for script, heir in heirs.items():
            statement = "UPDATE script_lines SET record_set = ? WHERE script = ? AND record_set = ?"
            workspace.execute(statement, heir, script, doomed.id)


def _states(workspace: Workspace, record_set: RecordSet) -> set[str]:
    """Give a set's states as stored, and as any version of any battery sends them."""
    records = record_sets.load(workspace, record_set)
    found = set(records.states)
    query = (
        "SELECT DISTINCT ON (json_extract(body, '$.fields'), json_extract(body, '$.text_state')) battery, version "
        "FROM battery_versions"
    )
    for battery_id, version in workspace.rows(query):
        battery = versions.load(workspace, battery_id, version).battery
        found.update(request.state for request in main_requests(battery, records))
    return found
