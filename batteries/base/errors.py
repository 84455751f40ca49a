"""Errors whose message is written for the user."""


class BatteriesError(Exception):
    """The app and the command line show this message as it is, without a traceback."""


class BadInput(BatteriesError, ValueError):
    """Something that the user typed or supplied cannot be used. The message names the place and the cause."""
