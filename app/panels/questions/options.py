"""The editor of a Choice's options or a Score's rungs."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from batteries import edits
from batteries.battery import Battery
from batteries.formats.option_list import read_options
from batteries.questions import Choice, Option, Score
from batteries.values import as_text, counted, loose, new_id, unused_name
from panels.findings import Findings
from panels.questions.wording import content_field
from ui import fields

_PAGE = 10


def narrow_to(question: Choice | Score, names: Sequence[str]) -> None:
    """The editor opens on just these options, where there are too many to show at once."""
    st.session_state[f"find:{question.id}"] = ", ".join(names)


def draw(question: Choice | Score, findings: Findings, structured: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        order = ", lowest first" if isinstance(question, Score) else ""
        st.markdown(f"**{counted(len(question.options), question.noun)}**{order}", width="stretch")
        values = isinstance(question, Choice) and st.toggle(
            "Values", key="option-values", persist_state="session", help="Python values. The model sees only the names."
        )
        _paster(question)
    shown = _page(question)
    name_width = 6 if any(len(option.name) > 22 for _, option in shown) else 3
    widths = [name_width, 2, 6] if values else [name_width, 6]
    with st.container(gap="xsmall"):
        with st.container(key="option-heads"):
            for column, head in zip(
                st.columns(widths, gap="xsmall"), ["Name", *["Value"] * values, "Docstring"], strict=True
            ):
                column.caption(head)
        for position, option in shown:
            _row(question, position, option, widths, findings, structured)
    st.button(
        f"Add {'a rung' if isinstance(question, Score) else 'an option'}",
        icon=":material/add:",
        on_click=_append,
        args=(question,),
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
        if len(listed) > _PAGE:
            pages = -(-len(listed) // _PAGE)
            key = f"options-page:{question.id}"
            st.session_state[key] = min(st.session_state.get(key, 1), pages)
            start = (st.pagination(pages, key=key, max_visible_pages=5) - 1) * _PAGE
            listed = listed[start : start + _PAGE]
    return listed


def _row(
    question: Choice | Score, position: int, option: Option, widths: list[int], findings: Findings, structured: bool
) -> None:
    def setter(name: str) -> fields.Setter:
        def changed(battery: Battery, typed: Any) -> Battery:
            return edits.change_option(
                battery, question.id, option.id, **{name: typed if name == "name" else typed or None}
            )

        return changed

    def about(name: str) -> dict[str, Any]:
        key, summary = f"{name}:{question.id}:{option.id}", f"Edited the {question.noun}s of {question.key}"
        return {"key": key, "summary": summary, "notes": notes, "label_visibility": "collapsed"}

    number = f"{question.noun} {position + isinstance(question, Choice)}"
    with st.container(key=f"option:{question.id}:{option.id}", gap="xsmall"):
        columns, notes = st.columns(widths, gap="xsmall"), st.container()
        with columns[0]:
            fields.field(st.text_input, f"Name of {number}", option.name, setter("name"), **about("name"))
        if len(columns) == 3:
            with columns[1]:
                value = "" if option.value is None else str(option.value)
                fields.field(
                    st.text_input,
                    f"Value of {number}",
                    value,
                    setter("value"),
                    placeholder=option.name,
                    **about("value"),
                )
        with columns[-1], st.container(horizontal=True, gap="xsmall", wrap=False):
            label = f"Docstring of {number}"
            content_field(
                label, option.description, setter("description"), structured=structured, **about("description")
            )
            key = f"menu:{question.id}:{option.id}"
            choices = ["Move up"] * (position > 0) + ["Move down"] * (position < len(question.options) - 1)
            st.menu_button(
                str(position + isinstance(question, Choice)),
                [*choices, "Insert below", "Delete"],
                key=key,
                on_click=lambda: _act(question, option, st.session_state[key]),
                width=64,
            )
        with notes:
            fields.refusal(f"option:{option.id}")
            findings.show(question=question.id, option=option.id)


def _act(question: Choice | Score, option: Option, action: str) -> None:
    def change(battery: Battery) -> Battery:
        options = edits.options_of(battery, question.id)
        if action == "Delete":
            return edits.set_options(battery, question.id, edits.without(options, option.id))
        if action == "Insert below":
            return _inserted(battery, question, edits.position(options, option.id) + 1)
        return edits.move_option(battery, question.id, option.id, -1 if action == "Move up" else 1)

    fields.edit(f"{action}: {option.name} of {question.key}", change, f"option:{option.id}")


def _inserted(battery: Battery, question: Choice | Score, position: int) -> Battery:
    options = edits.options_of(battery, question.id)
    new = Option(id=new_id(), name=unused_name("NEW", [option.name for option in options]))
    return edits.set_options(battery, question.id, (*options[:position], new, *options[position:]))


def _append(question: Choice | Score) -> None:
    size = len(question.options)
    if fields.edit(f"Added to {question.key}", lambda battery: _inserted(battery, question, size), "options"):
        st.session_state[f"options-page:{question.id}"] = size // _PAGE + 1
        st.session_state[f"find:{question.id}"] = ""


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
