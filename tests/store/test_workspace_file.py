"""Backups, and files or disks that are not as they should be."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from batteries.base.errors import BadInput
from batteries.store import backup, deletion, file, record_sets, versions
from batteries.store import workspace as opening
from batteries.store.file import Unusable, WorkspaceError
from batteries.store.workspace import Workspace
from tests.support.stored import dump, filled

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes and resource limits")


def alter(path, statement):
    """As a program would that was then killed, so that the change waits in the log."""
    with duckdb.connect(path) as connection:
        connection.execute(f"PRAGMA disable_checkpoint_on_shutdown; {statement}")


def flip(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"quokka parcel")] ^= 1
    path.write_bytes(data)


def other_duckdb(path):
    path.unlink()
    alter(path, "CREATE TABLE migrations (name TEXT); CREATE TABLE sales AS SELECT 1")


def sqlite(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE sales (n)")


SPOILED = {
    "a flipped bit": (flip, "is damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:300_000]), "is damaged"),
    "newer": (lambda path: alter(path, "INSERT INTO migrations VALUES ('999_future', now())"), "newer release"),
    "other DuckDB": (other_duckdb, "not a Battery Designer workspace"),
    "SQLite": (sqlite, "not a Battery Designer workspace"),
    "text": (lambda path: path.write_text("id,text\n1,hello\n" * 2000), "not a Battery Designer workspace"),
    "empty": (lambda path: path.write_bytes(b""), "not a Battery Designer workspace"),
}


def bytes_at(path):
    return [each.read_bytes() if each.exists() else None for each in (path, file.log_of(path))]


def child(program, *arguments, **options):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A full workspace's bytes and rows."""
    workspace = Workspace(tmp_path_factory.mktemp("sound") / "workspace.duckdb")
    filled(workspace)
    rows = dump(workspace)
    backup.compact(workspace)
    return workspace.path.read_bytes(), rows


@pytest.fixture
def full(workspace, sound):
    workspace.path.write_bytes(sound[0])
    return workspace


@pytest.mark.parametrize("fault", SPOILED)
def test_an_unusable_file_is_named_left_alone_and_kept_by_a_restore(full, sound, fault, cli, tmp_path):
    spoil, words = SPOILED[fault]
    spoil(full.path)
    before = bytes_at(full.path)
    with pytest.raises(Unusable, match=words):
        full.prefer("anything", "at all")
    code, _, err = cli("workspace", "compact")
    assert code == 1 and words in err and bytes_at(full.path) == before

    (tmp_path / "good").write_bytes(sound[0])
    assert cli("workspace", "restore", tmp_path / "good")[0] == 0
    assert dump(full) == sound[1] and list(map(bytes_at, backup.replaced(full))) == [before]


def test_damage_in_a_large_file_stops_all_writing_once_it_is_met(full, sound, monkeypatch):
    monkeypatch.setattr(opening, "_MAX_BYTES_CHECKED", 0)
    flip(full.path)
    before = bytes_at(full.path)
    with pytest.raises(Unusable, match="is damaged"):
        for table in sound[1]:
            with full.batches(f"SELECT * FROM {table}") as batches:
                batches.read_all()
    with pytest.raises(Unusable, match="is damaged"):
        full.prefer("anything", "at all")
    assert bytes_at(full.path) == before


def test_an_upgrade_by_another_program_is_noticed(full):
    versions.names(full)
    full.release()
    SPOILED["newer"][0](full.path)
    before = bytes_at(full.path)
    with pytest.raises(Unusable, match="newer release"):
        versions.names(full)
    assert bytes_at(full.path) == before


@pytest.mark.parametrize("fault", [*SPOILED, "a missing table", "a view"])
def test_a_bad_backup_restores_nothing(full, sound, fault, tmp_path):
    bad = tmp_path / "bad.duckdb"
    bad.write_bytes(sound[0])
    if fault in SPOILED:
        SPOILED[fault][0](bad)
    else:
        alter(bad, "DROP TABLE cache" if fault == "a missing table" else "CREATE VIEW extra AS SELECT 1")
    with pytest.raises(BadInput, match="Nothing was restored"):
        backup.restore(full, bad)
    assert full.path.read_bytes() == sound[0] and not backup.replaced(full) and not list(tmp_path.glob(".*"))


def test_a_backup_comes_back_whole_and_a_restore_can_be_undone(full, sound, cli, tmp_path):
    copy = tmp_path / "Ann's backup.csv"
    assert cli("workspace", "backup", copy)[0] == 0
    for taken in (copy, full.path, tmp_path / "no folder" / "copy"):
        assert cli("workspace", "backup", taken)[0] == 2
    deletion.delete_records(full, *record_sets.listing(full))
    emptied, generation = dump(full), full.preference(backup.GENERATION)

    kept = backup.restore(full, copy)
    assert dump(full) == sound[1] and full.preference(backup.GENERATION) != generation
    backup.restore(full, kept)
    assert dump(full) == emptied
    assert [cli("workspace", "restore", path)[0] for path in (full.path, tmp_path, tmp_path / "absent")] == [2, 2, 2]


def test_a_path_that_cannot_hold_a_workspace_gets_a_sentence(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path / "file" / "workspace.duckdb", tmp_path):
        with pytest.raises(WorkspaceError):
            versions.names(Workspace(path))


@posix
def test_the_files_are_private(tmp_path):
    workspace = Workspace(tmp_path / "new" / "workspace.duckdb")
    with workspace.reading():
        workspace.prefer("a", "b")
        assert file.log_of(workspace.path).stat().st_mode & 0o077 == 0
    backup.back_up(workspace, tmp_path / "copy")
    backup.compact(workspace)
    for path in (workspace.path.parent, workspace.path, tmp_path / "copy"):
        assert path.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_compacting_loses_no_write_of_another_thread_or_process(workspace):
    writes = """
from batteries.store.workspace import Workspace
for n in range(25):
    Workspace.at().prefer(f"process {n}", "")
    Workspace.at().release()
    print(flush=True)
"""
    with child(writes) as process, ThreadPoolExecutor() as pool:
        process.stdout.readline()
        thread = pool.submit(lambda: [workspace.prefer(f"thread {n}", "") for n in range(25)])
        for _ in range(3):
            backup.compact(workspace)
        thread.result()
        workspace.release()
        assert process.communicate()[1] == ""
    assert len(dump(workspace)["preferences"]) == 50


# The system refuses to let this process grow any file past the limit, just as a full disk would.
LIMITED = """
import resource, secrets, sys
from pathlib import Path
from batteries.data.records import Record, Records
from batteries.store import backup, record_sets
from batteries.store.file import WorkspaceError
from batteries.store.workspace import Workspace
workspace = Workspace.at()
def add(size):
    record_sets.save(workspace, "More", Records.of(Record(str(n), secrets.token_hex(200)) for n in range(size)))
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), most))
try:
    exec(sys.argv[1])
except WorkspaceError as error:
    print(error)
if workspace.path.exists():
    print(len(record_sets.listing(workspace)), "set")
if sys.argv[3:]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    add(1)
"""


@posix
@pytest.mark.parametrize(
    "action",
    [
        "add(2000)",
        "backup.back_up(workspace, workspace.path.with_name('copy'))",
        "backup.compact(workspace)",
        "backup.restore(workspace, workspace.path.with_name('good'))",
    ],
)
@pytest.mark.slow
def test_a_full_disk_gets_a_sentence_and_loses_nothing(full, sound, action, tmp_path):
    (tmp_path / "good").write_bytes(sound[0])
    out, err = child(LIMITED, action, 100_000).communicate()
    assert "no room on the disk" in out and out.endswith("1 set\n") and err == ""
    assert dump(full) == sound[1]
    assert not list(tmp_path.glob(".*")) and not (tmp_path / "copy").exists() and not backup.replaced(full)


@posix
def test_a_change_that_fits_only_in_the_log_is_kept(full):
    out, err = child(LIMITED, "add(1); workspace.release()", 100_000).communicate()
    assert (out, err) == ("2 set\n", "") and file.log_of(full.path).stat().st_size
    assert len(record_sets.listing(full)) == 2


@posix
@pytest.mark.parametrize("limit", [0, 100_000])
@pytest.mark.slow
def test_work_goes_on_once_there_is_room_even_after_a_failed_start(workspace, limit):
    out, err = child(LIMITED, "add(2000)", limit, "then free some space").communicate()
    assert "no room on the disk" in out and err == ""
    assert [each.size for each in record_sets.listing(workspace).values()] == [1]
