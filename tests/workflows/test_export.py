"""Which exports a battery has, and what each is called."""

from dataclasses import replace

import pytest

import batteries
from batteries.base.errors import BadInput
from batteries.data.answers import LIVE, Source
from batteries.workflows.export import TARGETS, export, targets_of
from tests.support import running
from tests.support.patterned import sample_study


@pytest.mark.parametrize("name", ["support", "context", "dispatch", "step", "sift"])
def test_every_listed_target_gives_a_file_of_its_own_name(name):
    run = sample_study(name).run
    exports = [export(run.battery, target, run) for target in targets_of(run.battery) if target != "diff"]
    assert len({each.file_name for each in exports}) == len(exports) >= 5
    assert all(b"".join(each.content()) for each in exports)


def test_a_battery_that_makes_several_requests_is_pointed_to_its_module():
    run = sample_study("sift").run
    lacking = [target for target in TARGETS if target not in targets_of(run.battery)]
    assert lacking == ["dataclass", "pytest", "flyte", "curl", "siftline"]
    assert export(run.battery, "dataclass", run).text == export(run.battery, "sdk", run).text
    for target in lacking[1:]:
        with pytest.raises(BadInput, match="Export its Python module"):
            export(run.battery, target, run)


def test_a_gateway_is_asked_for_the_model_under_the_name_that_it_took():
    run = sample_study("support").run
    asked = run.battery.replace(model="typesafe/jev-1.14")
    run = replace(run, battery=asked, sources=(Source(LIVE, "typesafe/jev-1.14-20261014", "http://127.0.0.1:9/api"),))
    assert 'MODEL = "typesafe/jev-1.14"' in export(asked.replace(model="jev-1.14.0"), "sdk", run).text


def test_no_server_is_pinned_if_two_answered():
    run = sample_study("support").run
    sources = tuple(Source(LIVE, "jev-1.14.0", endpoint) for endpoint in ("", "http://127.0.0.1:9"))
    exported = export(run.battery, "sdk", replace(run, sources=sources))
    assert "ENDPOINT" not in exported.text and "More than one server answered" in " ".join(exported.notes)


def test_a_model_that_only_the_environment_named_is_shipped(standin, monkeypatch):
    standin.models = {"english": "laya-rl-agent"}
    monkeypatch.setenv("TYPESAFE_DEFAULT_MODEL", "english")
    battery = running.BATTERY.replace(model=None)
    answers = batteries.run(battery, running.parcels(2), cache=False)
    assert 'MODEL = "english"' in batteries.export(battery, "sdk", answers)
