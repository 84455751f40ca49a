"""Exported code sends and refuses as the app does, at the endpoint that was measured."""

import asyncio
import json
import os
import subprocess
from dataclasses import replace
from threading import Event

import pytest
import typesafe_sdk as ts

from batteries.backends.endpoint import Endpoint
from batteries.backends.live import Live
from batteries.base.errors import BadInput
from batteries.data.answers import LIVE, Source
from batteries.data.field_values import lookup, read_number
from batteries.design.battery import Battery
from batteries.design.policy import Field
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.requests import request_for_state
from batteries.formats.exports import save_battery
from batteries.formats.load import load_battery, read_batteries
from batteries.workflows.export import export
from tests.support.builders import compare, decision, policy, run_of
from tests.support.exported import ask, loaded
from tests.support.patterned import sample_study
from tests.support.standin import KEY, Response, StandIn, made_up, refusal

both = pytest.mark.parametrize("target", ["dataclass", "sdk"])
RUNGS = [Option(name=name, description=f"It is {name}") for name in ("low", "mid", "high")]
BATTERY = Battery(
    name="Mixed",
    model="jev-1.14.0",
    questions=[
        Noul(key="rude", instructions="Is it rude?"),
        Choice(key="team", instructions="Which team?", options=[Option(name="a"), Option(name="b")]),
        Score(key="harm", instructions="How bad?", options=RUNGS),
    ],
)
LARGE = Battery(name="Large", questions=[Noul(key=f"q{n}", instructions=f"{n}? " + "請" * 9000) for n in range(25)])


def apps_reply(battery, state):
    [reply] = [
        each for batch in Live(Endpoint.at()).answer([request_for_state(battery, state)], Event()) for each in batch
    ]
    return reply


def measured_at(endpoint, battery=BATTERY):
    return replace(run_of(battery, [{}]), sources=(Source(LIVE, "jev-1.14.0", endpoint),))


def curl(text, folder):
    (folder / "ask.sh").write_bytes(text.encode())
    return subprocess.run(["sh", "ask.sh"], cwd=folder, env=os.environ, capture_output=True, text=True)


@both
def test_a_reply_that_the_app_fails_raises(target, server, tmp_path):
    spoilers = [
        ("rude", {"noul": -3}),
        ("rude", {"type": "refusal"}),
        ("team", {"choice": "a", "probabilities": {"a": 0, "b": 1}}),
        ("team", {"choice": "a", "probabilities": {"a": 1, "c": 0}}),
        ("team", {"confidence": 7}),
        ("harm", {"score": 0.1, "probabilities": {"0": 0.05, "1": 0.05, "2": 0.9}}),
        ("harm", {"legend": {"0": "It is high", "1": "It is mid", "2": "It is low"}}),
    ]
    sound = {question.key: made_up("x", question.body) for question in BATTERY.questions}
    with loaded(export(BATTERY, target).text, tmp_path) as module:
        for key, change in spoilers:
            server.answer = lambda _, key=key, change=change: sound | {key: sound[key] | change}
            assert f"“{key}”" in apps_reply(BATTERY, "x").error
            with pytest.raises(module.BadReplyError, match=key):
                ask(module, BATTERY, "x")
        server.answer = lambda _: sound | {"team": sound["team"] | {"confidence": float("nan")}}
        with pytest.raises((module.BadReplyError, ts.TypeSafeError)):
            ask(module, BATTERY, "x")


@pytest.mark.parametrize("target", ["dataclass", "sdk", "curl"])
def test_a_battery_over_the_limit_goes_in_the_apps_requests(target, server, tmp_path):
    assert not apps_reply(LARGE, "x").error and len(server.bodies) > 2
    apps, server.bodies = server.bodies, []
    text = export(LARGE, target, state="x").text
    if target == "curl":
        assert len(list(map(json.loads, curl(text, tmp_path).stdout.splitlines()))) == len(apps)
    else:
        with loaded(text, tmp_path) as module:
            answers = ask(module, LARGE, "x")
        assert [each.value for each in vars(answers).values()] == [
            made_up("x", q.body)["noul"] for q in LARGE.questions
        ]
    assert json.dumps(server.bodies) == json.dumps(apps)


@both
@pytest.mark.parametrize("too_large", [refusal(400, "max_tokens_exceeded"), Response(413, {"detail": "Too many"})])
def test_a_request_that_another_server_finds_too_large_is_halved_as_in_the_app(target, too_large, server, tmp_path):
    server.fault = lambda body: too_large if len(body["questions"]) > 1 else None
    assert not apps_reply(BATTERY, "x").error
    apps, server.bodies = server.bodies, []
    with loaded(export(BATTERY, target, measured_at(server.url)).text, tmp_path) as module:
        ask(module, BATTERY, "x")
    assert json.dumps(server.bodies) == json.dumps(apps)


def test_a_module_carries_only_what_its_battery_needs():
    text = export(BATTERY, "sdk").text
    assert not [name for name in ("send_in_parts", "ENDPOINT", "lookup", "Undecided") if name in text]


@pytest.mark.parametrize("target", ["dataclass", "sdk", "curl"])
def test_the_measured_endpoint_is_asked_and_gets_no_key_but_its_own(target, server, tmp_path, monkeypatch):
    with StandIn() as gateway:
        gateway.key = None
        text = export(BATTERY, target, measured_at(gateway.url), state="x").text
        assert KEY not in text

        def send():
            if target == "curl":
                assert curl(text, tmp_path).returncode == 0
            else:
                with loaded(text, tmp_path) as module:
                    ask(module, BATTERY, "x")
            return gateway.headers[-1]["authorization"]

        assert send() == "Bearer none"  # the environment's key is for the environment's server
        monkeypatch.setenv("TYPESAFE_BASE_URL", f"{gateway.url}/")
        monkeypatch.setenv("TYPESAFE_API_KEY", "the-gateways-key")
        assert send() == "Bearer the-gateways-key"
    assert not server.headers


def test_a_server_that_needs_a_key_is_not_asked_until_the_environment_names_it(server, tmp_path):
    address = server.url.replace("http:", "https:")
    run = measured_at(address)
    refused = pytest.raises(ts.TypeSafeError, match=f"Set TYPESAFE_BASE_URL to {address}")
    with loaded(export(BATTERY, "sdk", run).text, tmp_path) as module, refused:
        ask(module, BATTERY, "x")
    done = curl(export(BATTERY, "curl", run).text, tmp_path)
    assert done.returncode and f"set TYPESAFE_BASE_URL to {address}" in done.stderr and not server.headers


def test_a_gateways_model_is_not_asked_of_typesafe_when_no_run_has_the_address(server, tmp_path, monkeypatch):
    battery = BATTERY.replace(model="typesafe/jev-1.14")
    server.models[battery.model] = "jev-1.14.0"
    script = export(battery, "curl").text
    assert "api.typesafe.ai" not in script and curl(script, tmp_path).returncode == 0
    with loaded(export(battery, "sdk").text, tmp_path) as module:
        ask(module, battery, "x")
        monkeypatch.delenv("TYPESAFE_BASE_URL")
        with pytest.raises(ts.TypeSafeError, match="Set TYPESAFE_BASE_URL"):
            module.open_client()
    assert "is not set" in curl(script, tmp_path).stderr and len(server.answered) == 2


def test_a_reply_from_a_client_of_ones_own_can_be_checked_and_read(server, tmp_path):
    with loaded(export(BATTERY, "sdk").text, tmp_path) as module, ts.TypeSafeClient() as client:
        response = client.system_one("x", module.QUESTIONS, model=module.MODEL)
        assert module.read_answers(module.checked(response, module.QUESTIONS)) == ask(module, BATTERY, "x")


@pytest.mark.parametrize("kind", ["context", "dispatch", "sift", "step"])
def test_a_patterns_module_asks_the_measured_endpoint(kind, server, tmp_path):
    run = replace(sample_study(kind).run, sources=(Source(LIVE, "jev-1.14.0", server.url),))
    text = export(run.battery, "sdk", run).text
    assert f'ENDPOINT = "{server.url}"' in text
    assert text.count("TypeSafeClient(") == 1 and "TypeSafeClient(base_url=ENDPOINT" in text


@pytest.mark.parametrize("address", ["https://me:secret@127.0.0.1", "https://127.0.0.1/?key=secret", "secret\nx = 1"])
def test_an_address_that_may_hold_a_key_is_never_written(address):
    with pytest.raises(BadInput, match="endpoint") as refused:
        export(BATTERY, "sdk", measured_at(address))
    assert "secret" not in str(refused.value)


def test_a_battery_saved_with_its_run_keeps_the_endpoint_and_imports_again(tmp_path):
    save_battery(BATTERY, tmp_path / "b.py", measured_at("http://127.0.0.1:8000"))
    assert 'ENDPOINT = "http://127.0.0.1:8000"' in (tmp_path / "b.py").read_text(encoding="utf-8")
    assert load_battery(tmp_path / "b.py").canonical == BATTERY.canonical


def test_the_dataclass_module_asks_the_pinned_model_through_any_client(server, tmp_path):
    async def twice(module):
        async with ts.AsyncTypeSafeClient(headers={"x-client": "mine"}) as client:
            return [await module.ask_mixed(text, client=client) for text in "xy"]

    with loaded(export(BATTERY, "dataclass").text, tmp_path) as module:
        asyncio.run(twice(module))
    assert [headers["x-client"] for headers in server.headers] == ["mine", "mine"]
    assert [body["model"] for body in server.bodies] == ["jev-1.14.0"] * 2


@both
def test_fields_are_read_as_the_app_reads_them(target, tmp_path):
    route = decision("route", [(compare(Field(path="amount"), ">", 1000), "review")], "auto")
    battery = Battery(name="B", questions=BATTERY.questions[:1], policy=policy(route))
    with loaded(export(battery, target).text, tmp_path) as module:
        answers, cells = module.B(module.Noul(0.5)), ["1,250.00", "$900", "1.250,00", "1,250", "lots"]
        outcomes = [module.decide(answers, {}, {"Amount": cell})["route"] for cell in cells]
        with pytest.raises(module.Undecided, match="amount is 'lots'"):
            module.route(answers, "lots")
    numbers = [read_number(lookup("amount", {"Amount": cell})) for cell in cells]
    assert outcomes == ["undecided" if n is None else "review" if n > 1000 else "auto" for n in numbers]
    assert outcomes[:2] == ["review", "auto"]


SENDS_TEXT = """
from typesafe_sdk import Noul, TypeSafeClient

QUESTIONS = {"rsvp": Noul(instructions="Is the guest coming?")}

def route(text: str, other):
    reply = TypeSafeClient().system_one(state=STATE, questions=QUESTIONS)
    return "seat" if reply.nouls["rsvp"].noul >= 0.8 else "review"
"""


@pytest.mark.parametrize(
    ("state", "is_text"),
    [
        *((state, True) for state in ("text", "text.strip()[:500]", 'f"Guest: {other}"', '"Guest: " + other', '"Hi"')),
        *((state, False) for state in ("other", '{"text": text}', "text.split()")),
    ],
)
def test_the_importer_knows_a_state_that_is_text(state, is_text):
    [imported] = read_batteries(SENDS_TEXT.replace("STATE", state).encode(), "mine.py")
    assert imported.battery.text_state == is_text


@both
def test_code_that_sends_a_bare_string_is_measured_and_shipped_with_one(target, server, cli, tmp_path):
    (tmp_path / "mine.py").write_text(SENDS_TEXT.replace("STATE", "text").replace(", other", ""))
    (tmp_path / "replies.csv").write_text("id,text\n1,We would love to come\n2,Sorry we are away that week\n")
    battery, recording = tmp_path / "mine.py", tmp_path / "run.jsonl"
    assert cli("run", battery, tmp_path / "replies.csv", "--out", recording)[0] == 0
    assert sorted(body["state"] for body in server.bodies) == ["Sorry we are away that week", "We would love to come"]
    code, text, notes = cli("export", battery, "--to", target, "--recording", recording)
    assert code == 0 and "Measured on 2 records" in notes and "not measured" not in notes
    with loaded(text, tmp_path) as module:
        ask(module, load_battery(battery), "We would love to come")
    assert server.bodies[-1]["state"] == "We would love to come"
    assert read_batteries(text.encode(), "exported.py")[0].battery.text_state


def test_a_record_of_several_fields_is_not_guessed_to_be_one_text():
    with pytest.raises(BadInput, match="one text"):
        request_for_state(BATTERY.replace(text_state=True), {"subject": "Hi", "body": "Help"})
