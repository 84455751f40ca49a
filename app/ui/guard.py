"""What stands before every page: no data on an open address, and no traceback or record's text from a fault."""

import logging
import threading
import traceback
from contextlib import suppress
from typing import Any

import streamlit as st

from batteries.base import hosting
from batteries.base.errors import BatteriesError
from ui.text import problem


def admit() -> bool:
    """Tell whether the app may serve at its address. If not, the page says why."""
    if refusal := hosting.refusal(st.get_option("server.address")):
        st.title("Not open to the network", anchor=False)
        problem(refusal)
    return not refusal


def catch_faults() -> None:
    """Keep tracebacks off the page and messages out of the log, in the whole process.

    Callbacks, fragments and background runs fail outside any `try` of a page.
    """
    # Streamlit's own hook for this exists only on `st.App`. Where a release lacks the function, its own message
    # appears in place of ours, and `showErrorDetails` in config.toml still keeps that free of details.
    with suppress(ImportError):
        from streamlit import error_util

        if hasattr(error_util, "show_uncaught_app_exception"):
            error_util.show_uncaught_app_exception = _apologise
    if getattr(logging.getLogRecordFactory(), "__module__", None) != __name__:
        _strip_logs()


def _strip_logs() -> None:
    make_record = logging.getLogRecordFactory()

    def without_messages(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        if record.exc_info and record.exc_info[1]:
            record.exc_text, record.exc_info = _places(record.exc_info[1]), None
        return record

    logging.setLogRecordFactory(without_messages)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda fault: logging.error("A background job failed", exc_info=fault.exc_value)


def _apologise(ex: BaseException) -> None:
    if isinstance(ex, BatteriesError):
        problem(ex)
    else:
        problem(
            "Sorry, something went wrong in Battery Designer. Your saved work is safe. "
            "If it happens again, report it with the lines in the app's terminal, which hold no record's text or key."
        )
    st.caption("Reload the page to carry on.")


def _places(error: BaseException) -> str:
    """Say where an error and its causes arose. Their messages are left out: any may quote a record or a key."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\nwhich led to\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}{type(each).__name__}"
        for each in reversed(chain)
    )
