import pytest

from tests.support.capturing import capturing


@pytest.fixture
def out(tmp_path):
    return tmp_path / "capture.jsonl"


@pytest.fixture
def capture(standin, out):
    """A capture that forwards to the stand-in."""
    with capturing(out) as running:
        yield running
