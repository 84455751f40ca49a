"""Runs on servers that name no version, and what a run may do to a recording."""

import json
import os
import signal
from collections import Counter
from datetime import timedelta

import pytest

from batteries.backends.base import RunStopped
from batteries.backends.cached import keys_of
from batteries.backends.runner import ask
from batteries.base.paths import shipped
from batteries.data.answers import LIVE, Source, rows_by_cause
from batteries.engine.requests import main_requests
from batteries.formats.load import load_battery, load_run
from batteries.store import journal
from batteries.store.cache import Cache
from batteries.workflows.live import live_backend
from batteries.workflows.pinning import model_warning, version_to_pin
from batteries.workflows.run import run
from tests.support.running import BATTERY, LATE, TEAM, TONE, only_for, parcels, write_inputs
from tests.support.standin import Response, made_up

ENGLISH = BATTERY.replace(model="english")
FIREWALL = Response(403, "<html>")


@pytest.fixture
def laya(standin, workspace):
    """A server whose replies have one name, whichever model is asked."""
    standin.models = dict.fromkeys(("english", "multilingual"), "laya-rl-agent")
    return standin


def times_asked(server):
    return Counter(Counter(body["state"]["text"] for body in server.answered).values())


def results(path):
    return Counter("answers" in json.loads(line) for line in path.read_text().splitlines())


def test_models_that_answer_under_one_name_share_nothing(laya):
    with pytest.raises(RunStopped):
        run(ENGLISH, parcels(20), max_cost=0.0002)
    laya.bodies.clear()
    run(BATTERY.replace(model="multilingual"), parcels(20))
    assert len(laya.bodies) == 20


@pytest.mark.parametrize("name", ["typesafe-ai/jev", "jev-latest", "anything"])
def test_an_echoed_alias_is_asked_afresh_by_each_finished_run(standin, workspace, name):
    standin.models, battery = {name: name}, BATTERY.replace(model=name)
    # What an earlier release cached under such a name is not used either.
    keys = [key for request in main_requests(battery, parcels(5)) for key in keys_of(request)]
    Cache(workspace, standin.url).add(name, dict.fromkeys(keys, (0.0, 1.0)))
    for _ in range(2):
        answers = run(battery, parcels(5))
    assert times_asked(standin) == {2: 5} and not workspace.rows("FROM journal")
    assert "an alias" in model_warning(battery, answers.sources)


@pytest.mark.parametrize(
    ("asked", "answered", "pinned", "warning"),
    [
        (None, ["jev-1.14.0"], "jev-1.14.0", "Name jev-1.14.0"),
        ("jev-1.14.0", ["jev-1.14.0"], None, None),
        (None, ["jevcompat-mock-0.1"], None, "jev-latest is an alias"),
        ("jev-1.14.0", ["laya-rl-agent"], None, "laya-rl-agent, an alias"),
        (None, ["jev-1.13.0", "jev-1.14.0"], None, "More than one model"),
    ],
)
def test_only_a_name_that_can_be_asked_for_is_pinned(asked, answered, pinned, warning):
    battery, sources = BATTERY.replace(model=asked), [Source(LIVE, model) for model in answered]
    assert version_to_pin(battery, sources) == pinned
    assert warning in model_warning(battery, sources) if warning else model_warning(battery, sources) is None


@pytest.mark.parametrize("options", [[], ["--no-cache"]])
def test_a_capped_command_gets_further_each_time_on_any_server(cli, laya, tmp_path, options):
    command = *write_inputs(tmp_path, 30, ENGLISH), *options
    code, _, said = cli(*command, "--max-cost", 0.0002)
    assert code == 1 and "again to resume" in said
    assert cli(*command, "--estimate")[1].startswith(f"{30 - len(laya.answered)} requests")
    assert [cli(*command, "--max-cost", 0.0002)[0] for _ in range(2)][-1] == 0
    assert times_asked(laya) == {1: 30} and results(tmp_path / "out.jsonl") == {True: 30}
    assert cli(*command)[0] == 0 and times_asked(laya) == {2: 30}
    assert not list(tmp_path.glob(".*")) and (tmp_path / "workspace.duckdb").exists() == (not options)


def test_the_api_resumes_after_ctrl_c_and_hands_over_what_a_stopped_run_had(laya):
    laya.fault = lambda body: os.kill(os.getpid(), signal.SIGINT) if len(laya.bodies) == 5 else None
    laya.latency = 0.01
    with pytest.raises(KeyboardInterrupt):
        run(ENGLISH, parcels(60), concurrency=1)
    assert len(laya.answered) < 60
    assert run(ENGLISH, parcels(60)).counts.answered == 60 and times_asked(laya) == {1: 60}
    with pytest.raises(RunStopped) as stopped:
        run(ENGLISH, parcels(60), max_cost=0.0002, cache=False)
    assert stopped.value.answers.counts.answered == len(laya.answered) - 60 > 0


def test_failures_can_be_retried_alone_but_not_for_ever(laya, monkeypatch):
    laya.fault, clock = only_for("parcel 2", FIREWALL), journal.now()
    for hours, requests in ((0, 5), (23, 6), (25, 11)):
        monkeypatch.setattr(journal, "now", lambda hours=hours: clock + timedelta(hours=hours))
        assert run(ENGLISH, parcels(5)).counts.failed == 1 and len(laya.bodies) == requests


def test_a_truncated_answer_is_told_each_time_and_paid_for_once_in_a_run(cli, standin, tmp_path):
    answers = {question.key: made_up("", question.body) for question in BATTERY.questions}
    cut = Response(200, {"model": "jev-1.14.0", "answers": answers, "usage": {"truncated": True}})
    standin.fault = lambda body: {"parcel 0": cut, "parcel 1": FIREWALL}.get(body["state"]["text"])
    for requests in (3, 4):
        said = cli(*write_inputs(tmp_path, 3))[2]
        assert "cut to fit the model for 1 record" in said and len(standin.bodies) == requests


def test_a_good_recording_is_replaced_neither_by_errors_nor_by_less(cli, standin, tmp_path):
    command, out, script = write_inputs(tmp_path, 20), tmp_path / "out.jsonl", tmp_path / "script.jsonl"
    assert cli(*command)[0] == 0
    good = out.read_text()
    standin.fault = lambda body: FIREWALL
    code, _, said = cli(*command, "--no-cache")
    assert code == 1 and "left as it was" in said
    script.write_text(good.replace("parcel", "letter"))
    assert cli(*command, "--script", script)[0] == 1 and not list(tmp_path.glob("*partial*"))

    script.write_text(good)
    write_inputs(tmp_path, 20, BATTERY.replace(questions=[LATE.replace(instructions="Early?"), TEAM, TONE]))
    assert "20 stale" in cli(*command, "--script", script)[2]
    standin.fault = only_for("parcel 7", FIREWALL)
    assert "out.partial-2.jsonl" in cli(*command, "--no-cache")[2]
    assert out.read_text() == good and results(tmp_path / "out.partial-2.jsonl") == {True: 19, False: 1}

    standin.fault = None
    assert cli(*command)[0] == 0 and out.read_text() != good


def test_a_recording_is_replaced_by_one_that_fails_on_no_more(cli, standin, tmp_path):
    standin.fault = only_for("parcel 1", FIREWALL)
    for size in (3, 5):
        assert cli(*write_inputs(tmp_path, size))[0] == 1
        assert results(tmp_path / "out.jsonl") == {True: size - 1, False: 1}


def test_failures_that_differ_only_in_their_request_id_have_one_cause(cli, standin, tmp_path):
    standin.fault = lambda body: Response(422, {"detail": [{"loc": ["body", "state"], "msg": "Not allowed"}]})
    errors = ask(BATTERY, parcels(40), live_backend(cache=False)).errors
    assert len(set(errors.values())) == 40 and list(rows_by_cause(errors).values()) == [list(range(40))]
    said = cli(*write_inputs(tmp_path, 40))[2]
    assert said.count("Not allowed") == 1 and "So did 39 more" in said and "0 of 40 records answered" in said


def test_a_capped_run_of_several_stages_pays_for_no_request_twice(laya):
    folder = shipped("sample_data") / "sift"
    battery = load_battery(folder / "battery.json")
    battery, records = battery.replace(model="english"), load_run(battery, folder / "recording.jsonl").records
    records = records.take(range(12))
    run(battery, records)
    needed, stops = len(laya.answered), 0
    for _ in range(needed):
        try:
            answers = run(battery, records, concurrency=1, max_cost=0.0003)
            break
        except RunStopped:
            stops += 1
    assert stops and answers.counts.answered == 12 and len(laya.answered) == 2 * needed
