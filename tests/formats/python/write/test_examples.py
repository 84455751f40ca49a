"""Examples go out through the real plugin and the real SDK, and come back in."""

import json

import pytest

from batteries.engine.requests import request_for_state
from batteries.formats.battery_json import write_json
from batteries.formats.load import read_batteries
from batteries.workflows.export import export
from tests.support.examples import with_examples
from tests.support.exported import ask, loaded, tool

BATTERY = with_examples().replace(model="jev-1.14.0")


@pytest.mark.parametrize("target", ["dataclass", "sdk"])
def test_examples_are_sent_as_previewed_and_imported_again(target, server, tmp_path):
    text, state = export(BATTERY, target).text, {"text": "Hello"}
    with loaded(text, tmp_path) as module:
        ask(module, BATTERY, state)
    assert json.dumps(server.bodies.pop()) == json.dumps(request_for_state(BATTERY, state).body())
    [imported] = read_batteries(text.encode(), "exported.py")
    assert not imported.notes and not imported.unread
    assert write_json(imported.battery.canonical) == write_json(BATTERY.canonical)


def test_examples_are_stored_in_a_battery_file():
    [imported] = read_batteries(write_json(BATTERY).encode(), "battery.json")
    assert imported.battery == BATTERY
    assert imported.battery.wording_fingerprint == BATTERY.wording_fingerprint


def test_examples_stand_apart_from_the_dataclass_in_code_that_is_formatted(tmp_path):
    text = export(BATTERY, "dataclass").text
    assert '    queue: Choice[Queue] = field(metadata={"criteria": QUEUE_CRITERIA})\n' in text
    (tmp_path / "tickets.py").write_text(text, encoding="utf-8")
    code, said = tool("ruff", "format", "--diff", "--isolated", "--line-length=120", "tickets.py", cwd=tmp_path)
    assert code == 0, said
