import asyncio
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest

import batteries
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Option
from batteries.store import certificates
from tests.support.stored import TEAM

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample_data/support"


def test_a_live_run_inside_an_event_loop_is_cached_and_saved(standin, tmp_path):
    battery = batteries.load_battery(SAMPLE / "battery.json")
    records = batteries.load_records(SAMPLE / "records.csv", battery).take(range(5))

    async def notebook_cell():
        return batteries.run(battery, records)

    first, _ = asyncio.run(notebook_cell()), batteries.run(battery, records)
    assert len(standin.bodies) == 5
    batteries.save_run(first, tmp_path / "run.jsonl")
    assert batteries.report(battery, batteries.load_run(battery, tmp_path / "run.jsonl")) == batteries.report(
        battery, first
    )


def test_bad_input_names_its_cause():
    with pytest.raises(batteries.BadInput, match=r"missing\.json: No such file"):
        batteries.load_battery("missing.json")


def test_a_report_hides_sealed_labels_as_the_command_does():
    battery = batteries.load_battery(SAMPLE / "battery.json")
    answers = batteries.load_run(battery, SAMPLE / "recording.jsonl")
    marks = ['{"sealed":true}'] * len(answers)
    sealed = replace(answers, records=answers.records.with_labels(answers.records.expect, marks))
    assert batteries.report(battery, answers).decisions["route"].scored
    assert not batteries.report(battery, sealed).decisions["route"].scored


def test_records_made_by_hand_send_no_label_unasked(standin):
    battery = Battery(name="Teams", questions=[TEAM])
    records = Records.of(Record(str(n), {"text": f"parcel {n}", "correct": TEAM.names[n % 2]}) for n in range(8))
    with pytest.raises(batteries.BadInput, match="correct"):
        batteries.run(battery, records)
    assert not standin.bodies and not batteries.run(battery, records, labels_in_state="send").errors


def test_a_plan_spends_nothing(workspace):
    battery = batteries.load_battery(SAMPLE / "battery.json")
    plan = batteries.plan(battery, batteries.load_run(battery, SAMPLE / "recording.jsonl"), max_error=0.05)
    assert plan.labels and plan.points and not certificates.every(workspace)


def test_improve_gives_a_battery_that_can_be_kept(tmp_path):
    topics = {"T2": "where is my parcel number", "T1": "you charged my card twice for order"}
    battery = Battery(name="Teams", questions=[TEAM.replace(options=[Option(name="T1"), Option(name="T2")])])
    labelled = zip(range(80), cycle(topics.items()))
    records = Records.of(Record(str(n), f"{text} {n}", {"team": team}) for n, (team, text) in labelled)
    outcome = batteries.improve(battery, records, local=True)
    batteries.save_battery(outcome.battery, tmp_path / "better.json")
    assert outcome.improved and batteries.load_battery(tmp_path / "better.json") == outcome.battery != battery


def test_a_run_can_cover_a_sample(standin):
    battery = batteries.load_battery(SAMPLE / "battery.json")
    answers = batteries.run(battery, batteries.load_records(SAMPLE / "records.csv", battery), sample=7)
    assert len(standin.bodies) == 7 == len(answers) - answers.not_asked.sum()


def test_check_judges_a_log_alone_or_with_the_monitor(cli, tmp_path):
    cli("share", SAMPLE / "battery.json", SAMPLE / "recording.jsonl", "--out", path := tmp_path / "e.json")
    alone = batteries.check(path, recording=SAMPLE / "production.jsonl")
    assert not alone.passed and alone.as_json()["verdict"] == "drifted"
    assert batteries.check(path, monitor=[SAMPLE / "production.jsonl"]).failures == alone.failures
