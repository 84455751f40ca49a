"""The Flyte task file, run in Flyte's local mode: it pays, fails and stops as the app does."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import httpx2
import numpy as np
import pytest
import typesafe_sdk as ts

from batteries.backends.faults import Kind, fault_of
from batteries.data.answers import LIVE, Source
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.engine.requests import requests_for
from batteries.formats.exports import save_battery
from batteries.formats.load import load_run
from batteries.workflows.export import export
from tests.support.builders import run_of
from tests.support.exported import loaded, run_flyte_task
from tests.support.standin import KEY, Response, StandIn, refusal

pytestmark = pytest.mark.slow
BATTERY = Battery(name="B", model="jev-1.14.0", fields=["text"], questions=[Noul(key="rude", instructions="Rude?")])


def numbered(count):
    return Records.of(Record(str(n), {"text": f"record {n}"}) for n in range(count))


def test_it_writes_a_recording_that_report_reads_and_a_refused_record_fails_alone(sample, server, tmp_path, cli):
    battery = sample.battery.replace(model="jev-1.13.0")
    [field] = battery.fields
    records = [
        Record(record.id, record.state | {"unsent": row}, record.expect, record.meta)
        for row, record in enumerate(sample.records.take(np.arange(9)))
    ]
    records = Records.of([*records, Record("lacking", {"internal_note": "Never send this"})])
    faults = {
        records[3].state[field]: Response(400, {"detail": f"Too long for {KEY}"}),
        records[5].state[field]: Response(403, "<html>Blocked</html>"),
        records[6].state[field]: Response(200, {"model": "jev-1.13.0", "usage": {}, "answers": {}}),
    }
    server.fault = lambda body: faults.get(body["state"][field])
    code, output = run_flyte_task(export(battery, "flyte").text, records, tmp_path, batch_size=4)
    assert code == 0, output

    previewed = [request.body() for request in requests_for(battery, records) if not request.problem]
    assert sorted(map(json.dumps, server.bodies)) == sorted(map(json.dumps, previewed)) and len(previewed) == 9
    run = load_run(battery, tmp_path / "recording.jsonl")
    assert run.records.ids == records.ids
    assert run.sources == (Source(LIVE, "jev-1.13.0", server.url),)
    assert run.records[1].meta["unsent"] == 1 and run.records[1].expect == records[1].expect
    assert list(run.errors) == [3, 5, 6, 9] and run.errors[3] == "400 Too long for [key]" and field in run.errors[9]
    save_battery(battery, tmp_path / "battery.json")
    _, out, _ = cli("report", tmp_path / "battery.json", tmp_path / "recording.jsonl", "--json")
    outcomes = json.loads(out)["decisions"][battery.policy.decisions[0].name]["outcomes"]
    assert sum(outcomes[name] for name in battery.policy.decisions[0].names) == 6


def test_with_no_credit_it_stops_and_fails_but_keeps_what_was_paid_for(server, tmp_path):
    server.fault = lambda _: refusal(402, "billing_error", "No credit") if len(server.bodies) > 30 else None
    code, output = run_flyte_task(export(BATTERY, "flyte").text, numbered(200), tmp_path, batch_size=20)
    assert code != 0 and "402 No credit" in output, output
    assert set(Counter(map(json.dumps, server.bodies)).values()) == {1} and len(server.bodies) <= 30 + 32
    run = load_run(BATTERY, Path(re.findall(r"answers so far are in (\S+\.jsonl)", output)[-1]))
    assert len(run) == 200 and run.columns["rude"].answered.sum() == 30


def test_it_waits_out_a_rate_limit(server, tmp_path):
    server.rate = 20
    code, output = run_flyte_task(export(BATTERY, "flyte").text, numbered(200), tmp_path, batch_size=50)
    assert code == 0, output
    assert load_run(BATTERY, tmp_path / "recording.jsonl").columns["rude"].answered.all()
    assert len(server.answered) == 200


def test_it_asks_the_measured_endpoint_with_that_hosts_own_secret(server, tmp_path):
    battery = BATTERY.replace(fields=(), text_state=True)
    with StandIn() as gateway:
        gateway.key = "the-gateways-key"
        run = replace(run_of(battery, [{}]), sources=(Source(LIVE, "jev-1.14.0", gateway.url),))
        text = export(battery, "flyte", run).text
        code, output = run_flyte_task(text, numbered(1), tmp_path, API_KEY_FOR_127_0_0_1=gateway.key)
    assert code == 0, output
    assert [body["state"] for body in gateway.answered] == ["record 0"] and not server.headers
    assert load_run(battery, tmp_path / "recording.jsonl").endpoint == gateway.url


def test_it_stops_for_just_the_refusals_that_stop_the_app(tmp_path):
    refusals = [
        *((status, {"detail": "No"}) for status in (301, 400, 401, 402, 403, 404, 405, 413, 415, 422, 500, 529)),
        (400, {"detail": {"error_type": "api_usage_error", "message": "Unknown model: x"}}),
        (400, {"detail": {"error_type": "max_tokens_exceeded"}}),
        (400, {"error": {"message": "Over the model's context", "code": 400}}),
        (403, "<html>Blocked</html>"),
        (403, {"error": {"message": "Key limit exceeded", "code": 403}}),
        (403, {"error": {"message": "Your input was flagged", "code": 403}}),
        (422, {"detail": "unknown model 'x'"}),
        (422, {"detail": [{"loc": ["body", "model"], "msg": "Not allowed"}]}),
        (422, {"detail": [{"loc": ["body", "state", "model"], "msg": "Not allowed"}]}),
    ]
    with loaded(export(BATTERY, "flyte").text, tmp_path) as task:
        for status, body in refusals:
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            stops_the_app = fault_of(status, {}, content, str).kind is Kind.FATAL
            assert task.stops_the_run(ts.TypeSafeAPIError(status, body, httpx2.Headers())) == stops_the_app, body
