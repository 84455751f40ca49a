"""The editor of a Choice's options or a Score's rungs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from batteries.base.ids import new_id
from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Option, Score
from batteries.formats.option_list import read_option_list
from ui import buttons, fields, focus, inputs, notices, session, tab
from ui.findings import Findings
from ui.record_list import page_of, turn_to
from ui.wording import content_field

_PAGE = 10
_MOVES = {"Move up": -1, "Move down": 1}


@dataclass
class _Search:
    """What is in a question's Find box, and the ids of the options that have matched it."""

    text: str = ""
    #: An option stays listed until the text changes, or an edit could take its row away from under the cursor.
    matched: set[str] = field(default_factory=set)

    def change(self, text: str) -> None:
        self.text, self.matched = text, set()

    def listed(self, options: Sequence[Option]) -> list[Option]:
        wanted = [part for part in map(loose, self.text.split(",")) if part] or [""]
        for option in options:
            if any(part in loose(f"{option.name} {as_text(option.description or '')}") for part in wanted):
                self.matched.add(option.id)
        return [option for option in options if option.id in self.matched]


@dataclass
class _Searches:
    by_question: dict[tuple[str, str], _Search] = field(default_factory=dict)


def _search(question: Choice | Score) -> _Search:
    return tab.own(_Searches).by_question.setdefault((session.current().saved.id, question.id), _Search())


def narrow_to(question: Choice | Score, names: Sequence[str]) -> None:
    """Open the editor on just these options, where there are too many to show at once."""
    _search(question).change(", ".join(names))
    if names:
        first = question.options[min(map(question.names.index, names))]
        focus.send_to(fields.selector(f"description:{question.id}:{first.id}"))


def _number(question: Choice | Score, position: int) -> int:
    """Number options from 1, and rungs from 0 as a Score's position does."""
    return position + 1 if isinstance(question, Choice) else position


def _label(part: str, question: Choice | Score, position: int) -> str:
    return f"{part} of {question.noun} {_number(question, position)}"


def draw(question: Choice | Score, findings: Findings, structured: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        order = ", lowest first" if isinstance(question, Score) else ""
        st.markdown(f"**{counted(len(question.options), question.noun)}**{order}", width="stretch")
        values = isinstance(question, Choice) and st.toggle(
            "Values", key="option-values", persist_state="session", help="Python values. The model sees only the names."
        )
        _paster(question)
    shown = _page(question)
    if not shown:
        st.caption(f"No {question.noun} has that in its name or docstring.")
    name_width = 6 if any(len(option.name) > 22 for option in shown) else 3
    widths = [name_width, 2, 6] if values else [name_width, 6]
    with st.container(gap="xsmall"):
        heads = ["Name", "Value", "Docstring"] if values else ["Name", "Docstring"]
        for column, head in zip(st.columns(widths, gap="xsmall"), heads, strict=True):
            column.caption(head)
        for option in shown:
            _row(question, option, widths, findings, structured)
    buttons.button(
        f"Add {'a rung' if isinstance(question, Score) else 'an option'}",
        partial(_insert, question, None, "options"),
        key=focus.typing_follows("add-option"),
        about=question.id,
        place="options",
        icon=":material/add:",
    )
    with st.container():
        notices.show("options")


def _page(question: Choice | Score) -> list[Option]:
    listed = list(question.options)
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(listed) > _PAGE:
            search = _search(question)
            st.text_input(
                "Find an option",
                placeholder="Find",
                label_visibility="collapsed",
                type="search",
                live=True,
                **inputs.bind(f"find:{session.current().saved.id}:{question.id}", search.text, search.change),
            )
            listed = search.listed(listed)
        return listed[page_of(len(listed), _PAGE, f"options:{question.id}", 5)]


def _row(question: Choice | Score, option: Option, widths: list[int], findings: Findings, structured: bool) -> None:
    position, place = question.positions[option.id], f"option:{option.id}"

    def about(part: str, name: str) -> dict[str, Any]:
        def changed(battery: Battery, typed: Any) -> Battery:
            value = typed if name == "name" else typed or None
            return edits.change_option(battery, question.id, option.id, **{name: value})

        return {
            "label": _label(part, question, position),
            "setter": changed,
            "key": f"{name}:{question.id}:{option.id}",
            "summary": f"Edited the {part.lower()} of {option.name} in {question.key}",
            "notes": notes,
            "label_visibility": "collapsed",
        }

    with st.container(key=f"option:{question.id}:{option.id}", gap="xsmall"):
        columns, notes = st.columns(widths, gap="xsmall"), st.container()
        with columns[0]:
            fields.text(value=option.name, **about("Name", "name"))
        if len(columns) == 3:
            with columns[1]:
                value = "" if option.value is None else str(option.value)
                fields.text(value=value, placeholder=option.name, **about("Value", "value"))
        with columns[-1], st.container(horizontal=True, gap="xsmall", wrap=False):
            content_field(value=option.description, structured=structured, **about("Docstring", "description"))
            actions = {
                label: partial(_move, question, option, by)
                for label, by in _MOVES.items()
                if 0 <= position + by < len(question.options)
            }
            actions["Insert below"] = partial(_insert, question, option.id, place)
            actions["Delete"] = partial(_delete, question, option, place)
            key = focus.typing_follows(f"menu:{question.id}:{option.id}")
            buttons.menu(str(_number(question, position)), actions, key=key, place=place, width=64)
        with notes:
            notices.show(place)
            findings.show(question=question.id, option=option.id)


def _move(question: Choice | Score, option: Option, by: int) -> None:
    moved = partial(edits.move_option, question_id=question.id, option_id=option.id, by=by)
    if fields.edit(f"Moved {option.name} in {question.key}", moved):
        _turn_to(question, option.id)


def _delete(question: Choice | Score, option: Option, place: str) -> None:
    deleted = partial(edits.delete_option, question_id=question.id, option_id=option.id)
    fields.edit(f"Deleted {option.name} from {question.key}", deleted, place, undo=True)


def _insert(question: Choice | Score, after: str | None, place: str) -> None:
    """Add an option and bring it into sight, with its name ready to be typed over."""
    option_id = new_id()
    added = partial(edits.add_option, question_id=question.id, option_id=option_id, after=after)
    if fields.edit(f"Added to {question.key}", added, place):
        _search(question).change("")
        focus.send_to(fields.selector(f"name:{question.id}:{option_id}"))
        _turn_to(question, option_id)


def _turn_to(question: Choice | Score, option_id: str) -> None:
    listed = [
        option.id for option in _search(question).listed(edits.options_of(session.current().battery, question.id))
    ]
    if option_id in listed:
        turn_to(listed.index(option_id), f"options:{question.id}")


def _paster(question: Choice | Score) -> None:
    text_key, popover_key = f"pasted:{question.id}", f"paster:{question.id}"

    def apply(keep: bool) -> None:
        pasted, notes = read_option_list(st.session_state[text_key])
        merged = partial(edits.merge_options, question_id=question.id, pasted=pasted, keep_others=keep)
        if fields.edit(f"Pasted {question.noun}s into {question.key}", merged, "paste", undo=not keep):
            if notes:
                notices.say(" ".join(notes))
            st.session_state[text_key] = ""
            st.session_state[popover_key] = False

    with st.popover("Paste a list", icon=":material/content_paste:", key=popover_key, on_change="rerun"):
        st.text_area(
            f"One {question.noun} to a line",
            key=text_key,
            height=200,
            width=440,
            placeholder="billing: charges, invoices and refunds\nshipping: where a parcel is",
            help="A name, or a name and a docstring after a colon or tab. JSON works too.",
            persist_state="session",
        )
        notices.show("paste")
        common: dict[str, Any] = {"about": question.id, "place": "paste"}
        with st.container(horizontal=True):
            buttons.button("Replace the list", partial(apply, False), key="replace-options", type="primary", **common)
            buttons.button("Add to the list", partial(apply, True), key="extend-options", **common)
