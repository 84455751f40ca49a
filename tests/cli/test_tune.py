import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from batteries.analysis.certificate import Certificate
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from tests.benchmarks import data


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return data.write(tmp_path_factory.mktemp("tune"), 800)


@pytest.mark.parametrize("name", ["tuned.json", "tuned.py"])
def test_the_written_battery_is_the_certified_one(cli, files, tmp_path, name):
    code, out, _ = cli("tune", *files, "--max-error", 0.2, "--lock", "refund", "--out", tmp_path / name, "--json")
    result, tuned = json.loads(out), load_battery(tmp_path / name)
    assert code == 0 and result["certified"] is True
    assert tuned.policy.values == result["thresholds"] and result["thresholds"]["refund"] == 0.6
    assert tuned.model == load_run(tuned, files[1]).sources[0].model is not None
    assert tuned.policy.references == load_battery(files[0]).policy.references
    assert Certificate.parse(result["certificate"]).lapsed(Study.of(tuned, load_run(tuned, files[1]))) == []


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.slow
def test_a_closed_pipe_loses_neither_the_file_nor_the_failure(files, tmp_path, form):
    def tune(limit, unbuffered):
        reading, writing = os.pipe()
        os.close(reading)
        program = [sys.executable, "-c", "from batteries.cli import script; raise SystemExit(script())"]
        command = [*program, "tune", *files, "--max-error", limit, "--out", tmp_path / "tuned.json", *form]
        with os.fdopen(writing, "wb") as closed:
            return subprocess.run(command, stdout=closed, env=os.environ | {"PYTHONUNBUFFERED": unbuffered}).returncode

    assert tune("0.001", "" if form else "1") == 1
    assert tune("0.2", "1") == 0 and (tmp_path / "tuned.json").exists()


def test_nothing_certified_exits_1_and_writes_nothing(cli, files, tmp_path):
    code, out, _ = cli("tune", *files, "--max-error", 0.001, "--out", tmp_path / "tuned.json", "--json")
    result = json.loads(out)
    assert code == 1 and result["certified"] is False and result["shortfall"]["reasons"]
    assert result["thresholds"] == load_battery(files[0]).policy.values and not (tmp_path / "tuned.json").exists()
    code, out, _ = cli("tune", *files, "--max-error", 0.2)
    assert (
        code == 0 and "earlier attempt" not in out and "how the labels were chosen" in out
    )  # the first was hopeless, and not run
    assert "follows 1 earlier attempt" in cli("tune", *files, "--max-error", 0.25)[1]


@pytest.mark.parametrize("goal", [("--prices", 1, 10, 50), ("--max-error", 0.2, "--uncertified")])
def test_a_setting_from_the_sample_is_named_uncertified(cli, files, goal):
    code, out, _ = cli("tune", *files, *goal)
    assert code == 0 and "on the open labels, uncertified" in out and "Certified" not in out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--max-error", 5), "0.05 stands for 5%"),
        (("--max-error", "nan"), "finite"),
        (("--max-error", 0.05, "--confidence", 95), "0.95 stands for 95%"),
        (("--max-error", 0.05, "--decision", "other"), "has route"),
        (("--max-error", 0.05, "--lock", "other"), "no threshold “other”"),
        (("--prices", 0, 0, 0), "above 0"),
        ((), "Give --max-error"),
        (("--max-error", 0.05, "--by", "other"), "There are: channel, text, queue"),
        (("--max-error", 0.05, "--volume", 0), "volume"),
        (("--max-error", 0.05, "--plan", "--out", "tuned.json"), "nothing for --out"),
        (("--prices", 1, 2, 3, "--plan"), "need --max-error"),
        (("--prices", 1, 2, 3, "--max-review", 0.2), "not both"),
    ],
)
def test_bad_options_exit_2(cli, files, options, cause):
    code, out, error = cli("tune", *files, *options)
    assert (code, out) == (2, "") and cause in error


def test_tuning_onto_the_users_module_changes_only_its_numbers(cli, shared, tmp_path):
    folder, mine = shared / "recordings/support_triage", tmp_path / "mine.py"
    before = (folder / "battery.py").read_text(encoding="utf-8") + "\n\ndef helper():  # mine\n    return 1\n"
    mine.write_text(before, encoding="utf-8")
    goal = folder / "recording.jsonl", "--max-error", 0.2, "--json", "--out", mine
    code, _, error = cli("tune", folder / "battery.py", *goal)
    assert code == 2 and "would overwrite" in error
    code, out, error = cli("tune", f"{mine}:SupportTriage", *goal)
    tuned = json.loads(out)["thresholds"]
    after = before.replace("= 0.85", f"= {tuned['QUEUE_CONFIDENCE']}").replace("= 0.6\n", f"= {tuned['REFUND']}\n")
    assert code == 0 and mine.read_text(encoding="utf-8") == after != before and "jev-1.13.0" in error


def test_a_recording_with_ambiguous_labels_or_no_answers_is_no_success(cli, tmp_path):
    battery, recording = tmp_path / "stars.json", tmp_path / "run.jsonl"
    battery.write_text(json.dumps({"stars": {"type": "score", "criteria": list("12345")}}), encoding="utf-8")
    recording.write_text(json.dumps({"state": "Fine", "expect": {"stars": 3}}), encoding="utf-8")
    code, _, error = cli("report", battery, recording)
    assert code == 2 and "--score-numbers" in error
    recording.write_text(json.dumps({"state": "Fine"}), encoding="utf-8")
    code, _, error = cli("report", battery, recording)
    assert code == 1 and "no answers" in error


def test_five_records_logged_many_times_are_not_certified(cli, shared):
    inputs = shared / "inputs"
    code, out, _ = cli("tune", inputs / "copied_rows.py", inputs / "copied_rows.jsonl", "--max-error", 0.05)
    assert code == 1 and "Copies count once" in out


def test_a_plan_gives_a_curve_and_spends_nothing(cli, files):
    code, out, _ = cli("tune", *files, "--max-error", 0.1, "--plan", "--json")
    plan = json.loads(out)
    assert code == 0 and plan["labels"] == 800 <= plan["labels_needed"]
    assert plan["points"][0]["chance"] <= plan["points"][-1]["chance"] and plan["points"][-1]["automated"] > 0.3
    assert "chance of a certificate" in cli("tune", *files, "--max-error", 0.1, "--plan")[1]
    code, out, _ = cli("tune", *files, "--max-error", 0.2, "--json")
    assert json.loads(out)["certificate"]["earlier_attempts"] == 0
    assert (
        json.loads(cli("tune", *files, "--max-error", 0.2, "--json")[1])["certificate"]
        == json.loads(out)["certificate"]
    )


def test_a_certificate_by_group_leads_with_counts_and_costs(cli, files):
    code, out, _ = cli("tune", *files, "--max-error", 0.25, "--by", "channel", "--volume", 2000, "--prices", 1, 10, 50)
    assert code == 0 and out.startswith("Of 2,000 records, about") and "against 2,000 for doing all by hand" in out
    assert "each group by “channel”" in out and "Where the mistakes fall" in out


def test_the_examples_in_the_docs_run(cli, tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(tmp_path)
    shutil.copytree(root / "sample_data/support", "sample_data/support")
    text = (root / "docs/statistics.md").read_text(encoding="utf-8").replace("\\\n", "")
    examples = [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("batteries ")]
    assert len(examples) >= 2 and [cli(*example)[0] for example in examples] == [0] * len(examples)
    assert load_battery("tuned.py").policy.values["refund"] == 0.4
