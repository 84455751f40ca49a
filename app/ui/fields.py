"""Widgets that edit the battery. Each edit is saved at once; a refused one stays in its field, with the reason."""

import operator
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.errors import BatteriesError
from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.design.merge import EditConflict
from batteries.workflows import editing
from ui import buttons, inputs, notices, session, tab, textbox
from ui.drafts import Target
from ui.text import literal, plain, problem, shortened

Setter = Callable[[Battery, Any], Battery]
Same = Callable[[Any, Any], bool]


@dataclass
class _Entry:
    """What the user last put in a field, and what became of it."""

    value: Any
    error: str | None = None
    conflict: bool = False
    #: The battery's value that it is shown in place of, once that is known. If that changes, the entry is out of date.
    stands_for: list[Any] = dataclass_field(default_factory=list)


@dataclass
class _Entries:
    by_key: dict[str, _Entry] = dataclass_field(default_factory=dict)


class _Field:
    """One of the battery's values, as it is drawn in this rerun."""

    def __init__(
        self, label: str, value: Any, setter: Setter, key: str, summary: str, same: Same, target: Target | None = None
    ) -> None:
        self.editor, self.entries = target or session.editor(), tab.own(_Entries).by_key
        self.label, self.value, self.setter = label, value, setter
        # A draft shares the battery's box, so that typing goes on through a switch, but has refusals of its own.
        self.box_key = f"{key}:{session.editor().battery_id}"
        self.key = self.box_key + (target.id if target else "")
        self.summary = summary or literal(f"Changed {label[:1].lower()}{label[1:]}")
        entry = self.entries.get(self.key)
        if entry and not entry.conflict:
            if not entry.stands_for and (entry.error or same(entry.value, value)):
                entry.stands_for = [value]
            if entry.stands_for != [value]:
                del self.entries[self.key]

    @property
    def shown(self) -> Any:
        """The user's own spelling of the value, or their refused one, or else the battery's."""
        return self.entries[self.key].value if self.key in self.entries else self.value

    def receive(self, event: Mapping[str, Any]) -> None:
        """Save what was typed in a text box, unless it was typed over a value that has changed since."""
        self.save(event["value"], conflict=self.shown not in (event["over"], event["value"]))

    def save(self, typed: Any, *, conflict: bool = False) -> None:
        """Save what the user entered. Once there is a conflict, nothing is saved until they choose."""
        last = self.entries.get(self.key)
        entry = self.entries[self.key] = _Entry(typed, conflict=conflict or bool(last and last.conflict))
        if not entry.conflict:
            try:
                self.editor.apply(self.summary, lambda battery: self.setter(battery, typed))
            except EditConflict:
                entry.conflict = True
            except BatteriesError as error:
                entry.error = str(error)
            session.refresh()
        notices.withdraw(self.key)
        if entry.conflict or entry.error:
            # For the bar, in case the field is not drawn again.
            reason = entry.error or "Another tab has changed or deleted what it was for."
            message = f"{literal(self.label)}: “{_spelled(typed)}” is not saved. {reason}"
            notices.refuse(message, self.key, lasting=entry.conflict)

    def explain(self, notes: DeltaGenerator | None, names: Mapping[Any, str]) -> None:
        """Say why the field's value is not saved, if it is not."""
        notices.withdraw(self.key)
        entry = self.entries.get(self.key)
        with notes or nullcontext():
            if entry and entry.conflict:
                theirs = [names.get(each, each) for each in (self.value if type(self.value) is list else [self.value])]
                st.warning(plain(f"Another tab changed this to “{shortened(_spelled(theirs))}”. Yours is not saved."))
                with st.container(horizontal=True):
                    buttons.button("Keep mine", self._keep_mine, key=f"mine:{self.key}", about=self.value)
                    buttons.button("Take theirs", lambda: self.entries.pop(self.key), key=f"theirs:{self.key}")
            elif entry and entry.error:
                problem(f"{entry.error} This edit is not saved.")

    def _keep_mine(self) -> None:
        self.save(self.entries.pop(self.key).value)


def _spelled(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def field(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    setter: Setter,
    *,
    key: str,
    summary: str = "",
    notes: DeltaGenerator | None = None,
    same: Same = operator.eq,
    names: Mapping[Any, str] | None = None,
    **options: Any,
) -> None:
    """Draw a Streamlit widget on one of the battery's values. `key` is made from ids, never from names or positions.

    `summary` is for the history, messages go in `notes`, and `same` tells whether two spellings are one value.
    """
    drawn = _Field(label, value, setter, key, summary, same)
    # The browser reports a choice by its text, so a renamed or different option makes this another widget.
    name = f"{drawn.key}:{fingerprint(list(names.values()))}" if names else drawn.key
    widget(label, **inputs.bind(name, drawn.shown, drawn.save), **options)
    drawn.explain(notes, names or {})


def text(
    label: str,
    value: str | list[str],
    setter: Setter,
    *,
    key: str,
    summary: str = "",
    notes: DeltaGenerator | None = None,
    same: Same = operator.eq,
    target: Target | None = None,
    **options: Any,
) -> None:
    """Draw a field for text, which is saved at each pause, in the battery or in a `target` that may be a draft.

    The other arguments are those of `field` and `textbox.draw`.
    """

    def spells(typed: Any, stored: Any) -> bool:
        # A setter may tidy the text, which must not change under the hands of someone who is still typing it.
        battery = (target or session.editor()).battery
        try:
            return same(typed, stored) or setter(battery, typed) == battery
        except BatteriesError:
            return False

    drawn = _Field(label, value, setter, key, summary, spells, target)
    textbox.draw(label, drawn.shown, drawn.receive, key=drawn.box_key, **options)
    drawn.explain(notes, {})


def selector(key: str) -> str:
    """Give the CSS selector of the `text` field that has this key, for `focus.send_to`."""
    return textbox.selector(f"{key}:{session.editor().battery_id}")


def select(
    label: str,
    names: Mapping[Any, str],
    value: Any,
    setter: Setter,
    *,
    accept_new_options: bool = False,
    **options: Any,
) -> None:
    """Draw a field that picks one of `names`, or several if `value` is a list.

    With `accept_new_options`, the values are texts, and others may be typed.
    """
    if accept_new_options:
        text(label, value, setter, suggestions=list(names), **options)
        return
    widget: Any = st.multiselect if isinstance(value, list) else st.selectbox
    field(widget, label, value, setter, names=names, options=names, format_func=lambda o: names.get(o, o), **options)


def edit(summary: str, change: session.Change, place: str = notices.BAR, *, undo: bool = False) -> bool:
    """Make an edit from a button or a component. Returns whether it was saved; if not, `place` says why.

    With `undo`, which every deletion takes, the summary appears beside an Undo button.
    """
    inputs.catch_up()
    with notices.refusing(place):
        saved = session.editor().apply(summary, change)
        session.refresh()
        if undo:
            notices.offer_undo(summary, lambda: editing.undo(session.workspace(), saved))
        return True
    return False


def action(
    label: str, summary: str, change: session.Change, *, place: str = notices.BAR, undo: bool = False, **options: Any
) -> None:
    """Draw a button that makes an edit. `options` are those of `buttons.button`."""
    options.setdefault("about", summary)
    buttons.button(label, lambda: edit(summary, change, place, undo=undo), place=place, **options)
