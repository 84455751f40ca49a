"""Parsers for the numeric options that several commands have."""

from argparse import ArgumentTypeError

from batteries.data.field_values import as_number


def positive(text: str) -> float:
    """Parse an option that must be a number above 0."""
    if (number := as_number(text)) is None or number <= 0:
        raise ArgumentTypeError("give a number above 0")
    return number
