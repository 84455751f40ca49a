"""Starting a sift-and-pick battery from what a user has."""

import csv
import io
import json

import pytest

from batteries.base.errors import BadInput
from batteries.patterns.sift.plan import spec_of
from batteries.workflows.patterns import start_from

ITEMS = [{"sku": "C1", "name": "Headlamp", "price": 30}, {"sku": "C2", "name": "Tent", "price": 120}]
FLAT = [
    {"id": f"r{n}", "request": "Light for a hike", "products": ITEMS, "budget": 50, "fits": ["C1"], "pick": "C1"}
    for n in range(3)
]
LINES = [
    {"state": {"request": "Light"}, "meta": {"products": ITEMS, "shop": "north"}, "expect": {"pick": "C1"}}
    for _ in range(3)
]


def as_lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def as_table(objects):
    text = io.StringIO()
    rows = [[json.dumps(cell) if isinstance(cell, list) else cell for cell in each.values()] for each in objects]
    csv.writer(text).writerows([objects[0], *rows])
    return text.getvalue()


def started(text, encoding="utf-8"):
    battery = start_from("sift", text.encode(encoding), "mine").battery
    spec = spec_of(battery)
    return battery.fields, spec.items, spec.key, spec.describe


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(FLAT[0]),
        json.dumps(FLAT, indent=2),
        json.dumps({"records": FLAT}),
        json.dumps([FLAT[0] | {"products": []}, *FLAT]),
        json.dumps(LINES),
        as_lines(FLAT),
        as_lines(LINES),
        as_table(FLAT),
        as_table([FLAT[0] | {"budget": "n/a"}, FLAT[1] | {"budget": "$50"}, FLAT[2]]),
    ],
    ids=["one", "array", "wrapped", "first empty", "array of lines", "flat lines", "lines", "table", "untidy"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_records_are_read_as_records_and_no_label_or_meta_is_sent(text, encoding):
    assert started(text, encoding) == (("request",), "products", "sku", "{sku} · {name}")


@pytest.mark.parametrize("write", [json.dumps, as_lines, as_table])
@pytest.mark.parametrize("more", [{}, {"tags": ["new"]}, {"variants": [{"colour": "red"}]}])
def test_items_are_read_as_items_even_if_they_hold_lists(write, more):
    assert started(write([item | more for item in ITEMS])) == (("request",), "items", "sku", "{sku} · {name}")


def test_records_may_list_texts():
    records = [{"query": "Where?", "docs": ["Here.", "There."]}] * 2
    assert started(json.dumps(records)) == (("query",), "docs", "id", "")


@pytest.mark.parametrize("source", [b"", b"{}", b"[]", b"3", b'{"a": "b"}', b"\xff", b'{"a": [1]}\n{"a": '])
def test_a_source_without_a_list_is_refused(source):
    with pytest.raises(BadInput):
        start_from("sift", source, "list.json")
