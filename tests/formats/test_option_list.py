import pytest

from batteries.base.errors import BadInput
from batteries.formats.option_list import read_options


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a\t"two\r\nlines, ""quoted"""\r\nb\t\r\n', {"a": 'two\nlines, "quoted"', "b": None}),
        ('a\t"Where is it?" and the like\nb\tx', {"a": '"Where is it?" and the like', "b": "x"}),
        ("Name\tDescription\na\tx\nb\t2\ty\t\t", {"a": "x", "b": "y"}),
        ("```text\n1. a: x\n2) b\n```", {"a": "x", "b": None}),
        ('"a, b", "c"', {"a, b": None, "c": None}),
        ("1,000\n2,000", {"1,000": None, "2,000": None}),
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
    ],
)
def test_an_unclear_list_is_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_options(text)
