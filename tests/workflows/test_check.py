"""Holding newer answers to an experiment, and what a reviewer is told of a change."""

import json
import re

import pytest

from batteries.base.paths import shipped
from batteries.design.edits import set_thresholds
from batteries.formats.load import load_battery
from batteries.review.experiment import Baseline, Include
from batteries.review.page import write_page
from batteries.workflows import share
from batteries.workflows.check import check

SAMPLES = shipped("sample_data")
BATTERY, RECORDING = SAMPLES / "support/battery.json", SAMPLES / "support/recording.jsonl"


@pytest.fixture(scope="module")
def frozen():
    return share.freeze_recording(load_battery(BATTERY), RECORDING).only(Include())


@pytest.fixture
def checked(frozen, tmp_path):
    """Check the sample's experiment against its own recording, with each line rewritten."""
    share.save(frozen, tmp_path / "experiment.json")

    def run(change):
        lines = map(json.loads, RECORDING.read_text(encoding="utf-8").splitlines())
        text = "".join(json.dumps(change(row, line)) + "\n" for row, line in enumerate(lines))
        (tmp_path / "newer.jsonl").write_text(text, encoding="utf-8")
        return check(tmp_path / "experiment.json", recording=tmp_path / "newer.jsonl")

    return run


def malformed(line):
    return line | {"answers": {key: {"x": 1} for key in line["answers"]}}


def test_malformed_lines_give_their_error_and_are_not_drift(checked):
    every = " ".join(checked(lambda row, line: malformed(line)).failures)
    assert "is malformed" in every and "drifted" not in every
    some = checked(lambda row, line: malformed(line) if row % 3 == 0 else line)
    [failure] = some.failures
    assert "failed or have no answer: 123 of 369" in failure and "is malformed" in " ".join(some.notes)


def test_a_log_without_text_is_judged_by_the_labels_of_its_records(frozen, cli, tmp_path):
    share.save(frozen, tmp_path / "e.json")
    lines = map(json.loads, RECORDING.read_text(encoding="utf-8").splitlines())
    bare = "".join(json.dumps({key: line[key] for key in ("id", "fingerprints", "answers")}) + "\n" for line in lines)
    (tmp_path / "bare.log").write_text(bare, encoding="utf-8")
    code, out, _ = cli(
        "check", tmp_path / "e.json", tmp_path / "bare.log", "--records", BATTERY.with_name("records.csv")
    )
    route = frozen.figures["route"]
    assert code == 0 and f"and {route.wrong} of {route.scored} " in out


def test_picked_labels_or_a_handful_give_no_rate(checked):
    picked = checked(lambda row, line: line | {"provenance": {"chosen": dict.fromkeys(line["expect"], "picked")}})
    few = checked(lambda row, line: line if row < 5 else line | {"expect": {}})
    for findings, said in ((picked, "are not random"), (few, "too few for a rate")):
        notes = " ".join(findings.notes)
        assert not findings.failures and said in notes and "%) wrong" not in notes


def test_a_proposal_shows_every_decision_that_moves_with_the_worst_first(frozen):
    [effect] = frozen.effects_of({"bike_named": 0.999})
    assert effect.decision == "pick_tool" and effect.before.error < 0.06 < 0.25 < effect.after.error
    both = frozen.effects_of(dict.fromkeys(frozen.battery.policy.values, 0.999))
    added = [each.after.wrong - each.before.wrong for each in both]
    assert len(both) == 2 and added == sorted(added, reverse=True)


def test_a_page_leads_with_the_decision_that_gets_worse():
    battery = load_battery(BATTERY)
    moved, baseline = set_thresholds(battery, {"bike_named": 0.999}), Baseline(name="today", battery=battery)
    page = write_page(share.freeze_recording(moved, RECORDING, baseline=baseline))
    assert "by the decision “pick_tool”" in page and "<li>“pick_tool”: the outcome changes" in page


def test_the_headline_of_a_context_battery_names_every_decision_with_mistakes():
    battery = load_battery(SAMPLES / "context/battery.json")
    experiment = share.freeze_recording(battery, SAMPLES / "context/recording.jsonl")
    wrong = {name: figures.wrong for name, figures in experiment.figures.items() if figures.wrong}
    headline = re.search("Wrong among those checked.*", write_page(experiment))[0]
    named = re.findall("“(.*?)”", headline)
    assert len(wrong) > 1 and named == sorted(wrong, key=lambda name: -wrong[name])
    assert experiment.decisions[0].name == named[0]
