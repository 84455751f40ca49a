import pytest

from batteries.base.paths import shipped
from batteries.formats.load import load_battery, load_run
from tests.support.exported import environment
from tests.support.standin import StandIn


@pytest.fixture
def server(isolated, monkeypatch, tmp_path):
    # Each ask() makes a client, which would load every root certificate. The stand-in speaks plain HTTP.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with StandIn() as started:
        for name, value in environment(started).items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.fixture(scope="session")
def sample_folder():
    return shipped("sample_data") / "support"


@pytest.fixture(scope="session")
def sample(sample_folder):
    return load_run(load_battery(sample_folder / "battery.json"), sample_folder / "recording.jsonl")
