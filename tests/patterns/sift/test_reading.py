"""Reading a sift's stages back from a recording that another program has rewritten."""

import json

import pytest

from batteries.base.paths import shipped
from batteries.formats.load import load_battery
from batteries.formats.recording import read_recording
from batteries.patterns.sift.answered import answered
from batteries.patterns.sift.plan import Plan

SAMPLE = shipped("sample_data") / "sift"
BATTERY = load_battery(SAMPLE / "battery.json")
TEXTS = (SAMPLE / "recording.jsonl").read_text(encoding="utf-8").replace("drill", "perçeuse").splitlines()


def read(texts):
    return answered(Plan(BATTERY), read_recording(BATTERY, texts))


def test_spaces_and_escapes_change_no_answer():
    compact, spaced = read(TEXTS), read([json.dumps(json.loads(text)) for text in TEXTS])
    assert compact.picks
    assert all(found.source and not found.stale for found in compact.picks.values())
    assert (spaced.picks, spaced.sifts) == (compact.picks, compact.sifts)


@pytest.mark.parametrize("state", [None, "a", ["a"], {}, {"tools": ["a"]}, {"tools": {}}, {"tools": {"item_0": ["a"]}}])
def test_a_pick_that_offers_no_items_of_the_list_is_passed_over(state):
    line = json.loads(TEXTS[0])
    for stage in line["stages"][1:]:
        stage["state"] = state
    found = read([json.dumps(line)])
    assert found.sifts[0].source
    assert not found.picks
