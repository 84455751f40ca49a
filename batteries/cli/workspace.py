"""`batteries workspace`: see what the workspace holds, back it up, restore it, and delete from it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.cli import DONE, interrupts
from batteries.cli.common import tell
from batteries.cli.layout import show
from batteries.store import backup, contents, deletion, file, record_sets, versions
from batteries.store.workspace import Workspace
from batteries.workflows.quoted import examples_left_behind

_KINDS = {"records": "set of records", "battery": "battery"}
_ERASED_LATER = "The next command on the workspace erases whatever is left of deleted text."


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=_show)
    actions = parser.add_subparsers(metavar="ACTION", help="without one, list what the workspace holds")
    added = {}
    for name, action, summary in (
        ("check", _check, "read all of it, to find damage"),
        ("backup", _back_up, "copy it to a new file"),
        ("restore", _restore, "replace it with a backup; the present one is kept beside it"),
        ("rename", _rename, "rename a set of records or a battery"),
        ("delete", _delete, "delete a set of records or a battery, with everything stored about it"),
        ("clear-cache", _clear_cache, "forget the answers that have been paid for; runs stay"),
        ("compact", _compact, "erase what is left of deleted runs and scripts, and give the room back"),
    ):
        added[name] = actions.add_parser(name, help=summary)
        added[name].set_defaults(action=action)
    for name in ("backup", "restore"):
        added[name].add_argument("file", type=Path, metavar="FILE")
    for name in ("rename", "delete"):
        added[name].add_argument("kind", choices=_KINDS)
        added[name].add_argument("name", metavar="NAME", help="or its id, where two share a name")
    added["rename"].add_argument("new_name", metavar="NEW_NAME")
    added["delete"].add_argument("--yes", action="store_true", help="needed, since this cannot be undone")


def run(options: Namespace) -> int:
    workspace = Workspace.at()
    if options.action is not _restore and not workspace.path.exists():
        raise BadInput(f"There is no workspace at {workspace.path}. The app makes one when it starts.")
    interrupts.report_with(None if options.action is _rename else lambda: "Nothing was changed.")
    options.action(workspace, options)
    return DONE


def _show(workspace: Workspace, _: Namespace) -> None:
    runs, cached = contents.run_counts(workspace), contents.cached_answers(workspace)
    lines = [f"{workspace.path}: {contents.size(workspace)}, {counted(cached, 'cached answer')}"]
    for battery, name in versions.names(workspace).items():
        lines.append(f"battery  {battery}  {name} ({counted(runs.get(battery, 0), 'run')})")
    for each in record_sets.listing(workspace).values():
        facts = f"{counted(each.size, 'record')}, {counted(runs.get(each.id, 0), 'run')}"
        lines.append(f"records  {each.id}  {each.name} ({facts})")
    show([*lines, *(f"replaced {kept}" for kept in backup.replaced(workspace))])


def _identity(path: Path) -> int | None:
    """Give a number that changes when a file is made or replaced."""
    return path.stat().st_ino if path.exists() else None


def _check(workspace: Workspace, _: Namespace) -> None:
    with workspace.alone():
        file.check(workspace.path, whole=True)
    tell(f"{workspace.path} is sound.")


def _back_up(workspace: Workspace, options: Namespace) -> None:
    interrupts.report_change(lambda: _identity(options.file), f"Backed up to {options.file}.", "No backup was written.")
    backup.back_up(workspace, options.file)
    tell(f"Backed up to {options.file}.")


def _restore(workspace: Workspace, options: Namespace) -> None:
    interrupts.report_change(lambda: _identity(workspace.path), f"Restored {options.file}.", "Nothing was restored.")
    kept = backup.restore(workspace, options.file)
    tell(f"Restored {options.file}.")
    if kept:
        tell(f"The workspace that it replaced is kept as {kept}.")


def _rename(workspace: Workspace, options: Namespace) -> None:
    rename = contents.rename_records if options.kind == "records" else contents.rename_battery
    rename(workspace, find(workspace, options.kind, options.name), options.new_name)


def _delete(workspace: Workspace, options: Namespace) -> None:
    found = find(workspace, options.kind, options.name)
    for note in examples_left_behind(workspace, found) if options.kind == "records" else ():
        tell(note)
    if not options.yes:
        runs = counted(contents.run_counts(workspace).get(found, 0), "run")
        raise BadInput(
            f"This would delete “{options.name}” and its {runs} for good, with any certificates, experiments, "
            "production logs and audits. Add --yes to do so."
        )
    deleted = f"Deleted “{options.name}”. {_ERASED_LATER}"
    interrupts.report_change(lambda: found in _names(workspace, options.kind), deleted, "Nothing was deleted.")
    (deletion.delete_records if options.kind == "records" else deletion.delete_battery)(workspace, found)
    tell(f"Deleted “{options.name}”. Backups still hold it.")
    for kept in backup.replaced(workspace):
        tell(f"So may {kept}.")


def _clear_cache(workspace: Workspace, _: Namespace) -> None:
    size = contents.cached_answers(workspace)
    interrupts.report_change(
        lambda: contents.cached_answers(workspace), "The cache is empty.", "The cache is as it was."
    )
    deletion.clear_cache(workspace)
    tell(f"Forgot {counted(size, 'cached answer')}.")


def _compact(workspace: Workspace, _: Namespace) -> None:
    interrupts.report_change(
        lambda: _identity(workspace.path), "The workspace is compacted.", f"All is kept. {_ERASED_LATER}"
    )
    backup.compact(workspace)
    tell(f"The workspace now takes {contents.size(workspace)}.")


def _names(workspace: Workspace, kind: str) -> Mapping[str, str]:
    if kind == "records":
        return {each.id: each.name for each in record_sets.listing(workspace).values()}
    return versions.names(workspace)


def find(workspace: Workspace, kind: str, wanted: str) -> str:
    """Give the id of the set of "records" or the "battery" that has a name or an id."""
    found = [key for key, name in _names(workspace, kind).items() if wanted in (key, name)]
    if not found:
        raise BadInput(f"No {_KINDS[kind]} is called “{wanted}”. `batteries workspace` lists them.")
    if len(found) > 1:
        raise BadInput(f"More than one is called “{wanted}”. Give its id: {', '.join(found)}.")
    return found[0]
