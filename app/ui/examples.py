"""Making a labelled record an example of its label. It goes into a draft, so the battery stays as it was measured."""

from functools import partial
from typing import Any

import streamlit as st

from batteries.base.errors import BadInput
from batteries.data.examples import example_from
from batteries.data.provenance import sealed
from batteries.design.edits import by_id, with_question
from batteries.design.examples import EXAMPLES_NOTICE, Example, add_example, examples_of
from batteries.design.questions import Question, answer_names
from batteries.design.subjects import member_ids
from batteries.workflows.rewording import obstacle
from ui import buttons, data, drafts, notices, session
from ui.text import plain

_MAX_BUTTONS = 3


def is_for(battery_id: str, record_set: str) -> bool:
    """Tell whether these are the tab's battery and records, to which alone examples are added."""
    now = session.current()
    return now.record_set is not None and (now.saved.id, now.record_set.id) == (battery_id, record_set)


def offer(row: int, *, key: str, first: str | None = None) -> None:
    """Offer one of the tab's records as an example for each question that it has an open label for.

    The question with the id `first` comes first.
    """
    now = session.current()
    if _example(row) is None:
        return
    questions = sorted(now.battery.questions, key=lambda question: question.id != first)
    labelled = [(q, member) for q in questions if (member := _open_label(q, row)) and not obstacle(now.battery, q.id)]
    actions = {}
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        for number, (question, member) in enumerate(labelled):
            chosen = drafts.chosen(question.id)
            draft = drafts.listing(question.id).get(chosen) if chosen else None
            wording, name = draft.on(question) if draft else question, f"{question.key}: {_name(question, member)}"
            if is_example(wording, member, row):
                where = f"in {draft.name}" if draft and not is_example(question, member, row) else "in the battery"
                label, address = plain(f"An example of {name}, {where}"), {"question": question.id}
                st.page_link("views/questions/page.py", label=label, icon=":material/check:", query_params=address)
            elif len(labelled) <= _MAX_BUTTONS or question.id == first:
                button(plain(f"Add as an example of {name}"), question, member, row, key=f"{key}:{number}")
            else:
                actions[plain(name)] = partial(add, question.id, member, row)
        if actions:
            about = row, [(question.id, member) for question, member in labelled]
            options: dict[str, Any] = {"icon": ":material/add:", "type": "tertiary", "help": EXAMPLES_NOTICE}
            buttons.menu("Add as an example of…", actions, key=f"example:{key}", about=about, **options)


def button(label: str, question: Question, member: str, row: int, *, key: str) -> None:
    """Draw the button that adds a record as an example of its label, `member`."""
    options: dict[str, Any] = {"icon": ":material/add:", "type": "tertiary", "help": EXAMPLES_NOTICE}
    about = question.id, member, row
    buttons.button(label, partial(add, *about), key=f"example:{key}", about=about, **options)


def is_example(question: Question, member: str, row: int) -> bool:
    """Tell whether one of the tab's records is an example of a member."""
    return member in member_ids(question) and _example(row) in examples_of(question, member)


def add(question_id: str, member: str, row: int) -> None:
    """Add one of the tab's records to the draft that the tab edits, or else to a new one."""
    now = session.current()
    question = by_id(now.battery.questions, question_id)
    if now.records is None or _open_label(question, row) != member:
        raise BadInput("Nothing was added: that record's label has just changed.")
    example = example_from(now.battery, now.records, row)
    with session.workspace().writing():
        editor = drafts.editor_of_chosen(question_id)
        editor.apply("", lambda battery: with_question(battery, add_example(editor.question, member, example)))
    notices.say(
        f"Added to {_name(question, member)} in {editor.draft.name}, which has yet to be kept. {EXAMPLES_NOTICE}"
    )


def _example(row: int) -> Example | None:
    """Give one of the tab's records as an example, unless it lacks a field that the battery sends."""
    now = session.current()
    try:
        return example_from(now.battery, now.records, row) if now.records else None
    except BadInput:
        return None


def _open_label(question: Question, row: int) -> str | None:
    now = session.current()
    assert now.record_set
    records, labels = data.loader().labelled(now.saved, now.record_set)
    code = int(labels.codes[question.id][row]) if question.id in labels.codes else -1
    return member_ids(question)[code] if code >= 0 and not sealed(records)[row] else None


def _name(question: Question, member: str) -> str:
    return answer_names(question)[member_ids(question).index(member)]
