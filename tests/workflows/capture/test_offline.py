import json
import os
import sys
from pathlib import Path

import pytest
from typesafe_sdk import TypeSafeAPIError, TypeSafeClient

import batteries
from batteries.backends import local
from batteries.workflows.capture import replay_of
from tests.support.capturing import QUESTIONS, body, capturing, lines, send
from tests.support.standin import Response

SAMPLES = Path(__file__).parents[3] / "sample_data"
REWORDED = QUESTIONS | {"leak": {"type": "noul", "instructions": "Is anything wet?"}}


def test_a_capture_replays_each_wording_and_nothing_is_sent(capture, standin, out, tmp_path):
    faults = [Response(503, {}), None, None]
    standin.fault = lambda _: faults.pop(0)
    asked = [body(), body(), body(questions=REWORDED)]
    live = [json.loads(send(capture.url, each)[2]) for each in asked]
    with capturing(tmp_path / "again.jsonl", replay_of(out)) as offline:
        for request, reply in zip(asked[1:], live[1:], strict=True):
            replayed = json.loads(send(offline.url, request, {})[2])
            assert (replayed["model"], replayed["answers"]) == (reply["model"], reply["answers"])
        for request, cause in [
            (body("Another note"), "no line with this state"),
            (body(questions={"leak": {"type": "noul", "instructions": "Leak?"}}), "no answer to “leak”"),
            (body(questions={"leak": {"type": "box"}}), "needs a “type”"),
        ]:
            status, _, content = send(offline.url, request)
            assert status == 422
            assert cause in json.loads(content)["detail"]
    with capturing(Path(os.devnull), replay_of(Path(f"{out}:2"))) as offline:
        assert [send(offline.url, request)[0] for request in asked[1:]] == [422, 200]
    assert len(standin.bodies) == 3
    assert [line["backend"] for line in lines(tmp_path / "again.jsonl")] == ["scripted"] * 5


def test_the_sdk_takes_a_samples_recording_for_the_service(out):
    script = SAMPLES / "support/recording.jsonl"
    questions = {q.key: q.body for q in batteries.load_battery(SAMPLES / "support/battery.json").questions}
    line = lines(script)[5]
    with capturing(out, replay_of(script)) as offline, TypeSafeClient(api_key="none", base_url=offline.url) as client:
        assert client.system_one(state=line["state"], questions=questions).request_id.startswith("offline_")
        assert [model.name for model in client.models.list().models] == ["jev-latest"]
        with pytest.raises(TypeSafeAPIError, match="no line with this state"):
            client.system_one(state="Unheard of", questions=questions)
    assert [each.get("answers") for each in lines(out)] == [line["answers"], None]


def test_a_patterns_further_requests_are_replayed(out):
    script = SAMPLES / "sift/recording.jsonl"
    stage = next(line for line in lines(script) if line.get("stages"))["stages"][-1]
    with capturing(out, replay_of(script)) as offline:
        _, _, content = send(offline.url, {"state": stage["state"], "questions": stage["questions"]})
    assert json.loads(content)["answers"] == stage["answers"]


@pytest.mark.slow
def test_the_local_model_answers_and_is_not_taken_for_jev(out):
    crew = {"crew": {"type": "choice", "criteria": {"plumber": "Water and pipes", "electrician": "Wires and lights"}}}
    with capturing(out, model := local.load("")) as offline:
        for note in ("The tap is leaking water.", "The lamp has no power."):
            send(offline.url, body(note, QUESTIONS | crew))
    assert [line["answers"]["crew"]["choice"] for line in lines(out)] == ["plumber", "electrician"]
    assert {(line["backend"], line["model"]) for line in lines(out)} == {("local", model.place)}


def test_only_a_capture_that_sends_requests_on_needs_a_file(cli):
    code, _, said = cli("capture", "--", sys.executable, "-c", "")
    assert code == 2 and "--out" in said
    code, _, said = cli("capture", "--script", SAMPLES / "step/recording.jsonl", "--", sys.executable, "-c", "")
    assert code == 0 and said.startswith("Answering at ")
