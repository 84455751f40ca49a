import json
import time
from dataclasses import replace
from email.utils import formatdate
from threading import Event

import pytest

from batteries.backends.base import RunStopped
from batteries.backends.endpoint import Endpoint
from batteries.backends.faults import fault_of
from batteries.backends.live import check_connection
from batteries.backends.pacing import QUICK, Budget
from batteries.backends.runner import ask, replies_for
from batteries.backends.throttle import Gate, Pace
from batteries.data.records import Record, Records
from batteries.data.request import DOLLARS_PER_TOKEN
from batteries.design.questions import Noul, Option
from batteries.engine.requests import requests_for
from batteries.formats.load import load_battery, load_run
from batteries.store import runs, truncations, versions
from tests.support.running import BATTERY, HASTY, LATE, TEAM, live, only_for, parcels
from tests.support.standin import CUT_OFF, HANG, RESET, Response, StandIn, refusal


def test_one_request_for_each_record_with_the_previewed_body(standin):
    records, seen = parcels(40), []
    run = ask(BATTERY, records, live(), lambda done, total: seen.append((done, total)))
    previewed = [request.body() for request in requests_for(BATTERY, records)]
    assert sorted(map(json.dumps, standin.bodies)) == sorted(map(json.dumps, previewed))
    assert (run.origin, run.errors, seen[-1]) == ("live · jev-1.14.0", {}, (40, 40))


def test_real_answers_arrive_as_recorded(standin, shared):
    folder = shared / "recordings/support_triage"
    standin.script(folder / "recording.jsonl")
    battery = load_battery(folder / "questions.json")
    recorded = load_run(battery, folder / "recording.jsonl")
    run = ask(battery, recorded.records, live())
    assert run.measured_model == "jev-1.13.0"
    assert all((run.columns[q].matrix == column.matrix).all() for q, column in recorded.columns.items())


def choice(pick, probabilities):
    return {"type": "choice", "choice": pick, "confidence": 0.5, "probabilities": probabilities}


@pytest.mark.parametrize(
    ("pick", "probabilities"),
    [
        ("a", {"a": 0.7, "b": 0.29}),
        ("o0", {"o0": 0.18} | {f"o{n}": 0.02 for n in range(1, 40)}),
        ("b", {"a": 0, "b": 1}),
        ("b", {"a": 0.4, "b": 0.4, "c": 0.2}),
        ("b", {"a": 0.5, "b": 0.49, "c": 0.01}),
        ("c", dict.fromkeys("abc", 0.33)),
    ],
)
def test_odd_but_sound_replies_are_kept_as_received(standin, pick, probabilities):
    battery = BATTERY.replace(questions=[TEAM.replace(options=[Option(name=name) for name in probabilities])])
    standin.answer = lambda body: {"team": choice(pick, dict(reversed(probabilities.items())))}
    numbers = ask(battery, parcels(1), live()).columns["team"].numbers(0)
    assert numbers == (list(probabilities).index(pick), 0.5, *probabilities.values())


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(403, "<html>Blocked</html>"), "A firewall blocked the request"),
        (Response(400, {"detail": "Too many levels"}), "“Too many levels”"),
        (refusal(400, "api_usage_error", "Empty key"), "“Empty key”"),
        (Response(422, {"detail": [{"loc": ["body", "state"], "msg": "Bad", "input": "parcel 1"}]}), "body.state: Bad"),
        (Response(403, {"error": {"code": 403, "message": "Flagged"}}), "“Flagged”"),
        (Response(422, {"detail": [{"loc": ["body", "state", "model"], "msg": "Bad"}]}), "body.state.model: Bad"),
        (Response(400, {"message": "No", "error_type": "invalid"}), "“No”"),
        (Response(200, {"error": {"message": "Upstream"}}), "not a whole System One reply"),
    ],
)
def test_a_refused_record_fails_alone_with_one_sentence(standin, response, cause):
    standin.fault = only_for("parcel 1", replace(response, headers={"x-typesafe-request-id": "req_7"}))
    run = ask(BATTERY, parcels(3), live())
    assert list(run.errors) == [1] and len(standin.bodies) == 3
    assert cause in run.errors[1] and run.errors[1].endswith("; request id req_7.")
    assert "parcel" not in run.errors[1] and "<" not in run.errors[1]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (refusal(401, "authentication_error"), "key is missing or was not accepted"),
        (refusal(403, "authentication_error"), "key is missing or was not accepted"),
        (refusal(402, "billing_error"), "no credit"),
        (refusal(400, "api_usage_error", "Unknown model: jev-9"), "does not know the model"),
        (Response(404, "<html>"), "no System One server"),
        (Response(403, {"error": {"code": 403, "message": "Key limit exceeded"}}), "“Key limit exceeded”"),
        (Response(422, {"detail": "unknown model 'englsh'; choose one of english"}), "does not know the model"),
        (Response(422, {"detail": [{"loc": ["body", "model"], "msg": "Not allowed"}]}), "does not know the model"),
    ],
)
def test_what_dooms_every_record_stops_the_run_with_the_requests_in_flight(standin, response, cause):
    standin.fault = lambda body: response
    with pytest.raises(RunStopped, match=f"{cause}.*request id req_"):
        ask(BATTERY, parcels(100), live(concurrency=4))
    assert 1 <= len(standin.bodies) <= 4


def test_answers_in_flight_are_handed_over_when_credit_runs_out(standin):
    standin.latency = 0.05
    standin.fault = lambda body: refusal(402, "billing_error") if len(standin.bodies) > 20 else None
    replies = []
    with pytest.raises(RunStopped):
        for batch in replies_for(BATTERY, parcels(500), live()):
            replies += batch
    assert len(replies) == len(standin.answered) == 20


@pytest.mark.parametrize(
    "fault", [RESET, HANG, CUT_OFF, Response(500), Response(529), Response(429), Response(200, "{")]
)
def test_passing_faults_are_retried(standin, fault):
    standin.fault = lambda body: fault if len(standin.bodies) == 1 else None
    run = ask(BATTERY, parcels(1), live(replace(HASTY, timeout=0.5)))
    assert (run.errors, len(standin.answered)) == ({}, 1)


def test_a_batch_is_patient_and_one_record_is_not(standin):
    standin.fault = lambda body: Response(500)
    assert "HTTP 500" in ask(BATTERY, parcels(1), live()).errors[0]
    assert len(standin.bodies) == 8
    assert "HTTP 500" in ask(BATTERY, parcels(1), live(QUICK)).errors[0]
    assert len(standin.bodies) == 10


def test_a_long_outage_stops_the_run_instead_of_failing_every_record(standin):
    standin.fault = lambda body: Response(500)
    with pytest.raises(RunStopped, match="Nothing has been answered"):
        ask(BATTERY, parcels(100_000), live(replace(HASTY, outage=0.2)))


def test_an_endpoint_that_was_never_reached_stops_the_run(monkeypatch):
    with StandIn() as gone:
        monkeypatch.setenv("TYPESAFE_BASE_URL", gone.url)
    with pytest.raises(RunStopped, match="cannot be reached"):
        ask(BATTERY, parcels(100), live())


def test_retry_after_is_honoured(standin):
    times = []

    def busy_once(body):
        times.append(time.monotonic())
        return Response(429, headers={"retry-after": "0.3"}) if len(times) == 1 else None

    standin.fault = busy_once
    assert not ask(BATTERY, parcels(5), live(concurrency=1)).errors
    assert times[1] - times[0] >= 0.3
    standin.fault = lambda body: Response(429, headers={"retry-after": "7200"})
    with pytest.raises(RunStopped, match=r"a wait of 2\.0 h"):
        ask(BATTERY, parcels(5), live())


def test_forms_of_retry_after():
    def wait(**headers):
        return fault_of(429, {name.replace("_", "-"): value for name, value in headers.items()}, b"", str).wait

    assert wait(retry_after="2", retry_after_ms="150") == 0.15
    assert 50 < wait(retry_after=formatdate(time.time() + 60, usegmt=True)) <= 60
    assert [wait(retry_after=text) for text in ("soon", "nan", "-1")] == [None, None, 0]


def test_concurrency_falls_under_a_rate_limit_and_recovers():
    gate = Gate(32)
    for _ in range(32):
        gate.narrow(32)
    assert gate.limit == 24
    for _ in range(100):
        gate.narrow(gate.limit)
    assert gate.limit == 1
    for _ in range(400):
        gate.widen()
    assert gate.limit == 32


def test_the_pace_follows_what_a_window_admitted_but_not_scattered_refusals():
    pace = Pace()
    turns = [pace.turn(100 + n / 1000) for n in range(110)]
    assert not any(pace.refused(turn, 1, 100.2) for turn in turns[20:100:16])
    assert [pace.refused(turn, 1, 100.2) for turn in turns[105:]] == [False] * 4 + [True]
    for now, rate in ((101.2, 97), (111.2, 194)):
        first, second = pace.turn(now), pace.turn(now)
        assert 1 / (second.at - first.at) == pytest.approx(rate)


def test_a_rate_limit_fails_no_record(standin):
    standin.rate = 100
    assert not ask(BATTERY, parcels(120), live()).errors
    assert len(standin.answered) == 120


def test_the_spending_cap_is_never_passed(standin):
    cap, replies = 20_000 * DOLLARS_PER_TOKEN, []
    with pytest.raises(RunStopped, match="spending cap"):
        for batch in replies_for(BATTERY, parcels(500), live(budget=Budget(cap))):
            replies += batch
    assert 18_000 < sum(reply.input_tokens for reply in replies) <= 20_000
    assert len(replies) == len(standin.bodies)


def test_a_close_cap_holds_when_bills_are_far_above_their_estimates(standin):
    answers = {"late": {"type": "noul", "noul": 1}}
    reply = Response(200, {"model": "jev-1.14.0", "answers": answers, "usage": {"input_tokens": 3000}})
    standin.fault = lambda body: reply
    with pytest.raises(RunStopped, match="spending cap"):
        ask(BATTERY.replace(questions=[LATE]), parcels(50), live(budget=Budget(10_000 * DOLLARS_PER_TOKEN)))
    assert len(standin.bodies) == 3


def test_the_cap_holds_when_dense_text_follows_prose(standin):
    def billed_by_density(body):
        text = body["state"]["text"]
        tokens = 300 + (len(text) // 2 if text.startswith("9f") else len(text) // 5)
        answers = {"late": {"type": "noul", "noul": 1}}
        return Response(200, {"model": "jev-1.14.0", "answers": answers, "usage": {"input_tokens": tokens}})

    standin.fault, standin.latency, replies = billed_by_density, 0.02, []
    texts = ["the parcel is late " * 100, *[f"9f{n:01998x}" for n in range(60)]]
    records = Records.of(Record(str(n), {"text": text}) for n, text in enumerate(texts))
    backend = live(budget=Budget(25_000 * DOLLARS_PER_TOKEN))
    with pytest.raises(RunStopped, match="spending cap"):
        for batch in replies_for(BATTERY.replace(questions=[LATE]), records, backend):
            replies += batch
    assert 23_000 < sum(reply.input_tokens for reply in replies) <= 25_000 and len(replies) == len(standin.bodies)


@pytest.mark.parametrize("said", [{"usage": {"truncated": True}}, {"usage": {"truncated": 2}}, {"truncated": True}])
def test_a_server_that_cut_the_text_is_heard(standin, workspace, said):
    reply = {"model": "laya-rl-agent", "answers": {"late": {"type": "noul", "noul": 1}}}
    standin.fault = lambda body: Response(200, reply | (said if "1" in body["state"]["text"] else {"truncated": False}))
    battery, records = BATTERY.replace(questions=[LATE]), parcels(3)
    run_id = runs.start(workspace, versions.create(workspace, battery), "set", "live")
    runs.add_replies(workspace, run_id, [reply for batch in replies_for(battery, records, live()) for reply in batch])
    assert truncations.listing(workspace, run_id, slice(0, 9)) == {
        1: "The server says that the model read only a part of the text."
    }


def test_a_battery_too_large_for_one_request_is_split(standin):
    battery = BATTERY.replace(questions=[Noul(key=f"q{n}", instructions=f"{n} " + "word " * 8000) for n in range(10)])
    [reply] = [reply for batch in replies_for(battery, parcels(1), live()) for reply in batch]
    assert [len(body["questions"]) for body in standin.bodies] == [5, 5]
    assert len(reply.answers) == 10 and reply.input_tokens > 64_000 and len(json.loads(reply.body)) == 2


RELAYED = {"error": {"message": 'HTTP 400: {"detail":{"error_type":"max_tokens_exceeded"}}', "code": 400}}


@pytest.mark.parametrize("too_large", [Response(413), Response(400, RELAYED)])
def test_a_server_with_lower_limits_gets_smaller_parts(standin, too_large):
    standin.fault = lambda body: too_large if len(body["questions"]) > 1 else None
    run = ask(BATTERY, parcels(1), live())
    assert all(column.answered[0] for column in run.columns.values())


def test_a_state_too_large_fails_alone(standin):
    run = ask(BATTERY, Records.of([Record("long", "word " * 40_000), Record("short", "word")]), live())
    assert list(run.errors) == [0] and "too large" in run.errors[0]
    assert run.columns["late"].answered.tolist() == [False, True]


def test_a_record_without_a_field_fails_unsent(standin):
    records = Records.of([Record("1", {"a": "x", "b": "y"}), Record("2", {"a": "x"})])
    run = ask(BATTERY.replace(fields=["a", "b"]), records, live())
    assert "no field “b”" in run.errors[1] and len(standin.bodies) == 1


def test_stopping_keeps_every_answer_that_was_paid_for(standin):
    stop = Event()
    standin.latency = 0.05
    standin.fault = lambda body: stop.set() if len(standin.bodies) > 40 else None
    replies = [reply for batch in replies_for(BATTERY, parcels(5000), live(), stop=stop) for reply in batch]
    assert 40 < len(replies) == len(standin.answered) < 5000


def test_the_connection_test_names_the_version(standin):
    assert check_connection(Endpoint.at(), "jev-latest").source.model == "jev-1.14.0"
    with pytest.raises(RunStopped, match="does not know the model"):
        check_connection(Endpoint.at(), "jev-0")
