"""curl and pytest, each run for real; and what every export says about the model."""

import json
import os
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings

from batteries.base.errors import BadInput
from batteries.data.answers import LIVE, LOCAL, Source
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.questions import Noul
from batteries.engine.requests import request_for_state
from batteries.formats.exports import save_battery
from batteries.formats.load import load_battery
from batteries.workflows.export import export
from tests.support import strategies
from tests.support.exported import tool
from tests.support.standin import KEY


def test_curl_sends_the_request_and_runs_none_of_its_text(server, tmp_path):
    text = "REQUEST\n$(touch ran) `touch ran` $HOME \\ ' \" 🙂 請求\nREQUEST"
    battery = Battery(name="B", fields=["text"], questions=[Noul(key="$key", instructions=text)])
    script = export(battery, "curl", state={"text": text}).text
    assert KEY not in script
    (tmp_path / "ask.sh").write_text(script, encoding="utf-8")
    environment = os.environ | {"TYPESAFE_BASE_URL": f"{server.url}/"}
    done = subprocess.run(["sh", "ask.sh"], cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert json.dumps(server.bodies) == json.dumps([request_for_state(battery, {"text": text}).body()])
    assert "$key" in json.loads(done.stdout)["answers"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("target", ["dataclass", "sdk"])
def test_pinned_outcomes_pass_until_the_thresholds_move(target, sample, tmp_path):
    battery = sample.battery.replace(model="jev-1.14.0")
    module, tests = export(battery, target, sample), export(battery, "pytest", sample)
    assert sample.records.states[0][12:40] not in tests.text
    module = replace(module, file_name=tests.file_name.removeprefix("test_"))
    for each in (module, tests):
        (tmp_path / each.file_name).write_text(each.text, encoding="utf-8")
    code, output = tool("pytest", cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1")
    assert code == 0, output
    moved = set_thresholds(battery, dict.fromkeys(battery.policy.values, 0.0)).replace(model="jev-1.13.0")
    (tmp_path / module.file_name).write_text(export(moved, target).text, encoding="utf-8")
    code, output = tool("pytest", cwd=tmp_path)
    assert code == 1 and "::test_outcomes" in output and "::test_model" in output, output


@pytest.mark.slow
def test_pinned_outcomes_of_generated_batteries_pass(tmp_path):
    written = []

    @settings(max_examples=20)
    @given(strategies.batteries().filter(lambda battery: battery.policy.decisions).flatmap(strategies.runs))
    def write(run):
        name = f"shipped_{len(written)}"
        tests = export(run.battery, "pytest", run, ids=run.records.ids, module=name)
        (tmp_path / f"{name}.py").write_text(export(run.battery, "sdk", run).text, encoding="utf-8")
        (tmp_path / f"test_{name}.py").write_text(tests.text, encoding="utf-8")
        written.append(len(run) + bool(run.battery.model))

    write()
    code, output = tool("pytest", cwd=tmp_path)
    assert code == 0 and f" {sum(written)} passed" in output, output


@pytest.mark.parametrize(
    ("options", "message"), [({"ids": ["nobody"]}, "no record “nobody”"), ({"module": "a-b.py"}, "not the name")]
)
def test_what_cannot_be_pinned_is_refused(sample, options, message):
    with pytest.raises(BadInput, match=message):
        export(sample.battery, "pytest", sample, **options)


@pytest.mark.parametrize("target", ["dataclass", "sdk", "flyte", "json", "curl", "pytest"])
def test_the_measured_model_is_pinned_over_the_batterys(target, sample):
    run = replace(sample, sources=(Source(LIVE, "jev-1.13.0"),))
    exported = export(sample.battery.replace(model="jev-latest"), target, run)
    assert '"jev-1.13.0"' in exported.text and '"jev-latest"' not in exported.text
    assert "The battery asks for jev-latest, but jev-1.13.0 gave the answers, so that is pinned." in exported.notes


@pytest.mark.parametrize(
    ("sources", "said"),
    [
        ([Source(LOCAL, "deberta")], "It is not Jev"),
        ([Source(LIVE, "jev-1.13.0"), Source(LIVE, "jev-1.14.0")], "More than one model answered"),
        ([Source("scripted")], "replayed from a script"),
    ],
)
def test_the_module_says_when_only_an_alias_is_known(sample, sources, said):
    text = export(sample.battery.replace(model="jev-latest"), "dataclass", replace(sample, sources=tuple(sources))).text
    assert 'MODEL = "jev-latest"' in text
    assert all(words in text for words in (said, "Only the alias jev-latest is known", str(sources[0])))


def test_reworded_questions_are_named_as_not_measured(sample):
    first, *rest = sample.battery.questions
    reworded = sample.battery.replace(questions=[first.replace(instructions="Something else?"), *rest])
    assert f"The present wording of {first.key} was not measured." in export(reworded, "sdk", sample).notes


@pytest.mark.parametrize("name", ["battery.py", "battery.JSON"])
def test_a_saved_battery_loads_again(sample, tmp_path, name):
    save_battery(sample.battery, tmp_path / name)
    assert load_battery(tmp_path / name).canonical == sample.battery.canonical


def test_a_battery_is_not_saved_under_another_extension(sample, tmp_path):
    with pytest.raises(BadInput, match=r"\.py or \.json"):
        save_battery(sample.battery, tmp_path / "battery.txt")
