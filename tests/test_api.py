import asyncio
import re
from pathlib import Path

import pytest

import batteries
from batteries.formats.battery_json import from_document
from batteries.formats.text import parse_json

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample_data/support"


def first_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_documented_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(first_block("python.md", "python"), names)
    assert "with 95% confidence" in capsys.readouterr().out
    assert f"INTENT_CONFIDENCE = {names['tuned'].battery.policy.values['intent_confidence']}" in names["module"]


def test_the_documented_battery_is_valid():
    battery = from_document(parse_json(first_block("formats.md", "json")))
    assert [outcome.automatic for outcome in battery.policy.decisions[0].outcomes] == [False, True]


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
