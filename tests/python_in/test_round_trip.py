"""Export then import gives the same battery."""

from hypothesis import given, settings

from batteries.formats.battery_json import write_json
from batteries.formats.load import read_batteries
from batteries.formats.python_out import write_module
from tests.strategies import batteries


def assert_comes_back(battery, text):
    [imported] = read_batteries(text.encode(), "exported.py")
    assert not imported.notes and not imported.unread
    # As text, because dictionaries in another order are equal in Python but not to the model.
    assert write_json(imported.battery.canonical) == write_json(battery.canonical)


@settings(max_examples=120)
@given(batteries())
def test_an_exported_module_imports_as_the_same_battery(battery):
    assert_comes_back(battery, write_module(battery))
