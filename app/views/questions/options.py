"""The editor of a Choice's options or a Score's rungs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from batteries.base.ids import fingerprint, new_id
from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.examples import examples_in, prose_in
from batteries.design.questions import Choice, Noul, Option, Question, Score
from batteries.formats.option_list import read_option_list
from ui import buttons, fields, focus, inputs, notices, session, tab
from ui.drafts import Target
from ui.findings import Findings
from ui.record_list import page_of, turn_to
from views.questions import descriptions

_PAGE = 10
_MOVES = {"Move up": -1, "Move down": 1}


@dataclass
class _Search:
    """What is in a question's Find box, and the ids of the options that have matched it."""

    text: str = ""
    #: An option stays listed until the text changes, or an edit could take its row away from under the cursor.
    matched: set[str] = field(default_factory=set)
    #: Whether the text only names the matches, which were given.
    given: bool = False

    def change(self, text: str, matched: Sequence[str] = ()) -> None:
        self.text, self.matched, self.given = text, set(matched), bool(matched)

    def listed(self, options: Sequence[Option]) -> list[Option]:
        wanted = [] if self.given else [part for part in map(loose, self.text.split(",")) if part] or [""]
        for option in options:
            if any(part in loose(f"{option.name} {as_text(prose_in(option.description) or '')}") for part in wanted):
                self.matched.add(option.id)
        return [option for option in options if option.id in self.matched]


@dataclass
class _Searches:
    by_question: dict[tuple[str, str], _Search] = field(default_factory=dict)


@dataclass
class _Moving:
    """The ids of the question and the option for which a new place is being chosen."""

    ids: tuple[str, str] | None = None


def _search(question: Choice | Score) -> _Search:
    return tab.own(_Searches).by_question.setdefault((session.current().saved.id, question.id), _Search())


def is_long(question: Choice | Score) -> bool:
    """Tell whether there are too many options to show at once."""
    return len(question.options) > _PAGE


def narrow_to(question: Choice | Score, option_ids: Sequence[str]) -> None:
    """Put the cursor in the first of some options. Of a long list, only these are shown."""
    named = [option for option in question.options if option.id in option_ids]
    _search(question).change(", ".join(option.name for option in named), [option.id for option in named])
    if named:
        focus.send_to(fields.selector(f"description:{question.id}:{option_ids[0]}"))


def found(question: Question) -> set[str] | None:
    """Give the ids of the options that Find shows, if it is in use."""
    if isinstance(question, Noul) or not is_long(question) or not _search(question).text:
        return None
    return {option.id for option in _search(question).listed(question.options)}


def _number(question: Choice | Score, position: int) -> int:
    """Number options from 1, and rungs from 0 as a Score's position does."""
    return position + 1 if isinstance(question, Choice) else position


def _label(part: str, question: Choice | Score, position: int) -> str:
    return f"{part} of {question.noun} {_number(question, position)}"


def draw(target: Target, findings: Findings, structured: bool) -> None:
    question = target.question
    assert not isinstance(question, Noul)
    with st.container(horizontal=True, vertical_alignment="center"):
        order = ", lowest first" if isinstance(question, Score) else ""
        st.markdown(f"**{counted(len(question.options), question.noun)}**{order}", width="stretch")
        hint = f"Show a box for typing examples under every {question.noun}."
        all_examples = st.toggle("Examples", key="option-examples", persist_state="session", help=hint)
        hint, values = "Python values. The model sees only the names.", False
        if isinstance(question, Choice) and not target.drafting:
            values = st.toggle("Values", key="option-values", persist_state="session", help=hint)
        _paster(target, question)
    shown = _page(question)
    if not shown:
        st.caption(f"No {question.noun} has that in its name or docstring.")
    name_width = 5 if any(len(option.name) > 22 for option in shown) else 3
    widths = [name_width, 2, 6] if values else [name_width, 6]
    with st.container(gap="xsmall"):
        heads = ["Name", "Value", "Docstring"] if values else ["Name", "Docstring"]
        for column, head in zip(st.columns(widths, gap="xsmall"), heads, strict=True):
            column.caption(head)
        for option in shown:
            _row(target, option, widths, findings, structured=structured, all_examples=all_examples)
    if target.drafting:
        return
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
        if is_long(question):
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


def _row(
    target: Target, option: Option, widths: list[int], findings: Findings, *, structured: bool, all_examples: bool
) -> None:
    question = target.question
    assert not isinstance(question, Noul)
    position, place = question.positions[option.id], f"option:{option.id}"

    def setter(name: str) -> fields.Setter:
        def changed(battery: Battery, typed: Any) -> Battery:
            value = typed if name == "name" else typed or None
            return edits.change_option(battery, question.id, option.id, **{name: value})

        return changed

    def about(part: str, name: str) -> dict[str, Any]:
        return {
            "label": _label(part, question, position),
            "target": target,
            "key": f"{name}:{question.id}:{option.id}",
            "summary": f"Edited the {part.lower()} of {option.name} in {question.key}",
            "notes": notes,
            "label_visibility": "collapsed",
        }

    with st.container(key=f"option:{question.id}:{option.id}", gap="xsmall"):
        columns, below, notes = st.columns(widths, gap="xsmall"), st.container(), st.container()
        with columns[0]:
            fields.text(value=option.name, setter=setter("name"), **about("Name", "name"))
        if len(columns) == 3:
            with columns[1]:
                value = "" if option.value is None else str(option.value)
                fields.text(value=value, setter=setter("value"), placeholder=option.name, **about("Value", "value"))
        with columns[-1], st.container(horizontal=True, gap="xsmall", wrap=False):
            descriptions.prose(member=option.id, structured=structured, **about("Docstring", "description"))
            if not target.drafting:
                _menu(question, option, place)
        if all_examples or examples_in(option.description):
            with below:
                label, summary = _label("Examples", question, position), f"Edited the examples of {option.name}"
                descriptions.examples(label, target, option.id, summary=summary, label_visibility="collapsed")
        with notes:
            if tab.own(_Moving).ids == (question.id, option.id) and not target.drafting:
                _places(question, option)
            notices.show(place)
            findings.show(question=question.id, option=option.id)


def _menu(question: Choice | Score, option: Option, place: str) -> None:
    position = question.positions[option.id]
    actions = {
        label: partial(_move, question, option, by)
        for label, by in _MOVES.items()
        if 0 <= position + by < len(question.options)
    }
    if len(question.options) > 2:
        actions["Move to…"] = partial(_choose_place, (question.id, option.id))
    actions["Insert below"] = partial(_insert, question, option.id, place)
    actions["Delete"] = partial(_delete, question, option, place)
    key = focus.typing_follows(f"menu:{question.id}:{option.id}")
    buttons.menu(str(_number(question, position)), actions, key=key, place=place, width=64)


def _choose_place(ids: tuple[str, str] | None) -> None:
    tab.own(_Moving).ids = ids
    focus.send_to(".st-key-option-places input" if ids else None)


def _places(question: Choice | Score, option: Option) -> None:
    """Offer every other place, which is found by its number or by the name of the option that has it now."""
    names = {each.id: f"{_number(question, at)}: {each.name}" for at, each in enumerate(question.options)}
    del names[option.id]

    def move(other: str) -> None:
        _choose_place(None)
        options = edits.options_of(session.editor().battery, question.id)
        _move(question, option, edits.position(options, other) - edits.position(options, option.id))

    with st.container(key="option-places", horizontal=True, vertical_alignment="bottom"):
        bound = inputs.bind(f"place:{option.id}:{fingerprint(names)}", None, move)
        st.selectbox("Move to", names, format_func=lambda each: names[each], placeholder="A number or a name", **bound)
        buttons.button("Cancel", partial(_choose_place, None), key="cancel-move", type="tertiary")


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


def _paster(target: Target, question: Choice | Score) -> None:
    text_key, popover_key = f"pasted:{question.id}", f"paster:{question.id}"

    def apply(keep: bool) -> None:
        pasted, notes = read_option_list(st.session_state[text_key])
        merged = partial(edits.merge_options, question_id=question.id, pasted=pasted, keep_others=keep)
        summary = f"Pasted {question.noun}s into {question.key}"
        if target.drafting:
            target.apply(summary, merged)
        elif not fields.edit(summary, merged, "paste", undo=not keep):
            return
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
        common: dict[str, Any] = {"about": (question.id, target.id), "place": "paste"}
        if target.drafting:
            buttons.button("Use these docstrings", partial(apply, True), key="extend-options", type="primary", **common)
            return
        with st.container(horizontal=True):
            buttons.button("Replace the list", partial(apply, False), key="replace-options", type="primary", **common)
            buttons.button("Add to the list", partial(apply, True), key="extend-options", **common)
