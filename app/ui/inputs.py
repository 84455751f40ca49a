"""Getting every input from the browser to its handler, once, however slow the redraw.

Streamlit drops the callbacks of a rerun that the next input interrupts. So handlers are kept here, and `catch_up`
calls those whose input is still waiting. There are three sources: a Streamlit widget (`bind`), a component's events
(`listen`), and a click (`enqueue`).
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import streamlit as st

from batteries.base.ids import new_id
from ui import notices, tab

#: The key of the frame's component, whose state holds the events that have not been acknowledged.
FRAME_KEY = "frame"

Handler = Callable[[Any], object]


@dataclass
class _Widget:
    key: str
    handler: Handler
    #: The value that it was given, or the user's last one that was handled.
    value: Any


@dataclass
class _Inputs:
    #: Tells this session's events from those that the browser kept from before the server was restarted.
    session: str = field(default_factory=new_id)
    acknowledged: int = 0
    listeners: dict[str, Handler] = field(default_factory=dict)
    #: The keys of the components whose state may hold events.
    carriers: set[str] = field(default_factory=lambda: {FRAME_KEY})
    #: For each name, the widget that was replaced, which may still be on screen, and then the present one.
    widgets: dict[str, list[_Widget]] = field(default_factory=dict)
    serial: "count[int]" = field(default_factory=count)
    actions: deque[Callable[[], object]] = field(default_factory=deque)
    busy: bool = False


def bind(name: str, value: Any, handler: Handler) -> dict[str, Any]:
    """Make a widget show `value` and pass the user's changes to `handler`: `st.radio(..., **bind(...))`.

    A value that the user did not choose gets a new widget. The browser repeats every widget's value with each input,
    so the old one's could otherwise arrive late and be taken for a change.
    """
    inputs = tab.own(_Inputs)
    widgets = inputs.widgets.get(name, [])
    if widgets and widgets[-1].value == value and widgets[-1].key in st.session_state:
        widgets[-1].handler = handler
    else:
        key = f"{name}:{next(inputs.serial)}"
        st.session_state[key] = value
        widgets = inputs.widgets[name] = [*widgets[-1:], _Widget(key, handler, value)]
    return {"key": widgets[-1].key, "on_change": catch_up, "persist_state": "session"}


def listen(name: str, handler: Handler, *, carrier: str | None = None) -> dict[str, Any]:
    """Pass to `handler`, once each and in order, the values that a component gives `window.frame.send(name, value)`.

    They arrive even if the component or its page has gone by then. Put the result in the component's data:
    `window.frame.waiting(result)` then lists the values that were sent but are not yet reflected in that data.

    An event reruns the whole app. To rerun only its fragment, a component passes its own `setStateValue` to `send`,
    takes `on_events_change=catch_up`, and gives its key here as the `carrier`.
    """
    inputs = tab.own(_Inputs)
    inputs.listeners[name] = handler
    if carrier:
        inputs.carriers.add(carrier)
    return {"name": name, **receipt()}


def receipt() -> dict[str, Any]:
    """Say which of the browser's events have been handled."""
    inputs = tab.own(_Inputs)
    return {"session": inputs.session, "acknowledged": inputs.acknowledged}


def enqueue(action: Callable[[], object]) -> None:
    """Call `action` once, after the text and choices that came with it."""
    tab.own(_Inputs).actions.append(action)
    catch_up()


def catch_up() -> None:
    """Handle every input that is waiting. If this is cut short, the next call goes on from there."""
    inputs = tab.own(_Inputs)
    if inputs.busy:
        return
    inputs.busy = True
    try:
        _handle_events(inputs)
        _handle_widgets(inputs)
        while inputs.actions:
            inputs.actions.popleft()()
    finally:
        inputs.busy = False


def _handle_events(inputs: _Inputs) -> None:
    events = [event for key in inputs.carriers for event in st.session_state.get(key, {}).get("events") or ()]
    for event in sorted(events, key=lambda event: event["number"]):
        if event["session"] == inputs.session and event["number"] > inputs.acknowledged:
            inputs.acknowledged = event["number"]
            with notices.refusing():
                inputs.listeners[event["name"]](event["value"])


def _handle_widgets(inputs: _Inputs) -> None:
    for widget in [widget for widgets in inputs.widgets.values() for widget in widgets]:
        value = st.session_state.get(widget.key, widget.value)
        if value != widget.value:
            widget.value = value
            with notices.refusing():
                widget.handler(value)
