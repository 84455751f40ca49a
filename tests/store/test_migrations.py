"""Workspaces as past releases wrote them must open whole.

Each folder in workspaces/ is `tests.support.stored.filled`, saved by that release with DuckDB's
`EXPORT DATABASE 'tests/store/workspaces/VERSION' (FORMAT parquet)`. Add one for each release, and never change one.
"""

import shutil
from pathlib import Path

import duckdb
import pytest

from batteries.data.labels import match_labels
from batteries.engine.study import Study
from batteries.store import (
    backup,
    bindings,
    certificates,
    contents,
    experiments,
    file,
    label_edits,
    record_sets,
    runs,
    scripts,
    sources,
    versions,
)
from tests.support.stored import dump

RELEASES = sorted(Path(__file__).with_name("workspaces").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def old(request, tmp_path):
    path = tmp_path / "old.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(f"IMPORT DATABASE '{request.param}'")
    return path


@pytest.mark.parametrize("how", ["opened", "restored"])
def test_it_opens_whole(old, workspace, how):
    if how == "opened":
        old.rename(workspace.path)
    else:
        backup.restore(workspace, old)
    [battery_id] = versions.names(workspace)
    saved = versions.load(workspace, battery_id)
    [record_set] = record_sets.listing(workspace).values()
    [info] = runs.listing(workspace, battery_id).values()
    records = record_sets.load(workspace, record_set)
    labels = match_labels(saved.battery, records, bindings.load(workspace, battery_id, record_set.id))
    study = Study(saved.battery, runs.load(workspace, info, records), labels)

    assert (saved.battery.name, records[59].state["text"]) == ("Parcels", "quokka parcel 59")
    assert study.run.origin == "live · jev-1.14.0" and study.columns["team"].numbers(1) == (1, 0.8, 0.1, 0.9)
    assert labels.codes["team"].tolist() == [0, 1] * 30 and study.routed["route"].automated.all()
    assert versions.settings(workspace, battery_id) == {"Careful": {"sure": 0.5}}
    assert sources.load(workspace, battery_id)[0] == "battery.py" and contents.cached_answers(workspace) == 60
    assert [scripts.load(workspace, saved, each).states for each in scripts.listing(workspace, battery_id)] == [5, 60]
    assert certificates.latest(workspace, battery_id)["route"].limits.error == 0.3
    [experiment] = experiments.listing(workspace)
    assert experiments.load(workspace, experiment).size == 60
    assert [reply.verdict for reply in experiments.replies(workspace, experiment)] == ["approve"]
    assert label_edits.undo(workspace, record_set.id) == [0]


def test_a_later_migration_is_applied_once_and_whole(old, workspace, tmp_path, monkeypatch):
    old.rename(workspace.path)
    before = dump(workspace)
    workspace.release()
    folder = shutil.copytree(file._MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(file, "_MIGRATIONS", folder)

    (folder / "900_next.sql").write_text("DELETE FROM records; SELECT * FROM absent;")
    with pytest.raises(duckdb.CatalogException):
        dump(workspace)
    (folder / "900_next.sql").write_text("CREATE TABLE notes AS SELECT 'new' AS note;")
    for _ in range(2):
        after = dump(workspace)
        assert after["notes"] == [("new",)] and after["records"] == before["records"]
        workspace.release()
