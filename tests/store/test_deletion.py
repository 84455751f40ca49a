import pytest

from batteries.base.errors import BadInput
from batteries.store import backup, contents, deletion, record_sets, scripts, versions
from batteries.store.file import WorkspaceError
from tests.support.stored import battery_called, dump, fill, filled, records_marked

# Tables that say nothing about any set of records.
ABOUT_NO_SET = {"migrations", "model_versions", "battery_versions", "battery_sources", "threshold_settings"}
ABOUT_NO_SET |= {"recording_ties", "question_drafts"}


def bytes_of(workspace):
    workspace.release()
    return b"".join(path.read_bytes() for path in workspace.path.parent.rglob("*") if path.is_file())


def test_every_table_is_filled_for_these_tests(workspace):
    """A new table fails here until `fill` writes to it, and below until deleting empties it."""
    filled(workspace)
    assert [table for table, rows in dump(workspace).items() if not rows] == []


def test_a_deleted_set_leaves_nothing_in_any_table_or_byte(workspace):
    _, doomed = filled(workspace)
    assert b"quokka" in bytes_of(workspace) and doomed.id.encode() in bytes_of(workspace)
    deletion.delete_records(workspace, doomed.id)
    left = dump(workspace)
    assert {table for table, rows in left.items() if rows} == ABOUT_NO_SET
    for trace in ("quokka", doomed.id):
        assert trace not in repr(left) and trace.encode() not in bytes_of(workspace)


def test_another_set_keeps_everything(workspace):
    saved, _ = filled(workspace, mark="wombat")
    before = dump(workspace)
    deletion.delete_records(workspace, fill(workspace, saved, "quokka").id)
    after = dump(workspace)
    for table in before.keys() - {"preferences", "threshold_settings", "recording_ties", "question_drafts"}:
        assert after[table] == before[table], table


def test_a_copy_of_the_set_keeps_the_scripts_and_attempts_that_serve_it(workspace):
    saved, doomed = filled(workspace)
    record_sets.save(workspace, "Copy", records_marked("quokka"))
    deletion.delete_records(workspace, doomed.id)
    assert list(scripts.listing(workspace, saved.id).values()) == [
        "quokka script, loaded before the set",
        "quokka script",
    ]
    assert len(dump(workspace)["attempts"]) == 1


def test_a_deleted_battery_leaves_its_records_and_the_cache(workspace):
    saved, _ = filled(workspace, name="Numbat")
    deletion.delete_battery(workspace, saved.id)
    left = {table for table, rows in dump(workspace).items() if rows}
    assert left - {"migrations", "model_versions", "recording_ties"} == {
        "record_sets",
        "records",
        "label_edits",
        "additions",
        "batches",
        "cache",
        "journal",
    }
    assert b"Numbat" not in bytes_of(workspace) and saved.id.encode() not in bytes_of(workspace)


def test_bytes_that_could_not_be_erased_are_owned_up_to(workspace, monkeypatch):
    def fail(_):
        raise WorkspaceError("No room.")

    _, doomed = filled(workspace)
    monkeypatch.setattr(backup, "compact", fail)
    with pytest.raises(WorkspaceError, match="its bytes stay in the file"):
        deletion.delete_records(workspace, doomed.id)
    with pytest.raises(BadInput, match="no longer"):
        deletion.delete_records(workspace, doomed.id)


def test_the_commands(workspace, cli):
    assert cli("workspace")[0] == 2 and not workspace.path.exists()
    saved, record_set = filled(workspace)
    assert f"records  {record_set.id}  quokka set (60 records, 1 run)" in cli("workspace")[1]
    assert cli("workspace", "rename", "records", "quokka set", "It's mine")[0] == 0
    assert cli("workspace", "rename", "battery", "Parcels", " ")[0] == 2
    assert cli("workspace", "rename", "battery", "Parcels", "Post")[0] == 0
    assert "Forgot 60 cached answers" in cli("workspace", "clear-cache")[2] and not contents.cached_answers(workspace)

    code, _, err = cli("workspace", "delete", "records", "It's mine")
    assert code == 2 and "--yes" in err and "production logs and audits" in err and record_sets.listing(workspace)
    assert cli("workspace", "delete", "records", "It's mine", "--yes")[0] == 0 and not record_sets.listing(workspace)

    twin = versions.create(workspace, battery_called("Post"))
    assert f"{saved.id}, {twin.id}" in cli("workspace", "delete", "battery", "Post", "--yes")[2]
    assert cli("workspace", "delete", "battery", saved.id, "--yes")[0] == 0
    assert versions.names(workspace) == {twin.id: "Post"}
    assert [cli("workspace", action)[0] for action in ("compact", "check")] == [0, 0]
