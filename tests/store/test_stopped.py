"""A command on the workspace that is killed, or interrupted with Ctrl-C, at its worst moments."""

import os
import signal
import subprocess
import sys

import duckdb
import pytest

from batteries.base.paths import shipped
from batteries.store import backup, drafts, file, record_sets, versions
from tests.support.stored import dump, filled

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

# The signal comes in place of a call, or just after it. DuckDB reports one in the middle of a query as its own error.
STOPPED = """
import os, sys, pathlib
from batteries.cli import script
from batteries.store import backup, drafts
from batteries.cli import add
owner, name, when, number = eval(sys.argv.pop(1))
call = getattr(owner, name)
def stopped(*arguments, **options):
    if when == "after":
        call(*arguments, **options)
    try:
        os.kill(os.getpid(), number)
        while True:
            pass
    except KeyboardInterrupt:
        raise RuntimeError("Query interrupted") from None
setattr(owner, name, stopped)
sys.exit(script())
"""


def stopped(owner, name, when, number, *arguments, verb="workspace"):
    point = f"{owner}, {name!r}, {when!r}, {int(number)}"
    command = [sys.executable, "-c", STOPPED, point, verb, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def all_bytes(workspace):
    workspace.release()
    return b"".join(path.read_bytes() for path in workspace.path.parent.rglob("*") if path.is_file())


@pytest.fixture
def full(workspace):
    filled(workspace)
    workspace.release()
    return workspace


def test_a_killed_compaction_leaves_no_copy_of_what_is_deleted_later(full, cli):
    assert stopped("drafts", "copy", "after", signal.SIGKILL, "compact").returncode == -signal.SIGKILL
    assert list(full.path.parent.glob(".*/draft.duckdb"))
    assert cli("workspace", "delete", "records", "quokka set", "--yes")[0] == 0
    assert b"quokka" not in all_bytes(full) and not list(full.path.parent.glob(".*"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_the_next_command_finishes_erasing(full, number):
    ended = stopped("drafts", "copy", "before", number, "delete", "records", "quokka set", "--yes")
    assert number == signal.SIGKILL or ended.stderr.startswith("batteries: interrupted. Deleted “quokka set”. The next")
    assert b"quokka" in all_bytes(full)
    subprocess.run([sys.executable, "-c", "from batteries.cli import script; script()", "workspace"], check=True)
    assert b"quokka" not in all_bytes(full) and not record_sets.listing(full)


def test_a_draft_in_use_and_a_folder_of_the_users_are_left_alone(full):
    own = full.path.with_name(f".{full.path.name}.archived")
    own.mkdir()
    (own / "notes.txt").touch()
    with drafts.draft_for(full.path) as draft:
        drafts.clear_abandoned(full.path)
        assert draft.parent.is_dir() and own.is_dir()


@pytest.mark.parametrize(("when", "names"), [("before", ["Parcels", "Later"]), ("after", ["Parcels"])])
@pytest.mark.slow
def test_a_killed_restore_leaves_the_old_workspace_or_the_new(full, tmp_path, when, names):
    backup.back_up(full, tmp_path / "backup")
    filled(full, "Later", "wombat")
    full.release()
    with duckdb.connect(full.path) as connection:  # a change that is only in the log
        connection.execute("PRAGMA disable_checkpoint_on_shutdown; INSERT INTO preferences VALUES ('late', 'kept')")
    stopped("pathlib.Path", "replace", when, signal.SIGKILL, "restore", tmp_path / "backup")
    assert sorted(versions.names(full).values()) == sorted(names)
    [kept] = backup.replaced(full)
    backup_of_old = tmp_path / "old"
    full.release()
    backup_of_old.write_bytes(kept.read_bytes())
    backup.restore(full, backup_of_old)
    assert full.preference("late") == "kept" and len(versions.names(full)) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "before", "after"),
    [
        (["backup", "copy"], "No backup was written.", "Backed up to copy."),
        (["restore", "good"], "Nothing was restored.", "Restored good."),
        (["compact"], "All is kept.", "The workspace is compacted."),
    ],
)
def test_ctrl_c_says_in_one_line_what_was_done(full, tmp_path, monkeypatch, arguments, before, after):
    monkeypatch.chdir(tmp_path)
    backup.back_up(full, tmp_path / "good")
    held = dump(full)
    for when, outcome in (("before", before), ("after", after)):
        full.release()
        ended = stopped("drafts", "place", when, signal.SIGINT, *arguments)
        [line] = ended.stderr.splitlines()
        assert ended.returncode == 130 and line.startswith(f"batteries: interrupted. {outcome}")
        assert dump(full) == held and not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_ctrl_c_adds_all_or_nothing_and_says_which(full):
    files = [shipped("sample_data") / "step" / name for name in ("battery.json", "recording.jsonl")]
    for name, outcome, count in (
        ("add_battery", "Nothing was added.", 1),
        ("distinct_names", "The battery and its records were added.", 2),
    ):
        full.release()
        ended = stopped("add", name, "after", signal.SIGINT, *files, verb="add")
        assert (ended.returncode, ended.stderr) == (130, f"batteries: interrupted. {outcome}\n")
        assert len(versions.names(full)) == len(record_sets.listing(full)) == count


def test_the_storage_version_is_pinned_in_a_workspace_and_its_backup(full, tmp_path, monkeypatch):
    assert file._SETTINGS["storage_compatibility_version"] == "v2.0.0"
    # While that is also DuckDB's newest, only an older one shows that the setting reaches every file.
    monkeypatch.setitem(file._SETTINGS, "storage_compatibility_version", "v1.5.0")
    backup.compact(full)
    backup.back_up(full, tmp_path / "copy")
    full.release()
    for path in (full.path, tmp_path / "copy"):
        with duckdb.connect(path, read_only=True) as connection:
            [(tags,)] = connection.sql("SELECT tags FROM duckdb_databases() WHERE path NOT NULL").fetchall()
        assert tags == {"storage_version": "v1.5.0+"}


def test_faults_are_known_in_any_language(tmp_path, monkeypatch):
    full_disk = duckdb.IOException('Could not write file "w" (error in WriteFile): Nicht genug Speicherplatz.')
    assert isinstance(file.fault_of(full_disk, tmp_path), file.DiskFull)

    def locked(*_):
        raise duckdb.IOException('Cannot open file "w": Zugriff nicht möglich.\nFile is already open in x.exe (PID 7)')

    monkeypatch.setattr(duckdb, "connect", locked)
    monkeypatch.setattr(file, "WAIT_SECONDS", 0.05)
    with pytest.raises(file.WorkspaceError, match="Another program is holding"):
        file.connect(tmp_path / "w")
