import json

import pyarrow.parquet
import pytest

from batteries.design.edits import set_thresholds
from batteries.formats.exports import save_battery
from batteries.formats.python.write.names import Names
from batteries.workflows.export import export


@pytest.fixture
def exporting(cli, sample_folder):
    def run(target, *more, recording=True):
        measured = ("--recording", sample_folder / "recording.jsonl") * recording
        return cli("export", sample_folder / "battery.json", "--to", target, *measured, *more)

    return run


@pytest.mark.parametrize("target", ["dataclass", "sdk", "flyte", "json", "curl", "pytest"])
def test_the_export_goes_to_standard_output_and_its_notes_to_standard_error(exporting, sample, target):
    expected = export(sample.battery, target, sample)
    code, out, err = exporting(target)
    assert (code, out, err.splitlines()) == (0, expected.text, expected.notes)


def test_siftline_prints_its_recipe_or_fills_a_folder(exporting, tmp_path):
    code, out, _ = exporting("siftline")
    assert code == exporting("siftline", "--out", tmp_path / "new/folder")[0] == 0
    assert json.loads(out) == json.loads((tmp_path / "new/folder/recipe.json").read_text(encoding="utf-8"))
    assert (tmp_path / "new/folder/rules.json").exists()


def test_results_have_a_row_for_each_record(exporting, sample, tmp_path):
    assert [json.loads(line)["id"] for line in exporting("jsonl")[1].split("\n")[:-1]] == sample.records.ids
    assert exporting("parquet", "--out", tmp_path / "results.parquet")[0] == 0
    assert pyarrow.parquet.read_table(tmp_path / "results.parquet")["id"].to_pylist() == sample.records.ids


def test_thresholds_come_as_a_diff_against_the_original(cli, sample, tmp_path):
    name = sample.battery.policy.thresholds[0].name
    save_battery(sample.battery, tmp_path / "mine.py")
    save_battery(set_thresholds(sample.battery, {name: 0.123}), tmp_path / "tuned.json")
    code, out, _ = cli("export", tmp_path / "tuned.json", "--to", "diff", "--original", tmp_path / "mine.py")
    assert code == 0 and f"+{name.upper()} = 0.123" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pytest"], "--recording"),
        (["csv"], "--recording"),
        (["diff"], "--original"),
        (["sdk", "--state", "{}"], "--state goes with --to curl"),
        (["curl", "--state", "{"], "--state: Not valid JSON"),
    ],
)
def test_bad_options_are_explained(exporting, arguments, message):
    code, out, err = exporting(*arguments, recording=False)
    assert (code, out) == (2, "") and message in err


def test_an_export_never_overwrites_the_module_that_it_reads(cli, sample, tmp_path):
    mine = tmp_path / "mine.py"
    save_battery(sample.battery, mine)
    before = mine.read_bytes()
    for place in (mine, f"{mine}:{Names(sample.battery).dataclass}"):
        code, _, err = cli("export", place, "--to", "sdk", "--out", mine)
        assert code == 2 and "would overwrite" in err and mine.read_bytes() == before


@pytest.mark.parametrize("target", ["dataclass", "sdk", "flyte", "pytest"])
def test_an_export_replaces_an_export_but_not_other_code(exporting, tmp_path, target):
    out = tmp_path / "triage.py"
    assert exporting(target, "--out", out)[0] == exporting(target, "--out", out)[0] == 0
    out.write_text("def mine(): ...", encoding="utf-8")
    assert exporting(target, "--out", out)[0] == 2 and out.read_text(encoding="utf-8") == "def mine(): ..."


def test_no_command_writes_over_its_input(cli, exporting, tmp_path):
    exporting("siftline", "--out", tmp_path)
    recipe, records, decisions = (tmp_path / name for name in ("recipe.json", "fixtures.jsonl", "decisions.jsonl"))
    for command in (
        ("records", records, "--out", records),
        ("export", recipe, "--to", "siftline", "--out", tmp_path),
        ("siftline", recipe, records, decisions, "--out", decisions),
        ("siftline", recipe, records, decisions, "--battery-out", recipe),
    ):
        code, _, error = cli(*command)
        assert code == 2 and "would overwrite" in error
