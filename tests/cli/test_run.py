import json

import pytest

from batteries.base.paths import shipped
from batteries.engine.study import Study
from batteries.formats.load import load_run
from batteries.store import record_sets, runs, versions
from tests.support.builders import triage_battery
from tests.support.running import only_for, write_inputs
from tests.support.standin import Response


def written(folder):
    return [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("backend", ["live", "scripted"])
def test_real_answers_route_as_the_real_plugin_routed_them(cli, standin, shared, tmp_path, backend):
    folder, out = shared / "recordings/support_triage", tmp_path / "out.jsonl"
    standin.script(folder / "recording.jsonl")
    script = ["--script", folder / "recording.jsonl"] * (backend == "scripted")
    code, stdout, _ = cli("run", folder / "questions.json", folder / "records.csv", "--out", out, *script)
    assert (code, stdout, len(standin.bodies)) == (0, "", 200 * (backend == "live"))
    battery = triage_battery(shared)
    study = Study.of(battery, load_run(battery, out))
    assert study.run.origin == f"{backend} · jev-1.13.0"
    assert study.tallies["route"].outcomes == {"auto": 108, "review": 74, "escalate": 18}
    assert study.tallies["route"].wrong == 3


def test_the_recording_keeps_input_order_and_a_rerun_asks_for_failures_alone(cli, standin, tmp_path):
    command = write_inputs(tmp_path, 50)
    standin.fault = only_for("parcel 7", Response(403, "<html>"))
    code, _, said = cli(*command)
    assert code == 1 and "Record p7 failed: A firewall" in said and "parcel" not in said
    assert [line["id"] for line in written(tmp_path)] == [f"p{n}" for n in range(50)]
    assert "answers" not in written(tmp_path)[7]
    standin.fault = None
    assert cli(*command, "--estimate")[1].startswith("1 request, about")
    assert cli(*command)[0] == 0 and len(standin.bodies) == 51
    assert cli(*command, "--no-cache")[0] == 0 and len(standin.bodies) == 101


def test_a_stopped_run_does_not_replace_a_recording(cli, standin, tmp_path):
    command = write_inputs(tmp_path, 50)
    code, _, said = cli(*command, "--max-cost", 0.0002)
    assert code == 1 and "spending cap" in said
    first = written(tmp_path)
    assert 0 < sum("answers" in line for line in first) < 50
    assert cli(*command, "--max-cost", 0.0002)[0] == 1 and written(tmp_path) == first


def test_records_that_a_script_lacks_fall_short(cli, standin, tmp_path):
    cli(*write_inputs(tmp_path, 2))
    script = (tmp_path / "out.jsonl").rename(tmp_path / "script.jsonl")
    code, _, said = cli(*write_inputs(tmp_path, 3), "--script", script)
    assert code == 1 and "1 unanswered" in said and "such as p2" in said
    assert ["answers" in line for line in written(tmp_path)] == [True, True, False]


def test_bad_input_is_refused_before_anything_is_sent(cli, standin, tmp_path, monkeypatch):
    command = write_inputs(tmp_path, 2)
    for out, cause in ((tmp_path / "no/out.jsonl", "cannot be written"), (tmp_path / "records.jsonl", "overwrite")):
        code, _, said = cli(*command, "--out", out)
        assert code == 2 and cause in said
    assert cli(*command, "--concurrency", 0)[0] == 2
    monkeypatch.setenv("TYPESAFE_API_KEY", "two words")
    assert cli(*command)[0] == 2
    assert not standin.bodies


def test_out_replaces_neither_the_battery_nor_the_workspace(cli, workspace, tmp_path):
    sample, module = shipped("sample_data") / "support", tmp_path / "mine.py"
    cli("export", sample / "battery.json", "--to", "dataclass", "--out", module)
    workspace.prefer("kept", "yes")
    workspace.release()
    before = module.read_bytes(), workspace.path.read_bytes()
    for out in (module, workspace.path):
        inputs = f"{module}:LarkwheelSupport", sample / "records.csv", "--script", sample / "recording.jsonl"
        code, _, said = cli("run", *inputs, "--out", out)
        assert code == 2 and "would overwrite" in said
    assert (module.read_bytes(), workspace.path.read_bytes()) == before


def test_add_puts_a_recording_in_the_workspace(cli, workspace):
    sample = shipped("sample_data") / "support"
    assert cli("add", sample / "battery.json", sample / "recording.jsonl")[0] == 0
    saved = versions.load(workspace, workspace.preference("battery"))
    [info], [record_set] = runs.listing(workspace, saved.id).values(), record_sets.listing(workspace).values()
    stored = runs.load(workspace, info, record_sets.load(workspace, record_set))
    given = load_run(saved.battery, sample / "recording.jsonl")
    assert Study.of(saved.battery, stored).tallies == Study.of(saved.battery, given).tallies
