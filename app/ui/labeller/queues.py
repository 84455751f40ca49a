"""Labelling a queue's rows, one at a time or in a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from batteries.analysis.queues import Queue
from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text
from batteries.design.subjects import Subject
from ui.labeller import component
from ui.labeller.component import Json
from ui.text import shortened

#: How much is sent ahead: in rows, and in characters of their text. Keys that run past it wait in the browser.
_MAX_ROWS_AHEAD, _MAX_TEXT_AHEAD = 40, 400_000


@dataclass(frozen=True, eq=False)
class Labeller:
    """One queue of one battery's records, as the page shows it."""

    battery_id: str
    record_set: str
    #: The queue's name on the page.
    name: str
    queue: Queue
    #: Gives `component.answers` for a row and a subject's id, if the model's answers are shown.
    answers: Callable[[int, str], list[Json]] | None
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
        skipped = component.skipped_rows(view)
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
            "battery": self.battery_id,
            "record_set": self.record_set,
            "how": "random" if self.queue.at_random else "picked",
            "within": self.within,
            "noun": self.queue.level.noun,
            "answer_shown": self.answers is not None,
            **self.connection,
        }
        component.draw(view, asked, **data)

    def _ahead(self, waiting: Rows) -> Iterator[Json]:
        length = 0
        for place, row in enumerate(waiting[:_MAX_ROWS_AHEAD].tolist()):
            yield (sent := self._row(row, self.queue.asked))
            length += sum(len(text) for _, text in sent["fields"])
            if place and length > _MAX_TEXT_AHEAD:
                return

    def _row(self, row: int, asked: Sequence[Subject]) -> Json:
        rows = self.queue.rows
        shown = rows.shown(row)
        fields = shown.state if isinstance(shown.state, dict) else {"state": shown.state}
        return {
            "row": row,
            **component.place(rows, row),
            "id": shown.id,
            "fields": [(name, as_text(value)) for name, value in fields.items()],
            "cells": {subject.id: self._cell(row, subject) for subject in asked},
        }

    def _cell(self, row: int, subject: Subject) -> Json:
        """Describe one label. One that is being asked again never reaches the browser."""
        queue = self.queue
        has_label, ask = not queue.lacking[subject.id][row], bool(queue.wanted[subject.id][row])
        cell = component.cell(queue.rows, row, subject, has_label=has_label, sealed=bool(queue.sealed[row]), ask=ask)
        if self.answers:
            cell["answers"] = self.answers(row, subject.id)
        return cell
