import json
import os
import pty
import resource
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count

import pytest

from batteries.workflows.capture.program import environment_for
from tests.support.capturing import BATTERIES, body, lines, send, started

COUNTS_SIGNALS = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, wanted := {signal.SIGINT, signal.SIGTERM})
print(os.environ["TYPESAFE_BASE_URL"], flush=True)
while (number := signal.sigwait(wanted)) == signal.SIGINT:
    print("interrupted", flush=True)
sys.exit(7)
"""


def test_the_command_has_its_own_arguments_streams_environment_and_exit_code(standin, out):
    script = "import json, os, sys; print(json.dumps([sys.argv[1:], input(), dict(os.environ)])); sys.exit(42)"
    command = [sys.executable, "-c", script, "--out", "--", "a b"]
    direct, done = (
        subprocess.run(each, input="typed\n", capture_output=True, text=True, env=os.environ)
        for each in (command, [BATTERIES, "capture", "--out", out, "--", *command])
    )
    arguments, typed, environment = json.loads(done.stdout)
    assert (done.returncode, arguments, typed) == (42, ["--out", "--", "a b"], "typed")
    changed = {name for name, _ in environment.items() ^ json.loads(direct.stdout)[2].items()}
    assert changed - {"no_proxy", "NO_PROXY"} == {"TYPESAFE_BASE_URL"}
    assert "No request came" in done.stderr


def test_a_command_that_is_killed_ends_as_in_a_shell(cli, standin, out):
    assert cli("capture", "--out", out, "--", "sh", "-c", "kill -9 $$")[0] == 137


def test_the_environment_gains_a_key_only_offline_and_loopback_skips_the_proxy():
    assert environment_for({}, "url", offline=False) == {"TYPESAFE_BASE_URL": "url"}
    assert environment_for({}, "url", offline=True)["TYPESAFE_API_KEY"] == "none"
    given = {"TYPESAFE_API_KEY": "mine", "HTTP_PROXY": "proxy", "NO_PROXY": "intranet"}
    changed = environment_for(given, "url", offline=True)
    assert changed["TYPESAFE_API_KEY"] == "mine"
    assert changed["no_proxy"] == changed["NO_PROXY"] == "intranet,127.0.0.1"


def test_signals_reach_the_command_and_it_is_served_to_its_end(standin, out):
    with started("--out", out, "--", sys.executable, "-c", COUNTS_SIGNALS, start_new_session=True) as (process, url):
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        assert send(url, body())[0] == 200
        process.terminate()
        assert process.wait() == 7
        assert "1 request: 1 answered." in process.stderr.read()


def test_ctrl_c_reaches_the_command_once(standin, out):
    keyboard, terminal = pty.openpty()
    options = {"start_new_session": True, "preexec_fn": lambda: os.open(os.ttyname(terminal), os.O_RDWR)}
    with started("--out", out, "--", sys.executable, "-c", COUNTS_SIGNALS, **options) as (process, url):
        os.write(keyboard, b"\x03")
        assert process.stdout.readline() == "interrupted\n"
        assert send(url, body())[0] == 200
        process.terminate()
        assert (process.wait(), process.stdout.read()) == (7, "")
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.slow
def test_no_answer_that_was_given_is_lost_to_a_kill(standin, out):
    numbers, given = count(), []

    def ask():
        with suppress(OSError, HTTPException):
            while send(url, body(note := str(next(numbers))))[0] == 200:
                given.append(note)
                if len(given) > 100:
                    process.kill()

    with started("--out", out) as (process, url), ThreadPoolExecutor(8) as pool:
        for each in [pool.submit(ask) for _ in range(8)]:
            each.result()
    with started("--out", out) as (process, url):
        send(url, body("after"))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert len(given) > 100
    assert {*given, "after"} <= {line["state"]["note"] for line in lines(out)}


def test_a_file_that_cannot_grow_stays_whole_and_the_loss_is_told(standin, out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    with started("--out", out, preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}) as (process, url):
        assert [send(url, body())[0] for _ in range(3)] == [200] * 3
        process.terminate()
        assert (process.wait(), len(lines(out))) == (1, 1)
        assert "2 lines could not be written" in process.stderr.read()


def test_bad_input_runs_nothing_and_leaves_no_file(cli, standin, out, tmp_path):
    touch = ["--", "touch", tmp_path / "ran"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["--port", taken.getsockname()[1], *touch], "already in use"),
            (["--port", 70_000, *touch], "from 1 to 65535"),
            (["--script", out, *touch], "another file of this command"),
            (["--script", tmp_path / "absent", *touch], "No such file"),
            (["--", "python app.py"], "without quotes"),
            (["--out", tmp_path, *touch], "Is a directory"),
            (["--out", tmp_path / "absent/capture.jsonl", *touch], "No such file"),
        ]:
            code, _, told = cli("capture", "--out", out, *arguments)
            assert (code, cause in told) == (2, True), told
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(autouse=True)
def interruptible():
    """A test run in the background ignores Ctrl-C, and its children would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
