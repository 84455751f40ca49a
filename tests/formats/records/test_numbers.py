"""A rule on a number decides the records of a table as people save it, or the field and the value are named."""

import pytest

from batteries.base.errors import BadInput
from batteries.data.field_values import read_number
from batteries.design.policy import Field
from tests.formats.records.test_files import delimited, read, workbook
from tests.support.builders import compare, decision, policy
from tests.support.tickets import BATTERY

ROUTE = decision("route", [(compare(Field(path="amount"), ">", 1000), "review")], "auto")
RULED = BATTERY.replace(fields=["text"], policy=policy(ROUTE))


def table(cells):
    return [["text", "Amount"], *(["Lost card", cell] for cell in cells)]


def amounts(found):
    return found.records.column("amount").numbers(read_number).tolist()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,250.00", "$900"], [1250, 900]),
        (["1,250", "12.5"], [1250, 12.5]),
        (["1,250", "1,250,000"], [1250, 1250000]),
        (["1.250", "12,50"], [1250, 12.5]),
        (["1.250", "0.125"], [1.25, 0.125]),
    ],
)
def test_the_rest_of_a_column_explains_an_ambiguous_number(cells, numbers):
    assert amounts(read(delimited(table(cells)), battery=RULED)) == numbers
    assert amounts(read(delimited(table(cells)), battery=RULED.replace(policy=BATTERY.policy))) == numbers


def test_a_spreadsheets_own_numbers_are_never_ambiguous():
    assert amounts(read(workbook(A=table([1.234, 5])), battery=RULED)) == [1.234, 5]


def test_a_column_that_explains_nothing_is_asked_about():
    data = delimited(table(["1.250", "900"]))
    with pytest.raises(BadInput, match=r"“Amount” has numbers such as “1\.250”.*--decimal-mark"):
        read(data, battery=RULED)
    assert amounts(read(data, battery=RULED, decimal_mark="comma")) == [1250, 900]
    assert amounts(read(data, battery=RULED, decimal_mark="point")) == [1.25, 900]


def test_a_number_that_is_sent_stays_as_typed():
    found = read(delimited(table(["1,250", "2.5"])), battery=RULED.replace(fields=["text", "Amount"]))
    assert found.records[0].state["Amount"] == "1,250" and amounts(found) == [1250, 2.5]


def test_what_leaves_records_undecided_is_named():
    missing, unreadable = read(delimited(table(["5", "", "about 20", "n/a"])), battery=RULED).notes
    assert "“amount” is missing from 1 record, such as “2”" in missing
    assert "“amount” is not one clear number in 2 records, such as “about 20” in “3”" in unreadable
