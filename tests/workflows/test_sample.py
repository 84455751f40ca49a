"""The shipped sample must keep giving a new user something to find and something to tune."""

import csv

import pytest
from scipy.stats import beta

from batteries.base.jsontext import as_text
from batteries.base.paths import shipped
from batteries.data.answers import SCRIPTED, Source
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run

FOLDER = shipped("sample_data") / "support"


@pytest.fixture(scope="module")
def study():
    battery = load_battery(FOLDER / "battery.json")
    return Study.of(battery, load_run(battery, FOLDER / "recording.jsonl"))


def test_every_ticket_is_distinct_labelled_and_answered_by_script(study):
    assert len(set(study.run.records.states)) == len(study) >= 360
    assert study.run.sources == (Source(SCRIPTED),)
    for question in study.battery.questions:
        assert study.columns[question.id].answered.all()
        assert (study.labels.codes[question.id] >= 0).all()


def test_the_table_holds_the_records_of_the_recording(study):
    with (FOLDER / "records.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    flat = [{"id": r.id} | r.state | r.expect | r.meta for r in study.run.records]
    assert rows == [{name: as_text(value) for name, value in row.items()} for row in flat]


def test_every_rule_fires_and_a_few_automated_tickets_are_wrong(study):
    assert all(all(tally.rules) for tally in study.tallies.values())
    route = study.tallies["route"]
    assert 0.55 < route.automated / len(study) < 0.65
    assert 3 <= route.wrong <= 8


def test_every_slider_moves_tickets(study):
    for name in study.battery.policy.values:
        low, high = study.route({name: 0.2}), study.route({name: 0.9})
        assert max((low[d].outcome != high[d].outcome).sum() for d in low) >= 8, name


def test_a_stricter_setting_is_good_enough_to_certify_on_half_of_the_labels(study):
    routed = study.route({"intent_confidence": 0.9})["route"]
    automated, wrong = routed.automated.sum(), study.truth["route"].wrong(routed).sum()
    assert automated >= 0.48 * len(study)
    assert wrong <= 1
    assert beta.ppf(0.95, wrong + 1, automated // 2 - wrong) < 0.1
