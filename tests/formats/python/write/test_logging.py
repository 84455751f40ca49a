"""Exports write the lines of a recording, on the real plugin and the real SDK against the stand-in."""

import asyncio
import inspect
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
import typesafe_sdk as ts
from hypothesis import Phase, given, settings

from batteries.data.records import Record, Records
from batteries.data.wire import write_answer
from batteries.design.battery import Battery
from batteries.design.policy import Constant, Field
from batteries.design.questions import Noul
from batteries.engine.study import Study
from batteries.formats.battery_json import write_json
from batteries.formats.exports import Backing
from batteries.formats.load import load_run, read_batteries
from batteries.formats.python.write.names import Names
from batteries.formats.recording import parse_lines
from batteries.patterns.common import outcomes_at
from batteries.patterns.sift.plan import fields_of
from batteries.workflows.export import export
from tests.support import sifting, strategies
from tests.support.builders import answer, compare, decision, policy
from tests.support.exported import loaded, run_flyte_task, tool
from tests.support.patterned import sample_study
from tests.support.standin import KEY, Response, made_up

both = pytest.mark.parametrize("target", ["dataclass", "sdk"])
SECRET = "Zanzibar"
RULES = [
    (compare(Field(path="text"), "==", Constant(value="hello")), "ignore"),
    (compare(Field(path="tier"), "==", Constant(value="gold")), "call"),
    (compare(Field(path="amount"), ">", "limit"), "review"),
    (compare(answer("rude"), ">=", "rude"), "escalate"),
]
BATTERY = Battery(
    name="B",
    model="jev-1.14.0",
    fields=["text"],
    questions=[Noul(key="rude", instructions="Rude?")],
    policy=policy(decision("route", RULES, "auto"), limit=100, rude=0.5),
)
META = {"tier": f"{SECRET} club", "amount": "$1,250.00", "name": SECRET, "when": datetime.now(UTC), "n": float("nan")}


def finished(result):
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def assert_routes_as_logged(battery, path):
    """The app finds the logged answers current, and comes to the logged outcomes."""
    study, lines = Study.of(battery, load_run(battery, path)), lines_of(path)
    assert lines and all(column.answered.all() for column in study.columns.values())
    assert [outcomes_at(study.routed.values(), row) for row in range(len(lines))] == [x["outcomes"] for x in lines]
    return study


@both
@pytest.mark.parametrize("text", [True, False])
def test_a_line_names_what_was_asked_decided_and_exported_under(target, text, server, tmp_path):
    path, backing = tmp_path / "log.jsonl", Backing("0123456789abcdef", {"route": "fedcba9876543210"})
    server.answer = lambda body: {"rude": {"type": "noul", "noul": 0.25, "echo": body["state"]}}
    with loaded(export(BATTERY, target, backing=backing).text, tmp_path) as module:
        for number, said in enumerate([f"{SECRET}\n🙂\u2028", "hello"]):
            finished(module.ask_b(said, meta=META, log_to=module.AnswerLog(path, text=text, id=f"T-{number}")))
    study, first = assert_routes_as_logged(BATTERY, path), lines_of(path)[0]
    assert (study.run.records.ids, first["outcomes"]) == (["T-0", "T-1"], {"route": "review"})
    assert (first["experiment"], first["certificate"]) == (backing.experiment, backing.certificates)
    assert first["fingerprints"] == {"rude": BATTERY.questions[0].fingerprint}
    assert [tuple(source) for source in study.run.sources] == [("live", "jev-1.14.0", server.url)]
    assert next(parse_lines(path.read_bytes().splitlines()))[2].moment <= datetime.now(UTC)
    assert (SECRET in path.read_text(encoding="utf-8"), "state" in first) == (text, text)


@pytest.mark.slow
@both
def test_the_logs_of_generated_batteries_route_as_they_say_without_their_text(target, server, tmp_path):
    @settings(max_examples=25, phases=[Phase.generate])
    @given(strategies.batteries(for_plugin=target == "dataclass").flatmap(strategies.runs))
    def check(run):
        battery, path = run.battery, tmp_path / "log.jsonl"
        path.unlink(missing_ok=True)
        with loaded(export(battery, target).text, tmp_path) as module:
            ask = getattr(module, Names(battery).ask)
            for row, record in enumerate(run.records):
                reply = {q.key: write_answer(q, run.columns[q.id].numbers(row)) for q in battery.questions}
                server.answer = lambda body, reply=reply: reply
                meta = {"meta": record.meta} if "meta" in inspect.signature(ask).parameters else {}
                state = record.state.values() if battery.fields else [record.state]
                finished(ask(*state, log_to=module.AnswerLog(path), **meta))
        if battery.policy.decisions:
            assert_routes_as_logged(battery, path)
        assert lines_of(path)[0]["fingerprints"] == {q.key: q.fingerprint for q in battery.questions}

    check()


def test_a_wording_with_very_small_and_large_numbers_is_logged_under_its_own_fingerprint(server, tmp_path):
    numbers = [sign * digits * 10.0**power for sign in (1, -1) for digits in (1, 1.25) for power in range(-12, 24)]
    question = Noul(key="rude", instructions={'Is "1e-05" \\': "1e+16", "limits": numbers})
    with loaded(export(BATTERY.replace(questions=[question]), "sdk").text, tmp_path) as module:
        module.ask_b("Hello", meta=META, log_to=module.AnswerLog(tmp_path / "log.jsonl"))
    assert lines_of(tmp_path / "log.jsonl")[0]["fingerprints"] == {"rude": question.fingerprint}


@pytest.mark.parametrize("value", [1, "1", "yes", " 120 ", "gold", SECRET, "", float("nan"), [1]])
def test_a_field_that_rules_read_in_several_ways_keeps_each_reading(value, server, tmp_path):
    field, path = Field(path="x"), tmp_path / "log.jsonl"
    tests = [compare(field, ">", 5), *(compare(field, "==", Constant(value=each)) for each in (True, "gold"))]
    tests.append(compare(field, "==", Field(path="y")))
    battery = BATTERY.replace(policy=policy(*(decision(f"d{n}", [(x, "a")], "b") for n, x in enumerate(tests))))
    with loaded(export(battery, "sdk").text, tmp_path) as module:
        for other in (value, "other"):
            module.ask_b("x", meta={"x": value, "y": other}, log_to=module.AnswerLog(path))
    assert_routes_as_logged(battery, path)
    assert SECRET not in path.read_text(encoding="utf-8")


@both
def test_answers_to_wording_that_was_edited_in_the_module_are_stale(target, server, tmp_path):
    with loaded(export(BATTERY, target).text.replace("Rude?", "Polite?"), tmp_path) as module:
        finished(module.ask_b("x", log_to=module.AnswerLog(tmp_path / "log.jsonl")))
    assert load_run(BATTERY, tmp_path / "log.jsonl").columns["rude"].stale.all()


@both
def test_a_failure_is_logged_without_the_servers_words_and_still_raised(target, server, tmp_path):
    path = tmp_path / "log.jsonl"
    with loaded(export(BATTERY, target).text, tmp_path) as module:
        server.fault = lambda _: Response(400, {"detail": f"{SECRET} is too long for {KEY}"})
        with pytest.raises(ts.TypeSafeAPIError):
            finished(module.ask_b(SECRET, log_to=module.AnswerLog(path)))
        server.fault, server.answer = None, lambda _: {"rude": {"type": "noul", "noul": 7}}
        with pytest.raises(module.BadReplyError):
            finished(module.ask_b(SECRET, log_to=module.AnswerLog(path)))
    errors = load_run(BATTERY, path).errors
    assert errors[0].endswith("(HTTP 400)") and errors[1] == "BadReplyError"
    assert SECRET not in path.read_text(encoding="utf-8") and KEY not in path.read_text(encoding="utf-8")


@both
def test_a_log_that_cannot_be_written_costs_no_decision(target, server, tmp_path, caplog):
    with loaded(export(BATTERY, target).text, tmp_path) as module:
        answers = finished(module.ask_b(SECRET, log_to=module.AnswerLog(tmp_path / "no" / "log.jsonl", text=True)))
    assert 0 <= answers.rude.value <= 1
    assert "Could not write to" in caplog.text and "FileNotFoundError" in caplog.text


_WRITER = """
import sys
from concurrent.futures import ThreadPoolExecutor
import b

def write(n):
    log = b.AnswerLog("log.jsonl", text=True, id=f"{sys.argv[1]}-{n}")
    log.append(b.LogEntry({"text": "x" * 997 * (n % 40)}, error="None"))

with ThreadPoolExecutor(4) as threads:
    list(threads.map(write, range(200)))
"""


@pytest.mark.slow
def test_threads_and_processes_share_a_file(tmp_path):
    (tmp_path / "b.py").write_text(export(BATTERY, "sdk").text, encoding="utf-8")
    with ThreadPoolExecutor(3) as threads:
        commands = [[sys.executable, "-c", _WRITER, name] for name in "abc"]
        list(threads.map(lambda command: subprocess.run(command, cwd=tmp_path, check=True), commands))
    assert len({line["id"] for line in lines_of(tmp_path / "log.jsonl")}) == 600


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize("kind", ["context", "dispatch", "step"])
def test_a_patterns_module_logs(kind, text, server, tmp_path):
    study, path = sample_study(kind), tmp_path / "log.jsonl"
    with loaded(export(study.battery, "sdk").text, tmp_path) as module:
        log = module.AnswerLog(path, text=text, id="c")
        for record in study.run.records.take(np.arange(3)):
            if kind == "context":
                module.classify(record.state, tmp_path, 120, record.meta, log_to=log)
            elif kind == "dispatch":
                module.call_for(**record.state, log_to=log)
            else:
                tools = dict.fromkeys(module.TOOL_ACTIONS, lambda _: "done")
                module.run_agent(record.state["history"], tools, meta=record.state | record.meta, log_to=log)
    assert_routes_as_logged(study.battery, path)
    assert (lines_of(path)[0]["id"], "state" in lines_of(path)[0]) == ("c/0" if kind == "step" else "c", text)


@pytest.mark.slow
def test_the_context_script_logs_a_failure_too(server, tmp_path):
    battery = sample_study("context").battery
    (tmp_path / "advise.py").write_text(export(battery, "sdk").text, encoding="utf-8")
    (tmp_path / "request").write_text(SECRET, encoding="utf-8")
    server.fault = lambda _: Response(400, {"detail": SECRET})
    assert tool("advise", "--input", "request", "--log", "log.jsonl", cwd=tmp_path)[0] == 3
    assert load_run(battery, tmp_path / "log.jsonl").errors == {0: "The service gave no usable reply (HTTP 400)."}
    assert SECRET not in (tmp_path / "log.jsonl").read_text(encoding="utf-8")


def test_a_sift_logs_its_stages_only_with_the_text(server, tmp_path):
    battery, run = sifting.sample()
    sifting.serve_sample(server)
    whole, bare = tmp_path / "whole.jsonl", tmp_path / "bare.jsonl"
    with loaded(export(battery, "sdk").text, tmp_path) as module:
        for log in (module.AnswerLog(whole, text=True), module.AnswerLog(bare)):
            results = [finished(module.sift_and_pick(fields_of(run.records[row]), log_to=log)) for row in range(4)]
    logged = Study.of(battery, load_run(battery, whole))
    assert [sifting.result_of(logged, row)["outcomes"] for row in range(4)] == [each["outcomes"] for each in results]
    assert [line["outcomes"] for line in lines_of(bare)] == [each["outcomes"] for each in results]
    assert not any(line.keys() & {"state", "stages"} for line in lines_of(bare))
    assert len(load_run(battery, bare)) == 4


@pytest.mark.slow
def test_the_flyte_task_decides_and_can_leave_the_text_out(server, tmp_path):
    meta = {"tier": SECRET, "amount": 5}
    records = Records.of(Record(f"r{n}", {"text": f"{SECRET} {n}", "note": SECRET}, meta=meta) for n in range(3))
    server.fault = lambda body: Response(400, {"detail": SECRET}) if body["state"]["text"].endswith("2") else None
    task = export(BATTERY, "flyte", backing=Backing("0123456789abcdef")).text
    code, output = run_flyte_task(task, records, tmp_path, text=False)
    assert code == 0, output
    *answered, failed = lines = lines_of(tmp_path / "recording.jsonl")
    rude = [made_up({"text": f"{SECRET} {n}"}, BATTERY.questions[0].body)["noul"] for n in range(2)]
    assert [line["outcomes"]["route"] for line in answered] == ["escalate" if p >= 0.5 else "auto" for p in rude]
    assert failed["error"].endswith("(HTTP 400)") and SECRET not in json.dumps(lines)
    assert {line["experiment"] for line in lines} == {"0123456789abcdef"}


@pytest.mark.parametrize("target", ["dataclass", "sdk", "flyte"])
@pytest.mark.parametrize("changes", [{}, {"fields": (), "text_state": True}])
def test_a_module_that_logs_imports_back(target, changes):
    battery = BATTERY.replace(**changes)
    [imported] = read_batteries(export(battery, target, backing=Backing("0" * 16)).text.encode(), "b.py")
    assert (write_json(imported.battery.canonical), list(imported.notes)) == (write_json(battery.canonical), [])


@pytest.mark.slow
def test_the_command_names_an_experiment_only_if_it_is_about_this_battery(cli, sample_folder, tmp_path):
    battery, recording, frozen = sample_folder / "battery.json", sample_folder / "recording.jsonl", tmp_path / "e.json"
    assert cli("share", battery, recording, "--out", frozen)[0] == 0
    arguments = ["--to", "sdk", "--experiment", frozen, "--recording", recording]
    fingerprint = json.loads(frozen.read_bytes())["fingerprint"]
    assert f'"experiment": "{fingerprint}"' in cli("export", battery, *arguments)[1]
    assert "Give the recording" in cli("export", battery, *arguments[:-2])[2]
    moved = json.loads(battery.read_bytes())
    moved["policy"]["thresholds"][0]["value"] /= 2
    (tmp_path / "moved.json").write_text(json.dumps(moved), encoding="utf-8")
    assert "frozen with other" in cli("export", tmp_path / "moved.json", *arguments)[2]
