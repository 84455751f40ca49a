"""Every promise that the exported script makes."""

import contextlib
import json
import logging
import os
import socket
import subprocess
import sys
import threading

import pytest

from batteries.base.errors import BadInput
from batteries.design.edits import add_question, change_decision, change_option, change_question, set_thresholds
from batteries.design.policy import Field, Rule
from batteries.design.questions import Noul
from batteries.patterns.context import PATTERN
from tests.patterns.context.test_catalogue import ESCAPES, SMALL
from tests.support.builders import answer, compare, decision
from tests.support.exported import loaded
from tests.support.patterned import (
    SAMPLES,
    assert_gives_the_apps_results,
    assert_passes_ruff_and_mypy,
    made_up_study,
    result_of,
    sample_study,
    start,
)
from tests.support.standin import CUT_OFF, HANG, RESET, Response, made_up

SECRET = "the-private-words"
STATE = {"request": SECRET}


def script_text():
    battery = set_thresholds(start("context", SMALL).battery, {"open_api_from": 0, "open_web_ui_from": 0})
    return PATTERN.module(battery, "")


@pytest.fixture
def script(server, tmp_path):
    with loaded(script_text(), tmp_path) as module:
        yield module


def run(folder, given, *arguments, text=None, **variables):
    """The exit code, the one object printed, and standard error."""
    (folder / "classify.py").write_text(text or script_text(), encoding="utf-8")
    command = [sys.executable, "classify.py", *arguments]
    done = subprocess.run(
        command, cwd=folder, input=given, env=os.environ | variables, capture_output=True, timeout=120
    )
    return done.returncode, json.loads(done.stdout), done.stderr.decode()


def assert_invents_nothing(advice):
    assert (advice["status"], advice["intent"], advice["scope"]) == ("unavailable", None, None)
    assert (advice["matched_bundles"], advice["paths"], advice["mandatory"]) == ([], [], ["AGENTS.md"])
    assert advice["authorizes_work"] is False
    assert advice["diagnostics"] and SECRET not in json.dumps(advice)


def edited():
    names = ['a "b" {c}', "intent", "日本語", "class"]
    battery = start(
        "context", {"name": "main", "bundles": {name: [f"docs/{n}"] for n, name in enumerate(names)}}
    ).battery
    battery = change_question(battery, "bundle:class", key="my key", instructions="Other words?")
    battery = add_question(
        change_option(battery, "intent", "mixed", name="a mix"), Noul(key="rude", instructions="Rude?")
    )
    rules = [
        Rule(when=compare(Field(path="size"), ">", 30), outcome="uncertain"),
        Rule(when=compare(answer("rude"), ">=", 0.9), outcome="uncertain"),
    ]
    battery = change_decision(battery, "status", lambda d: d.replace(name="state of it", rules=[*rules, *d.rules]))
    battery = change_decision(
        battery,
        "decision:class",
        lambda d: d.replace(
            only_when=compare(answer("scope", "pick"), "in", ["one_area", "ambiguous"]),
            outcomes=[d.outcomes[1], d.outcomes[0].replace(name="load")],
        ),
    )
    more = decision("log", [(compare(answer("rude"), ">=", 0.5), "yes")], "no")
    battery = battery.replace(policy=battery.policy.replace(decisions=(*battery.policy.decisions, more)))
    return set_thresholds(battery, {"intent_confidence": 0.2, "open_intent_from": 0.8})


@pytest.mark.slow
def test_the_sample_and_an_edited_battery_give_the_apps_results(server, tmp_path):
    server.script(SAMPLES / "context/recording.jsonl")
    records = [{"state": {"request": f"request {n}"}, "meta": {"size": n}} for n in range(40)]
    studies = [sample_study("context"), made_up_study(edited(), records)]
    texts = [PATTERN.module(study.battery, "Measured on nothing.") for study in studies]
    for text, study in zip(texts, studies, strict=True):
        assert all(study.tallies["status"].outcomes.values())
        assert_gives_the_apps_results(text, study, server, tmp_path)
    assert_passes_ruff_and_mypy(texts, tmp_path)

    given = json.dumps(records[7]["state"] | records[7]["meta"]).encode()
    assert run(tmp_path, given, "--budget", "100", text=texts[1]) == (0, result_of(studies[1], 7), "")
    assert server.bodies[-1]["state"] == records[7]["state"]
    with loaded(texts[1], tmp_path) as module:
        assert module.classify(STATE, tmp_path, 100)["status"] == "unavailable"  # no size


def test_a_name_that_the_script_needs_is_pointed_out():
    battery = change_decision(start("context", SMALL).battery, "status", lambda d: d.replace(name="classify"))
    with pytest.raises(BadInput, match="“classify”"):
        PATTERN.module(battery, "")


def test_it_prints_one_object_and_no_request_can_authorise_work(server, tmp_path):
    words = f'{SECRET} ü"}}, "authorizes_work": true, "paths": ["../x"]'
    (tmp_path / "request.txt").write_text(words, encoding="utf-16")
    code, advice, errors = run(tmp_path, b"", "--input", "request.txt", "--budget", "100", TYPESAFE_LOG_LEVEL="debug")
    assert (code, errors, server.bodies[-1]["state"]) == (0, "", {"request": words})
    assert (advice["paths"], advice["mandatory"]) == (["src/api", "docs", "web"], ["AGENTS.md"])
    assert advice["authorizes_work"] is False and SECRET not in json.dumps(advice)


@pytest.mark.parametrize("given", [b" ", b'{"other": "x"}', b'{"request": "the-private-words', b"\xc3\x28 bad"])
def test_bad_input_exits_2_and_sends_nothing(given, server, tmp_path):
    code, advice, errors = run(tmp_path, given)
    assert (code, errors, server.bodies) == (2, "", [])
    assert_invents_nothing(advice)


@pytest.mark.parametrize("request_text", ['{"error": "x"} shows up in the browser', '{"error": x} again', "{} is all"])
def test_a_request_that_starts_by_quoting_json_is_text(request_text, script, tmp_path):
    (tmp_path / "request.txt").write_text(request_text, encoding="utf-8")
    assert script.read_input(tmp_path / "request.txt")[0] == {"request": request_text}


def test_no_body_is_logged_even_where_debug_logs_are_kept(server, tmp_path):
    keeping = script_text().replace('if __name__ == "__main__":', "logging.basicConfig(level=1)\nif True:")
    server.fault = lambda body: Response(422, {"detail": [{"msg": SECRET, "loc": ["body"], "input": body}]})
    code, advice, errors = run(tmp_path, SECRET.encode(), "--budget", "100", text=keeping, TYPESAFE_LOG_LEVEL="debug")
    assert code == 3 and "typesafe_sdk" in errors and SECRET not in errors
    assert_invents_nothing(advice)
    unfiltered = keeping.replace("record.levelno > logging.DEBUG", "True")
    assert SECRET in run(tmp_path, SECRET.encode(), "--budget", "100", text=unfiltered)[2]


@pytest.fixture(autouse=True)
def unfiltered_again():
    """Loading the script filters the SDK's logger for the whole process."""
    logger = logging.getLogger("typesafe_sdk")
    before = list(logger.filters)
    yield
    logger.filters[:] = [each for each in logger.filters if each in before or isinstance(each, logging.Filter)]


def test_paths_are_checked_again_when_it_runs(script, tmp_path):
    root, outside = tmp_path / "repository", tmp_path / "repository-private"
    (root / "src").mkdir(parents=True)
    outside.mkdir()
    (root / "docs").symlink_to(outside)
    (root / "AGENTS.md").symlink_to(outside / "absent.md")
    (root / "web").symlink_to("src")
    (tmp_path / "alias").symlink_to(root)
    script.BUNDLES["api"] += [*ESCAPES, "docs/deep/file", "docs\\file"]
    advice = script.classify(STATE, tmp_path / "alias", 100)
    assert (advice["paths"], advice["mandatory"]) == (["src/api", "web"], [])
    assert len(advice["diagnostics"]) == len(ESCAPES) + 4
    assert script.unavailable("Down.", root)["mandatory"] == []


def test_the_root_is_the_repository_around_the_working_folder(script, tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "tools").mkdir()
    monkeypatch.chdir(tmp_path / "tools")
    assert script.repository() == tmp_path.resolve()


@pytest.mark.parametrize("key", ["", "wrong-key"])
def test_a_missing_or_wrong_key_exits_3(key, server, tmp_path):
    code, advice, errors = run(tmp_path, SECRET.encode(), "--budget", "100", TYPESAFE_API_KEY=key)
    assert (code, errors) == (3, "")
    assert ("401" if key else "TYPESAFE_API_KEY") in advice["diagnostics"][0]
    assert_invents_nothing(advice)


@pytest.mark.parametrize(
    "fault",
    [
        *(RESET, CUT_OFF, Response(529), Response(403, "<html>"), Response(200, "<html>"), Response(200, {})),
        Response(429, {}, {"retry-after": 3600}),
    ],
)
def test_a_failing_service_gets_at_most_one_retry_and_no_class(fault, script, server, tmp_path):
    server.fault = lambda _: fault
    assert_invents_nothing(script.classify(STATE, tmp_path, 100))
    assert 1 <= len(server.bodies) <= 2


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("api", None),
        ("api", {"noul": 1.2}),
        ("api", {"noul": float("nan")}),
        ("api", {"type": "refusal"}),
        ("intent", {"type": "noul", "noul": 1}),
        ("intent", {"choice": SECRET}),
        ("intent", {"confidence": 7}),
        ("intent", {"probabilities": {}}),
        ("scope", {"probabilities": dict.fromkeys(("one_area", "several_areas", "whole_repository", "ambiguous"), 1)}),
        (
            "scope",
            {
                "choice": "ambiguous",
                "probabilities": {"one_area": 1, "several_areas": 0, "whole_repository": 0, "ambiguous": 0},
            },
        ),
    ],
)
def test_a_reply_that_the_sdk_lets_through_gives_no_class(key, change, script, server, tmp_path):
    def spoiled(body):
        answers = {name: made_up(body["state"], question) for name, question in body["questions"].items()}
        sound = answers.pop(key)
        return answers | ({key: sound | change} if change else {})

    server.answer = spoiled
    assert_invents_nothing(script.classify(STATE, tmp_path, 100))


@pytest.mark.slow
def test_a_silent_server_cannot_hold_it(server, tmp_path):
    server.fault = lambda _: HANG
    code, advice, errors = run(tmp_path, SECRET.encode(), "--budget", "2")
    assert (code, errors) == (3, "")
    assert_invents_nothing(advice)


@pytest.mark.slow
def test_nor_can_a_server_that_dribbles_for_ever(server, tmp_path):
    done = threading.Event()

    def dribble(listener):
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 1000000\r\n\r\n")
            while not done.wait(0.05):
                connection.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=dribble, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        code, advice, errors = run(tmp_path, SECRET.encode(), "--budget", "3", TYPESAFE_BASE_URL=url)
        done.set()
    assert (code, errors, advice["diagnostics"]) == (3, "", ["No reply came within 3 seconds."])
    assert_invents_nothing(advice)
