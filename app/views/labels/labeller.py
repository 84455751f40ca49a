"""The component that labels rows in the browser, one at a time or in a table, and what it is sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from batteries.analysis.queues import Queue
from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text
from batteries.design.policy import Decision
from batteries.design.questions import Noul
from batteries.design.subjects import Subject, member_ids, member_names, subject_name
from batteries.engine.study import Study
from ui.text import shortened

#: How far a fast typist can run ahead of a slow server: in rows, and in characters of their text.
_MAX_ROWS_AHEAD, _MAX_TEXT_AHEAD = 40, 400_000
_DIGITS = "1234567890"
_HERE = Path(__file__).parent
#: A component is one script, so its files are joined, each after those that it uses.
_SCRIPTS = ("outbox.js", "labeller.js", "cards.js", "sheet.js", "mount.js")
_COMPONENT = st.components.v2.component(
    "labeller",
    js="\n".join((_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS),
    css=(_HERE / "labeller.css").read_text(encoding="utf-8"),
)

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Labeller:
    """One queue of one battery's records, as the page shows it."""

    battery_id: str
    record_set: str
    #: The queue's name on the page.
    name: str
    queue: Queue
    #: The level's study, if the model's answers are shown.
    study: Study | None
    #: The column, if the queue is drawn from one slice of it.
    within: str | None
    #: From `outbox.connection`, taken before the labels were read.
    connection: Json

    def identity(self, *more: object) -> str:
        """Fingerprint what is being labelled. When that changes, the component starts afresh."""
        asked = [subject.id for subject in self.queue.asked]
        return fingerprint(
            [self.battery_id, self.record_set, self.name, self.queue.level.name, asked, self.within, *more]
        )

    def cards(self, waiting: Rows) -> None:
        """Label the waiting rows one at a time."""
        view = self.identity("cards")
        skipped = st.session_state.get(f"labeller:{view}", {}).get("skipped") or []
        waiting = waiting[~np.isin(waiting, skipped)]
        rows = list(self._ahead(waiting))
        self._draw(
            view,
            self.queue.asked,
            layout="cards",
            rows=rows,
            count=len(waiting),
            skipped=skipped,
            rules_out=self.queue.rules_out,
        )

    def sheet(self, shown: Sequence[int], asked: Sequence[Subject], *, count: int, to_go: bool) -> None:
        """Label some rows in a table. `count` is of the whole list, of which they are a page."""
        noun = self.queue.level.noun
        rows = [self._row(row, asked) for row in shown]
        for row in rows:
            row["fields"] = [(name, shortened(text, 2000)) for name, text in row["fields"]]
        if_empty = f"Every {noun} in this queue has these labels." if to_go else f"No {noun} matches."
        view = self.identity("sheet", [subject.id for subject in asked])
        self._draw(view, asked, layout="sheet", rows=rows, count=count, to_go=to_go, if_empty=if_empty)

    def _draw(self, view: str, asked: Sequence[Subject], **data: object) -> None:
        data |= {
            "view": view,
            "battery": self.battery_id,
            "record_set": self.record_set,
            "how": "random" if self.queue.at_random else "picked",
            "within": self.within,
            "noun": self.queue.level.noun,
            "subjects": [_subject(subject) for subject in asked],
            **self.connection,
        }
        _COMPONENT(key=f"labeller:{view}", data=data, on_skipped_change=lambda: None)

    def _ahead(self, waiting: Rows) -> Iterator[Json]:
        length = 0
        for place, row in enumerate(waiting[:_MAX_ROWS_AHEAD].tolist()):
            yield (sent := self._row(row, self.queue.asked))
            length += sum(len(text) for _, text in sent["fields"])
            if place and length > _MAX_TEXT_AHEAD:
                return

    def _row(self, row: int, asked: Sequence[Subject]) -> Json:
        rows = self.queue.rows
        record, shown = int(rows.record_rows[row]), rows.shown(row)
        fields = shown.state if isinstance(shown.state, dict) else {"state": shown.state}
        return {
            "row": row,
            "record": record,
            "position": row - int(np.searchsorted(rows.record_rows, record)),
            "id": shown.id,
            "fields": [(name, as_text(value)) for name, value in fields.items()],
            "cells": {subject.id: self._cell(row, subject) for subject in asked},
        }

    def _cell(self, row: int, subject: Subject) -> Json:
        """Describe one label. One that is sealed, or is being asked again, never reaches the browser."""
        queue = self.queue
        has_label = not queue.lacking[subject.id][row]
        cell: Json = {"ask": bool(queue.wanted[subject.id][row]), "sealed": has_label and bool(queue.sealed[row])}
        code = int(queue.rows.labels.codes[subject.id][row])
        cell["label"] = member_ids(subject)[code] if has_label and not cell["sealed"] else None
        names = dict(zip(member_ids(subject), member_names(subject), strict=True))
        if (own := queue.rows.options(row, subject)) is not None:
            cell["options"] = _options([(member, *option) for member, option in own.items()])
            names |= {member: option.label for member, option in own.items()}
        if self.study is not None:
            cell["answer"] = _answer(self.study, row, subject, list(names.values()))
        return cell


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
        prompt, answered_by = shortened(as_text(subject.instructions or ""), 400), "The model says"
    name = subject_name(subject)
    return {"id": subject.id, "name": name, "prompt": prompt, "answered_by": answered_by, "options": options}


def _options(options: Sequence[tuple[str, str, object]], keys: str = _DIGITS) -> list[Json]:
    """Describe options, given as ids, names and meanings. Each has a key if there are enough for all."""
    keyed = len(options) <= len(keys)
    return [
        {"id": member, "name": name, "meaning": shortened(as_text(meaning or ""), 140), "key": keyed and keys[place]}
        for place, (member, name, meaning) in enumerate(options)
    ]


def _answer(study: Study, row: int, subject: Subject, names: Sequence[str]) -> str:
    """Say what the model or the rules made of a row."""
    if isinstance(subject, Decision):
        code = study.routed[subject.id].outcome[row]
        return names[code] if code >= 0 else "nothing"
    column = study.columns[subject.id].take(np.array([row]))
    code = column.picked[0]
    return f"{names[code]} ({column.probabilities[0, code]:.2f})" if code >= 0 else "nothing"
