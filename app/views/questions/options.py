"""The editor of a Choice's options or a Score's rungs."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from batteries.base.ids import new_id, unused_name
from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Option, Score
from batteries.formats.option_list import read_options
from ui import fields, focus
from ui.findings import Findings
from ui.record_list import page_of, turn_to
from ui.wording import content_field

_PAGE = 10
_MOVES = {"Move up": -1, "Move down": 1}


def narrow_to(question: Choice | Score, names: Sequence[str]) -> None:
    """The editor opens on just these options, where there are too many to show at once."""
    st.session_state[f"find:{question.id}"] = ", ".join(names)
    if names:
        _focus("Docstring", question, min(map(question.names.index, names)))


def _number(question: Choice | Score, position: int) -> int:
    """Rungs count from 0, as a Score's position does."""
    return position + isinstance(question, Choice)


def _label(part: str, question: Choice | Score, position: int) -> str:
    return f"{part} of {question.noun} {_number(question, position)}"


def _focus(part: str, question: Choice | Score, position: int) -> None:
    focus.send_to(f':is(input, textarea)[aria-label="{_label(part, question, position)}"]')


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
    name_width = 6 if any(len(option.name) > 22 for _, option in shown) else 3
    widths = [name_width, 2, 6] if values else [name_width, 6]
    with st.container(gap="xsmall"):
        heads = ["Name", *["Value"] * values, "Docstring"]
        for column, head in zip(st.columns(widths, gap="xsmall"), heads, strict=True):
            column.caption(head)
        for position, option in shown:
            _row(question, position, option, widths, findings, structured)
    st.button(
        f"Add {'a rung' if isinstance(question, Score) else 'an option'}",
        icon=":material/add:",
        on_click=_insert,
        args=(question, len(question.options), "options"),
    )
    with st.container():
        fields.refusal("options")


def _page(question: Choice | Score) -> list[tuple[int, Option]]:
    listed = list(enumerate(question.options))
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(listed) > _PAGE:
            key = f"find:{question.id}"
            typed = st.text_input(
                "Find an option",
                key=key,
                placeholder="Find",
                label_visibility="collapsed",
                type="search",
                live=True,
                persist_state="session",
            )
            wanted = [part for part in map(loose, typed.split(",")) if part] or [""]
            texts = [loose(f"{option.name} {as_text(option.description or '')}") for option in question.options]
            listed = [(n, option) for n, option in listed if any(part in texts[n] for part in wanted)]
        return listed[page_of(len(listed), _PAGE, f"options:{question.id}", most_buttons=5)]


def _row(
    question: Choice | Score, position: int, option: Option, widths: list[int], findings: Findings, structured: bool
) -> None:
    def about(part: str, name: str) -> dict[str, Any]:
        def changed(battery: Battery, typed: Any) -> Battery:
            value = typed if name == "name" else typed or None
            return edits.change_option(battery, question.id, option.id, **{name: value})

        return {
            "label": _label(part, question, position),
            "setter": changed,
            "key": f"{name}:{question.id}:{option.id}",
            "summary": f"Edited the {question.noun}s of {question.key}",
            "notes": notes,
            "label_visibility": "collapsed",
        }

    with st.container(key=f"option:{question.id}:{option.id}", gap="xsmall"):
        columns, notes = st.columns(widths, gap="xsmall"), st.container()
        with columns[0]:
            fields.field(st.text_input, value=option.name, **about("Name", "name"))
        if len(columns) == 3:
            with columns[1]:
                value = "" if option.value is None else str(option.value)
                fields.field(st.text_input, value=value, placeholder=option.name, **about("Value", "value"))
        with columns[-1], st.container(horizontal=True, gap="xsmall", wrap=False):
            content_field(value=option.description, structured=structured, **about("Docstring", "description"))
            key = f"menu:{question.id}:{option.id}"
            choices = [move for move, by in _MOVES.items() if 0 <= position + by < len(question.options)]
            st.menu_button(
                str(_number(question, position)),
                [*choices, "Insert below", "Delete"],
                key=key,
                on_click=lambda: _act(question, option, st.session_state[key]),
                width=64,
            )
        with notes:
            fields.refusal(f"option:{option.id}")
            findings.show(question=question.id, option=option.id)


def _act(question: Choice | Score, option: Option, action: str) -> None:
    position, place, by = question.positions[option.id], f"option:{option.id}", _MOVES.get(action, 0)

    def change(battery: Battery) -> Battery:
        if by:
            return edits.move_option(battery, question.id, option.id, by)
        return edits.set_options(battery, question.id, edits.without(edits.options_of(battery, question.id), option.id))

    if action == "Insert below":
        _insert(question, position + 1, place)
    elif fields.edit(f"{action}: {option.name} of {question.key}", change, place):
        turn_to(position + by, f"options:{question.id}")


def _insert(question: Choice | Score, position: int, place: str) -> None:
    """The new option is brought into sight, with its name ready to be typed over."""

    def change(battery: Battery) -> Battery:
        options = edits.options_of(battery, question.id)
        new = Option(id=new_id(), name=unused_name("NEW", [option.name for option in options]))
        return edits.set_options(battery, question.id, (*options[:position], new, *options[position:]))

    if fields.edit(f"Added to {question.key}", change, place):
        narrow_to(question, ())
        turn_to(position, f"options:{question.id}")
        _focus("Name", question, position)


def _paster(question: Choice | Score) -> None:
    key = f"pasted:{question.id}"

    def apply(keep: bool) -> None:
        def merged(battery: Battery) -> Battery:
            return edits.merge_options(battery, question.id, read_options(st.session_state[key]), keep_others=keep)

        if fields.edit(f"Pasted {question.noun}s into {question.key}", merged, "paste"):
            st.session_state[key] = ""
            st.session_state[f"paster:{question.id}"] = False

    with st.popover("Paste a list", icon=":material/content_paste:", key=f"paster:{question.id}", on_change="rerun"):
        st.text_area(
            f"One {question.noun} to a line",
            key=key,
            height=200,
            width=440,
            placeholder="billing: charges, invoices and refunds\nshipping: where a parcel is",
            help="A name, or a name and a docstring after a colon or tab. JSON works too.",
            persist_state="session",
        )
        fields.refusal("paste")
        with st.container(horizontal=True):
            st.button("Replace the list", type="primary", on_click=apply, args=(False,))
            st.button("Add to the list", on_click=apply, args=(True,))
