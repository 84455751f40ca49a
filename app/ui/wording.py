"""A field for what the model reads: text or, if the user says so, JSON."""

from typing import Any

from batteries.base.jsontext import pretty_json
from batteries.base.values import Content
from batteries.design.examples import prose_of
from batteries.design.questions import Question
from batteries.design.subjects import member_ids
from batteries.formats.text import parse_json
from ui import fields


def is_structured(question: Question) -> bool:
    parts = (prose_of(question, member) for member in member_ids(question))
    return any(isinstance(part, dict | list) for part in (question.instructions, *parts))


def content_field(
    label: str, value: Content | None, setter: fields.Setter, *, structured: bool, **options: Any
) -> None:
    """Draw the field. If `structured`, or if the value already is, text that starts with { or [ is read as JSON."""
    as_json = structured or isinstance(value, dict | list)

    def read(text: str) -> Any:
        if as_json and text.lstrip().startswith(("{", "[")):
            return parse_json(text)
        return text if text.strip() else None

    fields.text(label, _spelled(value), lambda battery, text: setter(battery, read(text)), multiline=True, **options)


def _spelled(value: Any) -> str:
    return pretty_json(value) if isinstance(value, dict | list) else value or ""
