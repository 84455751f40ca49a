"""Export then import gives the same battery."""

import pytest
from hypothesis import given, settings

from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.formats.battery_json import write_json
from batteries.formats.load import load_battery, read_batteries
from batteries.formats.python.write import write_module
from batteries.formats.python.write.sdk import sdk_module
from tests.support.builders import answer, compare, decision, policy
from tests.support.strategies import batteries


def assert_comes_back(battery, text):
    [imported] = read_batteries(text.encode(), "exported.py")
    assert not imported.notes and not imported.unread
    # As text, because dictionaries in another order are equal in Python but not to the model.
    assert write_json(imported.battery.canonical) == write_json(battery.canonical)


@settings(max_examples=80)
@given(batteries())
@pytest.mark.slow
def test_an_exported_module_imports_as_the_same_battery(battery):
    assert_comes_back(battery, write_module(battery))


@settings(max_examples=40)
@given(batteries(for_plugin=False))
@pytest.mark.slow
def test_a_module_exported_for_the_sdk_imports_as_the_same_battery(battery):
    assert_comes_back(battery, sdk_module(battery).text())


def test_a_question_called_self_does_not_make_methods_decisions():
    battery = Battery(name="B", questions=[Choice(key="self", options=[Option(name="A"), Option(name="B")])])
    assert_comes_back(battery, sdk_module(battery).text())


def test_edits_to_an_exported_module_are_read(shared):
    battery = load_battery(shared / "recordings/support_triage/battery.py")
    text = write_module(battery).replace("REFUND = 0.6", "REFUND = 0.7").replace("Cannot tell", "No telling")
    [imported] = read_batteries(text.encode(), "exported.py")
    assert imported.battery.policy.values["REFUND"] == 0.7
    assert imported.battery.by_key["queue"].options[-1].description == "No telling from the message."


def test_code_that_is_added_to_an_exported_module_is_read():
    rules = policy(decision("route", [(compare(answer("hot"), ">=", "cut"), "review")], "auto"), cut=0.5)
    battery = Battery(name="B", questions=[Noul(key="hot", instructions="Hot?")])
    [moved] = read_batteries(f"{write_module(battery.replace(policy=rules))}CUT = 0.9\n".encode(), "b.py")
    assert moved.battery.policy.values == {"cut": 0.9}
    own = "def decide(t: B):\n    return 'a' if t.hot.at(0.5) else 'b'\n"
    [added] = read_batteries((write_module(battery) + own).encode(), "b.py")
    assert [each.names for each in added.battery.policy.decisions] == [("a", "b")]


def test_rules_are_left_out_if_the_plumbing_under_them_was_edited(shared):
    text = sdk_module(load_battery(shared / "recordings/support_triage/battery.py")).text()
    [imported] = read_batteries(text.replace("self.value >= threshold", "self.value > threshold").encode(), "sdk.py")
    assert not imported.battery.policy.decisions
    assert imported.notes[0].startswith("route() at line")
