"""Workspaces as past releases wrote them must open whole.

Each folder in workspaces/ holds `tests.support.stored.filled`, saved by that release with DuckDB's
`EXPORT DATABASE 'tests/store/workspaces/VERSION' (FORMAT parquet)`. Add one for each release, and never change one.
Its `expected.json` has what that release itself read from the rest of it. files/ has the files that a release wrote.
"""

import hashlib
import json
import shutil
from pathlib import Path

import duckdb
import pytest

from batteries.data.labels import match_labels
from batteries.engine.pattern import labels_of, levels_of
from batteries.engine.study import Study
from batteries.store import (
    backup,
    bindings,
    certificates,
    contents,
    experiments,
    file,
    record_sets,
    runs,
    scripts,
    sources,
    truncations,
    versions,
)
from batteries.workflows import labelling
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
    [battery_id] = [battery for battery, name in versions.names(workspace).items() if name == "Parcels"]
    saved = versions.load(workspace, battery_id)
    [info] = runs.listing(workspace, battery_id).values()
    record_set = record_sets.listing(workspace)[info.record_set]
    records = record_sets.load(workspace, record_set)
    labels = match_labels(saved.battery, records, bindings.load(workspace, battery_id, record_set.id))
    study = Study(saved.battery, runs.load(workspace, info, records), labels)

    assert (saved.battery.name, records[59].state["text"]) == ("Parcels", "quokka parcel 59")
    assert study.run.origin == "live · jev-1.14.0" and study.columns["team"].numbers(1) == (1, 0.8, 0.1, 0.9)
    assert study.run.endpoint == "http://127.0.0.1:9"
    assert labels.codes["team"].tolist() == [0, 1] * 30 and study.routed["route"].automated.all()
    assert versions.settings(workspace, battery_id) == {"Careful": {"sure": 0.5}}
    assert (
        sources.load(workspace, battery_id).original.name == "battery.py" and contents.cached_answers(workspace) == 60
    )
    assert [scripts.load(workspace, saved, each).states for each in scripts.listing(workspace, battery_id)] == [5, 60]
    assert certificates.history(workspace, battery_id)[0].certificate.limits.error == 0.3
    [experiment] = [key for key, kept in experiments.listing(workspace).items() if kept.name == "quokka experiment"]
    assert experiments.load(workspace, experiment).size == 60
    assert [reply.verdict for reply in experiments.replies(workspace, experiment)] == ["approve"]
    assert labelling.undo(workspace, record_set.id) == [0]


@pytest.mark.parametrize("old", [folder for folder in RELEASES if (folder / "expected.json").exists()], indirect=True)
def test_labels_figures_and_fingerprints_are_what_that_release_read(old, workspace, request):
    expected = json.loads((request.node.callspec.params["old"] / "expected.json").read_text())
    old.rename(workspace.path)
    sets = record_sets.listing(workspace)
    records = {key: record_sets.load(workspace, each) for key, each in sets.items()}

    def digest(each):
        lines = [json.loads(line) for line in each.lines()]
        for known in (line.get("provenance", {}) for line in lines):
            if "crm" in known and known.get("seen") == "earlier":  # the upgrade marks these; see test_provenance.py
                del known["seen"]
        return hashlib.sha256(json.dumps(lines, sort_keys=True).encode()).hexdigest()[:16]

    def described(battery_id):
        battery, counts = versions.load(workspace, battery_id).battery, {}
        for info in runs.listing(workspace, battery_id).values():
            run = runs.load(workspace, info, records[info.record_set])
            known = bindings.load(workspace, battery_id, info.record_set)
            study = Study(battery, run, labels_of(battery, run.records, known))
            for level in levels_of(battery):
                tallies = study.level(level.name).tallies
                counts |= {key: [tally.outcomes, tally.scored, tally.wrong] for key, tally in tallies.items()}
        fingerprints = {"wording": battery.wording_fingerprint, "rules": battery.rules_fingerprint}
        return fingerprints | {"thresholds": battery.policy.values, "counts": counts}

    def verdicts(experiment):
        return [reply.verdict for reply in experiments.replies(workspace, experiment.fingerprint)]

    frozen = [experiments.load(workspace, key) for key in experiments.listing(workspace)]
    assert {key: digest(each) for key, each in records.items()} == expected["records"]
    assert {key: described(key) for key in versions.names(workspace)} == expected["batteries"]
    assert {each.fingerprint: verdicts(each) for each in frozen} == expected["experiments"]


@pytest.mark.parametrize("experiment", ["experiment.json", "page.html"])
@pytest.mark.parametrize("battery", ["battery.json", "module.py"])
def test_the_files_of_a_release_still_pass_their_check(cli, tmp_path, experiment, battery):
    folder = shutil.copytree(Path(__file__).with_name("files") / "0.2.0", tmp_path / "files")
    (folder / "module.py.txt").rename(folder / "module.py")
    files = [folder / name for name in (experiment, battery, "recording.jsonl")]
    code, out, _ = cli("check", *files, "--reply", folder / "reply.json", "--require-approval")
    assert code == 0 and "a4b67910b0f67dc0" in out, out
    route = json.loads(cli("report", *files[1:], "--json")[1])["decisions"]["route"]
    assert (route["outcomes"], route["wrong"]) == ({"escalate": 15, "review": 19, "auto": 86}, 3)


def test_what_a_local_model_left_unread_is_still_told(old, workspace):
    cuts = [{"read": 2100, "characters": 9000, "wording": ["a", "b"]}, {"read": 5, "characters": 5, "wording": ["a"]}]
    cuts.append({"read": 4, "characters": 5, "wording": []})
    with duckdb.connect(old) as connection:
        for row, cut in enumerate(cuts):
            statement = (
                "INSERT INTO replies (run, row, backend, model, answered, body) VALUES ('r', ?, 'local', '', 1, ?)"
            )
            connection.execute(statement, [row, json.dumps({"cut": cut})])
    old.rename(workspace.path)
    assert truncations.listing(workspace, "r", slice(0, 9)) == {
        0: "The model read only the first 2,100 of 9,000 characters, and the start of the wording of a, b.",
        1: "The model read only the start of the wording of a.",
        2: "The model read only the first 4 of 5 characters.",
    }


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
