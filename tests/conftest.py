import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from batteries.cli import main
from batteries.store.workspace import Workspace
from tests.support.standin import StandIn

NO_SHARED = "../shared is absent"

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
# Hypothesis also draws constants from the modules that are loaded, so examples would depend on earlier tests.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the user's workspace, key or endpoint."""
    for name in [name for name in os.environ if name.startswith(("TYPESAFE_", "BATTERIES_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BATTERIES_WORKSPACE", str(tmp_path / "workspace.duckdb"))


@pytest.fixture
def workspace(isolated):
    opened = Workspace.at()
    yield opened
    opened.release()


@pytest.fixture
def standin(isolated, monkeypatch):
    """A loopback System One server, which the environment names along with its key."""
    with StandIn() as server:
        monkeypatch.setenv("TYPESAFE_BASE_URL", server.url)
        monkeypatch.setenv("TYPESAFE_API_KEY", server.key)
        yield server


@pytest.fixture(scope="session")
def shared():
    """Reference data that the project may read but not contain."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip(NO_SHARED)
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command in this process; gives its exit code, standard output and standard error."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


def pytest_configure():
    """A shell starts a background job with Ctrl-C ignored, which the programs that tests interrupt would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a missing tool fails its tests. Only the reference data may be absent, and the summary then says so."""
    report = yield
    if os.environ.get("CI") and report.skipped and NO_SHARED not in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", f"CI may skip no test. {report.longrepr[2]}"
    return report
