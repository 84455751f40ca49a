"""Large values that are kept for every tab, and given up when the server's memory runs short.

    @memory.kept(entries=1, doing="Comparing the runs…")
    def _compared(key, _before, _after): ...  # as with `st.cache_resource`, an underscore keeps it out of the key

Slow work begins by making room. If the process is large by then, whatever this rerun has not asked for is dropped. So
ask for a kept value on every rerun that needs it, or a value made from it.
"""

import ctypes
import gc
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet, WeakValueDictionary

import pyarrow as pa
import streamlit as st

from batteries.store.workspace import Workspace
from ui import tab

P = ParamSpec("P")
T = TypeVar("T")

#: In bytes. One study of a million records by eight questions fits, and leaves enough of 2 GB for any job on it.
_ROOMY = 1_150_000_000
#: Unless something can be dropped, freed memory is handed back only after so much growth, since that takes a while.
_GROWTH = 100_000_000


@dataclass(eq=False)
class _Slot:
    #: The value, in a tuple since it may be None.
    held: tuple[Any] | None = None
    used_at: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class _Rerun:
    began_at: float = 0.0
    previous_began_at: float = 0.0


@dataclass
class _Page:
    callbacks: dict[str, Callable[[], None]] = field(default_factory=dict)


_slots: WeakSet[_Slot] = WeakSet()
_basic: WeakValueDictionary[str, _Slot] = WeakValueDictionary()
_slots_lock = threading.Lock()
_settled_at = 0

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own allocator keeps what it has freed


def kept(entries: int, doing: str | None = None, *, basic: bool = False) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Cache a function's most recent results. `doing` is shown while a slow one works.

    The latest result of a `basic` one, which nearly every page needs, is never dropped.
    """

    def decorate(compute: Callable[P, T]) -> Callable[P, T]:
        @st.cache_resource(max_entries=entries, show_spinner=False)
        @wraps(compute)
        def slot_for(*_: P.args, **__: P.kwargs) -> _Slot:
            with _slots_lock:
                _slots.add(slot := _Slot())
            return slot

        @wraps(compute)
        def value_for(*arguments: P.args, **options: P.kwargs) -> T:
            slot = slot_for(*arguments, **options)
            slot.used_at = time.monotonic()
            if basic:
                with _slots_lock:
                    _basic[compute.__qualname__] = slot
            if (held := slot.held) is None:
                with st.spinner(doing) if doing else nullcontext(), slot.lock:
                    if (held := slot.held) is None:
                        if doing:
                            make_room()
                        held = slot.held = (compute(*arguments, **options),)
            value: T = held[0]
            return value

        return value_for

    return decorate


def while_on_page(key: str, callback: Callable[[], None]) -> Callable[[], None]:
    """Make a widget's callback end with its page. Streamlit keeps each, and all that it refers to, for good."""
    callbacks = tab.own(_Page).callbacks
    callbacks[key] = callback
    return lambda: callbacks.get(key, lambda: None)()


def leave_page() -> None:
    tab.own(_Page).callbacks.clear()


def begin_rerun() -> None:
    """Note that what is asked for from now on is in use."""
    rerun = tab.own(_Rerun)
    rerun.previous_began_at, rerun.began_at = rerun.began_at, time.monotonic()


def make_room(*, for_click: bool = False) -> None:
    """If the process is large, hand back what it has freed. If it still is, drop what this rerun has not used.

    A click may come early in a rerun, so what the last one used stays too.
    """
    rerun = tab.own(_Rerun)
    since = rerun.previous_began_at if for_click else rerun.began_at
    if _resident() > max(_ROOMY, _settled_at + _GROWTH):
        _hand_back()
    with _slots_lock:
        unused = [slot for slot in set(_slots) - set(_basic.values()) if slot.held and slot.used_at < since]
    if unused and _resident() > _ROOMY:
        for slot in unused:
            slot.held = None
        _hand_back()


def _resident() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def _hand_back() -> None:
    """Return freed memory to the system."""
    global _settled_at
    Workspace.at().release()  # and with it DuckDB's buffers
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):  # only the GNU C library has it
        ctypes.CDLL(None).malloc_trim(0)
    _settled_at = _resident()
