"""The labeller's component, and the subjects and cells that it is sent."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.jsontext import as_text
from batteries.data.label_rows import LabelRows
from batteries.design.examples import examples_in, prose_in
from batteries.design.policy import Decision
from batteries.design.questions import Noul
from batteries.design.subjects import Subject, member_ids, member_names, subject_name
from batteries.engine.study import Study
from ui.text import shortened

_DIGITS = "1234567890"
_MAX_WORDING = 400
_HERE = Path(__file__).parent
#: A component is one script, so its files are joined, each after those that it uses.
_SCRIPTS = ("outbox.js", "labeller.js", "picker.js", "cards.js", "sheet.js", "opened.js", "mount.js")
_COMPONENT = st.components.v2.component(
    "labeller",
    js="\n".join((_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS),
    css=(_HERE / "labeller.css").read_text(encoding="utf-8"),
)

Json = dict[str, Any]


def draw(view: str, subjects: Sequence[Subject], **data: object) -> None:
    """Draw the component. It starts afresh whenever `view` changes."""
    data |= {"view": view, "subjects": [_subject(subject) for subject in subjects]}
    _COMPONENT(key=f"labeller:{view}", data=data, on_skipped_change=lambda: None)


def skipped_rows(view: str) -> list[int]:
    """List the rows that the user has skipped in a view."""
    return st.session_state.get(f"labeller:{view}", {}).get("skipped") or []


def place(rows: LabelRows, row: int) -> Json:
    """Say where a row's labels are stored: in which record, and for which of its items."""
    record = int(rows.record_rows[row])
    return {"record": record, "position": row - int(np.searchsorted(rows.record_rows, record))}


def cell(rows: LabelRows, row: int, subject: Subject, *, has_label: bool, sealed: bool, ask: bool) -> Json:
    """Describe one label. A sealed one never reaches the browser."""
    code = int(rows.labels.codes[subject.id][row])
    described: Json = {
        "ask": ask,
        "sealed": has_label and sealed,
        "label": member_ids(subject)[code] if has_label and not sealed else None,
    }
    if (own := rows.options(row, subject)) is not None:
        described["options"] = _options([(member, *option) for member, option in own.items()])
    return described


def answers(study: Study, row: int, subject_id: str) -> list[Json]:
    """Give what the model or the rules made of a row, and then the runner-up, if there are such."""
    if (routed := study.routed.get(subject_id)) is not None:
        code = routed.outcome[row]
        return [{"id": member_ids(routed.decision)[code]}] if code >= 0 else []
    if subject_id not in study.columns or not study.columns[subject_id].answered[row]:
        return []
    column = study.columns[subject_id].take(np.array([row]))
    picked, probabilities, members = int(column.picked[0]), column.probabilities[0], member_ids(column.question)
    others = [code for code in np.argsort(-probabilities, kind="stable").tolist() if code != picked]
    # Among options that all have no chance, none is the runner-up.
    codes = [picked, *(code for code in others[:1] if probabilities[code] or len(others) == 1)]
    return [{"id": members[code], "probability": f"{probabilities[code]:.2f}"} for code in codes]


def _subject(subject: Subject) -> Json:
    members = member_ids(subject), member_names(subject)
    if isinstance(subject, Decision):
        meanings = ["Automatic" if outcome.automatic else "Handed to a person" for outcome in subject.outcomes]
        options = _options(list(zip(*members, meanings, strict=True)))
        prompt, answered_by = "What should be done?", "The rules say"
    else:
        if isinstance(subject, Noul):
            options = _options([("true", "true", subject.true), ("false", "false", subject.false)], "yn")
        else:
            options = _options(list(zip(*members, (option.description for option in subject.options), strict=True)))
        prompt, answered_by = _wording(subject.instructions), "The model says"
    name = subject_name(subject)
    return {"id": subject.id, "name": name, "prompt": prompt, "answered_by": answered_by, "options": options}


def _options(options: Sequence[tuple[str, str, Any]], keys: str = _DIGITS) -> list[Json]:
    """Describe options, given as ids, names and meanings. Each has a key if there are enough for all."""
    keyed = len(options) <= len(keys)
    return [
        {"id": member, "name": name, "meaning": _wording(meaning), "key": keyed and keys[position]}
        for position, (member, name, meaning) in enumerate(options)
    ]


def _wording(content: Any) -> str:
    """Give wording as a line of prose. An option that has only examples is described by those."""
    prose, examples = prose_in(content), examples_in(content)
    text = f"Such as: {' · '.join(map(as_text, examples))}" if examples and not prose else as_text(prose or "")
    return shortened(text, _MAX_WORDING)
