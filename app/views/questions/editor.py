"""The editor of one question."""

from functools import partial
from typing import Any

import streamlit as st

from batteries.base.ids import new_id
from batteries.design import edits
from batteries.design.questions import Noul, Question
from ui import buttons, fields, focus, notices, pick, session
from ui.drafts import Target
from ui.findings import Findings
from ui.text import plain
from ui.wording import content_field, is_structured
from views.questions import descriptions, options

KINDS = {"noul": "Noul: yes or no", "choice": "Choice: one of several", "score": "Score: a rung on a scale"}
_PARTS = {
    "key": "the key",
    "enum": "the enum",
    "instructions": "the question",
    "true": "the criteria for true",
    "false": "the criteria for false",
}


def adder() -> None:
    def add(kind: str) -> None:
        _add(edits.blank_question(kind, "question"), f"Added a {kind.capitalize()}")

    actions = {words: partial(add, kind) for kind, words in KINDS.items()}
    buttons.menu("Add a question", actions, key=focus.typing_follows("add-question"), icon=":material/add:")


def _add(question: Question, summary: str, after: str | None = None) -> None:
    if fields.edit(summary, lambda battery: edits.add_question(battery, question, after)):
        pick.show("question", question.id)
        focus.send_to(fields.selector(f"key:{question.id}"))


def draw(target: Target, findings: Findings) -> None:
    """Draw the editor of the battery's question or of a draft, which has only the wording."""
    question = target.question

    def setter(name: str) -> fields.Setter:
        return lambda battery, value: edits.change_question(battery, question.id, **{name: value})

    def about(name: str) -> dict[str, Any]:
        return {"key": f"{name}:{question.id}", "summary": f"Edited {_PARTS[name]} of {question.key}"}

    with st.container():  # one place for either heading, so that the boxes below stay in theirs through a switch
        if target.drafting:
            title = f"{plain(target.drafting.draft.name)} of {plain(question.key)}"
            with st.container(key="draft-heading"):
                st.markdown(
                    f":material/edit_note: **{title}.** It is saved as you type, and is not in the battery yet."
                )
        else:
            _toolbar(question)
            names, notes = st.columns(2), st.container()
            with names[0]:
                hint = "The dataclass field. The model never sees it; rules and labels follow a rename."
                fields.text("Key", question.key, setter("key"), help=hint, notes=notes, **about("key"))
            if not isinstance(question, Noul):
                with names[1]:
                    hint = "Made from the key"
                    fields.text("Enum", question.enum, setter("enum"), placeholder=hint, notes=notes, **about("enum"))
            with notes:
                findings.show(question=question.id, part="key")

    wording, key = st.container(), f"structured:{question.id}"
    st.session_state.setdefault(key, is_structured(question))
    hint = "Text that starts with { or [ is then sent as a JSON object or array."
    structured = st.toggle("Structured (JSON) wording", key=key, help=hint, persist_state="session")
    with wording:
        with st.container():
            label = "Question" if isinstance(question, Noul) else "Question (the enum's docstring)"
            asked = question.instructions, setter("instructions")
            content_field(label, *asked, structured=structured, target=target, **about("instructions"))
            findings.show(question=question.id, part="instructions")
        if isinstance(question, Noul):
            for side, column in zip(("true", "false"), st.columns(2), strict=True):
                with column:
                    label, summary = f"Counts as {side}", f"Edited the examples for {side} of {question.key}"
                    descriptions.prose(
                        label, target, side, structured=structured, placeholder="Optional", **about(side)
                    )
                    descriptions.examples(f"Examples of {side}", target, side, summary=summary)
                    findings.show(question=question.id, part=side)
        else:
            options.draw(target, findings, structured)
        findings.show(question=question.id, option=None)


def _toolbar(question: Question) -> None:
    questions = session.current().battery.questions
    position = edits.position(questions, question.id)

    def duplicate() -> None:
        copy = edits.by_id(session.editor().battery.questions, question.id).replace(id=new_id())
        _add(copy if isinstance(copy, Noul) else copy.replace(enum=""), f"Duplicated {question.key}", question.id)

    def delete() -> None:
        deleted = partial(edits.delete_question, question_id=question.id)
        fields.edit(f"Deleted {question.key}", deleted, "question", undo=True)

    style: dict[str, Any] = {"about": question.id, "type": "tertiary"}
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{KINDS[question.kind]}**", width="stretch")
        for label, icon, by in (("Earlier", "arrow_back", -1), ("Later", "arrow_forward", 1)):
            fields.action(
                label,
                f"Moved {question.key}",
                partial(edits.move_question, question_id=question.id, by=by),
                key=f"move:{by}",
                icon=f":material/{icon}:",
                disabled=not 0 <= position + by < len(questions),
                **style,
            )
        key = focus.typing_follows("duplicate")
        buttons.button("Duplicate", duplicate, key=key, icon=":material/content_copy:", **style)
        buttons.button("Delete", delete, key="delete-question", place="question", icon=":material/delete:", **style)
    with st.container():
        notices.show("question")
