"""What an exported module says beyond its code is read whole, or refused. `released` has modules of release 0.2.0."""

from pathlib import Path

import pytest

from batteries.base.errors import BadInput
from batteries.formats.load import load_battery, read_batteries
from batteries.formats.python.write import write_module
from tests.formats.python.read.test_round_trip import assert_comes_back

RELEASED = Path(__file__).with_name("released")
BATTERY = load_battery(RELEASED / "battery.json")


def released(target="dataclass"):
    return (RELEASED / f"{target}.py.txt").read_text(encoding="utf-8")


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize("target", ["dataclass", "sdk"])
def test_a_module_of_the_first_release_keeps_its_meaning(target):
    assert_comes_back(BATTERY, released(target))


def test_its_facts_outlast_a_new_title_and_heading():
    text = edited(released(), 'The battery "Order triage", exported by Battery Designer.', "Our triage.")
    text = edited(text, "# Thresholds. Moving one", "# Moving one")
    assert_comes_back(BATTERY.replace(name="OrderTriage"), text)


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("acting on a, b", "acts on a and b", "Give each fact a line of its own"),
        ("acting on a, b", "acting on a and b", "Give each fact a line of its own"),
        ("acting on a, b", "acting on a, bb", "“bb”, which is not a question"),
        ("auto: automatic, acting on a, b.", "", "Add a line to its docstring"),
        ("is the record's field", "is the record's field called", "Give each fact a line of its own"),
        ("judged at 0.5", "judged at a half", "labels are judged at 0.5"),
    ],
)
def test_a_sentence_of_it_that_was_reworded_is_refused_with_what_to_do(old, new, advice):
    with pytest.raises(BadInput, match=advice):
        read_batteries(edited(released(), old, new).encode(), "old.py")


def test_docstrings_and_comments_of_a_module_can_be_reworded_freely():
    text = edited(write_module(BATTERY), "The first rule that holds gives the outcome.", "auto acts on a and b.")
    text = edited(text, "exported by Battery Designer", "ours")
    assert_comes_back(BATTERY, "\n".join(line for line in text.split("\n") if not line.startswith("#")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["a", "b"]', '"a and b"', "BATTERY_FACTS on line .* cannot be read"),
        ('"acts_on"', '"acting_on"', "cannot be read"),
        ('["a", "b"]', '["a", "bb"]', "“bb”, which is not a question"),
        ('["a", "b"]', '["a"] + ["b"]', "written out in full"),
        ("async def ask_", 'BATTERY_FACTS["name"] = "x"\nasync def ask_', "used nowhere else"),
        ('return "auto"', 'return "go"', "“go”.*Add it to the outcomes in BATTERY_FACTS"),
        ("def send_it(", "def route(", "names send_it, which the module lacks"),
    ],
)
def test_facts_that_do_not_parse_or_fit_are_refused(old, new, message):
    with pytest.raises(BadInput, match=message):
        read_batteries(edited(write_module(BATTERY), old, new).encode(), "new.py")
