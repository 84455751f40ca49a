import pytest

from batteries.data.answers import Reply, Run, Source
from batteries.design.models import is_alias
from batteries.engine.requests import main_requests
from tests.support.running import BATTERY, LATE, parcels

VERSIONS = ["jev-1.14.0", "typesafe/jev-1.14", "typesafe-ai/jev-1.13.0", "system.ai.typesafeai-jev-1-14-0"]


@pytest.mark.parametrize(
    "name", ["jev-latest", "~typesafe/jev-latest", "jev-2.0-preview", "typesafe-ai/jev", "laya-rl-agent", "qwen35-4b"]
)
def test_a_name_without_a_version_is_an_alias(name):
    assert is_alias(name)


@pytest.mark.parametrize("name", [*VERSIONS, "typesafe/jev-1.14-20261014", "jevcompat-mock-0.1"])
def test_a_name_with_a_version_is_not(name):
    assert not is_alias(name)


@pytest.mark.parametrize(
    ("asked", "answered", "pinned"),
    [
        *(("jev-latest", version, version) for version in VERSIONS),
        ("kev-0.3", "kev-0.3", "kev-0.3"),
        ("jev-latest", "jevcompat-mock-0.1", None),
        ("english", "laya-rl-agent", None),
        ("typesafe/jev-1.14", "typesafe/jev-1.14-20261014", None),
    ],
)
def test_only_a_name_that_can_be_asked_for_is_pinned(asked, answered, pinned):
    battery, records = BATTERY.replace(model=asked, questions=[LATE]), parcels(1)
    replies = [
        Reply(request, Source("live", answered), {"late": (1, 1)}) for request in main_requests(battery, records)
    ]
    assert Run.of(battery, records, replies).measured_model == pinned
