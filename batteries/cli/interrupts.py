"""Ctrl-C: whatever it breaks into, a command ends with one line on what was done."""

import signal
import sys
from collections.abc import Callable
from typing import Any

_pressed = False
_outcome: Callable[[], str] | None = None


def watch() -> None:
    """Remember Ctrl-C, since DuckDB and importing modules each turn it into an error of their own."""

    def interrupt(*_: object) -> None:
        global _pressed
        _pressed = True
        raise KeyboardInterrupt

    def unraisable(fault: Any) -> None:
        if not _pressed:
            sys.__unraisablehook__(fault)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = unraisable


def ignore() -> None:
    """Let the program end in peace, once its work is over."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def caused(error: BaseException) -> bool:
    """Tell whether an error came of Ctrl-C."""
    return _pressed or isinstance(error, KeyboardInterrupt)


def report_with(outcome: Callable[[], str] | None) -> None:
    """Say how to find out what the command had done, should it be interrupted from here on."""
    global _outcome
    _outcome = outcome


def report_change(watched: Callable[[], object], changed: str, unchanged: str) -> None:
    """Have an interruption reported by whether `watched` then gives what it does now."""
    before = watched()
    report_with(lambda: unchanged if watched() == before else changed)


def report() -> str:
    """Put the interruption in one line."""
    if _pressed:
        ignore()
    return f"batteries: interrupted. {_outcome()}" if _outcome else "batteries: interrupted."
