import io
import json
import sys

import pyarrow.parquet
import pytest

from batteries.cli import main
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.questions import Option, Score
from batteries.formats.exports import save_battery
from batteries.formats.python.write.names import Names
from batteries.workflows.export import export
from tests.formats.python.write.conftest import sample, sample_folder  # noqa: F401

# ruff: noqa: F811  (the fixtures above)


@pytest.fixture
def exporting(cli, sample_folder):
    def run(target, *more, recording=True):
        measured = ("--recording", sample_folder / "recording.jsonl") if recording else ()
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


def test_ambiguous_labels_stop_only_the_exports_that_hold_labels(cli, tmp_path):
    rungs = [Option(name=name) for name in ("low", "mid", "high")]
    save_battery(
        Battery(name="B", questions=[Score(key="harm", instructions="Bad?", options=rungs)]), tmp_path / "b.json"
    )
    answer = {"type": "score", "score": 1, "confidence": 1, "probabilities": {"0": 0, "1": 1, "2": 0}}
    lines = [{"state": f"record {n}", "expect": {"harm": n}, "answers": {"harm": answer}} for n in (1, 3)]
    (tmp_path / "run.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    command = ("export", tmp_path / "b.json", "--recording", tmp_path / "run.jsonl", "--to")
    for target in ("csv", "jsonl", "parquet", "siftline"):
        code, out, err = cli(*command, target)
        assert (code, out) == (2, "") and "--score-numbers" in err
    assert [cli(*command, target)[0] for target in ("dataclass", "sdk", "flyte", "curl", "json")] == [0] * 5


@pytest.mark.parametrize("target", ["diff", "curl"])
def test_a_console_that_adds_carriage_returns_adds_none_to_an_export(target, sample, tmp_path, monkeypatch):
    save_battery(sample.battery, tmp_path / "mine.py")
    save_battery(set_thresholds(sample.battery, {sample.battery.policy.thresholds[0].name: 0.123}), tmp_path / "b.json")
    original = ["--original", str(tmp_path / "mine.py")] if target == "diff" else []
    command = ["export", str(tmp_path / "b.json"), "--to", target, *original]
    printed = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed, "cp1252", newline="\r\n"))
    assert main(command) == main([*command, "--out", str(tmp_path / "out")]) == 0
    assert printed.getvalue() == (tmp_path / "out").read_bytes()
    assert b"\n" in printed.getvalue() and b"\r" not in printed.getvalue()
