"""The fields that describe an option, a rung or a side of a Noul: its prose, and apart from that its examples."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from batteries.base.jsontext import as_text
from batteries.design.battery import Battery
from batteries.design.edits import by_id, with_question
from batteries.design.examples import Example, add_example, examples_of, prose_of, remove_example, set_prose
from batteries.design.merge import EditConflict
from batteries.design.questions import Question
from ui import notices, session, textbox
from ui.drafts import Target
from ui.wording import content_field


def prose(label: str, target: Target, member: str, **options: Any) -> None:
    """Draw the field for a member's prose. `options` are those of `content_field`."""

    def changed(battery: Battery, typed: Any) -> Battery:
        return _changed(battery, target, lambda question: set_prose(question, member, typed or None))

    content_field(label, prose_of(target.question, member), changed, target=target, **options)


def examples(label: str, target: Target, member: str, *, summary: str, **options: Any) -> None:
    """Draw a member's examples, which can be removed, in a box where another can be typed."""
    by_text = {as_text(example): example for example in examples_of(target.question, member)}
    key = f"examples:{target.question_id}:{member}:{target.editor.battery_id}"

    def edit(apply: Callable[[str, session.Change], object], added: list[Example], removed: list[Example]) -> None:
        def change(question: Question) -> Question:
            for example in added:
                question = add_example(question, member, example)
            for example in removed:
                question = remove_example(question, member, example)
            return question

        apply(summary, lambda battery: _changed(battery, target, change))
        session.refresh()

    def receive(event: Mapping[str, list[str]]) -> None:
        removed = [by_text.get(text, text) for text in event["over"] if text not in event["value"]]
        added = [text for text in event["value"] if text not in event["over"]]
        try:
            edit(target.apply, list(added), removed)
        except EditConflict as error:
            typed = "".join(f"“{text}” is not saved. " for text in added)
            notices.refuse(f"{typed}{error}", key, lasting=bool(added))
            return
        if removed:
            notices.offer_undo("Removed an example", lambda: edit(target.editor.apply, removed, []))

    with st.container(key=f"examples-{target.question_id}-{member}"):
        textbox.draw(label, list(by_text), receive, key=key, suggestions=[], placeholder="Type an example", **options)


def _changed(battery: Battery, target: Target, change: Callable[[Question], Question]) -> Battery:
    return with_question(battery, change(by_id(battery.questions, target.question_id)))
