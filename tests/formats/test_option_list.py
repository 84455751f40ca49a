import pytest

from batteries.base.errors import BadInput
from batteries.formats.option_list import read_option_list, read_options


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a\t"two\r\nlines, ""quoted"""\r\nb\t\r\n', {"a": 'two\nlines, "quoted"', "b": None}),
        ('a\t"Where is it?" and the like\nb\tx', {"a": '"Where is it?" and the like', "b": "x"}),
        ("Name\tDescription\na\tx\nb\t2\ty\t\t", {"a": "x", "b": "y"}),
        ("```text\n1. a: x\n2) b\n```", {"a": "x", "b": None}),
        ('"a, b", "c"', {"a, b": None, "c": None}),
        ("1,000\n2,000", {"1,000": None, "2,000": None}),
        (
            "REFUND \ncard_arrival,\n\t\"lost card\",\n'pin';",
            dict.fromkeys(["REFUND", "card_arrival", "lost card", "pin"]),
        ),
        ('"a": "x, y",\n"b": "z",', {"a": "x, y", "b": "z"}),
        ("[\n  'a, b',\n  'c',\n]", {"a, b": None, "c": None}),
        ('["REFUND ", "b"]', {"REFUND": None, "b": None}),
        ("Categories:\n- a\n- b", {"a": None, "b": None}),
        ("name\nclass\naddress", {"name": None, "class": None, "address": None}),
        ("team\na\nb\nA: x", {"a": "x", "b": None}),
        ("food, drink\nbed, bath", {"food, drink": None, "bed, bath": None}),
    ],
)
def test_a_list_as_people_copy_it(text, expected):
    assert {option.name: option.description for option in read_options(text)} == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,"x, y"\nb,z', "look like CSV"),
        ("a;x\nb;y", "look like CSV"),
        ("name\tdescription\na\tx\n\ty", "Line 3 should hold a name"),
        ("```\n```", "empty"),
        ("a: x\na: y", "twice, with different descriptions"),
    ],
)
def test_an_unclear_list_is_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_options(text)


def test_a_pasted_column_loses_its_heading_and_its_repeats():
    options, notes = read_option_list("category\ncard_arrival\ncard_arrival\nREFUND \nRefund\n")
    assert [option.name for option in options] == ["card_arrival", "REFUND"]
    assert notes == ["Left out the heading “category”.", "Left out 2 repeats."]
