"""What one browser tab remembers between reruns.

Streamlit may end a rerun at any use of `st.session_state`, even in the middle of a callback. Reading and writing these
plain objects cannot be cut short, so an action that has begun is finished.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")

_thread = threading.local()  # a script's thread serves one tab


def own(kind: Callable[[], T]) -> T:
    """Return this tab's one instance of a class, which is made at its first use."""
    if not hasattr(_thread, "instances"):
        _thread.instances = st.session_state.setdefault("_tab", {})
    instances: dict[Any, T] = _thread.instances
    if kind not in instances:
        instances[kind] = kind()
    return instances[kind]
