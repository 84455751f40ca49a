"""A field for what the model reads: text or, if the user says so, JSON."""

from pathlib import Path
from typing import Any

import streamlit as st

from batteries.base.jsontext import pretty_json
from batteries.base.values import Content
from batteries.design.questions import Noul, Question
from batteries.formats.text import parse_json
from ui import fields


def is_structured(question: Question) -> bool:
    parts = (question.true, question.false) if isinstance(question, Noul) else (o.description for o in question.options)
    return any(isinstance(part, dict | list) for part in (question.instructions, *parts))


def content_field(
    label: str, value: Content | None, setter: fields.Setter, *, structured: bool, **options: Any
) -> None:
    # A value that is already structured stays so, even while the switch is off.
    as_json = structured or isinstance(value, dict | list)

    def read(text: str) -> Any:
        return parse_json(text) if as_json and text.lstrip().startswith(("{", "[")) else text if text.strip() else None

    def same(typed: str, shown: str) -> bool:
        return typed == shown or _spelled(read(typed)) == shown

    options["key"] += ":json" * as_json
    fields.field(
        st.text_area,
        label,
        _spelled(value),
        lambda b, text: setter(b, read(text)),
        height="content",
        same=same,
        **options,
    )


def _spelled(value: Any) -> str:
    return pretty_json(value) if isinstance(value, dict | list) else value or ""


def save_while_typing() -> None:
    script = Path(__file__).with_name("typing.js").read_text(encoding="utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
