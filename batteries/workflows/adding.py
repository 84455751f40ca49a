"""Adding records to the workspace, with or without their answers and their battery."""

from batteries.data.answers import Run
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.store import bindings, record_sets, runs, versions
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace


def add_battery(
    workspace: Workspace, battery: Battery, change: str, name: str, content: Records | Run
) -> tuple[Saved, RecordSet]:
    """Add a battery with a set of records called `name`, on which it opens, and with their run if `content` is one."""
    with workspace.writing():
        saved = versions.create(workspace, battery, change)
        record_set = record_sets.save(workspace, name, content.records if isinstance(content, Run) else content)
        use_records(workspace, saved, record_set.id)
        if isinstance(content, Run):
            runs.save(workspace, saved, record_set.id, content)
    return saved, record_set


def use_records(workspace: Workspace, saved: Saved, record_set: str) -> None:
    """Tie a set's labels to the battery, which opens on that set from now on."""
    bindings.attach(workspace, saved.id, saved.battery, record_set)
    workspace.prefer(f"records:{saved.id}", record_set)
