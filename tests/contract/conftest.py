"""The server of the contract tests: the `jevcompat` mock on loopback, or with --own-endpoint the environment's."""

import os
import socket
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

#: Read on import, since every test starts with these variables cleared.
_OWN = {name: value for name, value in os.environ.items() if name.startswith("TYPESAFE_")}


def pytest_addoption(parser):
    parser.addoption(
        "--own-endpoint",
        action="store_true",
        help="make paid requests with TYPESAFE_API_KEY, to TYPESAFE_BASE_URL or else TypeSafe",
    )


@pytest.fixture(scope="package")
def variables(request):
    """The environment that names the server."""
    if request.config.getoption("--own-endpoint", False):
        yield _OWN
        return
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    key, program = "contract-key-0123456789", Path(sysconfig.get_path("scripts"), "jevcompat")
    command = [program, "mock", "--host", "127.0.0.1", "--port", str(port), "--key", key]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as mock:
        try:
            _wait_for(mock, port)
            yield {"TYPESAFE_BASE_URL": f"http://127.0.0.1:{port}", "TYPESAFE_API_KEY": key, "no_proxy": "127.0.0.1"}
        finally:
            mock.terminate()


def _wait_for(mock, port):
    deadline = time.monotonic() + 60
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert mock.poll() is None and time.monotonic() < deadline, "The jevcompat mock did not start."
        time.sleep(0.05)


@pytest.fixture(autouse=True)
def endpoint(isolated, variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
