import pytest

from batteries.data.field_values import lookup, read_number

NUMBERS = {
    1250: ["1250", " 1250 ", "1,250.00", "1.250,00", "1 250", "1\u202f250,00", "1'250", "$1,250", "1.25e3", 1250],
    900: ["$900", "900 €", "€ 900", "£900.00", "+900", "９００．０"],
    -900: ["-$900", "$-900", "(900)", "900-", "($900.00)", "\N{MINUS SIGN}900"],
    1.25: ["1.25", "1,25", "1.2500", "1.250", 1.250],
    0.125: ["0.125", "0,125", ".125"],
    1250000: ["1,250,000", "1.250.000"],
    1234.567: ["1234.567", "1,234.567"],
    None: ["1,250", "1.250 €", "12%", "1,25,0", "$5 and $6", "$", "nan", "1e999", "", None, True, [1]],
}


@pytest.mark.parametrize(("number", "typed"), [(n, each) for n, spellings in NUMBERS.items() for each in spellings])
def test_a_number_is_read_unless_it_is_ambiguous(number, typed):
    assert read_number(typed) == number


def test_a_key_matches_whatever_its_case_and_spacing():
    assert lookup("order_amount", {"Order Amount ": 5}) == 5
    assert lookup("order.total", {}, {"Order": {"TOTAL": 6}}) == 6
    assert lookup("amount", {"amounts": 7}, "text") is None


def test_an_exact_key_goes_first_in_whichever_source():
    assert lookup("amount", {"Amount": 1}, {"amount": 2}) == 2
