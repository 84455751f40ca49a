"""A live run, and every export that sends requests, against a server that we did not write.

pytest tests/contract                   # the jevcompat mock, whatever the environment holds
pytest tests/contract --own-endpoint    # your key and endpoint: about 20 small requests
"""

import asyncio
import json
import subprocess

import numpy as np
import pytest

from batteries.base.paths import shipped
from batteries.data.wire import AnswerReader
from batteries.design.questions import Noul
from batteries.formats.exports import save_battery
from batteries.formats.load import load_battery, load_run
from batteries.workflows.export import export
from tests.support.exported import ask, decide, loaded, run_flyte_task, tool

pytestmark = pytest.mark.slow
#: Answers are not deterministic: repeats of a borderline record have been seen to differ by 0.1.
NOISE = 0.25


@pytest.fixture
def measure(cli, tmp_path):
    """Gives a live run of a sample's first record, with the model that the environment names."""

    def run(name):
        folder, paths = shipped("sample_data") / name, [tmp_path / each for each in ("b.json", "in.jsonl", "out.jsonl")]
        battery = load_battery(folder / "battery.json").replace(model=None)
        save_battery(battery, paths[0])
        records = load_run(battery, folder / "recording.jsonl").records.take([0])
        paths[1].write_text("".join(records.lines()), encoding="utf-8")
        code, _, said = cli("run", *paths[:2], "--out", paths[2], "--max-cost", 0.01)
        assert code == 0, said
        return load_run(battery, paths[2])

    return run


def assert_near_what_was_measured(run, nouls):
    measured = {q.key: run.columns[q.id].value[0] for q in run.battery.questions if isinstance(q, Noul)}
    assert measured and nouls == pytest.approx(measured, abs=NOISE)


def test_a_live_run_answers_every_question(measure):
    run = measure("support")
    assert not run.errors and np.all([column.answered for column in run.columns.values()]) and run.models


@pytest.mark.parametrize("target", ["dataclass", "sdk"])
def test_a_module_gets_the_measured_answers_and_passes_its_pinned_tests(target, measure, tmp_path):
    run = measure("support")
    text = export(run.battery, target, run).text
    with loaded(text, tmp_path) as module:
        answers = ask(module, run.battery, run.records[0].state)
        outcomes = decide(module, answers, run.records[0])
        nouls = {key: each.value for key, each in vars(answers).items() if isinstance(each, module.Noul)}
    assert_near_what_was_measured(run, nouls)
    assert list(outcomes) == [decision.name for decision in run.battery.policy.decisions]
    (tmp_path / "shipped.py").write_text(text, encoding="utf-8")
    (tmp_path / "test_it.py").write_text(export(run.battery, "pytest", run, module="shipped").text, encoding="utf-8")
    code, output = tool("pytest", "test_it.py", cwd=tmp_path)
    assert code == 0, output


def test_curl_gets_the_measured_answers(measure):
    run = measure("support")
    script = export(run.battery, "curl", run, state=run.records[0].state).text
    answers = json.loads(subprocess.run(["sh"], input=script.encode(), capture_output=True, check=True).stdout)[
        "answers"
    ]
    numbers = {
        q: AnswerReader(q).read(json.dumps(answers[q.key]).encode())
        for q in run.battery.questions
        if isinstance(q, Noul)
    }
    assert_near_what_was_measured(run, {question.key: each[0] for question, each in numbers.items()})


def test_the_flyte_task_records_the_measured_answers(measure, tmp_path):
    run = measure("support")
    code, output = run_flyte_task(export(run.battery, "flyte", run).text, run.records, tmp_path)
    assert code == 0, output
    again = load_run(run.battery, tmp_path / "recording.jsonl")
    assert not again.errors and again.sources == run.sources
    nouls = {q.key: again.columns[q.id].value[0] for q in run.battery.questions if isinstance(q, Noul)}
    assert_near_what_was_measured(run, nouls)


@pytest.mark.parametrize("kind", ["context", "dispatch", "step", "sift"])
def test_a_patterns_module_does_its_job(kind, measure, tmp_path):
    run = measure(kind)
    record = run.records[0]
    with loaded(export(run.battery, "sdk", run).text, tmp_path) as module:
        if kind == "context":
            advice = module.classify(record.state, tmp_path, 60)
            assert advice["intent"] is not None, advice["diagnostics"]
        elif kind == "dispatch":
            assert module.call_for(**record.state).outcome in run.battery.policy.decisions[0].names
        elif kind == "step":
            turn = module.next_turn(record.state["history"], 0, meta=record.state | record.meta)
            assert turn.outcome in run.battery.policy.decision("move").names
        else:
            assert asyncio.run(module.sift_and_pick(record.state | record.meta))["evidence"]
