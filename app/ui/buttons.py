"""Buttons that act once, and on what they showed.

    buttons.button("Delete", lambda: delete(run), key="delete-run", about=run.id)
    buttons.submit("Save", lambda: save(name), key="save")  # `name` was typed above it
    buttons.download("Download", lambda: ("battery.py", text), key="module")

A button is replaced by a new widget once it has acted, and whenever the tab's battery or records or its `about`
change. A click that was meant for the old one finds nothing to do. `frame.js` drops the second half of a double click,
which could land on another button. A BatteriesError from an action becomes a notice at `place`.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from batteries.base.ids import fingerprint, new_id
from ui import downloads, focus, inputs, memory, notices, session, tab

Action = Callable[[], object]

_CHANGED = "Nothing was done: what that button was for had just changed. Look again, then click again."


@dataclass(frozen=True)
class File:
    """A file on its way to the browser."""

    name: str
    content: str | bytes
    id: str = field(default_factory=new_id)


@dataclass
class _Clicks:
    counts: Counter[str] = field(default_factory=Counter)
    #: By key, what each clicked `submit` button was about, until the script reaches it.
    submitted: dict[str, str] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)


def button(
    label: str, action: Action, *, key: str, about: object = None, place: str = notices.BAR, **options: Any
) -> None:
    """Draw a button whose `action` runs before the next redraw, with the values that it was drawn with.

    `about` is whatever else it acts on or its label promises, such as an id or a count. `options` go to `st.button`.
    """
    widget_key, click = _once(key, _subject(about), place)
    on_click = memory.while_on_page(widget_key, lambda: click(action))
    st.button(label, key=widget_key, on_click=on_click, **options)


def menu(
    label: str,
    actions: Mapping[str, Action],
    *,
    key: str,
    about: object = None,
    place: str = notices.BAR,
    **options: Any,
) -> None:
    """Draw a menu whose items each act like a `button`."""
    widget_key, click = _once(key, _subject(about), place)

    def chosen() -> None:
        click(actions[st.session_state[widget_key]])

    st.menu_button(label, list(actions), key=widget_key, on_click=memory.while_on_page(widget_key, chosen), **options)


def submit(
    label: str,
    action: Action,
    *,
    key: str,
    about: object = None,
    place: str = notices.BAR,
    form: bool = False,
    **options: Any,
) -> None:
    """Draw a button whose `action` needs what was typed above it, even just before the click.

    The action runs here, in the rerun that follows the click, unless `about` has changed by then. The whole app is
    then redrawn, so the action reports through `notices`. `form` makes this the submit button of an `st.form`.
    """
    clicks, subject = tab.own(_Clicks), _subject(about)
    if key in clicks.submitted:
        if clicks.submitted.pop(key) == subject:
            _act(action, place)
        else:
            notices.refuse(_CHANGED, place)
        st.rerun()
    widget_key, click = _once(key, subject, place)
    widget = st.form_submit_button if form else st.button
    widget(label, key=widget_key, on_click=lambda: click(lambda: clicks.submitted.update({key: subject})), **options)


def download(label: str, make: Callable[[], tuple[str, downloads.Content]], *, key: str, **options: Any) -> None:
    """Draw a `submit` button that downloads a file. `make` gives its name and content, and is called on the click."""

    def deliver() -> None:
        with st.spinner("Writing the file…"):
            name, content = make()
            tab.own(_Clicks).files.append(File(name, downloads.prepared(content)))

    submit(label, deliver, key=key, **{"icon": ":material/download:", **options})


def files() -> list[File]:
    """Return the files that the browser has yet to fetch. The frame removes each when it has."""
    return tab.own(_Clicks).files


def forget_submitted() -> None:
    """Drop the clicks of `submit` buttons that a whole rerun did not draw, so that they cannot act much later."""
    clicks = tab.own(_Clicks)
    if clicks.submitted:
        clicks.submitted.clear()
        notices.refuse(_CHANGED)


def _scope() -> tuple[object, ...]:
    now = session.current()
    return now.saved.id, now.record_set and (now.record_set.id, now.record_set.size)


def _subject(about: object) -> str:
    return fingerprint([_scope(), repr(about)])


def _once(key: str, subject: str, place: str) -> tuple[str, Callable[[Action], None]]:
    """Return the key for a button's widget, and a function that carries out its first click only."""
    counts, scope = tab.own(_Clicks).counts, _scope()
    drawn_after = counts[key]

    def checked(action: Action) -> None:
        if key.startswith(focus.TYPE_AHEAD):
            focus.send_to(None)  # unless the action opens a field, the browser must stop holding keys for one
        session.refresh()
        if _scope() == scope:
            _act(action, place)
        else:
            notices.refuse(_CHANGED, place)

    def click(action: Action) -> None:
        if counts[key] != drawn_after:
            return
        counts[key] += 1
        offer = notices.undo_offer()
        inputs.enqueue(lambda: checked(action))
        if notices.BAR in notices.unshown() or notices.undo_offer() is not offer:
            st.rerun()  # in a fragment or dialog, the bar would not be redrawn

    return f"{key}:{subject}:{drawn_after}", click


def _act(action: Action, place: str) -> None:
    notices.withdraw(place)
    memory.make_room(for_click=True)
    with notices.refusing(place):
        action()
    session.refresh()
