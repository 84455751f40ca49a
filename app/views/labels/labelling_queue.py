"""What both ways of labelling share: the queue, and saving and undoing labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import streamlit as st

from batteries.analysis import queues
from batteries.base.arrays import Mask, Rows
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.design.policy import Decision
from batteries.design.subjects import Subject, member_names, subject_name
from batteries.engine.pattern import levels_of
from batteries.engine.study import Study
from batteries.store import label_edits
from batteries.store.label_edits import Edit
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from ui import data, session
from ui.text import plain, shortened

RANDOM, INFORMATIVE, ALL = "Random", "Most informative", "All records"


@dataclass(frozen=True, eq=False)
class LabellingQueue:
    saved: Saved
    record_set: RecordSet
    records: Records
    queue: str
    asked: Sequence[Subject]
    #: Only the most-informative queue shows the model's answers.
    study: Study | None

    @cached_property
    def labels(self) -> Labels:
        return data.labels(self.saved, self.record_set)

    @cached_property
    def sealed(self) -> Mask:
        return provenance.sealed(self.records)

    @cached_property
    def lacking(self) -> dict[str, Mask]:
        at_random = self.queue == RANDOM
        return {s.id: queues.lacking(self.records, self.labels, s, at_random=at_random) for s in self.asked}

    @cached_property
    def wanted(self) -> dict[str, Mask]:
        """What is lacking, less what a record's other labels have made pointless, such as another tool's arguments."""
        irrelevant = levels_of(self.saved.battery)[0].irrelevant(self.labels)
        return {
            subject: mask & ~irrelevant[subject] if subject in irrelevant else mask
            for subject, mask in self.lacking.items()
        }

    @cached_property
    def waiting(self) -> Rows:
        """The queue's records that still lack a label, in its order."""
        order = queues.random_order(len(self.records))
        if self.study and (run := session.current().run_info):
            order = _informative((self.saved.id, self.saved.version, run.id, run.revision, *self.lacking), self)
        pending: Mask = np.logical_or.reduce(list(self.wanted.values()))
        return order[pending[order]]

    def label(self, row: int, subject: Subject) -> str | None:
        """The label's name, if there is one that may be shown."""
        if self.lacking[subject.id][row] or self.sealed[row]:
            return None
        return member_names(subject)[int(self.labels.codes[subject.id][row])]

    def answer(self, row: int, subject: Subject) -> str:
        """What the model or the policy made of a record."""
        assert self.study
        if isinstance(subject, Decision):
            code = self.study.routed[subject.id].outcome[row]
            return subject.names[code] if code >= 0 else "no outcome"
        column = self.study.columns[subject.id].take(np.array([row]))
        if (code := column.picked[0]) < 0:
            return "no answer"
        return f"{member_names(subject)[code]} ({column.probabilities[0, code]:.2f})"

    def save(self, edits: Sequence[Edit]) -> None:
        how: label_edits.How = "random" if self.queue == RANDOM else "picked"
        label_edits.write(session.workspace(), self.saved, self.record_set.id, edits, how)
        row, subject, code = edits[-1]
        label = "no label" if code is None else member_names(subject)[code]
        last = f"{shortened(self.records.ids[row], 24)}, {subject_name(subject)}: {label}"
        st.session_state["_label_note"] = f"Saved {last if len(edits) == 1 else counted(len(edits), 'label')}"
        session.refresh()

    def undo_button(self) -> None:
        st.button(
            "Undo",
            icon=":material/undo:",
            key="undo_label",
            shortcut="Mod+Z",
            disabled=not label_edits.can_undo(session.workspace(), self.record_set.id),
            on_click=self._undo,
        )

    def _undo(self) -> None:
        if rows := label_edits.undo(session.workspace(), self.record_set.id):
            which = shortened(self.records.ids[rows[0]], 24) if len(rows) == 1 else counted(len(rows), "record")
            st.session_state["_label_note"] = f"Undid the last edit of {which}"
        session.refresh()


def note() -> None:
    """What the last key or click did."""
    if text := st.session_state.pop("_label_note", None):
        st.caption(plain(text), width="content")


@st.cache_resource(max_entries=2, show_spinner="Finding the doubtful records…")
def _informative(key: tuple[object, ...], _desk: LabellingQueue) -> Rows:
    assert _desk.study
    return queues.informative_order(_desk.study, _desk.asked, data.families(_desk.record_set.id))
